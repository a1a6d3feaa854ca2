/* Passing energies between blocks. Each word of a record shows by itself whether it is written, so a reader
 * can wait for it without a fence. */
#pragma once

#include "backends/cuda/kernels/copy_norm.cuh"

constexpr unsigned long long WRITTEN = 1ULL << 63;

__device__ inline void publish(volatile qdp_copy_record *record, Energy energy) {
    record->sum = __double_as_longlong(energy.sum) | WRITTEN;
    record->exponent = static_cast<unsigned>(energy.exponent) | WRITTEN;
}

__device__ inline qdp_copy_record peek(const volatile qdp_copy_record *record) {
    return {record->sum, record->exponent};
}

/* `seen` is what peek gave. WAITS if the writer may be in the same launch. */
template <bool WAITS>
__device__ inline Energy energy_in(const qdp_copy_record *record, qdp_copy_record seen) {
    while (WAITS && !(seen.sum & seen.exponent & WRITTEN)) {
        __nanosleep(100);
        seen = peek(record);
    }
    return {__longlong_as_double(seen.sum & ~WRITTEN), static_cast<int>(seen.exponent)};
}

/* A usual block adds up a row's records, and publishes the total. */
template <bool WAITS> __device__ inline void total_row(const qdp_copy_params &p, int64_t row) {
    constexpr int LOADS = 4; /* loads in flight */
    const qdp_copy_record *records = p.records + row * p.grains;
    Energy energy = {0, LEAST_EXPONENT};
    for (unsigned start = threadIdx.x; start < p.grains; start += LOADS * QDP_BLOCK_THREADS) {
        qdp_copy_record seen[LOADS];
#pragma unroll
        for (int i = 0; i < LOADS; i++)
            seen[i] = peek(records + min(start + i * QDP_BLOCK_THREADS, p.grains - 1));
#pragma unroll
        for (int i = 0; i < LOADS; i++)
            if (unsigned grain = start + i * QDP_BLOCK_THREADS; grain < p.grains)
                energy = energy + energy_in<WAITS>(records + grain, seen[i]);
    }
    int exponent = team_max(energy.exponent, QDP_BLOCK_BITS);
    double sum = team_sum(sum_at(energy, exponent), QDP_BLOCK_BITS);
    if (threadIdx.x == 0) publish(p.totals + row, {sum, exponent});
}

/* What a block needs to write one tile of a row. */
struct Scaling {
    Norm norm;
    int exponent; /* of the tile's grain */
};

/* One thread reads the records and reports a bad row; the whole block must call it. */
template <bool WAITS>
__device__ inline Scaling scaling_of(const qdp_copy_params &p, int64_t row, unsigned tile) {
    __shared__ Scaling scaling;
    if (threadIdx.x == 0) {
        const qdp_copy_record *total = p.totals + row,
                              *own = p.records + row * p.grains + min(tile, p.grains - 1);
        qdp_copy_record seen_total = peek(total), seen_own = peek(own);
        scaling = {norm_of(p, energy_in<WAITS>(total, seen_total), row, tile == 0),
                   energy_in<WAITS>(own, seen_own).exponent};
    }
    __syncthreads();
    return scaling;
}
