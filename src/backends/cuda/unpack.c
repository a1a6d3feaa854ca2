/* Launches Unpack. */
#include "backends/cuda/kernels/unpack_params.h"
#include "backends/cuda/launch.h"
#include "base/size.h"

static const char *function_for(qdp_dtype dtype) {
    if (dtype == QDP_FLOAT32) return "unpack_float32";
    if (dtype == QDP_FLOAT64) return "unpack_float64";
    return qdp_dtype_size(dtype) == 4 ? "unpack_whole32" : "unpack_whole64";
}

static qdp_status unpack(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                         void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    qdp_unpack_params params = {.input = memory[QDP_BIND_INPUT],
                                .output = memory[QDP_BIND_OUTPUT],
                                .settings = kernel->settings.unpack};
    qdp_cuda_launch launch = {.module = "unpack",
                              .function = function_for(kernel->input.dtype),
                              .params = &params,
                              .blocks = (unsigned)qdp_ceil_div(kernel->input.width, QDP_UNPACK_TILE),
                              .threads = QDP_BLOCK_THREADS};
    return qdp_cuda_run(device, stream, &launch, err);
}

const qdp_cuda_launcher qdp_cuda_unpack = {.launch = unpack};
