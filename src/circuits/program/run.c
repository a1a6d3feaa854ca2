/* Lays out a run's scratch, and chooses what each pass reads and writes, forwards and backwards. */
#include "circuits/program/run.h"

#include "base/size.h"

_Static_assert((int)QDP_BIND_BY_WEIGHTS < (int)QDP_BIND_SCRATCH, "a kernel has room for its own bindings");

enum { ALIGNMENT = 256 };

/* Offsets into the scratch. */
typedef struct {
    int64_t shared_values, own_values, shared_words, own_words;
    int64_t partials, sums, gradients;
    int64_t state, adjoint; /* between passes */
    int64_t end;
    int64_t parts;
} layout;

static int64_t claim(layout *at, int64_t bytes) {
    int64_t offset = at->end;
    at->end += qdp_round_up(bytes, ALIGNMENT);
    return offset;
}

static bool gives_states(const qdp_program *program) {
    return !program->spec.is_backward && !program->spec.readout;
}

static layout lay_out(const qdp_program *program, const qdp_program_steps *steps, int64_t rows) {
    const qdp_angle_tables *angles = &program->angle_offsets;
    int64_t real = program->spec.is_wide ? 8 : 4, states = rows * 2 * real << program->spec.qubits;
    int64_t group_bits = qdp_max(program->tile_bits - QDP_REGISTER_BITS - steps->part_bits, 0);
    bool has_passes = program->pass_count > 1;
    layout at = {.parts = INT64_C(1) << (program->outer_bits + group_bits)};
    at.shared_values = claim(&at, angles->shared.nodes * INT64_C(8));
    at.own_values = claim(&at, rows * angles->own.nodes * 8);
    at.shared_words = claim(&at, angles->shared.words * real);
    at.own_words = claim(&at, rows * angles->own.words * real);
    at.partials = claim(&at, rows * program->most_tallies * at.parts * real);
    at.sums = claim(&at, rows * program->sums * 8);
    at.gradients =
        claim(&at, program->spec.wanted ? rows * (angles->node_count + angles->rotation_count) * 8 : 0);
    at.state = claim(&at, has_passes && program->gate_passes && !gives_states(program) ? states : 0);
    at.adjoint = claim(&at, has_passes && program->spec.is_backward ? states : 0);
    return at;
}

size_t qdp_program_scratch(const qdp_kernel *kernel, const qdp_program_steps *steps) {
    return (size_t)lay_out(kernel->constants, steps, kernel->input.rows).end;
}

/* A run, with what its passes have in common. */
typedef struct {
    const qdp_program *program;
    void *const *memory;
    const qdp_program_steps *steps;
    void *context;
    qdp_round_tables tables;
    qdp_pass_work work;
    const void *latest_state; /* after the passes so far */
    void *state, *adjoint;
} passes;

static void select_pass(passes *all, int32_t number) {
    const qdp_program *program = all->program;
    const qdp_pass *pass = &program->passes[number];
    qdp_pass_work *work = &all->work;
    work->tables = all->tables;
    work->tables.rounds += pass->first_round;
    work->tables.targets += pass->first_tally;
    work->gate_rounds = pass->gate_rounds;
    work->rounds = pass->rounds;
    work->tallies = pass->tallies;
    work->map = pass->map;
    work->earlier_map = number ? pass->map : program->input_map;
    work->starts = number == 0 && pass->gate_rounds > 0;
    work->state_in = all->latest_state;
}

/* A backward run only needs the gates, and its last pass can do its own. */
static qdp_status run_forwards(passes *all, qdp_error *err) {
    const qdp_program *program = all->program;
    int32_t last = program->pass_count - 1;
    int32_t count = program->spec.is_backward ? (int32_t)qdp_min(program->gate_passes, last) : last + 1;
    for (int32_t number = 0; number < count; number++) {
        select_pass(all, number);
        qdp_pass_work *work = &all->work;
        if (program->spec.is_backward) work->rounds = work->gate_rounds, work->tallies = 0;
        work->state_out = work->gate_rounds && (number < last || gives_states(program)) ? all->state : NULL;
        if (work->state_out) all->latest_state = work->state_out;
        QDP_TRY(all->steps->run_pass(all->context, work, err));
    }
    return QDP_OK;
}

