/* What transform.c passes to its kernels. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_TRANSFORM_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_TRANSFORM_PARAMS_H

#include "backends/cuda/kernels/tiling.h"
#include "encodings/affine.h"

/* A warp projects so many rows to so many outputs: a sum for each of its threads. */
enum {
    QDP_PROJECT_THREADS = 32,
    QDP_PROJECT_OUTPUTS = QDP_AFFINE_PADDING,
    QDP_PROJECT_ROWS = QDP_PROJECT_THREADS / QDP_PROJECT_OUTPUTS
};

typedef struct {
    qdp_cuda_input input;
    qdp_affine step;
    const double *values;
    double *output;
    int64_t warps_per_row;
} qdp_transform_params;

#endif
