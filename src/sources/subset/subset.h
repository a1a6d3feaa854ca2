/* Some of a source's rows, chosen by their numbers. */
#ifndef QDP_SOURCES_SUBSET_SUBSET_H
#define QDP_SOURCES_SUBSET_SUBSET_H

#include "sources/source.h"

bool qdp_rows_are_consecutive(const int64_t *rows, int64_t count);

/* `whole` is counted, and can be scanned unless the rows are consecutive. The numbers lie within it, and are
 * copied. Rows that do not rise are read at once, unless they are in memory. The error is explained. */
qdp_status qdp_open_subset(qdp_source *whole, const int64_t *rows, int64_t count, qdp_workers *workers,
                           qdp_progress *progress, qdp_source **out, qdp_error *err);

#endif
