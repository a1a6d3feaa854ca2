/* What gather.c passes to its kernels. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_GATHER_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_GATHER_PARAMS_H

#include "backends/cuda/kernels/tiling.h"

/* A unit is what one load moves. A thread takes so many of a row's, `row_threads` apart. */
enum { QDP_GATHER_THREAD_UNITS = 4 };

typedef struct {
    qdp_cuda_input input; /* its view counts units in place of values */
    void *output;
    qdp_gather_settings order;
    int64_t row_threads;
} qdp_gather_params;

#endif
