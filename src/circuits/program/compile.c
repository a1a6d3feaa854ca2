/* Runs the compiler's steps, and packs their lists into one block. */
#include "base/size.h"
#include "circuits/circuit.h"
#include "circuits/program/draft.h"
#include "circuits/readout.h"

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
    QDP_EACH_TABLE(PACK)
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
    QDP_EACH_TABLE(FREE)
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
