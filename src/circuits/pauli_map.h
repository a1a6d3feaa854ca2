/* Qiskit's pauli_feature_map, as a circuit that is written from the options of the encoding. */
#ifndef QDP_CIRCUITS_PAULI_MAP_H
#define QDP_CIRCUITS_PAULI_MAP_H

#include "circuits/circuit.h"
#include "encodings/encodings.h"

/* Reads opt->options alone. The circuit has a feature for each qubit, and holds the scale and the bit order.
 * With 0 qubits the options are only checked, and *out is NULL. */
qdp_status qdp_pauli_map_create(const qdp_encode_options *opt, int qubits, qdp_circuit **out, qdp_error *err);

#endif
