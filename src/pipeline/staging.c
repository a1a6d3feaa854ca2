/* The consumer's side of staging: starts and stops the readers, waits for batches, and words the end. */
#include "pipeline/staging.h"

#include "base/alloc.h"
#include "base/size.h"
#include "pipeline/readers.h"
#include "pipeline/slots.h"
#include "pipeline/verdict.h"

struct qdp_staging {
    qdp_dispatcher dispatcher;
    qdp_readers readers;
    bool has_begun;
};

qdp_status qdp_staging_create(const qdp_route *route, qdp_staging **out, qdp_error *err) {
    const qdp_pipeline *pipeline = route->pipeline;
    qdp_staging *staging = *out = qdp_calloc(1, sizeof *staging);
    if (!staging) return qdp_fail_alloc(err, sizeof *staging);
    int readers = qdp_workers_count(pipeline->workers);
    if (pipeline->slots) /* the courier gets a core of its own, where there are enough */
        readers = (int)qdp_min(readers - (readers > 4), qdp_slots_capacity(pipeline->slots));
    qdp_dispatcher_init(&staging->dispatcher, route, readers);
    if (!qdp_unpacker_is_wanted(route, readers) || !qdp_dispatcher_make_room_for_loads(&staging->dispatcher))
        return QDP_OK;
    return qdp_unpacker_create(&staging->dispatcher, &staging->readers.unpacker, err);
}

void qdp_staging_destroy(qdp_staging *staging) {
    static const qdp_error stopped = {.status = QDP_ERR_INTERRUPTED, .row = -1, .message = "interrupted"};
    if (!staging) return;
    qdp_dispatcher_fail(&staging->dispatcher, &stopped);
    qdp_readers_stop(&staging->readers);
    qdp_unpacker_destroy(staging->readers.unpacker);
    qdp_dispatcher_clear(&staging->dispatcher);
    free(staging);
}

bool qdp_staging_splits_rows(const qdp_staging *staging) { return staging->dispatcher.windows.parts > 0; }

void qdp_staging_add(qdp_staging *staging, qdp_feed_batch *batch) {
    qdp_dispatcher_add(&staging->dispatcher, batch);
}

/* The readers stopped at `end`, within this batch or after the last row. */
static qdp_status end_batch(qdp_staging *staging, qdp_feed_batch *batch, int64_t end, qdp_progress *progress,
                            qdp_error *err) {
    const qdp_route *route = staging->dispatcher.route;
    qdp_result *result = &batch->result;
    result->rows = qdp_clamp(end / route->source->width - result->first_row, 0, result->rows);
    QDP_TRY(qdp_feed_batch_finish(batch, err));
    QDP_TRY(qdp_queue_commit(route->queue, err));
    if (!staging->readers.failure.status) return QDP_OK;

    /* A kernel may have met a bad row before the one that stopped the readers. */
    QDP_TRY(qdp_verdict_wait(result->verdict, progress, err));
    batch->is_cut_short = true;
    if (qdp_verdict_key(result->verdict) < QDP_BAD_KEY(result->rows, 0, 0))
        return qdp_result_report(result, err);
    return qdp_source_explain(route->source, qdp_fail_with(err, &staging->readers.failure), err);
}

/* Readers may be far ahead of the kernels of a plan that works in groups. */
static void note_progress(const qdp_staging *staging, const qdp_taken *taken, qdp_progress *progress) {
    const qdp_route *route = staging->dispatcher.route;
    int64_t values = route->group_rows == INT64_MAX ? staging->readers.reading.written : taken->queued;
    progress->rows_done = values / route->source->width;
    progress->rows_total = route->source->rows;
}

qdp_status qdp_staging_take(qdp_staging *staging, qdp_progress *progress, bool *is_final, qdp_error *err) {
    *is_final = true;
    if (!staging->has_begun) {
        staging->has_begun = true;
        QDP_TRY(qdp_dispatcher_allocate(&staging->dispatcher, err));
        QDP_TRY(qdp_readers_start(&staging->readers, &staging->dispatcher, err));
    }
    for (;;) {
        qdp_taken taken;
        QDP_TRY(qdp_dispatcher_take(&staging->dispatcher, qdp_progress_deadline(progress), &taken, err));
        if (taken.batch)
            return taken.end < 0 ? QDP_OK : end_batch(staging, taken.batch, taken.end, progress, err);
        note_progress(staging, &taken, progress);
        if (qdp_progress_poll(progress, err)) {
            *is_final = false;
            return QDP_ERR_INTERRUPTED;
        }
    }
}
