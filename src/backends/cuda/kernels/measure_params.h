/* What measure.c passes to its kernels. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_MEASURE_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_MEASURE_PARAMS_H

#include "backends/cuda/kernels/tiling.h"
#include "circuits/measure/items.h"

typedef struct {
    qdp_measure_work work;
    qdp_cuda_input features;
    double *scratch; /* the trees, or rows x outcomes x parts of probabilities if they have several parts */
    int team_bits;   /* that shares a row's tree */

    /* A probability's sum runs over the index bits that are not measured. The lowest five are a warp's lanes,
     * a thread loops over some more, and the rest number the parts. */
    uint64_t lane_mask, loop_mask, part_mask;
} qdp_measure_params;

#endif
