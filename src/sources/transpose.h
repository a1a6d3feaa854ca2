/* Turns columns into rows. */
#ifndef QDP_SOURCES_TRANSPOSE_H
#define QDP_SOURCES_TRANSPOSE_H

#include <stdbool.h>

#include <qdp/qdp.h>

/* Writes values [first, first + rows) of each of `count` packed columns side by side, into rows that lie
 * `row_bytes` apart. Values have `size` bytes (1, 2, 4, 8 or 16), and nothing need be aligned. */
void qdp_transpose(size_t size, const void *const *columns, int64_t count, int64_t first, int64_t rows,
                   void *out, int64_t row_bytes);

/* The same for columns of one dtype, of which some are narrow: see base/narrow.h. */
void qdp_transpose_narrow(qdp_dtype dtype, const void *const *columns, const bool *is_narrow, int64_t count,
                          int64_t first, int64_t rows, void *out, int64_t row_bytes);

/* How far apart to lay columns of `bytes` each, so that they do not compete for the same cache sets. */
static inline int64_t qdp_transpose_pitch(int64_t bytes) {
    return bytes < 256 ? bytes : ((bytes + 63) / 64 | 1) * 64;
}

#endif
