/* The Paulis, numbered so that Y is X and Z together. For C and for CUDA kernels. */
#ifndef QDP_CIRCUITS_PAULI_H
#define QDP_CIRCUITS_PAULI_H

typedef enum { QDP_PAULI_X = 1, QDP_PAULI_Z = 2, QDP_PAULI_Y = 3 } qdp_pauli;

#endif
