/* Unpacks a window into the spare buffer, and exchanges the two. So a window that is all narrow takes one
 * launch, and a feed one buffer more. */
#include "pipeline/unpack.h"

#include "base/assert.h"
#include "base/size.h"

static qdp_status append(const qdp_route *route, const qdp_windows *windows, const qdp_window *window,
                         const qdp_unpack_settings *settings, qdp_error *err) {
    qdp_dtype dtype = route->source->dtype;
    qdp_kernel kernel = {.id = QDP_KERNEL_UNPACK,
                         .input = qdp_view_packed(dtype, 1, settings->to - settings->from),
                         .types[QDP_BIND_OUTPUT] = {.dtype = dtype, .width = windows->values},
                         .settings.unpack = *settings,
                         .encoder = route->plan->encoder};
    qdp_command command = {QDP_COMMAND_KERNEL, QDP_LANE_COMPUTE, .kernel = &kernel,
                           .kernel_bytes = sizeof kernel};
    command.bindings[QDP_BIND_INPUT] = (qdp_binding){qdp_buffer_whole(window->buffer), QDP_READ, 0};
    command.bindings[QDP_BIND_OUTPUT] = (qdp_binding){qdp_buffer_whole(windows->spare), QDP_WRITE, 0};
    return qdp_queue_append(route->queue, &command, 1, err);
}

qdp_status qdp_unpack(const qdp_route *route, qdp_windows *windows, qdp_window *window, int64_t end,
                      qdp_error *err) {
    QDP_ASSERT(window->queued == window->start && end > window->start && end <= window->end);
    if (!windows->spare)
        QDP_TRY(qdp_buffer_create(windows->runtime, QDP_MEM_DEVICE, qdp_buffer_whole(window->buffer).bytes,
                                  &windows->spare, err));
    uint32_t count = (uint32_t)(end - window->start);
    size_t next = 0;
    for (uint32_t from = 0; from < count;) {
        qdp_unpack_settings settings = {.from = from, .to = count};
        for (int i = 0; i < QDP_UNPACK_RUNS && next < window->narrow_count; i++)
            settings.narrow[i] = window->narrow[next++];
        if (next < window->narrow_count) settings.to = (uint32_t)qdp_min(count, window->narrow[next].start);
        QDP_TRY(append(route, windows, window, &settings, err));
        from = settings.to;
    }
    qdp_buffer *unpacked = windows->spare;
    windows->spare = window->buffer;
    window->buffer = unpacked;
    window->narrow_count = 0;
    return QDP_OK;
}

qdp_status qdp_unpack_rows(const qdp_route *route, const qdp_opened_rows *opened, int64_t rows,
                           qdp_binding to, qdp_error *err) {
    const qdp_source *source = route->source;
    qdp_kernel kernel = {.id = QDP_KERNEL_READ_PAGES,
                         .input = qdp_view_packed(source->dtype, rows, source->width),
                         .types[QDP_BIND_OUTPUT] = {.dtype = source->dtype, .width = source->width},
                         .encoder = route->plan->encoder};
    memcpy(&kernel.settings, &opened->rows, sizeof opened->rows);
    qdp_command command = {QDP_COMMAND_KERNEL, QDP_LANE_COMPUTE, .kernel = &kernel,
                           .kernel_bytes = sizeof kernel};
    /* Only the start of the load counts towards the bytes at which a queue commits. */
    command.bindings[QDP_BIND_AUX] = (qdp_binding){{opened->load, 0, QDP_LOAD_SLACK}, QDP_READ, 0};
    command.bindings[QDP_BIND_OUTPUT] = to;
    return qdp_queue_append(route->queue, &command, 1, err);
}
