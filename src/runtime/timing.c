/* Counts how long copies and kernels ran, and how long together, from the fences around timed spans. */
#include "runtime/timing.h"

#include "base/size.h"

/* The part of [from, to) that is not yet counted for its kind. Spans are retired nearly in order, so
 * cutting from either end is enough. */
static void clip(const qdp_timing *timing, int kind, int64_t *from, int64_t *to) {
    for (bool moved = true; moved && *from < *to;) {
        moved = false;
        for (int i = 0; i < QDP_TIMING_MEMORY; i++) {
            int64_t low = timing->recent[kind][i].from, high = timing->recent[kind][i].to;
            if (low >= high || high <= *from || low >= *to) continue;
            moved = true;
            if (low <= *from)
                *from = high;
            else
                *to = low;
        }
    }
}

typedef struct {
    int64_t from, to;
} interval;

/* Clips the interval, and returns its length. */
static int64_t count(qdp_timing *timing, int kind, interval *own) {
    clip(timing, kind, &own->from, &own->to);
    if (own->from >= own->to) return 0;
    unsigned oldest = timing->count[kind]++ % QDP_TIMING_MEMORY;
    timing->recent[kind][oldest].from = own->from;
    timing->recent[kind][oldest].to = own->to;
    return own->to - own->from;
}

void qdp_timing_add(qdp_runtime *runtime, qdp_span *span) {
    qdp_backend *backend = runtime->backend;
    qdp_timing *timing = &runtime->timing;
    /* A GPU gives differences as floats, so each is taken from a fence that is near. */
    void *anchor = timing->anchor;
    int64_t from =
        timing->anchor_time + (anchor ? backend->ops->fence_elapsed(backend, anchor, span->start) : 0);
    int64_t to = from + backend->ops->fence_elapsed(backend, span->start, span->fence);
    timing->anchor = span->fence;
    timing->anchor_time = to;
    span->fence = anchor;

    if (span->lane_id == QDP_LANE_UNPACK)
        runtime->stats.unpack_time += count(timing, QDP_TIMING_UNPACK, &(interval){from, to});
    bool is_copy = span->lane_id == QDP_LANE_COPY || span->lane_id == QDP_LANE_DOWNLOAD;
    interval own = {from, to};
    *(is_copy ? &runtime->stats.copy_time : &runtime->stats.compute_time) +=
        count(timing, is_copy ? QDP_TIMING_COPY : QDP_TIMING_COMPUTE, &own);
    int other = is_copy ? QDP_TIMING_COMPUTE : QDP_TIMING_COPY;
    for (int i = 0; i < QDP_TIMING_MEMORY; i++)
        runtime->stats.overlap_time += qdp_max(0, qdp_min(own.to, timing->recent[other][i].to) -
                                                      qdp_max(own.from, timing->recent[other][i].from));
}
