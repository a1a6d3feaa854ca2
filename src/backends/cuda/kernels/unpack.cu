/* Unpack. Reads a byte for each narrow value and the others as they are, and writes them all. A window fits
 * the L2 cache, where the next stage finds it. */
#include "backends/cuda/kernels/unpack_params.h"

template <typename Value> __device__ inline Value value_at(const qdp_unpack_params &p, unsigned index) {
    const Value *values = static_cast<const Value *>(p.input);
#pragma unroll
    for (int i = 0; i < QDP_UNPACK_RUNS; i++) {
        qdp_run run = p.settings.narrow[i];
        if (index >= run.start && index < run.end)
            return static_cast<Value>(
                reinterpret_cast<const uint8_t *>(values + run.start)[index - run.start]);
    }
    return values[index];
}

template <typename Value> __device__ inline void unpack(const qdp_unpack_params &p) {
    unsigned index = p.settings.from + blockIdx.x * QDP_UNPACK_TILE + threadIdx.x;
#pragma unroll
    for (int i = 0; i < QDP_UNPACK_VALUES_PER_THREAD; i++, index += QDP_BLOCK_THREADS)
        if (index < p.settings.to) static_cast<Value *>(p.output)[index] = value_at<Value>(p, index);
}

#define UNPACK(name, Value)                                                                                  \
    extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS) name(const qdp_unpack_params p) {        \
        unpack<Value>(p);                                                                                    \
    }

UNPACK(unpack_float32, float)
UNPACK(unpack_float64, double)
UNPACK(unpack_whole32, uint32_t)
UNPACK(unpack_whole64, uint64_t)
