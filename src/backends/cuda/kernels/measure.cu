/* The read-out kernels. Those of probabilities read each state once, and are bound by that. The others move a
 * few values for each row. */
#include "backends/cuda/kernels/amplitudes.cuh"
#include "backends/cuda/kernels/measure_params.h"
#include "backends/cuda/kernels/teams.cuh"

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS)
    measure_items(const __grid_constant__ qdp_measure_params p) {
    int64_t row = thread_in_grid() / p.work.output_width, k = thread_in_grid() - row * p.work.output_width;
    if (row >= p.work.rows) return;
    double feature =
        p.features.data ? load_real(value_address(p.features, row, k), p.features.view.dtype) : 0;
    qdp_measure_item(&p.work, row, k, feature);
}

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS)
    measure_probabilities(const __grid_constant__ qdp_measure_params p) {
    const qdp_measure_work &work = p.work;
    uint64_t first = thread_in_grid(); /* over all the rows; it gets a 0 at each bit of the loop */
    for (uint64_t rest = p.loop_mask; rest; rest &= rest - 1) first += first & -(rest & -rest);
    int64_t row = static_cast<int64_t>(first >> work.qubits);
    double sum = 0;
    uint64_t offset = 0;
#pragma unroll 4
    for (int i = 0; row < work.rows && i < 1 << __popcll(p.loop_mask);
         i++, offset = (offset - p.loop_mask) & p.loop_mask) {
        double2 amplitude =
            load_complex(work.input, work.is_wide ? QDP_COMPLEX128 : QDP_COMPLEX64, first | offset);
        sum = fma(amplitude.x, amplitude.x, fma(amplitude.y, amplitude.y, sum));
    }
    for (unsigned rest = p.lane_mask; rest; rest &= rest - 1) sum += __shfl_xor_sync(~0U, sum, rest & -rest);
    if (row >= work.rows || first & p.lane_mask) return;

    int64_t at = row * work.output_width + qdp_outcome_of(&work.settings, first);
    if (!p.part_mask) return qdp_word_set(work.output, work.is_wide, at, sum);
    for (uint64_t rest = p.part_mask; rest; rest &= rest - 1) at = 2 * at + ((first & rest & -rest) != 0);
    p.scratch[at] = sum;
}

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS)
    measure_outcomes(const __grid_constant__ qdp_measure_params p) {
    Team team(p.team_bits, p.work.rows);
    double *tree = p.scratch + 2 * team.row * p.work.input_width;
    for (int64_t level = p.work.input_width; level > 1; level /= 2)
        team.share(level, 2 * level, [&](int64_t node) { qdp_tree_gather(&p.work, team.row, tree, node); });
    for (int64_t level = 1; level <= p.work.input_width; level *= 2)
        team.share(level, 2 * level, [&](int64_t node) { qdp_tree_deal(&p.work, team.row, tree, node); });
}
