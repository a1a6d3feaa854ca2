/* Reads each input as OpenQASM and as an observable. A circuit must be sound, and its own text must give it
 * again. */
#include <stdlib.h>

#include "base/alloc.h"
#include "circuits/circuit.h"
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
        qdp_readout_destroy(readout);
    }
    free(terminated);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_circuit((const char *)data, size);
    read_observable((const char *)data, size);
    return 0;
}
