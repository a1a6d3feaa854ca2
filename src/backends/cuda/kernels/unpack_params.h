/* What unpack.c passes to its kernels. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_UNPACK_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_UNPACK_PARAMS_H

#include "backends/cuda/kernels/tiling.h"

enum { QDP_UNPACK_VALUES_PER_THREAD = 4, QDP_UNPACK_TILE = QDP_UNPACK_VALUES_PER_THREAD * QDP_BLOCK_THREADS };

typedef struct {
    const void *input;
    void *output;
    qdp_unpack_settings settings;
} qdp_unpack_params;

#endif
