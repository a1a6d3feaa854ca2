/* Launches one step of a transform. */
#include "backends/cuda/kernels/transform_params.h"
#include "backends/cuda/launch.h"

static qdp_status launch(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                         void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    const qdp_affine *step = kernel->constants;
    int64_t rows = kernel->input.rows;
    qdp_transform_params params = {.input = qdp_cuda_input_of(kernel, memory),
                                   .step = *step,
                                   .values = memory[QDP_BIND_CONSTANTS],
                                   .output = memory[QDP_BIND_OUTPUT],
                                   .warps_per_row = qdp_ceil_div(step->outputs, QDP_PROJECT_OUTPUTS)};
    if (!step->has_matrix)
        return qdp_cuda_run_threads(device, stream, "transform", "transform_scale", &params,
                                    rows * step->inputs, err);
    int64_t warps = qdp_ceil_div(rows, QDP_PROJECT_ROWS) * params.warps_per_row;
    return qdp_cuda_run_threads(device, stream, "transform", "transform_project", &params,
                                warps * QDP_PROJECT_THREADS, err);
}

const qdp_cuda_launcher qdp_cuda_transform = {.launch = launch};
