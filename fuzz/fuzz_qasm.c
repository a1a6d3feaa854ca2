/* Reads each input as OpenQASM and as an observable. A circuit must be sound, its own text must give it
 * again, and it must compile. */
#include <stdlib.h>

#include "backends/backends.h"
#include "base/alloc.h"
#include "circuits/circuit.h"
#include "circuits/program/program.h"
#include "circuits/readout.h"
#include "harness.h"

static void require(bool condition) {
    if (!condition) abort();
}

static void check_nodes(const qdp_circuit *circuit) {
    for (int32_t i = 0; i < (int32_t)circuit->node_count; i++) {
        qdp_node node = circuit->nodes[i];
        int32_t bound = i;
        if (node.op == QDP_NODE_FEATURE) bound = circuit->features;
        if (node.op == QDP_NODE_WEIGHT) bound = circuit->weights;
        require(node.op == QDP_NODE_CONSTANT ? isfinite(node.constant) : node.a >= 0 && node.a < bound);
        require(qdp_node_is_leaf(node.op) || (node.b >= 0 && node.b < i));
    }
}

static void check_gates(const qdp_circuit *circuit, const qdp_circuit *again) {
    require(again->gate_count == circuit->gate_count);
    for (size_t i = 0; i < circuit->gate_count; i++) {
        qdp_circuit_gate gate = circuit->gates[i], same = again->gates[i];
        uint64_t targets = gate.x | gate.z;
        require(!(targets & gate.controls) && (targets | gate.controls) >> circuit->qubits == 0);
        require((size_t)gate.origin < circuit->origin_count);
        require(gate.kind == QDP_CIRCUIT_PAULI ? __builtin_popcountll(targets) == 1
                                               : (size_t)gate.angle < circuit->node_count);
        require(gate.kind == same.kind && gate.x == same.x && gate.z == same.z &&
                gate.controls == same.controls);
    }
}

/* The bits of `choices` pick the kind of program. Its tiles are the CPU's, or have a GPU's probes. */
static void compile(qdp_circuit *circuit, qdp_readout *readout, int qubits, size_t choices) {
    bool is_backward = choices & 1;
    qdp_program_spec spec = {.circuits = {circuit},
                             .readout = readout,
                             .qubits = qubits,
                             .reversed = choices & 2,
                             .from_states = !circuit || choices & 4,
                             .is_backward = is_backward,
                             .wanted = is_backward && circuit ? QDP_BY_FEATURES | QDP_BY_WEIGHTS : 0,
                             .shape = qdp_cpu_tile_shape};
    spec.shape.has_probes = choices & 8;
    qdp_program *program;
    qdp_error err;
    require(!qdp_program_create(&spec, &program, &err));
    require(program->pass_count > 0 && program->gate_passes <= program->pass_count);
    require((program->gate_passes > 0) == (circuit != NULL));
    qdp_program_destroy(program);
}

static void compile_circuit(qdp_circuit *circuit, size_t choices) {
    enum { MOST_ITEMS = 4096 }; /* more would only slow the search */
    if (circuit->gate_count > MOST_ITEMS || circuit->node_count > MOST_ITEMS) return;
    if (circuit->features + circuit->weights > MOST_ITEMS) return;
    qdp_readout *readout = NULL;
    qdp_error err;
    if (choices & 16) require(!qdp_readout_from_observables((const char *[]){"X0 - Z0"}, 1, &readout, &err));
    compile(circuit, readout, circuit->qubits, choices);
    qdp_readout_destroy(readout);
}

static void read_circuit(const char *text, size_t size) {
    qdp_circuit *circuit, *again;
    qdp_error err;
    if (qdp_circuit_from_qasm(text, size, NULL, 0, &circuit, &err)) return;
    require(!qdp_circuit_from_qasm(circuit->qasm, strlen(circuit->qasm), NULL, 0, &again, &err));
    require(strcmp(again->qasm, circuit->qasm) == 0);
    require(again->qubits == circuit->qubits && again->is_big_endian == circuit->is_big_endian);
    require(again->features == circuit->features && again->weights == circuit->weights);
    check_nodes(circuit);
    check_gates(circuit, again);
    compile_circuit(circuit, size);
    qdp_circuit_destroy(again);
    qdp_circuit_destroy(circuit);
}

static void read_observable(const char *text, size_t size) {
    char *terminated = qdp_strndup(text, size);
    qdp_readout *readout;
    qdp_error err;
    if (!qdp_readout_from_observables((const char *[]){terminated, terminated}, 2, &readout, &err)) {
        require(readout->first_terms[2] == 2 * readout->first_terms[1]);
        require(readout->string_count <= (size_t)readout->first_terms[1]);
        require(!qdp_readout_check(readout, 3, &err) == (readout->highest_qubit < 3));
        if (readout->highest_qubit < QDP_CIRCUIT_MAX_QUBITS)
            compile(NULL, readout, QDP_CIRCUIT_MAX_QUBITS, size);
        qdp_readout_destroy(readout);
    }
    free(terminated);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_circuit((const char *)data, size);
    read_observable((const char *)data, size);
    return 0;
}
