/* The life of a circuit. */
#include "circuits/circuit.h"

#include "base/alloc.h"

qdp_status qdp_circuit_check_length(size_t bytes, qdp_error *err) {
    if (bytes <= QDP_CIRCUIT_MAX_BYTES) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA, "the circuit's text is past the limit of %d MiB",
                    QDP_CIRCUIT_MAX_BYTES >> 20);
}

qdp_circuit *qdp_circuit_create(void) {
    static atomic_uint_fast64_t made;
    qdp_circuit *circuit = qdp_calloc(1, sizeof *circuit);
    if (!circuit) return NULL;
    atomic_init(&circuit->references, 1);
    circuit->id = atomic_fetch_add(&made, 1) + 1;
    return circuit;
}

qdp_circuit *qdp_circuit_retain(qdp_circuit *circuit) {
    if (circuit) atomic_fetch_add(&circuit->references, 1);
    return circuit;
}

void qdp_circuit_destroy(qdp_circuit *circuit) {
    if (!circuit || atomic_fetch_sub(&circuit->references, 1) > 1) return;
    for (size_t i = 0; i < circuit->origin_count; i++) free(circuit->origins[i].name);
    free(circuit->origins);
    free(circuit->gates);
    free(circuit->nodes);
    free(circuit->qasm);
    free(circuit);
}
