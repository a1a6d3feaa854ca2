/* The public functions that make and describe circuits. */
#include "circuits/circuit.h"

#include "api/core.h"

qdp_status qdp_circuit_from_qasm(const char *text, size_t length, const char *const *weights,
                                 size_t weight_count, qdp_circuit **out, qdp_error *err) {
    QDP_TRY(qdp_require(out, "out", err));
    *out = NULL;
    QDP_TRY(qdp_require(text, "text", err));
    if (weight_count) QDP_TRY(qdp_require(weights, "weights", err));
    for (size_t i = 0; i < weight_count; i++) QDP_TRY(qdp_require(weights[i], "the name of a weight", err));
    return qdp_circuit_parse(text, length, weights, weight_count, out, err);
}

void qdp_circuit_describe(const qdp_circuit *circuit, qdp_circuit_info *info) {
    if (!circuit) return;
    qdp_circuit_info full = {.qubits = circuit->qubits,
                             .features = circuit->features,
                             .weights = circuit->weights,
                             .gates = circuit->applied_count,
                             .is_big_endian = circuit->is_big_endian,
                             .qasm = circuit->qasm};
    qdp_struct_write(info, &full, sizeof full);
}
