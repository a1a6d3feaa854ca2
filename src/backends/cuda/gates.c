/* Launches the steps of a circuit's program. */
#include "backends/backends.h"
#include "backends/cuda/fold.h"
#include "backends/cuda/kernels/circuit_params.h"
#include "base/size.h"
#include "circuits/program/run.h"

const qdp_circuit_tile_shape qdp_cuda_tile_shapes[2] = {{.tile_bits = QDP_CIRCUIT_NARROW_TILE_BITS,
                                                         .line_bits = QDP_CIRCUIT_NARROW_LINE_BITS,
                                                         .bank_bits = QDP_CIRCUIT_NARROW_LINE_BITS,
                                                         .has_probes = true},
                                                        {.tile_bits = QDP_CIRCUIT_WIDE_TILE_BITS,
                                                         .line_bits = QDP_CIRCUIT_WIDE_LINE_BITS,
                                                         .bank_bits = QDP_CIRCUIT_WIDE_LINE_BITS,
                                                         .has_probes = true}};

typedef struct {
    qdp_cuda_device *device;
    void *stream;
    qdp_cuda_verdict verdict;
} target;

static qdp_status run_teams(const target *to, const char *function, const qdp_angle_params *params,
                            int64_t rows, qdp_error *err) {
    return qdp_cuda_run_threads(to->device, to->stream, "circuit_angles", function, params,
                                rows << params->team_bits, err);
}

/* A thread for each of a row's items while that leaves the chip room, and else for several. No result depends
 * on it. */
static int team_bits_for(int64_t rows, int64_t items) {
    enum { ENOUGH_THREADS = 1 << 18, FEWEST_BITS = 3 };
    int bits = 0;
    while (bits < QDP_BLOCK_BITS && 1 << bits < items &&
           (bits < FEWEST_BITS || rows << bits < ENOUGH_THREADS))
        bits++;
    return bits;
}

/* Where the blocks are few, each works out the shared entries itself, which is quicker than another launch.
 * They all write the same values. */
static qdp_status make_entries(void *context, const qdp_angle_work *work, qdp_error *err) {
    const target *to = context;
    int team_bits = team_bits_for(work->rows, work->tables.own.entries);
    bool is_small = work->rows << team_bits <=
                    2 * qdp_cuda_device_limits(to->device)->multiprocessors * QDP_BLOCK_THREADS;
    qdp_angle_params params = {
        .work = *work, .verdict = to->verdict, .team_bits = team_bits, .makes_shared = true};
    if (!is_small) QDP_TRY(run_teams(to, "circuit_entries", &params, 1, err));
    params.makes_shared = is_small;
    params.makes_own = true;
    return run_teams(to, "circuit_entries", &params, work->rows, err);
}

static qdp_status differentiate(void *context, const qdp_angle_work *work, qdp_error *err) {
    qdp_angle_params params = {.work = *work,
                               .team_bits = team_bits_for(work->rows, work->tables.rotation_count)};
    return run_teams(context, "circuit_chain", &params, work->rows, err);
}

static qdp_status fold(const target *to, const qdp_pass_work *pass, qdp_error *err) {
    qdp_fold_params params = {.partials = pass->partials,
                              .results = pass->results,
                              .targets = pass->tables.targets,
                              .rows = pass->rows,
                              .parts = pass->parts,
                              .tallies = pass->tallies,
                              .result_width = pass->result_width,
                              .is_wide = pass->is_wide,
                              .has_wide_results = pass->is_wide || pass->is_backward};
    return qdp_cuda_fold(to->device, to->stream, params, err);
}

/* Where a block holds several rows, their numbers become the high bits of an element's. Each row's tile is
 * also shifted among the banks that its own few threads leave free. */
static void extend_over_rows(const qdp_pass_work *pass, const qdp_circuit_tile_shape *shape,
                             qdp_tile_map *map) {
    for (int bit = pass->tile_bits; bit < shape->tile_bits; bit++) {
        int thread_bit = bit - QDP_REGISTER_BITS;
        map->steps[bit] = UINT64_C(1) << (pass->qubits + bit - pass->tile_bits);
        map->places[bit] = (uint16_t)(1 << bit | (thread_bit < shape->bank_bits ? 1 << thread_bit : 0));
    }
}

static qdp_status run_pass(void *context, const qdp_pass_work *given, qdp_error *err) {
    static const char *const functions[2][2] = {{"circuit_c64", "circuit_c128"},
                                                {"circuit_adjoint_c64", "circuit_adjoint_c128"}};
    const target *to = context;
    const qdp_circuit_tile_shape *shape = &qdp_cuda_tile_shapes[given->is_wide];
    qdp_pass_work pass = *given;
    extend_over_rows(&pass, shape, &pass.map);
    extend_over_rows(&pass, shape, &pass.earlier_map);
    int64_t block_rows = INT64_C(1) << (shape->tile_bits - pass.tile_bits);
    qdp_cuda_launch launch = {.module = pass.is_backward ? "circuit_adjoint" : "circuit",
                              .function = functions[pass.is_backward][pass.is_wide],
                              .params = &pass,
                              .blocks = (unsigned)(qdp_ceil_div(pass.rows, block_rows) << pass.outer_bits),
                              .threads = 1U << (shape->tile_bits - QDP_REGISTER_BITS),
                              .shared_bytes = pass.is_backward ? 2 * QDP_CIRCUIT_TILE_BYTES : 0};
    QDP_TRY(qdp_cuda_run(to->device, to->stream, &launch, err));
    return pass.tallies && pass.outer_bits ? fold(to, &pass, err) : QDP_OK;
}

static const qdp_program_steps steps = {
    .part_bits = 5, .make_entries = make_entries, .run_pass = run_pass, .differentiate = differentiate};

static size_t scratch(const qdp_cuda_device *device, const qdp_kernel *kernel) {
    (void)device;
    return qdp_program_scratch(kernel, &steps);
}

static qdp_status launch(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                         void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    target to = {device, stream, qdp_cuda_verdict_of(kernel, memory)};
    return qdp_program_run(kernel, memory, memory[QDP_BIND_SCRATCH], &steps, &to, err);
}

const qdp_cuda_launcher qdp_cuda_gates = {.scratch = scratch, .launch = launch};
