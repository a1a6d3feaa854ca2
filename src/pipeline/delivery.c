/* Cuts a block at the windows' bounds. Whatever its format, each part starts at its first value's place. */
#include "pipeline/delivery.h"

#include <string.h>

#include "base/assert.h"
#include "base/size.h"
#include "base/trace.h"
#include "pipeline/unpack.h"

static qdp_status find_window(const qdp_delivery *delivery, int64_t position, qdp_window **window,
                              qdp_error *err) {
    QDP_TRY(qdp_dispatcher_find_window(delivery->dispatcher, position, window, err));
    if (*window) return QDP_OK;
    /* Only a piece that failed, or that skipped values, leaves more windows open than were planned. */
    if (delivery->reading->closed && position >= delivery->reading->wanted) return qdp_fail_interrupted(err);
    return qdp_fail(err, QDP_ERR_DATA, "the input is damaged: its values are not where it declares");
}

static int64_t offset_in(const qdp_delivery *delivery, const qdp_window *window, int64_t position) {
    return (position - window->start) * delivery->dispatcher->windows.value_bytes;
}

static qdp_status writable_place(const qdp_delivery *delivery, const qdp_window *window, int64_t position,
                                 void **place, qdp_error *err) {
    *place = (char *)qdp_buffer_data(window->buffer) + offset_in(delivery, window, position);
    return qdp_buffer_wait(window->buffer, QDP_WRITE, NULL, err);
}

qdp_status qdp_delivery_find_place(const qdp_delivery *delivery, const qdp_block *block, void **place,
                                   qdp_error *err) {
    qdp_window *window;
    *place = NULL;
    if (block->count == 0) return QDP_OK;
    QDP_TRY(find_window(delivery, block->position, &window, err));
    if (block->position + block->count > window->end) return QDP_OK;
    return writable_place(delivery, window, block->position, place, err);
}

static qdp_status move_values(const qdp_delivery *delivery, const qdp_window *window, const qdp_parcel *part,
                              qdp_error *err) {
    void *place;
    QDP_ASSERT(part->block.format == QDP_BLOCK_PLAIN);
    QDP_TRY(writable_place(delivery, window, part->block.position, &place, err));
    if (place != part->memory) memmove(place, part->memory, part->block.bytes);
    return QDP_OK;
}

qdp_status qdp_upload(const qdp_route *route, const qdp_parcel *parcel, qdp_range to, qdp_scope scope,
                      qdp_error *err) {
    qdp_range from = {parcel->slot, parcel->memory - (const char *)qdp_buffer_data(parcel->slot), to.bytes};
    qdp_command copy = qdp_copy_command(QDP_LANE_COPY, to, from);
    copy.bindings[0].scope = scope;
    atomic_fetch_add_explicit(&route->pipeline->meter.uploaded_bytes, to.bytes, memory_order_relaxed);
    return qdp_queue_append(route->queue, &copy, 1, err);
}

static qdp_status upload(const qdp_delivery *delivery, const qdp_window *window, const qdp_parcel *part,
                         qdp_error *err) {
    qdp_range to = {window->buffer, offset_in(delivery, window, part->block.position),
                    (int64_t)part->block.bytes};
    return qdp_upload(delivery->dispatcher->route, part, to, window->scope, err);
}

static qdp_status deliver_pages(const qdp_delivery *delivery, const qdp_parcel *parcel, qdp_error *err) {
    const qdp_windows *windows = &delivery->dispatcher->windows;
    qdp_opened_rows opened;
    memcpy(&opened, parcel->memory, sizeof opened);
    for (int64_t position = parcel->block.position, end = position + parcel->block.count; position < end;) {
        qdp_window *window = qdp_dispatcher_find_large_window(delivery->dispatcher, position, end);
        if (!window) QDP_TRY(find_window(delivery, position, &window, err));
        qdp_block part = qdp_block_of(QDP_BLOCK_PLAIN, position, qdp_min(end, window->end) - position,
                                      (size_t)windows->value_bytes);
        qdp_binding to = {{window->buffer, offset_in(delivery, window, position), (int64_t)part.bytes},
                          QDP_WRITE,
                          window->scope};
        QDP_TRY(qdp_unpack_rows(delivery->dispatcher->route, &opened, part.count / windows->width, to, err));
        QDP_TRY(qdp_dispatcher_count_in(delivery->dispatcher, window, &part, err));
        position += part.count;
        opened.rows.first_row += (uint32_t)(part.count / windows->width);
    }
    return QDP_OK;
}

static qdp_status deliver(const qdp_delivery *delivery, const qdp_parcel *parcel, qdp_error *err) {
    size_t value_bytes = (size_t)delivery->dispatcher->windows.value_bytes;
    int64_t position = parcel->block.position, end = position + parcel->block.count;
    qdp_parcel part = *parcel;
    while (position < end) {
        qdp_window *window;
        QDP_TRY(find_window(delivery, position, &window, err));
        part.block =
            qdp_block_of(parcel->block.format, position, qdp_min(end, window->end) - position, value_bytes);
        QDP_TRY(part.slot ? upload(delivery, window, &part, err) : move_values(delivery, window, &part, err));
        QDP_TRY(qdp_dispatcher_count_in(delivery->dispatcher, window, &part.block, err));
        position += part.block.count;
        part.memory += part.block.bytes;
    }
    return QDP_OK;
}

void qdp_deliver(const qdp_delivery *delivery, const qdp_parcel *parcel) {
    qdp_error err;
    qdp_trace_begin("qdp copy");
    qdp_status rc = QDP_OK;
    if (parcel->deliver)
        parcel->deliver(parcel);
    else if (parcel->block.format == QDP_BLOCK_PAGES)
        rc = deliver_pages(delivery, parcel, &err);
    else
        rc = deliver(delivery, parcel, &err);
    qdp_trace_end();
    if (!rc) return;
    /* The reading has stopped already, and what it found is the error to report. */
    if (rc == QDP_ERR_INTERRUPTED) return;
    qdp_dispatcher_fail(delivery->dispatcher, &err);
    qdp_reading_cancel(delivery->reading);
}
