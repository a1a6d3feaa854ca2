/* The groups of qubits that an entanglement stands for, in Qiskit's order, which matters where the gates do
 * not commute. */
#ifndef QDP_CIRCUITS_GROUPS_H
#define QDP_CIRCUITS_GROUPS_H

#include "circuits/circuit.h"

/* A zeroed one is empty, and free() releases its members. */
typedef struct {
    int size;     /* of each group */
    int *members; /* one group after another */
    size_t count, capacity;
} qdp_groups;

/* Replaces the groups by those of `size` qubits in repetition `rep`. `entanglement` is a name, or a list such
 * as "0-1,1-2,0-1-2", in which single qubits, if there are none, stand for all. */
qdp_status qdp_groups_find(const char *entanglement, int qubits, int size, int rep, qdp_groups *groups,
                           qdp_error *err);

#endif
