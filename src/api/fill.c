/* Feeds a source through a plan in one batch, or in several that are downloaded. */
#include "api/fill.h"

#include "base/size.h"
#include "pipeline/download.h"
#include "pipeline/feed.h"
#include "pipeline/lend.h"

/* A GPU holds two batches of this size: one on its way to the host, and the next. */
#define BATCH_BYTES (32 * QDP_MIB)

/* `out` may be NULL. On failure the result is empty. */
static qdp_status run_once(const qdp_filler *filler, qdp_source *source, qdp_plan *plan, qdp_buffer *out,
                           qdp_result *result, qdp_error *err) {
    qdp_feed_options options = {.out = out, .stream = filler->stream, .skips_meter = true};
    QDP_TRY(qdp_feed_once(&filler->core->pipeline, source, plan, &options, filler->progress, result, err));
    return qdp_result_settle(filler->core, result, filler->progress, err);
}

qdp_status qdp_fill_new(const qdp_filler *filler, qdp_source *source, qdp_plan *plan, qdp_buffer **values,
                        qdp_error *err) {
    qdp_result result;
    *values = NULL;
    QDP_TRY(run_once(filler, source, plan, NULL, &result, err));
    *values = qdp_buffer_retain(result.values);
    qdp_result_clear(&result);
    return QDP_OK;
}

static int64_t batch_rows(void *plan, int64_t step) {
    (void)step;
    return qdp_max(BATCH_BYTES / qdp_plan_result_bytes(plan), 1);
}

static qdp_status run_and_download(const qdp_filler *filler, qdp_source *source, qdp_plan *plan, char *to,
                                   qdp_error *err) {
    qdp_pipeline *pipeline = &filler->core->pipeline;
    qdp_feed_options options = {
        .batch_rows = batch_rows, .arg = plan, .prefetch = 1, .stream = filler->stream, .skips_meter = true};
    qdp_feed *feed;
    QDP_TRY(qdp_feed_open(pipeline, source, plan, &options, &feed, err));
    qdp_status rc = QDP_OK;
    for (int64_t row = 0, bytes = qdp_plan_result_bytes(plan); !rc && row < source->rows;) {
        qdp_result result;
        rc = qdp_feed_next(feed, filler->progress, &result, err);
        if (!rc) rc = qdp_result_settle(filler->core, &result, filler->progress, err);
        if (!rc)
            rc = qdp_download(pipeline, (qdp_range){result.values, 0, result.rows * bytes}, NULL,
                              to + row * bytes, filler->progress, err);
        row += result.rows;
        qdp_result_clear(&result);
    }
    qdp_feed_close(feed);
    return rc;
}

qdp_status qdp_fill_memory(const qdp_filler *filler, qdp_source *source, qdp_plan *plan,
                           const qdp_memory *memory, const char *role, void (*release)(void *), void *owner,
                           qdp_error *err) {
    if (memory->device < 0 && filler->core->device >= 0) {
        qdp_status rc = run_and_download(filler, source, plan, (char *)memory->data, err);
        if (release) release(owner);
        return rc;
    }
    qdp_range out;
    qdp_result result;
    QDP_TRY(qdp_lend(filler->core->pipeline.runtime, memory, role, release, owner, &out, err));
    qdp_status rc = run_once(filler, source, plan, out.buffer, &result, err);
    qdp_result_clear(&result);
    qdp_buffer_release(out.buffer);
    return rc;
}
