/* Reads each partial sum once, and adds them in float64. */
#include "backends/cuda/kernels/fold_params.h"
#include "backends/cuda/kernels/teams.cuh"
#include "base/words.h"

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS) fold_parts(const qdp_fold_params p) {
    Team team(p.team_bits, p.rows * p.tallies); /* its "row" is one tally of a row */
    double sum = 0;
#pragma unroll 4
    for (int64_t part = team.lane; part < p.parts; part += team.size)
        sum += qdp_word_get(p.partials, p.is_wide, team.row * p.parts + part);
    sum = team_sum(sum, p.team_bits);
    int64_t row = team.row / p.tallies, tally = team.row - row * p.tallies;
    int64_t target = p.targets ? p.targets[tally] : tally;
    if (team.has_row && team.lane == 0 && target >= 0)
        qdp_word_set(p.results, p.has_wide_results, row * p.result_width + target, sum);
}
