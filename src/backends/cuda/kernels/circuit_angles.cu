/* The steps of a program that touch no state: the entries, and the way from their sums to the leaves. They
 * move some hundreds of bytes for a row, and are bound by latency. */
#include "backends/cuda/kernels/circuit_params.h"
#include "backends/cuda/kernels/teams.cuh"
#include "circuits/program/entries.h"

__device__ inline void make_entries(const qdp_angle_params &p, const qdp_angle_set &set, const Team &team,
                                    void *words) {
    const qdp_angle_work &work = p.work;
    qdp_node_values values = qdp_row_values(&work, team.row);

    if (team.has_row && team.lane == 0) qdp_word_set(words, work.is_wide, 0, 1);

    const int32_t *starts = work.tables.level_starts + set.first_level;
    for (int32_t level = 0; level < set.levels; level++)
        team.share(starts[level], starts[level + 1], [&](int32_t i) {
            const qdp_node *node = &work.tables.nodes[i];
            if (node->op != QDP_NODE_FEATURE)
                *qdp_node_at(values, i) = qdp_node_evaluate(values, work.weights, node);
            else
                *qdp_node_at(values, i) =
                    load_real(value_address({work.features, work.feature_view}, team.row, node->a),
                              work.feature_view.dtype);
        });
    /* An angle that is not finite has a node, so a barrier lies between the two writes to word 0. */
    team.share(set.first_entry, set.first_entry + set.entries, [&](int32_t i) {
        int32_t gate = qdp_entry_evaluate(values, &work.tables.entries[i], work.is_wide, words);
        if (gate < 0) return;
        qdp_word_set(words, work.is_wide, 0, NAN);
        report_bad_row(p.verdict, team.row, QDP_GATE_CAUSE(gate), QDP_GATE_DETAIL(gate));
    });
}

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS)
    circuit_entries(const __grid_constant__ qdp_angle_params p) {
    Team block(QDP_BLOCK_BITS, gridDim.x), team(p.team_bits, p.work.rows);
    block.row = 0;
    if (p.makes_shared) make_entries(p, p.work.tables.shared, block, p.work.shared_words);
    if (p.makes_own) make_entries(p, p.work.tables.own, team, qdp_own_words(&p.work, team.row));
}

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS)
    circuit_chain(const __grid_constant__ qdp_angle_params p) {
    const qdp_angle_work &work = p.work;
    const qdp_angle_tables &tables = work.tables;
    Team team(p.team_bits, work.rows);
    qdp_node_values values = qdp_row_values(&work, team.row);
    double *gradients = qdp_row_gradients(&work, team.row);
    team.share(0, tables.shared.entries + tables.own.entries, [&](int32_t i) {
        qdp_entry_differentiate(values, &tables.entries[i], work.sums + team.row * work.sum_count, gradients);
    });
    for (int32_t level = tables.shared.levels + tables.own.levels - 1; level >= 0; level--)
        team.share(tables.level_starts[level], tables.level_starts[level + 1],
                   [&](int32_t i) { qdp_node_differentiate(values, i, gradients); });
    team.share(0, work.by_features.width, [&](int32_t k) {
        qdp_leaf_deliver(&work, &work.by_features, tables.feature_nodes, team.row, k);
    });
    team.share(0, work.by_weights.width, [&](int32_t k) {
        qdp_leaf_deliver(&work, &work.by_weights, tables.weight_nodes, team.row, k);
    });
}
