/* The public functions that make and describe circuits, and that make read-outs. */
#include "circuits/circuit.h"

#include "api/core.h"
#include "circuits/readout.h"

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

static qdp_status keep_if_made(qdp_status status, qdp_readout **out) {
    if (status) {
        qdp_readout_destroy(*out);
        *out = NULL;
    }
    return status;
}

qdp_status qdp_readout_from_observables(const char *const *observables, size_t count, qdp_readout **out,
                                        qdp_error *err) {
    QDP_TRY(qdp_require(out, "out", err));
    QDP_TRY(qdp_readout_create(out, err));
    return keep_if_made(qdp_readout_parse(*out, observables, count, err), out);
}

qdp_status qdp_readout_from_probabilities(const int *qubits, size_t count, qdp_readout **out,
                                          qdp_error *err) {
    QDP_TRY(qdp_require(out, "out", err));
    QDP_TRY(qdp_readout_create(out, err));
    (*out)->is_probabilities = true;
    return qubits ? keep_if_made(qdp_readout_list_qubits(*out, qubits, count, err), out) : QDP_OK;
}
