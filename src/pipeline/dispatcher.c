/* Queues the kernels of full windows for the batches that wait, and tells each side when it may go on. The
 * static functions expect the lock to be held. */
#include "pipeline/dispatcher.h"

#include "base/assert.h"
#include "base/size.h"
#include "base/system.h"
#include "base/trace.h"
#include "pages/tuning.h"
#include "pipeline/unpack.h"

void qdp_dispatcher_init(qdp_dispatcher *dispatcher, const qdp_route *route, int readers) {
    const qdp_pipeline *pipeline = route->pipeline;
    *dispatcher = (qdp_dispatcher){.route = route, .end = -1};
    dispatcher->windows = qdp_windows_plan(pipeline->runtime, route->source, pipeline->staging_bytes, readers,
                                           qdp_plan_takes_parts(route->plan));
    qdp_mutex_init(&dispatcher->lock);
    qdp_cond_init(&dispatcher->for_readers);
    qdp_cond_init(&dispatcher->for_consumer);
}

static qdp_windows plan_whole_rows(const qdp_dispatcher *dispatcher, int64_t bytes) {
    const qdp_route *route = dispatcher->route;
    return qdp_windows_plan(route->pipeline->runtime, route->source, bytes, dispatcher->windows.readers,
                            false);
}

bool qdp_dispatcher_make_room_for_loads(qdp_dispatcher *dispatcher) {
    int64_t bytes = dispatcher->route->pipeline->staging_bytes, share = bytes / QDP_WINDOWS_SHARE;
    qdp_windows windows = plan_whole_rows(dispatcher, qdp_min(share, QDP_USUAL_WINDOWS_BYTES));
    if (windows.is_ring) windows = plan_whole_rows(dispatcher, share);
    if (windows.is_ring) return false;
    int64_t large_values =
        qdp_min(bytes / QDP_LARGE_WINDOW_SHARE, QDP_LARGE_WINDOW_BYTES) / windows.value_bytes;
    windows.large_count = qdp_min(large_values / windows.values, qdp_ceil_div(windows.total, windows.values));
    dispatcher->windows = windows;
    return true;
}

/* Where the result leaves little room, fewer readers and fewer windows still do the job. */
qdp_status qdp_dispatcher_allocate(qdp_dispatcher *dispatcher, qdp_error *err) {
    qdp_windows *windows = &dispatcher->windows;
    qdp_status rc = qdp_windows_allocate(windows, err);
    if (rc == QDP_ERR_MEMORY && windows->readers > 1) {
        qdp_windows_clear(windows);
        qdp_windows_serve_one_reader(windows);
        rc = qdp_windows_allocate(windows, err);
    }
    dispatcher->horizon = qdp_windows_horizon(windows, dispatcher->wanted);
    return rc;
}

void qdp_dispatcher_clear(qdp_dispatcher *dispatcher) {
    QDP_ASSERT(!dispatcher->is_paused);
    qdp_windows_clear(&dispatcher->windows);
    pthread_cond_destroy(&dispatcher->for_readers);
    pthread_cond_destroy(&dispatcher->for_consumer);
    pthread_mutex_destroy(&dispatcher->lock);
}

/* ---- Queuing kernels ---- */

static int64_t end_of(const qdp_dispatcher *dispatcher, const qdp_feed_batch *batch) {
    return qdp_feed_batch_end(batch) * dispatcher->windows.width;
}

/* Queues `count` of the window's values, which all belong to the batch. */
static qdp_status queue_values(qdp_dispatcher *dispatcher, qdp_window *window, qdp_feed_batch *batch,
                               int64_t count, qdp_error *err) {
    int64_t width = dispatcher->windows.width, size = dispatcher->windows.value_bytes, from = window->queued;
    qdp_dtype dtype = dispatcher->route->source->dtype;
    qdp_range input = {window->buffer, (from - window->start) * size, count * size};
    if (dispatcher->windows.parts) {
        qdp_view part = qdp_view_packed(dtype, 1, count);
        QDP_TRY(qdp_feed_batch_store_part(batch, from / width, from % width, &part, input, err));
    } else {
        QDP_ASSERT(from % width == 0 && count % width == 0);
        qdp_view rows = qdp_view_packed(dtype, count / width, width);
        QDP_TRY(qdp_feed_batch_run(batch, from / width, &rows, input, err));
    }
    window->queued += count;
    if (!qdp_feed_batch_is_queued(batch)) return QDP_OK;
    if (batch == dispatcher->first_batch) pthread_cond_signal(&dispatcher->for_consumer);
    return qdp_feed_batch_finish(batch, err);
}

/* Queues the window's values up to `end`. Where `has_more` is given, it stops after one group of several and
 * sets that. */
