/* The life of a read-out, its list of qubits, and the check against the states that it meets. */
#include "circuits/readout.h"

#include "base/alloc.h"
#include "circuits/circuit.h"

qdp_status qdp_readout_create(qdp_readout **out, qdp_error *err) {
    static atomic_uint_fast64_t made;
    *out = qdp_calloc(1, sizeof **out);
    if (!*out) return qdp_fail_alloc(err, sizeof **out);
    atomic_init(&(*out)->references, 1);
    (*out)->id = atomic_fetch_add(&made, 1) + 1;
    (*out)->highest_qubit = -1;
    return QDP_OK;
}

qdp_status qdp_readout_list_qubits(qdp_readout *readout, const int *qubits, size_t count, qdp_error *err) {
    if (count == 0 || count > QDP_CIRCUIT_MAX_QUBITS)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "probabilities lists %zu qubits; expected 1 to %d", count,
                        QDP_CIRCUIT_MAX_QUBITS);
    readout->qubits = qdp_calloc(count, sizeof *qubits);
    if (!readout->qubits) return qdp_fail_alloc(err, count * sizeof *qubits);
    for (size_t i = 0; i < count; i++) {
        if (qubits[i] < 0)
            return qdp_fail(err, QDP_ERR_ARGUMENT, "probabilities names qubit %d; qubits count from 0",
                            qubits[i]);
        for (size_t j = 0; j < i; j++)
            if (qubits[j] == qubits[i])
                return qdp_fail(err, QDP_ERR_ARGUMENT, "probabilities names qubit %d twice", qubits[i]);
        readout->qubits[readout->qubit_count++] = qubits[i];
        if (qubits[i] > readout->highest_qubit) readout->highest_qubit = qubits[i];
    }
    return QDP_OK;
}

qdp_readout *qdp_readout_retain(qdp_readout *readout) {
    if (readout) atomic_fetch_add(&readout->references, 1);
    return readout;
}

void qdp_readout_destroy(qdp_readout *readout) {
    if (!readout || atomic_fetch_sub(&readout->references, 1) > 1) return;
    free(readout->qubits);
    free(readout->factors);
    free(readout->strings);
    free(readout->terms);
    free(readout->first_terms);
    free(readout);
}

qdp_status qdp_readout_check(const qdp_readout *readout, int qubits, qdp_error *err) {
    if (readout->highest_qubit < qubits) return QDP_OK;
    for (size_t k = 0; k < readout->observable_count; k++) {
        for (int32_t term = readout->first_terms[k]; term < readout->first_terms[k + 1]; term++) {
            qdp_pauli_string string = readout->strings[readout->terms[term].string];
            if (string.factor_count == 0) continue;
            qdp_pauli_factor last = readout->factors[string.first_factor + string.factor_count - 1];
            if (last.qubit >= qubits)
                return qdp_fail(err, QDP_ERR_ARGUMENT,
                                "observable %zu has %c%d, on qubit %d, but the qubits are 0 to %d", k,
                                "IXZY"[last.pauli], last.qubit, last.qubit, qubits - 1);
        }
    }
    return qdp_fail(err, QDP_ERR_ARGUMENT, "probabilities names qubit %d, but the qubits are 0 to %d",
                    readout->highest_qubit, qubits - 1);
}
