/* A subset in any order, gathered from rows that lie in host memory. */
#ifndef QDP_SOURCES_SUBSET_HELD_H
#define QDP_SOURCES_SUBSET_HELD_H

#include "sources/source.h"

static inline bool qdp_is_held_already(const qdp_source *whole) {
    return whole->memory && !whole->columns.labels;
}

/* Unless they are held already, reads each of the rows once, in the order of the source. The error is
 * explained, and *out is then to be destroyed. */
qdp_status qdp_open_held(qdp_source *whole, const int64_t *rows, int64_t count, qdp_workers *workers,
                         qdp_progress *progress, qdp_source **out, qdp_error *err);

#endif