static qdp_status queue_window(qdp_dispatcher *dispatcher, qdp_window *window, int64_t end, bool *has_more,
                               qdp_error *err) {
    int64_t width = dispatcher->windows.width, group_rows = dispatcher->route->group_rows;
    if (window->queued >= end) return QDP_OK;
    if (window->narrow_count) QDP_TRY(qdp_unpack(dispatcher->route, &dispatcher->windows, window, end, err));
    for (qdp_feed_batch *batch = dispatcher->first_batch; batch && window->queued < end;
         batch = batch->next) {
        int64_t count = qdp_min(end, end_of(dispatcher, batch)) - window->queued;
        if (count <= 0) continue;
        if (has_more && count / width > group_rows) {
            *has_more = true;
            return queue_values(dispatcher, window, batch, group_rows * width, err);
        }
        QDP_TRY(queue_values(dispatcher, window, batch, count, err));
    }
    return QDP_OK;
}

static qdp_status queue_windows(qdp_dispatcher *dispatcher, bool *has_more, qdp_error *err) {
    for (qdp_window *window = dispatcher->windows.open, *next; window; window = next) {
        next = window->next;
        if (dispatcher->end >= 0)
            QDP_TRY(queue_window(dispatcher, window, qdp_min(window->end, dispatcher->end), has_more, err));
        else if (qdp_window_is_full(window))
            QDP_TRY(queue_window(dispatcher, window, window->end, has_more, err));
        if (window->queued == window->end) qdp_windows_close(&dispatcher->windows, window);
        if (has_more && *has_more) break;
    }
    return qdp_queue_commit(dispatcher->route->queue, err);
}

/* Lets the readers go as far as the batches that wait and the windows allow. */
static void move_horizon(qdp_dispatcher *dispatcher) {
    int64_t horizon = qdp_windows_horizon(&dispatcher->windows, dispatcher->wanted);
    if (horizon <= dispatcher->horizon) return;
    dispatcher->horizon = horizon;
    pthread_cond_broadcast(&dispatcher->for_readers);
}

static void fail(qdp_dispatcher *dispatcher, const qdp_error *failure) {
    if (!dispatcher->failure.status) dispatcher->failure = *failure;
    pthread_cond_signal(&dispatcher->for_consumer);
}

/* Without the lock, so that the consumer can report progress and stop the call. */
static void pause_for_room(qdp_dispatcher *dispatcher) {
    dispatcher->is_paused = true;
    pthread_mutex_unlock(&dispatcher->lock);
    (void)qdp_queue_await_room(dispatcher->route->queue, NULL, NULL);
    qdp_mutex_lock(&dispatcher->lock);
    dispatcher->is_paused = false;
    pthread_cond_broadcast(&dispatcher->for_readers);
}

/* A window of narrow rows may stand for minutes of work on large states, so a thread that may wait queues it
 * a group at a time. */
static void dispatch(qdp_dispatcher *dispatcher, bool may_wait) {
    QDP_ASSERT(!dispatcher->is_paused);
    qdp_trace_begin("qdp encode");
    for (bool has_more = true; has_more && !dispatcher->failure.status;) {
        qdp_error err;
        has_more = false;
        if (queue_windows(dispatcher, may_wait ? &has_more : NULL, &err))
            fail(dispatcher, &err);
        else if (has_more)
            pause_for_room(dispatcher);
    }
    if (dispatcher->windows.is_ring) move_horizon(dispatcher);
    qdp_trace_end();
}

/* ---- The consumer ---- */

void qdp_dispatcher_add(qdp_dispatcher *dispatcher, qdp_feed_batch *batch) {
    qdp_mutex_lock(&dispatcher->lock);
    QDP_ASSERT(batch->result.first_row * dispatcher->windows.width == dispatcher->wanted);
    if (dispatcher->first_batch)
        dispatcher->last_batch->next = batch;
    else
        dispatcher->first_batch = batch;
    dispatcher->last_batch = batch;
    dispatcher->wanted = end_of(dispatcher, batch);
    if (dispatcher->windows.open && !dispatcher->is_paused) dispatch(dispatcher, false);
    move_horizon(dispatcher);
    pthread_mutex_unlock(&dispatcher->lock);
}

static bool is_last(const qdp_dispatcher *dispatcher, const qdp_feed_batch *batch) {
    return end_of(dispatcher, batch) >= dispatcher->windows.total;
}

/* The last batch also waits for the readers, who may yet find that the source is not what it claimed. */
static bool is_due(const qdp_dispatcher *dispatcher, const qdp_feed_batch *batch) {
    if (dispatcher->has_ended || dispatcher->failure.status) return true;
    return qdp_feed_batch_is_queued(batch) && !is_last(dispatcher, batch);
}

