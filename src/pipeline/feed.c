/* Creates batches ahead of the consumer, and has their kernels queued: here for a source that kernels read
 * where it lies or that the device fetches, and otherwise by staging. */
#include "pipeline/feed.h"

#include "base/alloc.h"
#include "base/size.h"
#include "base/system.h"
#include "pipeline/lend.h"
#include "pipeline/staging.h"

struct qdp_feed {
    qdp_route route;
    qdp_feed_options options;
    /* One of these three takes the rows to the kernels. */
    qdp_staging *staging;
    qdp_fetching fetching;
    qdp_range input; /* where they lie */
    qdp_feed_batch *first, *last;
    int waiting;
    int64_t step, next_row;
    int64_t next_rows; /* of batch `step`, once asked for */
    bool has_ended, was_interrupted;
};

static qdp_status choose_way(qdp_feed *feed, qdp_error *err) {
    const qdp_route *route = &feed->route;
    const qdp_memory *memory = route->source->memory;
    if (feed->options.fetch) {
        feed->fetching = (qdp_fetching){.fetch = feed->options.fetch, .arg = feed->options.arg};
        return QDP_OK;
    }
    if (memory && (memory->device >= 0 || !route->pipeline->slots))
        return qdp_lend(route->pipeline->runtime, memory, "the input", qdp_source_release_owner,
                        qdp_source_retain(route->source), &feed->input, err);
    QDP_TRY(qdp_fetching_try_pinned(&feed->fetching, route, err));
    return feed->fetching.fetch ? QDP_OK : qdp_staging_create(route, &feed->staging, err);
}

/* Whatever happens, it must be followed by wind_up. */
static qdp_status set_up(qdp_feed *feed, qdp_pipeline *pipeline, qdp_source *source, qdp_plan *plan,
                         const qdp_feed_options *opt, qdp_error *err) {
    *feed = (qdp_feed){.route = {.pipeline = pipeline,
                                 .source = qdp_source_retain(source),
                                 .plan = qdp_plan_retain(plan),
                                 .first_sample = opt->first_sample},
                       .options = *opt,
                       .has_ended = source->rows == 0};
    const qdp_memory *memory = source->memory;
    bool is_on_gpu = memory && memory->device >= 0;
    bool writes_callers_gpu = opt->out && qdp_runtime_backend(pipeline->runtime)->device >= 0;
    void *stream = NULL;
    if (opt->stream || is_on_gpu || writes_callers_gpu || plan->reads_callers_stream)
        stream = qdp_stream_or_default(opt->stream);
    if (opt->is_unawaited)
        QDP_TRY(qdp_queue_acquire_any(pipeline->runtime, stream, &feed->route.queue, err));
    else
        QDP_TRY(qdp_queue_acquire(pipeline->runtime, stream, &feed->route.queue, err));
    if (opt->order) QDP_TRY(opt->order(opt->arg, feed->route.queue, err));
    return feed->has_ended ? QDP_OK : choose_way(feed, err);
}

static void wind_up(qdp_feed *feed) {
    /* First, so that readers that wait for kernels are soon free. */
    for (qdp_feed_batch *batch = feed->first; batch; batch = batch->next) qdp_result_abandon(&batch->result);
    qdp_staging_destroy(feed->staging);
    /* Abandoned batches must leave the caller's memory alone from here on, and give their own back. But a
     * GPU's kernels cannot be stopped, and may stand behind any amount of the caller's work. */
    if (feed->first &&
        !(feed->was_interrupted && qdp_runtime_backend(feed->route.pipeline->runtime)->device >= 0))
        qdp_queue_destroy(feed->route.queue);
    else
        qdp_queue_release(feed->route.queue);
    for (qdp_feed_batch *batch; (batch = feed->first); qdp_feed_batch_destroy(batch))
        feed->first = batch->next;
    if (feed->options.input_read && feed->input.buffer)
        qdp_event_record(feed->input.buffer, feed->options.input_read);
    qdp_buffer_release(feed->input.buffer);
    qdp_fetching_clear(&feed->fetching);
    qdp_buffer_release(feed->route.row_temporaries);
    qdp_plan_release(feed->route.plan);
    qdp_source_destroy(feed->route.source);
}

qdp_status qdp_feed_open(qdp_pipeline *pipeline, qdp_source *source, qdp_plan *plan,
                         const qdp_feed_options *opt, qdp_feed **out, qdp_error *err) {
    qdp_feed *feed = qdp_malloc(sizeof *feed);
    *out = NULL;
    if (!feed) return qdp_fail_alloc(err, sizeof *feed);
    qdp_status rc = set_up(feed, pipeline, source, plan, opt, err);
    if (rc)
        qdp_feed_close(feed);
    else
        *out = feed;
    return rc;
}

void qdp_feed_close(qdp_feed *feed) {
    if (!feed) return;
    wind_up(feed);
    free(feed);
}

static qdp_status run_in_place(qdp_feed *feed, qdp_feed_batch *batch, int64_t row, qdp_error *err) {
    qdp_view view = feed->route.source->memory->view;
    qdp_range input = feed->input;
    qdp_take_rows(&view, &input, row, qdp_min(qdp_feed_batch_end(batch) - row, feed->route.group_rows));
    return qdp_feed_batch_run(batch, row, &view, input, err);
}

/* Queues what is left of the batch, a group at a time, so that a long call stays within the queue's limits
 * and can be interrupted. */
