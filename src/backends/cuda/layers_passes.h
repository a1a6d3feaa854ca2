/* Applies the steps of Layers to states on the GPU, in as few passes over them as the tiles allow. */
#ifndef QDP_BACKENDS_CUDA_LAYERS_PASSES_H
#define QDP_BACKENDS_CUDA_LAYERS_PASSES_H

#include "backends/cuda/kernels/layers_params.h"
#include "backends/cuda/launch.h"

/* Some rows of one launch. */
typedef struct {
    qdp_cuda_device *device;
    void *stream;
    const qdp_encoder *encoder;
    qdp_cuda_input input;
    qdp_cuda_verdict verdict;
    void *forms; /* scratch */
} qdp_layers_rows;

/* The steps from `first` up to `end`, of which the even are D and the odd are H on every qubit. */
typedef struct {
    unsigned first, end;
    bool inverse;       /* D's inverse in place of D */
    const void *source; /* NULL, with `first` 0, starts from H|0> and reports bad rows */
    void *states;       /* may be the source */
} qdp_layers_steps;

/* How much of `forms` one row takes: none if its state fits a tile. */
int64_t qdp_layers_form_bytes(const qdp_cuda_device *device, const qdp_encoder *encoder);

qdp_status qdp_layers_apply(const qdp_layers_rows *rows, qdp_layers_steps steps, qdp_error *err);

#endif
