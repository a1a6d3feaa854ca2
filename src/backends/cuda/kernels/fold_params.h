/* What fold.h passes to its kernel. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_FOLD_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_FOLD_PARAMS_H

#include "backends/cuda/kernels/tiling.h"

/* A team adds the parts of each row and tally. */
typedef struct {
    const void *partials;   /* rows x tallies x parts */
    void *results;          /* rows x result_width */
    const int32_t *targets; /* each tally's place in a row of results, or -1; NULL: its own number */
    int64_t rows, tallies, parts, result_width;
    int team_bits;
    bool is_wide, has_wide_results;
} qdp_fold_params;

#endif
