/* A thread's place in a qdp_cuda_tiling, and what a team computes together. */
#pragma once

#include "backends/cuda/kernels/common.cuh"
#include "backends/cuda/kernels/tiling.h"

/* For __launch_bounds__, which must not ask for more blocks of the usual size than a multiprocessor holds. */
#if __CUDA_ARCH__ == 750
#define BLOCKS_PER_SM(wanted) ((wanted) < 4 ? (wanted) : 4)
#else
#define BLOCKS_PER_SM(wanted) (wanted)
#endif

struct Seat {
    int64_t block_row; /* the first row of the block */
    int64_t row;       /* may lie past the last; such a team still takes part in barriers */
    unsigned tile;
    int team, lane;
};

__device__ inline Seat seat_in(const qdp_cuda_tiling &tiling) {
    unsigned group = tiling.tiles == 1 ? blockIdx.x : blockIdx.x / tiling.tiles;
    int64_t block_row = static_cast<int64_t>(group) << (tiling.block_bits - tiling.team_bits);
    int team = threadIdx.x >> tiling.team_bits, lane = threadIdx.x & ((1 << tiling.team_bits) - 1);
    return {block_row, block_row + team, blockIdx.x - group * tiling.tiles, team, lane};
}

/* A team shares out the items of one row. The whole block passes each barrier, also a team past the last row.
 */
struct Team {
    int64_t row;
    int lane, size;
    bool has_row;

    __device__ Team(int team_bits, int64_t rows) : size(1 << team_bits) {
        Seat seat = seat_in({QDP_BLOCK_BITS, team_bits, 1});
        has_row = seat.row < rows;
        row = has_row ? seat.row : 0;
        lane = seat.lane;
    }

    template <typename Number, typename Visit>
    __device__ void share(Number first, Number end, Visit visit) const {
#pragma unroll 1
        for (Number i = first + lane; has_row && i < end; i += size) visit(i);
        __syncthreads();
    }
};

template <typename T, typename Merge> __device__ inline T merge_lanes(T value, int bits, Merge merge) {
#pragma unroll
    for (int bit = 0; bit < 5; bit++)
        if (bit < bits) value = merge(value, __shfl_xor_sync(~0U, value, 1 << bit));
    return value;
}

/* Gives each thread its team's result; the whole block must call it. Values meet in a binary tree with
 * neighbours first, so the sum of a large team is, to the bit, that of its halves' sums. */
template <typename T, typename Merge> __device__ inline T merge_team(T value, int team_bits, Merge merge) {
    __shared__ T of_warp[32];
    value = merge_lanes(value, team_bits, merge);
    if (team_bits <= 5) return value;
    unsigned warp = threadIdx.x >> 5, in_team = (1U << (team_bits - 5)) - 1;
    if (threadIdx.x % 32 == 0) of_warp[warp] = value;
    __syncthreads();
    value = of_warp[(warp & ~in_team) | (threadIdx.x & in_team)];
    __syncthreads();
    return merge_lanes(value, team_bits - 5, merge);
}

__device__ inline double team_sum(double value, int team_bits) {
    return merge_team(value, team_bits, [](double a, double b) { return a + b; });
}

__device__ inline int team_max(int value, int team_bits) {
    return merge_team(value, team_bits, [](int a, int b) { return max(a, b); });
}
