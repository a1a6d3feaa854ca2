/* A compiled program in use: where its tables lie, the words for its bad rows, and its end. */
#include "circuits/program/program.h"

#include <stdlib.h>

#include "circuits/circuit.h"

void qdp_program_locate(const qdp_program *program, const void *base, qdp_angle_tables *angle_tables,
                        qdp_round_tables *round_tables) {
    *angle_tables = program->angle_offsets;
    *round_tables = program->round_offsets;
#define LOCATE(tables, list)                                                                                 \
    tables##_tables->list = (const void *)((const char *)base + (uintptr_t)tables##_tables->list);
    QDP_EACH_TABLE(LOCATE)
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
