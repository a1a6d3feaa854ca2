/* Chooses the size and count of windows, and keeps the lists of those that are open and free. */
#include "pipeline/windows.h"

#include "base/alloc.h"
#include "base/assert.h"
#include "base/size.h"

/* A larger window would save few launches, and would delay the first and the last kernel. */
#define LARGEST_WINDOW (4 * QDP_MIB)
#define SMALLEST_WINDOW (128 * QDP_KIB)

enum { SPARES = 1 };

/* Enough for the readers' pieces, and for one block across windows that rows leave half empty. */
static int lookahead_for(int64_t window_bytes, int readers) {
    return (int)qdp_max(readers + readers / 2, 2 * qdp_ceil_div(QDP_BLOCK_BYTES, window_bytes) + 3);
}

static int count_for(int64_t window_bytes, int readers) {
    return 2 * readers + 2 + lookahead_for(window_bytes, readers);
}

static int64_t index_of(const qdp_windows *windows, int64_t position) {
    if (!windows->parts) return position / windows->values;
    return position / windows->width * windows->parts + position % windows->width / windows->values;
}

static int64_t start_of(const qdp_windows *windows, int64_t index) {
    if (!windows->parts) return index * windows->values;
    return index / windows->parts * windows->width + index % windows->parts * windows->values;
}

static void serve(qdp_windows *windows, int readers) {
    windows->readers = readers;
    windows->lookahead = lookahead_for(windows->bytes, readers);
    windows->count =
        (int)qdp_min(count_for(windows->bytes, readers), index_of(windows, windows->total - 1) + 1);
}

/* Enough for one block, wherever it starts. */
static int least_ring(const qdp_windows *windows) {
    return (int)qdp_ceil_div(QDP_BLOCK_BYTES, windows->bytes) + 1;
}

static void size_ring(qdp_windows *windows, int64_t count) {
    windows->count = (int)qdp_min(count, windows->total / windows->width);
}

static qdp_windows as_ring(qdp_windows windows, int64_t staging_bytes, int readers) {
    windows.is_ring = true;
    windows.readers = readers;
    windows.values = windows.width;
    windows.bytes = windows.width * windows.value_bytes;
    size_ring(&windows, qdp_max(qdp_min(staging_bytes / windows.bytes, 2 * readers), least_ring(&windows)));
    return windows;
}

qdp_windows qdp_windows_plan(qdp_runtime *runtime, const qdp_source *source, int64_t staging_bytes,
                             int readers, bool takes_parts) {
    int64_t bytes = LARGEST_WINDOW, size = (int64_t)qdp_dtype_size(source->dtype), rows = source->rows;
    int all_readers = readers;
    staging_bytes -= staging_bytes / 16; /* for the kernels' scratch */
    while (bytes * (count_for(bytes, readers) + SPARES) > staging_bytes &&
           (readers > 1 || bytes > SMALLEST_WINDOW)) {
        if (bytes > SMALLEST_WINDOW)
            bytes /= 2;
        else
            readers--;
    }
    qdp_windows windows = {.runtime = runtime,
                           .width = source->width,
                           .total = rows < 0 ? INT64_MAX : rows * source->width,
                           .value_bytes = size,
                           .bytes = bytes,
                           .values = bytes / size};
    _Static_assert(SMALLEST_WINDOW / 16 % QDP_PART_GRAIN == 0, "parts start on a grain, whatever the type");
    if (windows.width > windows.values && !takes_parts) return as_ring(windows, staging_bytes, all_readers);
    if (windows.width > windows.values)
        windows.parts = qdp_ceil_div(windows.width, windows.values);
    else
        windows.values = qdp_min(windows.values - windows.values % windows.width, windows.total);
    serve(&windows, readers);
    return windows;
}

void qdp_windows_serve_one_reader(qdp_windows *windows) {
    windows->large_count = 0;
    if (windows->is_ring)
        size_ring(windows, least_ring(windows));
    else
        serve(windows, 1);
}

int64_t qdp_windows_memory(const qdp_windows *windows) {
    int64_t bytes = windows->values * windows->value_bytes;
    return (windows->count + SPARES) * qdp_size_class(bytes) + qdp_size_class(windows->large_count * bytes);
}

qdp_status qdp_windows_allocate(qdp_windows *windows, qdp_error *err) {
    if (!(windows->all = qdp_calloc((size_t)windows->count, sizeof *windows->all)))
        return qdp_fail_alloc(err, (size_t)windows->count * sizeof *windows->all);
    for (qdp_window *window = windows->all; window < windows->all + windows->count; window++) {
        QDP_TRY(qdp_buffer_create(windows->runtime, QDP_MEM_DEVICE, windows->values * windows->value_bytes,
                                  &window->buffer, err));
        window->next = window + 1 < windows->all + windows->count ? window + 1 : NULL;
    }
    windows->untouched = windows->all;
    int64_t large_bytes = windows->large_count * windows->values * windows->value_bytes;
    if (!large_bytes) return QDP_OK;
    return qdp_buffer_create(windows->runtime, QDP_MEM_DEVICE, large_bytes, &windows->large.buffer, err);
}

