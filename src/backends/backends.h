/* The back ends that there are. */
#ifndef QDP_BACKENDS_BACKENDS_H
#define QDP_BACKENDS_BACKENDS_H

#include "circuits/program/program.h"
#include "runtime/backend.h"

qdp_status qdp_cpu_backend_create(int threads, qdp_backend **out, qdp_error *err);
qdp_status qdp_cuda_backend_create(int index, qdp_backend **out, qdp_error *err);
qdp_status qdp_cuda_describe(int index, qdp_device_info *info, qdp_error *err);

/* What circuits are compiled for. CUDA has one shape for complex64, and one for complex128. */
extern const qdp_circuit_tile_shape qdp_cpu_tile_shape, qdp_cuda_tile_shapes[2];

#endif
