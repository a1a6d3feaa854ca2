#include "base/alloc.h"
#include "base/size.h"
#include "base/system.h"
#include "base/trace.h"
#include "pipeline/slots.h"
#include "pipeline/staging_state.h"
#include "pipeline/verdict.h"

/* One being filled, one being copied, and one to even out the two. */
enum { SLOTS_PER_READER = 3 };

qdp_status qdp_staging_create(const qdp_route *route, qdp_staging **out, qdp_error *err) {
    const qdp_pipeline *pipeline = route->pipeline;
    qdp_staging *staging = *out = qdp_calloc(1, sizeof *staging);
    if (!staging) return qdp_fail_alloc(err, sizeof *staging);
    int readers = qdp_workers_count(pipeline->workers);
    if (pipeline->slots) /* the courier gets a core of its own, where there are enough */
        readers = (int)qdp_min(readers - (readers > 4), qdp_slots_capacity(pipeline->slots));
    staging->route = route;
    staging->windows = qdp_windows_plan(pipeline->runtime, route->source, pipeline->staging_bytes, readers,
                                        qdp_plan_takes_parts(route->plan));
    qdp_mutex_init(&staging->lock);
    qdp_cond_init(&staging->for_readers);
    qdp_cond_init(&staging->for_consumer);
    return QDP_OK;
}

void qdp_staging_destroy(qdp_staging *staging) {
    if (!staging) return;
    if (staging->has_begun) {
        qdp_reading_cancel(&staging->reading);
        qdp_crew_join(&staging->crew, INT64_MAX);
        qdp_reading_end(&staging->reading);
    }
    qdp_courier_destroy(staging->courier);
    qdp_windows_clear(&staging->windows);
    pthread_cond_destroy(&staging->for_readers);
    pthread_cond_destroy(&staging->for_consumer);
    pthread_mutex_destroy(&staging->lock);
    free(staging);
}

bool qdp_staging_splits_rows(const qdp_staging *staging) { return staging->windows.parts > 0; }

/* Queues the window's values up to `end` for the batches that they belong to. */
static qdp_status encode_window(qdp_staging *staging, qdp_window *window, int64_t end, qdp_error *err) {
    int64_t width = staging->windows.width, size = staging->windows.value_bytes;
    qdp_dtype dtype = staging->route->source->dtype;
    for (qdp_feed_batch *batch = staging->first_batch; batch && window->encoded < end; batch = batch->next) {
        int64_t from = window->encoded, count = qdp_min(end, qdp_feed_batch_end(batch) * width) - from;
        if (count <= 0) continue;
        qdp_range input = {window->buffer, (from - window->start) * size, count * size};
        if (staging->windows.parts) {
            qdp_view part = qdp_view_packed(dtype, 1, count);
            QDP_TRY(qdp_feed_batch_store_part(batch, from / width, from % width, &part, input, err));
        } else {
            qdp_view rows = qdp_view_packed(dtype, count / width, width);
            QDP_TRY(qdp_feed_batch_run(batch, from / width, &rows, input, err));
        }
        window->encoded += count;
        if (!qdp_feed_batch_is_queued(batch)) continue;
        QDP_TRY(qdp_feed_batch_finish(batch, err));
        if (batch == staging->first_batch) pthread_cond_signal(&staging->for_consumer);
    }
    return QDP_OK;
}

/* Lets the readers go as far as the batches that wait and the windows allow. */
static void move_horizon(qdp_staging *staging) {
    int64_t horizon = qdp_windows_horizon(&staging->windows, staging->wanted);
    if (horizon <= staging->horizon) return;
    staging->horizon = horizon;
    pthread_cond_broadcast(&staging->for_readers);
}

void qdp_staging_encode(qdp_staging *staging) {
    qdp_error *failure = &staging->queue_failure;
    if (failure->status) return;
    qdp_trace_begin("qdp encode");
    qdp_status rc = QDP_OK;
    for (qdp_window *window = staging->windows.open, *next; window && !rc; window = next) {
        next = window->next;
        if (staging->has_ended)
            rc = encode_window(staging, window, qdp_min(window->end, staging->end), failure);
        else if (window->filled == window->end - window->start)
            rc = encode_window(staging, window, window->end, failure);
        if (window->encoded == window->end) qdp_windows_close(&staging->windows, window);
    }
    if (staging->windows.is_ring) move_horizon(staging);
    if (rc || qdp_queue_commit(staging->route->queue, failure)) pthread_cond_signal(&staging->for_consumer);
    qdp_trace_end();
}

void qdp_staging_add(qdp_staging *staging, qdp_feed_batch *batch) {
    qdp_mutex_lock(&staging->lock);
    *(staging->first_batch ? &staging->last_batch->next : &staging->first_batch) = batch;
    staging->last_batch = batch;
    staging->wanted = qdp_feed_batch_end(batch) * staging->windows.width;
    if (staging->has_begun) qdp_staging_encode(staging);
    move_horizon(staging);
    pthread_mutex_unlock(&staging->lock);
}

static void wake_readers(void *arg) {
    qdp_staging *staging = arg;
    pthread_mutex_lock(&staging->lock);
    pthread_cond_broadcast(&staging->for_readers);
    pthread_mutex_unlock(&staging->lock);
}

/* Where the states leave little room, fewer readers and fewer windows still do the job. */
static qdp_status allocate_windows(qdp_windows *windows, qdp_error *err) {
    qdp_status rc = qdp_windows_allocate(windows, err);
    if (rc != QDP_ERR_MEMORY || windows->readers == 1) return rc;
    qdp_windows_clear(windows);
    qdp_windows_serve_one_reader(windows);
    return qdp_windows_allocate(windows, err);
}

