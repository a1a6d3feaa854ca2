/* Copy, for a state too large for one block. Per row: reads its values twice, the second time from the L2
 * cache as far as that holds them, and writes 2^qubits amplitudes.
 *
 * The states are cut into tiles of a grain. The block with ticket t measures tile t and then writes tile t -
 * lag, whose row has been measured by then. Blocks draw their tickets as they start, and wait only for
 * measurements of tickets up to their own, so the sweep ends however few blocks run at a time. */
#include "backends/cuda/kernels/copy_records.cuh"
#include "backends/cuda/kernels/copy_share.cuh"

/* Zeroes the records, the totals and the tickets, which lie together. A thread takes one record's bytes. */
extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS) copy_sweep_clear(const qdp_copy_params p) {
    qdp_copy_record *record = p.records + static_cast<int64_t>(blockIdx.x) * QDP_BLOCK_THREADS + threadIdx.x;
    if (record <= reinterpret_cast<qdp_copy_record *>(p.tickets)) *record = {0, 0};
}

__device__ inline unsigned draw_ticket(const qdp_copy_params &p) {
    __shared__ unsigned ticket;
    if (threadIdx.x == 0) ticket = atomicAdd(p.tickets, 1U);
    __syncthreads();
    return ticket;
}

template <typename Value, typename Complex> __device__ inline void copy_sweep(const qdp_copy_params &p) {
    unsigned ticket = draw_ticket(p);
    /* As a loop, the two halves of a ticket's work share the code that loads. */
#pragma unroll 1
    for (int writes = 0; writes < 2; writes++) {
        if (writes && ticket < p.lag) return;
        unsigned place = ticket - (writes ? p.lag : 0), tile = place & (p.tiling.tiles - 1);
        int64_t row = place >> (p.qubits - QDP_COPY_GRAIN_BITS);
        if (!writes && (row >= p.input.view.rows || tile >= p.grains)) continue;

        Share<Value, Complex> share(tile, threadIdx.x, QDP_BLOCK_BITS, p.input.view.width);
        share.load(p, row, !writes && tile < p.cached_grains);
        if (writes) {
            Scaling scaling = scaling_of<true>(p, row, tile);
            share.rescale(scaling.exponent);
            share.store(p, row, Normaliser<Complex>(p.terms, scaling.norm, scaling.exponent));
        } else {
            Energy energy = share.measure(QDP_BLOCK_BITS);
            if (threadIdx.x == 0) publish(p.records + row * p.grains + tile, energy);
            if (tile == p.grains - 1) total_row<true>(p, row);
        }
    }
}

/* As many blocks as the registers for their shares allow. */
template <typename Value>
constexpr int BLOCKS = BLOCKS_PER_SM(sizeof(Value) == 4   ? 5
                                     : sizeof(Value) == 8 ? 4
                                                          : 2);

#define KERNEL(types, Value, Complex)                                                                        \
    extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS, BLOCKS<Value>)                           \
        copy_sweep_##types(const qdp_copy_params p) {                                                        \
        copy_sweep<Value, Complex>(p);                                                                       \
    }

FOR_EACH_COPY_TYPE(KERNEL)
