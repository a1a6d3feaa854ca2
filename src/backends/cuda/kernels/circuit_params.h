/* What backends/cuda/gates.c passes to its kernels. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_CIRCUIT_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_CIRCUIT_PARAMS_H

#include "backends/cuda/kernels/tiling.h"
#include "circuits/program/work.h"

/* A block's tiles take 32 KiB of shared memory, and as much again for the adjoints, which any GPU has. A
 * run of memory and the banks are 128 bytes each. */
enum { QDP_CIRCUIT_NARROW_TILE_BITS = 12, QDP_CIRCUIT_WIDE_TILE_BITS = 11, QDP_CIRCUIT_TILE_BYTES = 32768 };
enum { QDP_CIRCUIT_NARROW_LINE_BITS = 4, QDP_CIRCUIT_WIDE_LINE_BITS = 3 };

/* A team of 2^team_bits threads works on each row, and a whole block on what the rows share. */
typedef struct {
    qdp_angle_work work;
    qdp_cuda_verdict verdict;
    int team_bits;
    bool makes_shared, makes_own; /* of the entries */
} qdp_angle_params;

#endif
