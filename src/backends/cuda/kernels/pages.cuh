/* What the kernels that open a load of pages share. */
#pragma once

#include "backends/cuda/kernels/pages_params.h"

constexpr unsigned WHOLE_WARP = ~0U;

__device__ inline qdp_team warp_team() { return {threadIdx.x % QDP_WARP, QDP_WARP}; }
__device__ inline uint32_t warp_in_grid() { return (blockIdx.x * blockDim.x + threadIdx.x) / QDP_WARP; }

/* The sum over this lane and those before it, which stops at QDP_LOAD_LIMIT. */
__device__ inline uint32_t sum_up_to_lane(uint32_t value) {
#pragma unroll
    for (unsigned step = 1; step < QDP_WARP; step *= 2) {
        uint32_t before = __shfl_up_sync(WHOLE_WARP, value, step);
        if (warp_team().number >= step) value = qdp_min32(value + before, QDP_LOAD_LIMIT);
    }
    return value;
}

__device__ inline void refuse(const qdp_open_pages_params &p) {
    if (atomicExch(&qdp_load_state_of(p.load)->is_refused, 1U) == 0) *p.is_refused = 1;
}

/* A kernel that relies on what earlier ones have checked starts with this. All of a block's threads call it,
 * and get one answer, though another block may refuse the load meanwhile. */
__device__ inline bool was_refused(const qdp_open_pages_params &p) {
    return __syncthreads_or(qdp_load_state_of(p.load)->is_refused != 0) != 0;
}
