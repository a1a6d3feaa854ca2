/* Layers from the start, in float32, for each small number of qubits. Writes the states once.
 * Instructions bound these sizes, and a constant shape takes the index arithmetic out of them. */
#include "backends/cuda/kernels/layers_pass.cuh"

template <int Qubits> __device__ void encode_small(const qdp_layers_pass &p) {
    extern __shared__ double2 shared_memory[];
    Pass<float, uint32_t> pass(p, qdp_tile_of_run(Qubits, QDP_SMALL_TILE_BITS(Qubits), Qubits),
                               shared_memory);
    pass.build_forms();
    pass.take_angles();
    pass.generate();
#pragma unroll 1
    for (unsigned step = 1; step < p.end_step; step += 2) {
        pass.apply_h<true>();
        /* With a store of its own, the nibble is a constant at both. */
        if (step + 1 == p.end_step) return pass.store();
        pass.apply_d();
    }
    pass.store();
}

/* The bound leaves each thread 64 registers. */
#define SMALL_KERNEL(qubits)                                                                                 \
    extern "C" __global__ void __launch_bounds__(1024)                                                       \
        layers_small_##qubits(const __grid_constant__ qdp_layers_pass p) {                                   \
        encode_small<qubits>(p);                                                                             \
    }

SMALL_KERNEL(4)
SMALL_KERNEL(5)
SMALL_KERNEL(6)
SMALL_KERNEL(7)
SMALL_KERNEL(8)
SMALL_KERNEL(9)
SMALL_KERNEL(10)
SMALL_KERNEL(11)
SMALL_KERNEL(12)
