/* Runs a plan whose result belongs in the caller's host memory, on either kind of device. */
#include "api/core.h"
#include "base/size.h"
#include "pipeline/download.h"
#include "pipeline/feed.h"

/* A GPU holds two batches of this size: one on its way to the host, and the next. */
#define BATCH_BYTES (32 * QDP_MIB)

/* The CPU's kernels write to the caller's memory. */
static qdp_status run_in_place(qdp_core *core, qdp_source *source, qdp_plan *plan, qdp_progress *progress,
                               void *values, qdp_error *err) {
    qdp_loan loan = {.data = values, .bytes = source->rows * qdp_plan_result_bytes(plan), .foreign = true};
    qdp_feed_options options = {.skips_meter = true};
    qdp_result result;
    QDP_TRY(qdp_buffer_wrap(core->pipeline.runtime, &loan, &options.out, err));
    qdp_status rc = qdp_feed_once(&core->pipeline, source, plan, &options, progress, &result, err);
    if (!rc) rc = qdp_result_settle(core, &result, progress, err);
    qdp_result_clear(&result);
    qdp_buffer_release(options.out);
    return rc;
}

static int64_t batch_rows(void *plan, int64_t step) {
    (void)step;
    return qdp_max(BATCH_BYTES / qdp_plan_result_bytes(plan), 1);
}

qdp_status qdp_run_to_host(qdp_core *core, qdp_source *source, qdp_plan *plan, void *stream,
                           qdp_progress *progress, void *values, qdp_error *err) {
    if (!core->pipeline.slots) return run_in_place(core, source, plan, progress, values, err);
    qdp_feed_options options = {
        .batch_rows = batch_rows, .arg = plan, .prefetch = 1, .stream = stream, .skips_meter = true};
    qdp_feed *feed;
    QDP_TRY(qdp_feed_open(&core->pipeline, source, plan, &options, &feed, err));
    qdp_status rc = QDP_OK;
    for (int64_t row = 0, bytes = qdp_plan_result_bytes(plan); !rc && row < source->rows;) {
        qdp_result result;
        rc = qdp_feed_next(feed, progress, &result, err);
        if (!rc) rc = qdp_result_settle(core, &result, progress, err);
        if (!rc)
            rc = qdp_download(&core->pipeline, (qdp_range){result.values, 0, result.rows * bytes}, NULL,
                              (char *)values + row * bytes, progress, err);
        row += result.rows;
        qdp_result_clear(&result);
    }
    qdp_feed_close(feed);
    return rc;
}