void qdp_windows_clear(qdp_windows *windows) {
    /* Backwards, so that the pool hands the same ones out first next time. */
    qdp_buffer_release(windows->spare);
    qdp_buffer_release(windows->large.buffer);
    for (int i = windows->all ? windows->count : 0; i-- > 0;) {
        qdp_buffer_release(windows->all[i].buffer);
        free(windows->all[i].narrow);
    }
    free(windows->all);
    windows->all = NULL;
    windows->spare = windows->large.buffer = NULL;
}

int64_t qdp_windows_horizon(const qdp_windows *windows, int64_t wanted) {
    int64_t horizon = start_of(windows, index_of(windows, wanted) + windows->lookahead);
    if (windows->is_ring) horizon = windows->ring_start + windows->count * windows->width;
    return horizon >= windows->total ? INT64_MAX : horizon;
}

/* A GPU's lanes wait for a window's last kernel by themselves. On the CPU a reader would have to; but a
 * window that was never touched costs page faults, and stays resident. */
static qdp_window *take_free(qdp_windows *windows) {
    qdp_window **list = &windows->first_used;
    bool is_cpu = qdp_runtime_backend(windows->runtime)->device < 0;
    if (windows->untouched && !(is_cpu && *list && qdp_buffer_is_ready((*list)->buffer, QDP_WRITE)))
        list = &windows->untouched;
    qdp_window *window = *list;
    if (window) *list = window->next;
    return window;
}

/* Where a position's window is or belongs among the open ones, which are in rising order. */
static qdp_window **find_link(qdp_windows *windows, int64_t position) {
    qdp_window **link = &windows->open;
    while (*link && (*link)->end <= position) link = &(*link)->next;
    return link;
}

qdp_window *qdp_windows_find(qdp_windows *windows, int64_t position) {
    qdp_window **link = find_link(windows, position);
    if (*link && (*link)->start <= position) return *link;
    qdp_window *window = take_free(windows);
    if (!window) return NULL;
    int64_t index = index_of(windows, position), start = start_of(windows, index);
    QDP_ASSERT(position < windows->total);
    *window = (qdp_window){.next = *link,
                           .buffer = window->buffer,
                           .scope = qdp_scope_open(windows->runtime),
                           .start = start,
                           .end = qdp_min(start_of(windows, index + 1), windows->total),
                           .queued = start,
                           .narrow = window->narrow,
                           .narrow_capacity = window->narrow_capacity};
    return *link = window;
}

qdp_window *qdp_windows_find_large(qdp_windows *windows, int64_t position, int64_t end) {
    qdp_window *large = &windows->large;
    if (end < windows->total) end -= end % windows->values;
    end = qdp_min(end, position + windows->large_count * windows->values);
    if (position % windows->values || end - position <= windows->values || large->queued < large->end)
        return NULL;
    qdp_window **link = find_link(windows, position);
    *large = (qdp_window){
        .next = *link, .buffer = large->buffer, .start = position, .end = end, .queued = position};
    return *link = large;
}

void qdp_windows_close(qdp_windows *windows, qdp_window *window) {
    QDP_ASSERT(window->queued == window->end && window->narrow_count == 0);
    if (windows->is_ring) {
        if (window->start != windows->ring_start) return;
        windows->ring_start = window->end;
    }
    qdp_window **link = &windows->open;
    while (*link != window) link = &(*link)->next;
    *link = window->next;
    window->next = NULL;
    if (window == &windows->large) return;
    *(windows->first_used ? &windows->last_used->next : &windows->first_used) = window;
    windows->last_used = window;
}

qdp_status qdp_window_count_in(qdp_window *window, const qdp_block *block, qdp_error *err) {
    QDP_ASSERT(block->position >= window->start && block->position + block->count <= window->end);
    if (block->format == QDP_BLOCK_NARROW) {
        size_t place = window->narrow_count;
        if (!qdp_grow(&window->narrow, &window->narrow_capacity, place + 1, sizeof *window->narrow))
            return qdp_fail_alloc(err, (place + 1) * sizeof *window->narrow);
        uint32_t start = (uint32_t)(block->position - window->start);
        for (; place > 0 && window->narrow[place - 1].start > start; place--)
            window->narrow[place] = window->narrow[place - 1];
        window->narrow[place] = (qdp_run){.start = start, .end = start + (uint32_t)block->count};
        window->narrow_count++;
    }
    window->filled += block->count;
    return QDP_OK;
}
