/* A parsed read-out: sums of Paulis, or the qubits whose probabilities are wanted. It never changes once it
 * is built, and knows nothing of the states that it will meet. */
#ifndef QDP_CIRCUITS_READOUT_H
#define QDP_CIRCUITS_READOUT_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"
#include "circuits/pauli.h"

typedef struct {
    int32_t qubit;
    qdp_pauli pauli;
} qdp_pauli_factor;

/* A product of Paulis on distinct, rising qubits. With none it is the identity. */
typedef struct {
    int32_t first_factor, factor_count;
} qdp_pauli_string;

typedef struct {
    double coefficient;
    int32_t string;
} qdp_pauli_term;

struct qdp_readout {
    atomic_int references;
    uint64_t id; /* no other read-out of this process has it */
    bool is_probabilities;
    int highest_qubit; /* that it names, or -1 */

    int *qubits; /* of the probabilities, all distinct; NULL for every qubit */
    size_t qubit_count;

    qdp_pauli_factor *factors;
    qdp_pauli_string *strings; /* all distinct */
    qdp_pauli_term *terms;
    int32_t *first_terms; /* observable k sums the terms from first_terms[k] up to first_terms[k + 1] */
    size_t factor_count, string_count, observable_count;
};

/* One that reads nothing yet. */
qdp_status qdp_readout_create(qdp_readout **out, qdp_error *err);
/* Either of these fills in a new one, which the caller destroys if that fails. */
qdp_status qdp_readout_parse(qdp_readout *readout, const char *const *observables, size_t count,
                             qdp_error *err);
qdp_status qdp_readout_list_qubits(qdp_readout *readout, const int *qubits, size_t count, qdp_error *err);

/* Accepts NULL. qdp_readout_destroy gives a reference up. */
qdp_readout *qdp_readout_retain(qdp_readout *readout);

/* Refuses a read-out that names a qubit which states of `qubits` lack, and says which observable does. */
qdp_status qdp_readout_check(const qdp_readout *readout, int qubits, qdp_error *err);

#endif
