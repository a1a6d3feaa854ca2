/* The reference for circuits: one pass over the whole state for each Pauli of each gate. */
#include "circuit_reference.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

#include "circuits/circuit.h"
#include "circuits/readout.h"
#include "support.h"

static void apply_pauli(qdp_pauli pauli, int qubit, size_t size, double complex *state) {
    size_t bit = (size_t)1 << qubit;
    for (size_t i = 0; i < size; i++) {
        if (i & bit) continue;
        double complex zero = state[i], one = state[i | bit];
        if (pauli == QDP_PAULI_X) {
            state[i] = one;
            state[i | bit] = zero;
        } else if (pauli == QDP_PAULI_Y) {
            state[i] = -I * one;
            state[i | bit] = I * zero;
        } else {
            state[i | bit] = -one;
        }
    }
}

static double *evaluate(const qdp_circuit *circuit, const double *features, const double *weights) {
    double *values = calloc(circuit->node_count + 1, sizeof *values);
    assert_non_null(values);
    for (size_t i = 0; i < circuit->node_count; i++) {
        qdp_node node = circuit->nodes[i];
        switch (node.op) {
        case QDP_NODE_CONSTANT: values[i] = node.constant; break;
        case QDP_NODE_FEATURE: values[i] = features[node.a]; break;
        case QDP_NODE_WEIGHT: values[i] = weights[node.a]; break;
        default: values[i] = qdp_node_value(node.op, values[node.a], values[node.b]);
        }
    }
    return values;
}

void reference_circuit_apply(const qdp_circuit *circuit, const double *features, const double *weights,
                             int qubits, double *state) {
    size_t size = (size_t)1 << qubits;
    double *angles = evaluate(circuit, features, weights);
    double complex *psi = (double complex *)state, *turned = malloc(size * sizeof *turned);
    assert_non_null(turned);
    for (size_t g = 0; g < circuit->gate_count; g++) {
        qdp_circuit_gate gate = circuit->gates[g];
        memcpy(turned, psi, size * sizeof *psi);
        for (int qubit = 0; qubit < qubits; qubit++) {
            int pauli = (gate.x >> qubit & 1) * QDP_PAULI_X + (gate.z >> qubit & 1) * QDP_PAULI_Z;
            if (pauli) apply_pauli((qdp_pauli)pauli, qubit, size, turned);
        }
        bool is_rotation = gate.kind == QDP_CIRCUIT_ROTATION;
        double kept = is_rotation ? cos(angles[gate.angle] / 2) : 0;
        double complex mixed = is_rotation ? -I * sin(angles[gate.angle] / 2) : 1;
        for (size_t i = 0; i < size; i++)
            if ((i & gate.controls) == gate.controls) psi[i] = kept * psi[i] + mixed * turned[i];
    }
    free(turned);
    free(angles);
}

void reference_circuit_state(const qdp_circuit *circuit, const double *features, const double *weights,
                             double *state) {
    memset(state, 0, 2 * sizeof *state << circuit->qubits);
    state[0] = 1;
    reference_circuit_apply(circuit, features, weights, circuit->qubits, state);
}

void reference_reverse_bits(int qubits, double *state) {
    double complex *psi = (double complex *)state;
    for (size_t i = 0; i < (size_t)1 << qubits; i++) {
        size_t mirror = 0;
        for (int bit = 0; bit < qubits; bit++) mirror |= (i >> bit & 1) << (qubits - 1 - bit);
        if (mirror <= i) continue;
        double complex early = psi[i];
        psi[i] = psi[mirror];
        psi[mirror] = early;
    }
}

static int64_t probabilities(const qdp_readout *readout, int qubits, const double complex *psi,
                             bool is_big_endian, double *values) {
    int count = readout->qubits ? (int)readout->qubit_count : qubits;
    memset(values, 0, sizeof *values << count);
    for (size_t i = 0; i < (size_t)1 << qubits; i++) {
        size_t outcome = 0;
        for (int k = 0; k < count; k++) {
            int qubit = readout->qubits ? readout->qubits[k] : k;
            outcome |= (i >> qubit & 1) << (is_big_endian ? count - 1 - k : k);
        }
        values[outcome] += creal(conj(psi[i]) * psi[i]);
    }
    return INT64_C(1) << count;
}

static double expectation(const qdp_readout *readout, qdp_pauli_string string, size_t size,
                          const double complex *psi) {
    double complex *turned = malloc(size * sizeof *turned);
    assert_non_null(turned);
    memcpy(turned, psi, size * sizeof *psi);
    for (int32_t i = 0; i < string.factor_count; i++) {
        qdp_pauli_factor factor = readout->factors[string.first_factor + i];
        apply_pauli(factor.pauli, factor.qubit, size, turned);
    }
    double sum = 0;
    for (size_t i = 0; i < size; i++) sum += creal(conj(psi[i]) * turned[i]);
    free(turned);
    return sum;
}

int64_t reference_readout(const qdp_readout *readout, int qubits, const double *state, bool is_big_endian,
                          double *values) {
    const double complex *psi = (const double complex *)state;
    if (readout->is_probabilities) return probabilities(readout, qubits, psi, is_big_endian, values);
    for (size_t k = 0; k < readout->observable_count; k++) {
        values[k] = 0;
        for (int32_t t = readout->first_terms[k]; t < readout->first_terms[k + 1]; t++) {
            qdp_pauli_term term = readout->terms[t];
            values[k] += term.coefficient *
                         expectation(readout, readout->strings[term.string], (size_t)1 << qubits, psi);
        }
    }
    return (int64_t)readout->observable_count;
}
