/* The wait at the end of a call. */
#include "api/core.h"
#include "base/system.h"
#include "pipeline/verdict.h"

qdp_status qdp_result_settle(qdp_core *core, qdp_result *result, qdp_progress *progress, qdp_error *err) {
    int64_t began = qdp_now();
    qdp_status rc = qdp_result_wait(result, progress, err);
    if (rc) {
        /* The CPU's kernels stop soon, and then leave the caller's memory alone. A GPU's cannot be stopped.
         */
        qdp_result_abandon(result);
        if (core->device < 0) (void)qdp_verdict_wait(result->verdict, NULL, NULL);
        qdp_result_clear(result);
    }
    core->pipeline.meter.wall_time += qdp_now() - began;
    return rc;
}
