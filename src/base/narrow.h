/* Whole numbers from 0 to 255, such as pixels, counts and flags, are often stored in four or eight bytes.
 * Where they pass through memory on their way, one byte each will do. */
#ifndef QDP_BASE_NARROW_H
#define QDP_BASE_NARROW_H

#include "base/dtype.h"

enum { QDP_NARROW_VALUES = 256 };

static inline bool qdp_can_narrow(qdp_dtype dtype) {
    return !qdp_dtype_is_complex(dtype) && qdp_dtype_size(dtype) >= 4;
}

/* For at most QDP_NARROW_VALUES. False unless qdp_widen gives every bit back. */
bool qdp_narrow(qdp_dtype dtype, const void *values, int64_t count, uint8_t *bytes);
void qdp_widen(qdp_dtype dtype, const uint8_t *bytes, int64_t count, void *values);
/* Past the cache, and so to be followed by qdp_lines_finish. */
void qdp_widen_streaming(qdp_dtype dtype, const uint8_t *bytes, int64_t count, void *values);
/* The bytes lie at the start of the values' memory. */
void qdp_widen_in_place(qdp_dtype dtype, void *values, int64_t count);

#endif
