/* What product.c passes to its kernels. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_PRODUCT_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_PRODUCT_PARAMS_H

#include "backends/cuda/kernels/tiling.h"

enum {
    QDP_PRODUCT_OWN_BITS = 3,  /* the most */
    QDP_PRODUCT_FACTORS = 512, /* the most that the rows of one block have together: 128 rows of 4 qubits */
    QDP_PRODUCT_VJP_BLOCK_BITS = 7,
    /* A gradient's thread takes its own bits so many at a time, and loops over at most so many more. */
    QDP_PRODUCT_VJP_INNER_BITS = 4,
    QDP_PRODUCT_VJP_LOOP_BITS = 4
};

typedef struct {
    qdp_cuda_input input;
    qdp_cuda_verdict verdict;
    qdp_product_form form;
    double scale;
    int qubits;
    bool reversed;
    qdp_cuda_tiling tiling;
    int own_bits; /* a thread has 2^own_bits amplitudes */
    bool loops;   /* and then as many again */
    qdp_dtype state_dtype, gradient_dtype;
    void *output; /* the states, the gradient or the factors */
    const void *cotangent;
    double *partials; /* rows x width x tiles, if a row has several tiles */
} qdp_product_params;

#endif
