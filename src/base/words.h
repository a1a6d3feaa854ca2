/* Arrays of float32 or, if they are wide, of float64. For C and for CUDA kernels. */
#ifndef QDP_BASE_WORDS_H
#define QDP_BASE_WORDS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/inline.h"

QDP_INLINE double qdp_word_get(const void *words, bool is_wide, int64_t index) {
    return is_wide ? ((const double *)words)[index] : ((const float *)words)[index];
}

QDP_INLINE void qdp_word_set(void *words, bool is_wide, int64_t index, double value) {
    if (is_wide)
        ((double *)words)[index] = value;
    else
        ((float *)words)[index] = (float)value;
}

#endif
