/* The formulas behind an encoder, in float64, for C and for CUDA kernels. */
#ifndef QDP_ENCODINGS_FORMULAS_H
#define QDP_ENCODINGS_FORMULAS_H

#include <math.h>

#include "base/inline.h"
#include "encodings/encoder.h"

#define QDP_PI 3.14159265358979323846
#define QDP_SQRT_HALF 0.70710678118654752440

/* The index bit that a qubit lies on; it is its own inverse. */
QDP_INLINE int qdp_bit_of_qubit(int qubits, bool reversed, int k) { return reversed ? qubits - 1 - k : k; }

/* Pairs j < k run (0,1), (0,2), ..., (1,2), ... */
QDP_INLINE int qdp_pair_index(int qubits, int j, int k) { return j * (2 * qubits - j - 1) / 2 + k - j - 1; }

/* One qubit's amplitudes: re0 + i im0 for |0>, re1 + i im1 for |1>. */
typedef struct {
    double re0, im0, re1, im1;
} qdp_factor;

QDP_INLINE qdp_factor qdp_factor_make(double re0, double im0, double re1, double im1) {
    qdp_factor u = {re0, im0, re1, im1};
    return u;
}

QDP_INLINE qdp_factor qdp_factor_hadamard(qdp_factor u) {
    return qdp_factor_make((u.re0 + u.re1) * QDP_SQRT_HALF, (u.im0 + u.im1) * QDP_SQRT_HALF,
                           (u.re0 - u.re1) * QDP_SQRT_HALF, (u.im0 - u.im1) * QDP_SQRT_HALF);
}

QDP_INLINE qdp_factor qdp_factor_phase(qdp_factor u, double c, double s) {
    return qdp_factor_make(u.re0, u.im0, u.re1 * c - u.im1 * s, u.re1 * s + u.im1 * c);
}

/* The factor for c = cos h and s = sin h. */
QDP_INLINE qdp_factor qdp_factor_value(const qdp_product_form *form, double c, double s) {
    if (form->gate == QDP_GATE_RX) return qdp_factor_make(c, 0, 0, -s);
    if (form->gate == QDP_GATE_RY) return qdp_factor_make(c, 0, s, 0);
    if (form->gate == QDP_GATE_RZ) return qdp_factor_make(c, -s, 0, 0);
    qdp_factor u = qdp_factor_make(QDP_SQRT_HALF, 0, c * QDP_SQRT_HALF, s * QDP_SQRT_HALF);
    for (int r = 1; r < form->reps; r++) u = qdp_factor_phase(qdp_factor_hadamard(u), c, s);
    return form->closing_h ? qdp_factor_hadamard(u) : u;
}

/* Its derivative by h. */
QDP_INLINE qdp_factor qdp_factor_slope(const qdp_product_form *form, double c, double s) {
    if (form->gate != QDP_GATE_PHASE_LAYERS) return qdp_factor_value(form, -s, c);
    qdp_factor u = qdp_factor_make(1, 0, 0, 0), du = qdp_factor_make(0, 0, 0, 0);
    for (int r = 0; r < form->reps; r++) {
        u = qdp_factor_phase(qdp_factor_hadamard(u), c, s);
        du = qdp_factor_phase(qdp_factor_hadamard(du), c, s);
        du.re1 -= u.im1;
        du.im1 += u.re1;
    }
    return form->closing_h ? qdp_factor_hadamard(du) : du;
}

#endif
