/* What pages.c passes to its kernels, and the shapes of their blocks. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_PAGES_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_PAGES_PARAMS_H

#include "backends/cuda/kernels/tiling.h"
#include "pages/load.h"

typedef struct {
    uint8_t *load;
    uint32_t *is_refused; /* in host memory */
    qdp_load_layout layout;
    uint32_t round; /* where it starts: at a tile, or for Snappy's distances at a place */
} qdp_open_pages_params;

typedef struct {
    uint8_t *load;
    void *output;
    qdp_load_rows settings;
    uint32_t rows, width;
    qdp_dtype dtype;
    uint32_t patch_rows, patch_columns; /* that one block transposes */
} qdp_read_pages_params;

enum {
    QDP_WARP = 32,
    QDP_BLOCK_WARPS = QDP_BLOCK_THREADS / QDP_WARP,
    QDP_LITERALS_THREADS = 4 * QDP_WARP,

    /* A zstd page is put together in steps of up to so many bytes, and a sequence for each thread. */
    QDP_JOIN_THREADS = 1024,
    QDP_JOIN_BYTES_PER_THREAD = 8,
    QDP_JOIN_STEP = QDP_JOIN_THREADS * QDP_JOIN_BYTES_PER_THREAD,
    QDP_JOIN_SHARED_BYTES = 16 * QDP_JOIN_THREADS + 4 * (QDP_JOIN_STEP + QDP_JOIN_STEP / QDP_WARP),

    QDP_READ_VALUES = 4096, /* for one block */
    QDP_READ_STRIP = 128    /* the rows of one column that a warp reads at a time */
};

#endif