static qdp_status queue_batch(qdp_feed *feed, qdp_feed_batch *batch, qdp_progress *progress, qdp_error *err) {
    const qdp_source *source = feed->route.source;
    while (!qdp_feed_batch_is_queued(batch)) {
        int64_t row = batch->result.first_row + batch->queued / source->width;
        if (batch->queued) {
            if (progress) {
                progress->rows_done = row;
                progress->rows_total = source->rows;
            }
            QDP_TRY(qdp_queue_await_room(feed->route.queue, progress, err));
            QDP_TRY(qdp_progress_poll(progress, err));
        }
        if (feed->fetching.fetch)
            QDP_TRY(qdp_fetching_run(&feed->fetching, batch, progress, err));
        else
            QDP_TRY(run_in_place(feed, batch, row, err));
    }
    QDP_TRY(qdp_feed_batch_finish(batch, err));
    return qdp_queue_commit(feed->route.queue, err);
}

static qdp_status create_batch(qdp_feed *feed, qdp_feed_batch **batch, qdp_error *err) {
    const qdp_feed_options *opt = &feed->options;
    int64_t total = feed->route.source->rows;
    if (!feed->next_rows) feed->next_rows = opt->batch_rows ? opt->batch_rows(opt->arg, feed->step) : total;
    int64_t rows = total < 0 ? feed->next_rows : qdp_min(feed->next_rows, total - feed->next_row);
    bool in_parts = feed->staging ? qdp_staging_splits_rows(feed->staging) : feed->fetching.splits_rows;
    QDP_TRY(qdp_feed_batch_create(&feed->route, feed->next_row, rows, opt->out, in_parts, batch, err));
    feed->step++;
    feed->next_row += rows;
    feed->next_rows = 0;
    return QDP_OK;
}

static qdp_status top_up(qdp_feed *feed, qdp_progress *progress, qdp_error *err) {
    bool was_left_half_queued = !feed->staging && feed->first && !feed->last->is_finished;
    if (was_left_half_queued) QDP_TRY(queue_batch(feed, feed->last, progress, err));
    while (feed->waiting <= feed->options.prefetch && feed->next_row != feed->route.source->rows) {
        qdp_feed_batch *batch;
        qdp_status rc = create_batch(feed, &batch, err);
        /* Encoding ahead is a luxury: by the time that batch is due, there may be room. */
        if (rc) return rc == QDP_ERR_MEMORY && feed->waiting ? QDP_OK : rc;
        if (feed->staging)
            qdp_staging_add(feed->staging, batch);
        else if (feed->first)
            feed->last->next = batch;
        if (!feed->first) feed->first = batch;
        feed->last = batch;
        feed->waiting++;
        if (!feed->staging) QDP_TRY(queue_batch(feed, batch, progress, err));
    }
    return QDP_OK;
}

static void hand_over(qdp_feed *feed, qdp_result *result) {
    qdp_feed_batch *batch = feed->first;
    qdp_meter *meter = &feed->route.pipeline->meter;
    int64_t rows = batch->result.rows;
    feed->first = batch->next;
    feed->waiting--;
    if (rows) {
        *result = batch->result;
        batch->result = (qdp_result){0};
    }
    if (rows && !feed->options.skips_meter) {
        meter->calls++;
        meter->rows += rows;
        meter->input_bytes += rows * qdp_source_row_bytes(feed->route.source);
        meter->output_bytes += rows * qdp_result_row_bytes(result);
    }
    feed->has_ended = rows == 0 || result->first_row + rows == feed->route.source->rows;
    qdp_feed_batch_destroy(batch);
}

/* Host memory has been read by the time the last batch is handed over, whether or not it is pinned. */
static qdp_status await_uploads(qdp_feed *feed, qdp_progress *progress, qdp_error *err) {
    if (!feed->fetching.pinned || qdp_feed_batch_end(feed->first) < feed->route.source->rows) return QDP_OK;
    return qdp_buffer_wait(feed->fetching.pinned, QDP_READ, progress, err);
}

qdp_status qdp_feed_next(qdp_feed *feed, qdp_progress *progress, qdp_result *result, qdp_error *err) {
    *result = (qdp_result){0};
    if (feed->has_ended) return QDP_OK;
    int64_t began = qdp_now();
    bool is_final = false;
    qdp_status rc = feed->staging ? QDP_OK : qdp_queue_await_room(feed->route.queue, progress, err);
    if (!rc) {
        rc = top_up(feed, progress, err);
        if (!rc) rc = await_uploads(feed, progress, err);
        is_final = rc != QDP_ERR_INTERRUPTED;
    }
    if (!rc && feed->staging) rc = qdp_staging_take(feed->staging, progress, &is_final, err);
    feed->was_interrupted = rc == QDP_ERR_INTERRUPTED;
    if (rc)
        feed->has_ended = is_final;
    else
        hand_over(feed, result);
    if (!feed->options.is_nested) feed->route.pipeline->meter.wall_time += qdp_now() - began;
    return rc;
}

void qdp_feed_take_remains(qdp_feed *feed, qdp_result *result) {
    *result = (qdp_result){0};
    if (!feed->first || !feed->first->is_cut_short) return;
    hand_over(feed, result);
    feed->has_ended = true;
}

qdp_status qdp_feed_once(qdp_pipeline *pipeline, qdp_source *source, qdp_plan *plan,
                         const qdp_feed_options *opt, qdp_progress *progress, qdp_result *result,
                         qdp_error *err) {
    qdp_feed feed;
    *result = (qdp_result){0};
    qdp_status rc = set_up(&feed, pipeline, source, plan, opt, err);
    if (!rc) rc = qdp_feed_next(&feed, progress, result, err);
    wind_up(&feed);
    return rc;
}
