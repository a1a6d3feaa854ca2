/* Splitting `total` items into `parts` consecutive shares as even as can be, the larger ones first. */
#ifndef QDP_PIPELINE_LOADER_SHARE_H
#define QDP_PIPELINE_LOADER_SHARE_H

#include "base/size.h"

typedef struct {
    int64_t first, count;
} qdp_interval;

static inline int64_t qdp_interval_end(qdp_interval run) { return run.first + run.count; }

static inline qdp_interval qdp_even_share(int64_t total, int64_t parts, int64_t index) {
    int64_t least = total / parts, larger = total % parts;
    return (qdp_interval){index * least + qdp_min(index, larger), least + (index < larger)};
}

/* The index of the share that holds an item. */
static inline int64_t qdp_even_share_of(int64_t total, int64_t parts, int64_t item) {
    int64_t least = total / parts, larger = total % parts;
    return item < larger * (least + 1) ? item / (least + 1) : (item - larger) / least;
}

#endif
