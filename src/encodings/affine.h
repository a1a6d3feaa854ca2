/* One step of a transform, as kernels see it. For C and for CUDA kernels.
 *
 * All of it is float64, and the centre comes off before anything is multiplied. So a large mean costs no more
 * accuracy than it has already cost the data. */
#ifndef QDP_ENCODINGS_AFFINE_H
#define QDP_ENCODINGS_AFFINE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/inline.h"

/* Every array, and the matrix in both directions, is padded with zeros to a multiple of this. */
enum { QDP_AFFINE_PADDING = 8 };

typedef struct {
    int64_t inputs, outputs;
    bool has_matrix;
    int64_t stride; /* the inputs, padded */
    /* Where each array begins among the step's values. The factors are a scale for each input, or else the
     * matrix, with a row for each output. */
    int64_t center, factors, offset, low, high;
    int64_t count; /* of values */
} qdp_affine;

/* An output, from its scaled or projected value. A clip hides nothing that is not finite. */
QDP_INLINE double qdp_affine_finish(const qdp_affine *step, const double *values, int64_t output,
                                    double sum) {
    double value = sum + values[step->offset + output];
    if (!isfinite(value)) return value;
    double low = values[step->low + output], high = values[step->high + output];
    if (value < low) return low;
    return value > high ? high : value;
}

#endif
