/* Adds up the partial sums that another kernel has left, in an order that depends on their count alone. */
#ifndef QDP_BACKENDS_CUDA_FOLD_H
#define QDP_BACKENDS_CUDA_FOLD_H

#include "backends/cuda/kernels/fold_params.h"
#include "backends/cuda/launch.h"

/* It chooses the team's size. */
static inline qdp_status qdp_cuda_fold(qdp_cuda_device *device, void *stream, qdp_fold_params params,
                                       qdp_error *err) {
    enum { PARTS_PER_THREAD = 8 };
    while (params.team_bits < QDP_BLOCK_BITS && PARTS_PER_THREAD << params.team_bits < params.parts)
        params.team_bits++;
    return qdp_cuda_run_threads(device, stream, "fold", "fold_parts", &params,
                                params.rows * params.tallies << params.team_bits, err);
}

#endif
