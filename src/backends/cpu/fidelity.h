/* The fidelities between two sets of product states, from their factors in host memory. */
#ifndef QDP_BACKENDS_CPU_FIDELITY_H
#define QDP_BACKENDS_CPU_FIDELITY_H

#include "base/workers.h"

/* As qdp_factors_fidelity. */
qdp_status qdp_cpu_fidelity(const double *x, int64_t x_rows, const double *y, int64_t y_rows, int qubits,
                            qdp_workers *workers, double *fidelity, qdp_error *err);

#endif
