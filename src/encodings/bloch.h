/* A factor as four coordinates: its squared norm and its Bloch vector. For two factors u and v, |<u|v>|^2 is
 * half the dot product of theirs. For C and for CUDA kernels. */
#ifndef QDP_ENCODINGS_BLOCH_H
#define QDP_ENCODINGS_BLOCH_H

#include "encodings/formulas.h"

enum { QDP_COORDINATES = 4 };

/* Writes them `step` apart. A weight of 1 or 0.5 rounds nothing, so either side of a product may be halved.
 */
QDP_INLINE void qdp_factor_coordinates(qdp_factor u, double weight, double *out, int64_t step) {
    double zero = u.re0 * u.re0 + u.im0 * u.im0, one = u.re1 * u.re1 + u.im1 * u.im1;
    out[0] = weight * (zero + one);
    out[step] = weight * (zero - one);
    out[2 * step] = weight * (2 * (u.re0 * u.re1 + u.im0 * u.im1));
    out[3 * step] = weight * (2 * (u.re0 * u.im1 - u.im0 * u.re1));
}

/* The entry for a product over the qubits, which rounding can take just below 0 or above 1. */
QDP_INLINE double qdp_fidelity_entry(double product, bool is_clamped) {
    double size = fabs(product);
    return is_clamped && size > 1 ? 1 : size;
}

#endif