static qdp_status run_backwards(passes *all, qdp_error *err) {
    const qdp_program *program = all->program;
    qdp_pass_work *work = &all->work;
    work->is_backward = true;
    work->adjoint_in = program->spec.readout ? NULL : all->memory[QDP_BIND_AUX];
    for (int32_t number = program->pass_count - 1; number >= 0; number--) {
        select_pass(all, number);
        work->replays = number == program->pass_count - 1 && work->gate_rounds > 0;
        work->state_out = number > 0 && work->gate_rounds && !work->replays ? all->state : NULL;
        work->adjoint_out = number > 0 ? all->adjoint : all->memory[QDP_BIND_OUTPUT];
        QDP_TRY(all->steps->run_pass(all->context, work, err));
        work->adjoint_in = work->adjoint_out;
    }
    return QDP_OK;
}

static qdp_gradient_rows gradient_rows(const qdp_kernel *kernel, void *const memory[], int binding) {
    return (qdp_gradient_rows){memory[binding], kernel->types[binding].dtype,
                               (int32_t)kernel->types[binding].width};
}

qdp_status qdp_program_run(const qdp_kernel *kernel, void *const memory[QDP_BIND_COUNT], char *scratch,
                           const qdp_program_steps *steps, void *context, qdp_error *err) {
    const qdp_program *program = kernel->constants;
    const qdp_program_spec *spec = &program->spec;
    layout at = lay_out(program, steps, kernel->input.rows);
    qdp_angle_work angles = {.rows = kernel->input.rows,
                             .is_wide = spec->is_wide,
                             .features = memory[QDP_BIND_FEATURES],
                             .weights = memory[QDP_BIND_WEIGHTS],
                             .feature_view = kernel->features,
                             .shared_values = (double *)(scratch + at.shared_values),
                             .own_values = (double *)(scratch + at.own_values),
                             .shared_words = scratch + at.shared_words,
                             .own_words = scratch + at.own_words,
                             .sum_count = program->sums,
                             .sums = (double *)(scratch + at.sums),
                             .gradients = (double *)(scratch + at.gradients),
                             .by_features = gradient_rows(kernel, memory, QDP_BIND_BY_FEATURES),
                             .by_weights = gradient_rows(kernel, memory, QDP_BIND_BY_WEIGHTS)};
    passes all = {program,
                  memory,
                  steps,
                  context,
                  .work = {.qubits = spec->qubits,
                           .tile_bits = program->tile_bits,
                           .outer_bits = program->outer_bits,
                           .rows = kernel->input.rows,
                           .is_wide = spec->is_wide,
                           .ground_tile = program->ground_tile,
                           .ground_place = program->ground_place,
                           .phase_real = program->phase_real,
                           .phase_imag = program->phase_imag,
                           .shared_words = angles.shared_words,
                           .own_words = angles.own_words,
                           .own_word_count = program->angle_offsets.own.words,
                           .strings = program->strings,
                           .string_gradients = memory[QDP_BIND_AUX],
                           .partials = scratch + at.partials,
                           .results = spec->is_backward ? scratch + at.sums : memory[QDP_BIND_OUTPUT],
                           .parts = at.parts,
                           .result_width = spec->is_backward ? program->sums : program->strings},
                  .latest_state = memory[QDP_BIND_INPUT],
                  .state = gives_states(program) ? memory[QDP_BIND_OUTPUT] : scratch + at.state,
                  .adjoint = scratch + at.adjoint};
    qdp_program_locate(program, memory[QDP_BIND_CONSTANTS], &angles.tables, &all.tables);

    if (program->gate_passes) QDP_TRY(steps->make_entries(context, &angles, err));
    QDP_TRY(run_forwards(&all, err));
    if (spec->is_backward) QDP_TRY(run_backwards(&all, err));
    return spec->wanted ? steps->differentiate(context, &angles, err) : QDP_OK;
}
