/* A slow, obvious simulator of a circuit's list of gates, and seeded random circuits for it. A state is
 * (real, imaginary) pairs, and bit k of its index is qubit k, whatever the circuit's bit order. */
#ifndef QDP_TESTS_CIRCUIT_REFERENCE_H
#define QDP_TESTS_CIRCUIT_REFERENCE_H

#include <stdbool.h>

#include <qdp/qdp.h>

/* Applies the circuit to a state of `qubits`, which are at least its own. */
void reference_circuit_apply(const qdp_circuit *circuit, const double *features, const double *weights,
                             int qubits, double *state);
/* The same from all zeros, on its own qubits. */
void reference_circuit_state(const qdp_circuit *circuit, const double *features, const double *weights,
                             double *state);

/* Changes a state's bit order. */
void reference_reverse_bits(int qubits, double *state);

/* Writes the read-out's values, and returns their count. `is_big_endian` orders the index of probabilities.
 */
int64_t reference_readout(const qdp_readout *readout, int qubits, const double *state, bool is_big_endian,
                          double *values);

typedef struct {
    int qubits, gates, features, weights;
    bool is_big_endian;
} circuit_shape;

/* OpenQASM with every kind of gate and expression that fits the qubits. Its angles are finite, with moderate
 * slopes, for inputs within +-pi. Free it. */
char *random_qasm(uint64_t *seed, circuit_shape shape);
qdp_circuit *random_circuit(uint64_t *seed, circuit_shape shape);
/* `count` sums of up to three strings each, of any length. */
qdp_readout *random_observables(uint64_t *seed, int qubits, int count);

/* Fails the test if the text is refused. */
qdp_circuit *parse_circuit(const char *text);

#endif
