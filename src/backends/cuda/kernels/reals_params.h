/* What reals.c passes to its kernels. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_REALS_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_REALS_PARAMS_H

#include "backends/cuda/kernels/tiling.h"

typedef struct {
    qdp_cuda_input input;
    const double *addends; /* or NULL */
    void *output;
    qdp_dtype output_dtype;
    int64_t first_row, partial_sums;
} qdp_reals_params;

#endif
