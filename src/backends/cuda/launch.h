/* How the kernels' launchers reach the GPU. */
#ifndef QDP_BACKENDS_CUDA_LAUNCH_H
#define QDP_BACKENDS_CUDA_LAUNCH_H

#include "backends/cuda/kernels/tiling.h"
#include "base/error.h"
#include "base/size.h"
#include "encodings/kernel.h"

typedef struct qdp_cuda_device qdp_cuda_device;

typedef struct {
    int multiprocessors;
    int compute_major, compute_minor;
    int shared_bytes; /* the most that one block may ask for */
    int l2_bytes;
} qdp_cuda_limits;

const qdp_cuda_limits *qdp_cuda_device_limits(const qdp_cuda_device *device);

typedef struct {
    const char *module;   /* "copy" for kernels/copy.cu; each is loaded at its first use */
    const char *function; /* an extern "C" kernel of under 64 characters that takes one struct by value */
    const void *params;   /* that struct */
    unsigned blocks, threads;
    unsigned shared_bytes; /* dynamic; more than 48 KiB is fine */
} qdp_cuda_launch;

/* Queues the kernel on the stream. */
qdp_status qdp_cuda_run(qdp_cuda_device *device, void *stream, const qdp_cuda_launch *launch, qdp_error *err);

/* The same for at least so many threads, in blocks of the usual size. */
static inline qdp_status qdp_cuda_run_threads(qdp_cuda_device *device, void *stream, const char *module,
                                              const char *function, const void *params, int64_t threads,
                                              qdp_error *err) {
    qdp_cuda_launch launch = {.module = module,
                              .function = function,
                              .params = params,
                              .blocks = (unsigned)qdp_ceil_div(threads, QDP_BLOCK_THREADS),
                              .threads = QDP_BLOCK_THREADS};
    return qdp_cuda_run(device, stream, &launch, err);
}

/* A launcher queues the kernels for one qdp_kernel, and says beforehand how much QDP_BIND_SCRATCH they
 * need. It never waits or allocates. */
typedef struct {
    size_t (*scratch)(const qdp_cuda_device *device, const qdp_kernel *kernel); /* optional */
    qdp_status (*launch)(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                         void *const memory[QDP_BIND_COUNT], qdp_error *err);
} qdp_cuda_launcher;

extern const qdp_cuda_launcher qdp_cuda_copy, qdp_cuda_store_part, qdp_cuda_finish_parts, qdp_cuda_copy_vjp;
extern const qdp_cuda_launcher qdp_cuda_one_hot, qdp_cuda_gather, qdp_cuda_unpack, qdp_cuda_open_pages,
    qdp_cuda_read_pages;
extern const qdp_cuda_launcher qdp_cuda_product, qdp_cuda_product_vjp, qdp_cuda_factors, qdp_cuda_fidelity;
extern const qdp_cuda_launcher qdp_cuda_layers, qdp_cuda_layers_vjp;
extern const qdp_cuda_launcher qdp_cuda_gates, qdp_cuda_measure_items, qdp_cuda_probabilities,
    qdp_cuda_sample_outcomes;
extern const qdp_cuda_launcher qdp_cuda_transform, qdp_cuda_convert, qdp_cuda_add_rows, qdp_cuda_sum_rows;

#endif
