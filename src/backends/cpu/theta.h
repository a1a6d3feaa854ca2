/* The angle of a Layers encoder's diagonal, as a quadratic form in the bits of the index (see qdp_cpu_term).
 */
#ifndef QDP_BACKENDS_CPU_THETA_H
#define QDP_BACKENDS_CPU_THETA_H

#include "backends/cpu/loops.h"

enum { QDP_CPU_MAX_FEATURES = QDP_MAX_QUBITS + QDP_MAX_PAIRS, QDP_CPU_MAX_TERMS = 1 + QDP_CPU_MAX_FEATURES };

/* The form for one row. Whole turns come off each weight before any are added, so sums stay small and keep
 * their precision. False if an angle is not finite. */
bool qdp_cpu_theta_build(const qdp_encoder *encoder, const double *x, double *form);

/* From the derivatives by the form's terms to those by the features. */
void qdp_cpu_theta_pull(const qdp_encoder *encoder, const double *x, const double *by_term, double *gradient);

/* What the high bits, set as in `tile`, add to the form of the low ones: a weight for each low bit, and then
 * a constant. */
void qdp_cpu_theta_of_tile(const double *form, int low_bits, int64_t tile, double *angles);

/* Adds a tile's derivatives by the terms of the low bits to those by the terms of all bits. */
void qdp_cpu_theta_add_tile(const double *by_low_term, int low_bits, int64_t tile, double *by_term);

#endif
