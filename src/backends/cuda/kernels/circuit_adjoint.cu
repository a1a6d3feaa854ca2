/* A pass of a program, backwards (the adjoint method). Per row it reads and writes the state and the adjoint
 * at most once, and a rotor with a gradient costs 22 FMA for each amplitude. */
#include "backends/cuda/kernels/circuit_rounds.cuh"

template <typename Complex> __device__ inline void undo_pass(const qdp_pass_work &pass) {
    extern __shared__ __align__(16) char states[];
    char *adjoints = states + QDP_CIRCUIT_TILE_BYTES;
    Thread<Complex> thread(pass);
    if (pass.adjoint_in)
        thread.load(pass.map, pass.adjoint_in, adjoints);
    else
        thread.clear(adjoints);
    if (pass.replays)
        run_gates(thread, states);
    else
        thread.load(pass.map, pass.state_in, states);
    __syncthreads();

#pragma unroll 1
    for (int number = pass.rounds - 1; number >= 0; number--) {
        Round<Complex> round(thread, number);
        Complex state[QDP_REGISTERS], adjoint[QDP_REGISTERS];
        round.seating.take(states, state);
        round.seating.take(adjoints, adjoint);
        if (number >= pass.gate_rounds) {
            round.apply_strings(state, adjoint);
        } else {
            round.undo_gates(state, adjoint);
            round.seating.put(state, states);
        }
        if (number == 0 && pass.starts) {
            Complex gain = thread.gain();
#pragma unroll
            for (Complex &amplitude : adjoint) amplitude = times(amplitude, {gain.x, -gain.y});
        }
        round.seating.put(adjoint, adjoints);
        thread.sync_team();
    }

    __syncthreads();
    if (pass.outer_bits == 0) thread.fold_own_rows();
    if (pass.state_out) thread.store(pass.map, states, pass.state_out);
    if (pass.adjoint_out) thread.store(pass.earlier_map, adjoints, pass.adjoint_out);
}

extern "C" __global__ void __launch_bounds__(1 << BLOCK_THREAD_BITS<float2>, 2)
    circuit_adjoint_c64(const __grid_constant__ qdp_pass_work pass) {
    undo_pass<float2>(pass);
}

extern "C" __global__ void __launch_bounds__(1 << BLOCK_THREAD_BITS<double2>, 2)
    circuit_adjoint_c128(const __grid_constant__ qdp_pass_work pass) {
    undo_pass<double2>(pass);
}
