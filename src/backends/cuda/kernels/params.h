/* What every kernel's parameter struct holds. Shared by the launchers (C) and the kernels. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_PARAMS_H

#include "encodings/kernel.h"

typedef struct {
    const char *data;
    qdp_view view;
} qdp_cuda_input;

typedef struct {
    uint64_t *device_word, *host_word;
    uint64_t first_key;
} qdp_cuda_verdict;

static inline qdp_cuda_input qdp_cuda_input_of(const qdp_kernel *kernel, void *const memory[]) {
    qdp_cuda_input input = {(const char *)memory[QDP_BIND_INPUT], kernel->input};
    return input;
}

static inline qdp_cuda_verdict qdp_cuda_verdict_of(const qdp_kernel *kernel, void *const memory[]) {
    qdp_cuda_verdict verdict = {(uint64_t *)memory[QDP_BIND_DEVICE_VERDICT],
                                (uint64_t *)memory[QDP_BIND_VERDICT], kernel->first_key};
    return verdict;
}

#endif
