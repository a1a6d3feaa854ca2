/* Runs the compiler's steps, and packs their lists into one block. */
#include "base/size.h"
#include "circuits/circuit.h"
#include "circuits/program/draft.h"
#include "circuits/readout.h"

/* Each of the draft's lists that kernels read, with the tables that point to it. */
#define EACH_TABLE(X)                                                                                        \
    X(angle, nodes)                                                                                          \
    X(angle, level_starts)                                                                                   \
    X(angle, entries)                                                                                        \
    X(angle, rotations)                                                                                      \
    X(angle, use_starts) X(angle, uses) X(angle, feature_nodes) X(angle, weight_nodes) X(round, rounds)      \
        X(round, terms) X(round, controls) X(round, targets)

/* Gives a list its offset, and copies it there once the block is allocated. */
static const void *pack_list(qdp_program *program, const void *items, size_t bytes) {
    size_t offset = program->table_bytes;
    if (program->tables && bytes) memcpy(program->tables + offset, items, bytes);
    program->table_bytes += (size_t)qdp_round_up((int64_t)bytes, 16);
    return (const void *)(uintptr_t)offset;
}

static void pack_lists(const qdp_draft *draft) {
    qdp_program *program = draft->program;
    program->table_bytes = 0;
#define PACK(tables, list)                                                                                   \
    program->tables##_offsets.list =                                                                         \
        pack_list(program, draft->list.items, draft->list.count * sizeof *draft->list.items);
    EACH_TABLE(PACK)
}

void qdp_program_locate(const qdp_program *program, const void *base, qdp_angle_tables *angle_tables,
                        qdp_round_tables *round_tables) {
    *angle_tables = program->angle_offsets;
    *round_tables = program->round_offsets;
#define LOCATE(tables, list)                                                                                 \
    tables##_tables->list = (const void *)((const char *)base + (uintptr_t)tables##_tables->list);
    EACH_TABLE(LOCATE)
}

/* These are the lists that fill up first. */
static bool is_full(const qdp_draft *draft) {
    const size_t counts[] = {draft->raw_nodes.count, draft->links.count, draft->actions.count,
                             draft->control_parities.count, draft->targets.count};
    for (size_t i = 0; i < QDP_COUNTOF(counts); i++)
        if (counts[i] == QDP_MOST_LIST_ITEMS) return true;
    return false;
}

static qdp_status fail_to_compile(const qdp_draft *draft, qdp_error *err) {
    if (!is_full(draft))
        return qdp_fail(err, QDP_ERR_MEMORY, "out of host memory while compiling the circuit");
    return qdp_fail(
        err, QDP_ERR_UNSUPPORTED,
        "the circuit is too large: it compiles to 2^24 or more rotations, controls, operations in "
        "angles or Pauli strings");
}

static qdp_status compile(qdp_program *program, qdp_error *err) {
    qdp_draft draft = {program, .bits = (int)qdp_max(program->spec.qubits, QDP_REGISTER_BITS)};
    program->tile_bits = (int)qdp_min(draft.bits, program->spec.shape.tile_bits);
    program->outer_bits = draft.bits - program->tile_bits;
    if (qdp_draft_lower(&draft) && qdp_draft_angles(&draft) && qdp_draft_schedule(&draft)) {
        pack_lists(&draft);
        program->tables = qdp_calloc(1, program->table_bytes);
        pack_lists(&draft);
    }
    double phase = draft.global_phase - draft.shifts * (2 * QDP_PI * 0x1p-32);
    program->phase_real = cos(phase);
    program->phase_imag = sin(phase);
    program->passes = draft.passes.items;
    program->pass_count = (int32_t)draft.passes.count;
#define FREE(tables, list) free(draft.list.items);
    EACH_TABLE(FREE)
    free(draft.raw_nodes.items);
    free(draft.links.items);
    free(draft.actions.items);
    free(draft.control_parities.items);
    return program->tables ? QDP_OK : fail_to_compile(&draft, err);
}

qdp_status qdp_program_create(const qdp_program_spec *spec, qdp_program **out, qdp_error *err) {
    qdp_program *program = qdp_calloc(1, sizeof *program);
    *out = NULL;
    if (!program) return qdp_fail_alloc(err, sizeof *program);
    program->spec = *spec;
    for (int i = 0; i < QDP_PROGRAM_CIRCUITS; i++)
        if (spec->circuits[i]) qdp_circuit_retain(spec->circuits[i]);
    if (spec->readout) qdp_readout_retain(spec->readout);
    qdp_status rc = compile(program, err);
    if (rc)
        qdp_program_destroy(program);
    else
        *out = program;
    return rc;
}

void qdp_program_destroy(qdp_program *program) {
    if (!program) return;
    for (int i = 0; i < QDP_PROGRAM_CIRCUITS; i++) qdp_circuit_destroy(program->spec.circuits[i]);
    qdp_readout_destroy(program->spec.readout);
    free(program->passes);
    free(program->tables);
    free(program);
}

qdp_status qdp_program_fail_row(const qdp_bad_row *bad, qdp_error *err) {
    const qdp_program *program = bad->constants;
    int32_t gate = bad->cause << QDP_KEY_DETAIL_BITS | bad->detail;
    const qdp_circuit *first = program->spec.circuits[0], *circuit = first;
    if (!first || (size_t)gate >= first->origin_count) {
        gate -= first ? (int32_t)first->origin_count : 0;
        circuit = program->spec.circuits[1];
    }
    const qdp_circuit_origin *origin = &circuit->origins[gate];
    return qdp_fail_row(err, bad->row,
                        "an angle of gate %" PRId32 " (%s, on line %" PRId64 " of %s) is not finite", gate,
                        qdp_printable_string(origin->name).text, origin->line,
                        circuit == first ? "the circuit" : "the circuit in `then`");
}