static qdp_status start_crew(qdp_staging *staging, qdp_error *err) {
    const qdp_route *route = staging->route;
    if (route->pipeline->slots)
        QDP_TRY(qdp_courier_create(route->pipeline->slots, route->queue, qdp_staging_deliver, staging,
                                   &staging->courier, err));
    int couriers = staging->courier != NULL, wanted = staging->reading.readers + couriers;
    /* Those that never start are taken off afterwards, together with one that stands for this thread. */
    staging->threads_left = wanted + 1;
    int started = qdp_crew_start(&staging->crew, route->pipeline->workers, wanted, qdp_staging_read, staging);
    qdp_staging_dismiss(staging, wanted + 1 - started);
    return started > couriers ? QDP_OK : qdp_fail(err, QDP_ERR_MEMORY, "cannot start a thread");
}

static qdp_status begin(qdp_staging *staging, qdp_error *err) {
    qdp_pipeline *pipeline = staging->route->pipeline;
    qdp_source *source = staging->route->source;
    qdp_reading *reading = &staging->reading;
    qdp_windows *windows = &staging->windows;
    QDP_TRY(allocate_windows(windows, err));
    staging->horizon = qdp_windows_horizon(windows, staging->wanted);
    qdp_status rc = qdp_reading_begin(reading, source, 0, source->rows, windows->readers, err);
    if (rc) return qdp_source_explain(source, rc, err);
    staging->has_begun = true;
    reading->on_stop = wake_readers;
    reading->on_stop_arg = staging;
    if (pipeline->slots)
        QDP_TRY(qdp_slots_reserve(pipeline->slots,
                                  reading->is_small ? 2 : SLOTS_PER_READER * reading->readers, err));

    if (!reading->is_small || staging->horizon != INT64_MAX) return start_crew(staging, err);
    staging->threads_left = 1;
    qdp_workers_run_here(pipeline->workers, qdp_staging_read, staging);
    return QDP_OK;
}

void qdp_staging_dismiss(qdp_staging *staging, int threads) {
    qdp_mutex_lock(&staging->lock);
    staging->threads_left -= threads;
    if (staging->threads_left == 1 && staging->courier) qdp_courier_close(staging->courier);
    if (staging->threads_left == 0) {
        (void)qdp_reading_verdict(&staging->reading, &staging->end, &staging->read_failure);
        staging->end -= staging->end % staging->windows.width;
        staging->has_ended = true;
        qdp_staging_encode(staging);
        pthread_cond_signal(&staging->for_consumer);
    }
    pthread_mutex_unlock(&staging->lock);
}

/* The last batch also waits for the readers, who may yet find that the source is not what it claimed. */
static bool is_last(const qdp_staging *staging, const qdp_feed_batch *batch) {
    return qdp_feed_batch_end(batch) * staging->windows.width >= staging->windows.total;
}

static bool is_due(const qdp_staging *staging, const qdp_feed_batch *batch) {
    return staging->has_ended || staging->queue_failure.status ||
           (qdp_feed_batch_is_queued(batch) && !is_last(staging, batch));
}

static qdp_status await_batch(qdp_staging *staging, const qdp_feed_batch *batch, qdp_progress *progress,
                              qdp_error *err) {
    while (!is_due(staging, batch)) {
        if (qdp_cond_wait_until(&staging->for_consumer, &staging->lock, qdp_progress_deadline(progress)))
            continue;
        pthread_mutex_unlock(&staging->lock);
        progress->rows_done = staging->reading.written / staging->windows.width;
        progress->rows_total = staging->route->source->rows;
        qdp_status rc = qdp_progress_poll(progress, err);
        pthread_mutex_lock(&staging->lock);
        if (rc) return rc;
    }
    return QDP_OK;
}

/* The readers stopped within this batch, or at the very end. They are gone, so the lock is not needed. */
static qdp_status end_batch(qdp_staging *staging, qdp_feed_batch *batch, qdp_progress *progress,
                            qdp_error *err) {
    const qdp_source *source = staging->route->source;
    qdp_result *result = &batch->result;
    int64_t end_row = staging->end / staging->windows.width;
    result->rows = qdp_clamp(end_row - result->first_row, 0, result->rows);
    QDP_TRY(qdp_feed_batch_finish(batch, err));
    QDP_TRY(qdp_queue_commit(staging->route->queue, err));
    if (!staging->read_failure.status) return QDP_OK;

    /* A kernel may have met a bad row before the one that stopped the readers. */
    QDP_TRY(qdp_verdict_wait(result->verdict, progress, err));
    if (qdp_verdict_key(result->verdict) < QDP_BAD_KEY(result->rows, 0, 0))
        return qdp_result_report(result, err);
    return qdp_source_explain(source, qdp_fail_with(err, &staging->read_failure), err);
}

qdp_status qdp_staging_take(qdp_staging *staging, qdp_progress *progress, bool *is_final, qdp_error *err) {
    *is_final = true;
    if (!staging->has_begun) QDP_TRY(begin(staging, err));
    qdp_mutex_lock(&staging->lock);
    qdp_feed_batch *batch = staging->first_batch;
    qdp_status rc = await_batch(staging, batch, progress, err);
    *is_final = !rc;
    if (!rc && staging->queue_failure.status) rc = qdp_fail_with(err, &staging->queue_failure);
    bool is_end = staging->has_ended && (is_last(staging, batch) ||
                                         qdp_feed_batch_end(batch) * staging->windows.width > staging->end);
    if (!rc) staging->first_batch = batch->next;
    pthread_mutex_unlock(&staging->lock);
    return rc || !is_end ? rc : end_batch(staging, batch, progress, err);
}
