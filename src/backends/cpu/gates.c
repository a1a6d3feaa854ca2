/* Runs a circuit's program on the CPU. Each of its steps is shared among the pool: rows for the angles and
 * the folds, and groups of tiles for the passes. */
#include "backends/backends.h"
#include "backends/cpu/launch.h"
#include "base/size.h"
#include "circuits/program/entries.h"
#include "circuits/program/run.h"

/* A vector's tiles and their adjoints take 512 KiB, and so stay in the second-level cache. A line fills the
 * widest vector, and the "banks" are the sets of the first-level cache. */
enum { TILE_BITS = 11 };
const qdp_circuit_tile_shape qdp_cpu_tile_shape = {.tile_bits = TILE_BITS, .line_bits = 3, .bank_bits = 5};

/* Nodes or partial sums that are worth a thread's waking. */
enum { LEAST_ITEM = 8192 };

typedef void row_fn(const qdp_cpu_launch *launch, const void *work, int64_t row);

typedef struct {
    row_fn *run;
    const void *work;
    int64_t rows, item_rows;
} row_items;

static void run_row_item(const qdp_cpu_worker *worker, const void *arg, int64_t item) {
    const row_items *items = arg;
    int64_t end = qdp_min((item + 1) * items->item_rows, items->rows);
    for (int64_t row = item * items->item_rows; row < end; row++)
        items->run(worker->launch, items->work, row);
}

static void for_each_row(const qdp_cpu_worker *worker, int64_t row_size, row_fn *run, const void *work) {
    row_items items = {run, work, worker->launch->kernel->input.rows, qdp_ceil_div(LEAST_ITEM, row_size + 1)};
    qdp_cpu_each(worker, qdp_ceil_div(items.rows, items.item_rows), run_row_item, &items);
}

static void evaluate(const qdp_cpu_launch *launch, const qdp_angle_work *work, const qdp_angle_set *set,
                     int64_t row, void *words) {
    const qdp_angle_tables *tables = &work->tables;
    qdp_node_values values = qdp_row_values(work, row);
    for (int32_t i = set->first_node; i < set->first_node + set->nodes; i++) {
        const qdp_node *node = &tables->nodes[i];
        if (node->op == QDP_NODE_FEATURE)
            qdp_view_gather(&work->feature_view, work->features, row * work->feature_view.width + node->a, 1,
                            QDP_FLOAT64, qdp_node_at(values, i));
        else
            *qdp_node_at(values, i) = qdp_node_evaluate(values, work->weights, node);
    }
    qdp_word_set(words, work->is_wide, 0, 1);
    for (int32_t i = set->first_entry; i < set->first_entry + set->entries; i++) {
        int32_t gate = qdp_entry_evaluate(values, &tables->entries[i], work->is_wide, words);
        if (gate < 0) continue;
        qdp_word_set(words, work->is_wide, 0, NAN);
        qdp_cpu_report(launch, row, QDP_GATE_CAUSE(gate), QDP_GATE_DETAIL(gate));
    }
}

static void evaluate_row(const qdp_cpu_launch *launch, const void *arg, int64_t row) {
    const qdp_angle_work *work = arg;
    evaluate(launch, work, &work->tables.own, row, qdp_own_words(work, row));
}

static qdp_status make_entries(void *context, const qdp_angle_work *work, qdp_error *err) {
    (void)err;
    const qdp_cpu_worker *worker = context;
    evaluate(worker->launch, work, &work->tables.shared, 0, work->shared_words);
    for_each_row(worker, work->tables.own.nodes + work->tables.own.entries, evaluate_row, work);
    return QDP_OK;
}

static void run_group(const qdp_cpu_worker *worker, const void *pass, int64_t group) {
    worker->launch->loops->circuit_pass(pass, group, &worker->launch->verdict->abandoned, worker->scratch);
}

static void fold_row(const qdp_cpu_launch *launch, const void *arg, int64_t row) {
    (void)launch;
    const qdp_pass_work *pass = arg;
    for (int32_t tally = 0; tally < pass->tallies; tally++) {
        double sum = 0;
        for (int64_t part = 0; part < pass->parts; part++)
            sum += qdp_word_get(pass->partials, pass->is_wide,
                                (row * pass->tallies + tally) * pass->parts + part);
        qdp_word_set(pass->results, pass->is_wide || pass->is_backward,
                     row * pass->result_width + pass->tables.targets[tally], sum);
    }
}

static qdp_status run_pass(void *context, const qdp_pass_work *pass, qdp_error *err) {
    (void)err;
    const qdp_cpu_worker *worker = context;
    qdp_cpu_each(worker, qdp_ceil_div(pass->rows << pass->outer_bits, worker->launch->loops->lanes),
                 run_group, pass);
    if (pass->tallies) for_each_row(worker, pass->tallies * pass->parts, fold_row, pass);
    return QDP_OK;
}

static void differentiate_row(const qdp_cpu_launch *launch, const void *arg, int64_t row) {
    (void)launch;
    const qdp_angle_work *work = arg;
    const qdp_angle_tables *tables = &work->tables;
    qdp_node_values values = qdp_row_values(work, row);
    double *gradients = qdp_row_gradients(work, row);
    for (int32_t i = 0; i < tables->shared.entries + tables->own.entries; i++)
        qdp_entry_differentiate(values, &tables->entries[i], work->sums + row * work->sum_count, gradients);
    for (int32_t i = tables->node_count - 1; i >= 0; i--) qdp_node_differentiate(values, i, gradients);
    for (int32_t k = 0; k < work->by_features.width; k++)
        qdp_leaf_deliver(work, &work->by_features, tables->feature_nodes, row, k);
    for (int32_t k = 0; k < work->by_weights.width; k++)
        qdp_leaf_deliver(work, &work->by_weights, tables->weight_nodes, row, k);
}

static qdp_status differentiate(void *context, const qdp_angle_work *work, qdp_error *err) {
    (void)err;
    for_each_row(context, work->tables.node_count + work->tables.rotation_count, differentiate_row, work);
    return QDP_OK;
}

static const qdp_program_steps steps = {.part_bits = TILE_BITS,
                                        .make_entries = make_entries,
                                        .run_pass = run_pass,
                                        .differentiate = differentiate};

static size_t row_scratch(const qdp_cpu_launch *launch) {
    return qdp_program_scratch(launch->kernel, &steps);
}

static void run(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    (void)first_row, (void)rows;
    (void)qdp_program_run(worker->launch->kernel, worker->launch->memory, worker->row_scratch, &steps,
                          (void *)worker, NULL);
}

const qdp_cpu_routine qdp_cpu_gates = {.run = run,
                                       .row_scratch = row_scratch,
                                       .scratch = (2 * QDP_MOST_ROUND_TERMS + (4 << TILE_BITS)) *
                                                  QDP_CPU_VECTOR_BYTES,
                                       .effort = 1,
                                       .flushes = true,
                                       .is_one_task = true,
                                       .leads = true};
