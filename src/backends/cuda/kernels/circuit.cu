/* A pass of a program, forwards. Per row it reads and writes the state at most once, and a rotor costs 8 FMA
 * for each amplitude: bound by memory up to about a dozen rotors, and by arithmetic from there. */
#include "backends/cuda/kernels/circuit_rounds.cuh"

template <typename Complex> __device__ inline void run_pass(const qdp_pass_work &pass) {
    __shared__ __align__(16) char tiles[QDP_CIRCUIT_TILE_BYTES];
    Thread<Complex> thread(pass);
    run_gates(thread, tiles);
#pragma unroll 1
    for (int number = pass.gate_rounds; number < pass.rounds; number++) {
        Round<Complex> round(thread, number);
        Complex state[QDP_REGISTERS];
        round.seating.take(tiles, state);
        round.read_strings(state);
    }
    __syncthreads();
    if (pass.outer_bits == 0) thread.fold_own_rows();
    if (pass.state_out) thread.store(pass.map, tiles, pass.state_out);
}

extern "C" __global__ void __launch_bounds__(1 << BLOCK_THREAD_BITS<float2>, 3)
    circuit_c64(const __grid_constant__ qdp_pass_work pass) {
    run_pass<float2>(pass);
}

extern "C" __global__ void __launch_bounds__(1 << BLOCK_THREAD_BITS<double2>, 3)
    circuit_c128(const __grid_constant__ qdp_pass_work pass) {
    run_pass<double2>(pass);
}
