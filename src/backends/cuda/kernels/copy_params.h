/* What copy.c passes to its kernels. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_COPY_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_COPY_PARAMS_H

#include "backends/cuda/kernels/tiling.h"

/* A thread holds a share of 2^SHARE_BITS values, or fewer of a small state. A usual block's shares make up a
 * grain. */
enum {
    QDP_COPY_SHARE_BITS = 4,
    QDP_COPY_SMALL_SHARE_BITS = 2,
    QDP_COPY_GRAIN_BITS = QDP_BLOCK_BITS + QDP_COPY_SHARE_BITS,
    QDP_COPY_LARGEST_BLOCK_BITS = 10
};

/* The energy of a grain or a row (see copy_norm.cuh). Neither word is 0 once it is written. */
typedef struct {
    unsigned long long sum, exponent;
} qdp_copy_record;

/* The sums behind a gradient, for a tile or a row. */
typedef struct {
    double squares, along_values; /* in units of 4^exponent and 2^exponent */
    double along_pad;             /* in units of 2^pad_exponent */
    int exponent;
} qdp_copy_moments;

/* The encoder's numbers as a fraction and a power of two, so that no product of them overflows. */
typedef struct {
    double scale, pad_real, pad_imag;
    double pad_squares; /* of all the padding */
    int scale_exponent, pad_exponent;
    bool zero_is_ground;
} qdp_copy_terms;

typedef struct {
    qdp_cuda_input input;
    qdp_cuda_verdict verdict;
    qdp_copy_terms terms;
    qdp_cuda_tiling tiling;
    int qubits;
    bool packed_runs; /* rows are packed float32 or float64 and consist of whole, aligned runs */
    void *output;     /* the states, or the gradient */

    /* Rows of several grains. */
    unsigned grains;                   /* in a row's width */
    qdp_copy_record *records, *totals; /* rows x grains, and one a row */
    unsigned *tickets;
    unsigned lag;           /* tickets between measuring a grain and writing it */
    unsigned cached_grains; /* of a row, which the cache can hold for that long */

    /* Gradients. */
    qdp_dtype state_dtype, gradient_dtype;
    const void *cotangent;
    int64_t reach;             /* the amplitudes of a state that are not zero padding */
    qdp_copy_moments *moments; /* rows x tiles; a row's total then replaces its first */
} qdp_copy_params;

#endif
