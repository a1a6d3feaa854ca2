/* A read-out's observables as its kernels take them. For C and for CUDA kernels. */
#ifndef QDP_CIRCUITS_MEASURE_TABLES_H
#define QDP_CIRCUITS_MEASURE_TABLES_H

#include <stdint.h>

typedef struct {
    double value;
    int32_t column;
} qdp_sparse_item;

/* Row k has the items from starts[k] up to starts[k + 1]. Both are offsets into the tables' block. */
typedef struct {
    int64_t starts, items;
    int32_t rows;
} qdp_sparse_matrix;

/* The host's half of the constants; the device's is the block. */
typedef struct {
    /* Observables by strings, of coefficients; and strings by qubits, of qdp_pauli. */
    qdp_sparse_matrix terms, paulis;
    qdp_sparse_matrix terms_transposed, paulis_transposed;
    int64_t bytes;
} qdp_measure_tables;

#endif
