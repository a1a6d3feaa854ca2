/* What fidelity.c passes to its kernel. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_FIDELITY_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_FIDELITY_PARAMS_H

#include "backends/cuda/kernels/tiling.h"
#include "encodings/bloch.h"

/* A block makes a tile of the matrix. */
enum { QDP_FIDELITY_TILE_ROWS = 64, QDP_FIDELITY_TILE_COLUMNS = 128 };

typedef struct {
    const qdp_factor *x, *y;
    int64_t x_rows, y_rows;
    int64_t first_row; /* of x, in the whole matrix */
    int qubits;
    unsigned tiles_across;
    qdp_fidelity_settings settings;
    void *output;
    qdp_dtype output_dtype;
} qdp_fidelity_params;

#endif
