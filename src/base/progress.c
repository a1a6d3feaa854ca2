#include "base/progress.h"

#include "base/error.h"
#include "base/system.h"

#define INTERVAL (50 * QDP_MILLISECOND)

int64_t qdp_progress_deadline(qdp_progress *progress) {
    if (!progress || !progress->fn) return INT64_MAX;
    if (progress->due == 0) progress->due = qdp_now() + INTERVAL;
    return progress->due;
}

qdp_status qdp_progress_poll(qdp_progress *progress, qdp_error *err) {
    int64_t deadline = qdp_progress_deadline(progress);
    if (deadline == INT64_MAX || qdp_now() < deadline) return QDP_OK;
    int stop = progress->fn(progress->arg, progress->rows_done, progress->rows_total);
    progress->due = qdp_now() + INTERVAL;
    return stop ? qdp_fail_interrupted(err) : QDP_OK;
}