qdp_status qdp_dispatcher_take(qdp_dispatcher *dispatcher, int64_t deadline, qdp_taken *taken,
                               qdp_error *err) {
    qdp_status rc = QDP_OK;
    qdp_mutex_lock(&dispatcher->lock);
    qdp_feed_batch *batch = dispatcher->first_batch;
    while (!is_due(dispatcher, batch))
        if (!qdp_cond_wait_until(&dispatcher->for_consumer, &dispatcher->lock, deadline)) break;
    *taken = (qdp_taken){.end = -1, .queued = batch->queued};
    if (dispatcher->failure.status) {
        rc = qdp_fail_with(err, &dispatcher->failure);
    } else if (is_due(dispatcher, batch)) {
        taken->batch = batch;
        dispatcher->first_batch = batch->next;
        if (dispatcher->has_ended &&
            (is_last(dispatcher, batch) || end_of(dispatcher, batch) > dispatcher->end))
            taken->end = dispatcher->end;
    }
    pthread_mutex_unlock(&dispatcher->lock);
    return rc;
}

/* ---- Readers and the courier ---- */

bool qdp_dispatcher_await_horizon(qdp_dispatcher *dispatcher, int64_t position, int64_t end,
                                  const _Atomic int64_t *stop) {
    if (end <= dispatcher->horizon) return true;
    pthread_mutex_lock(&dispatcher->lock);
    while (end > dispatcher->horizon && position < *stop)
        pthread_cond_wait(&dispatcher->for_readers, &dispatcher->lock);
    pthread_mutex_unlock(&dispatcher->lock);
    return end <= dispatcher->horizon;
}

void qdp_dispatcher_wake_readers(void *arg) {
    qdp_dispatcher *dispatcher = arg;
    pthread_mutex_lock(&dispatcher->lock);
    pthread_cond_broadcast(&dispatcher->for_readers);
    pthread_mutex_unlock(&dispatcher->lock);
}

qdp_status qdp_dispatcher_find_window(qdp_dispatcher *dispatcher, int64_t position, qdp_window **window,
                                      qdp_error *err) {
    qdp_mutex_lock(&dispatcher->lock);
    QDP_ASSERT(dispatcher->end < 0);
    qdp_status rc = dispatcher->failure.status ? qdp_fail_with(err, &dispatcher->failure) : QDP_OK;
    *window = rc ? NULL : qdp_windows_find(&dispatcher->windows, position);
    pthread_mutex_unlock(&dispatcher->lock);
    return rc;
}

qdp_window *qdp_dispatcher_find_large_window(qdp_dispatcher *dispatcher, int64_t position, int64_t end) {
    qdp_mutex_lock(&dispatcher->lock);
    qdp_window *window = NULL;
    if (!dispatcher->failure.status)
        window = qdp_windows_find_large(&dispatcher->windows, position, qdp_min(end, dispatcher->wanted));
    pthread_mutex_unlock(&dispatcher->lock);
    return window;
}

qdp_status qdp_dispatcher_commit(qdp_dispatcher *dispatcher, qdp_error *err) {
    qdp_mutex_lock(&dispatcher->lock);
    qdp_status rc = dispatcher->failure.status ? qdp_fail_with(err, &dispatcher->failure)
                                               : qdp_queue_commit(dispatcher->route->queue, err);
    pthread_mutex_unlock(&dispatcher->lock);
    return rc;
}

qdp_status qdp_dispatcher_count_in(qdp_dispatcher *dispatcher, qdp_window *window, const qdp_block *block,
                                   qdp_error *err) {
    qdp_mutex_lock(&dispatcher->lock);
    qdp_status rc = qdp_window_count_in(window, block, err);
    if (!rc && qdp_window_is_full(window)) {
        /* A thread that went on without this window being freed would need one more than was planned. */
        while (dispatcher->is_paused) pthread_cond_wait(&dispatcher->for_readers, &dispatcher->lock);
        dispatch(dispatcher, true);
    }
    pthread_mutex_unlock(&dispatcher->lock);
    return rc;
}

void qdp_dispatcher_end(qdp_dispatcher *dispatcher, int64_t end) {
    qdp_mutex_lock(&dispatcher->lock);
    dispatcher->end = end - end % dispatcher->windows.width;
    dispatch(dispatcher, true);
    dispatcher->has_ended = true;
    pthread_cond_signal(&dispatcher->for_consumer);
    pthread_mutex_unlock(&dispatcher->lock);
}

void qdp_dispatcher_fail(qdp_dispatcher *dispatcher, const qdp_error *failure) {
    qdp_mutex_lock(&dispatcher->lock);
    fail(dispatcher, failure);
    pthread_mutex_unlock(&dispatcher->lock);
}
