/* Gather. Reads and writes each row once, so compare with a copy on the device. Each thread works out its
 * row's place in the permutation for itself, which costs less than the wait for its loads. */
#include "backends/cuda/kernels/common.cuh"
#include "backends/cuda/kernels/gather_params.h"

template <typename Unit> __device__ inline void gather(const qdp_gather_params &p) {
    int64_t row = thread_in_grid() / p.row_threads, first = thread_in_grid() % p.row_threads;
    int64_t width = p.input.view.width;
    if (row >= p.input.view.rows) return;
    int64_t from = qdp_permutation_at(&p.order.permutation, p.order.first + row);
    Unit held[QDP_GATHER_THREAD_UNITS] = {};
#pragma unroll
    for (int i = 0; i < QDP_GATHER_THREAD_UNITS; i++) {
        int64_t unit = first + i * p.row_threads;
        if (unit < width) held[i] = load_as<Unit>(value_address(p.input, from, unit));
    }
#pragma unroll
    for (int i = 0; i < QDP_GATHER_THREAD_UNITS; i++) {
        int64_t unit = first + i * p.row_threads;
        if (unit < width) static_cast<Unit *>(p.output)[row * width + unit] = held[i];
    }
}

#define GATHER(bytes, Unit)                                                                                  \
    extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS)                                          \
        gather_##bytes(const qdp_gather_params p) {                                                          \
        gather<Unit>(p);                                                                                     \
    }

GATHER(1, uint8_t)
GATHER(2, uint16_t)
GATHER(4, uint32_t)
GATHER(8, uint64_t)
GATHER(16, uint4)
