/* Launches Convert, and the two halves of a sum over rows. */
#include "backends/cuda/kernels/reals_params.h"
#include "backends/cuda/launch.h"
#include "base/size.h"

static qdp_status run(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                      void *const memory[QDP_BIND_COUNT], const char *function, int64_t output_rows,
                      qdp_error *err) {
    int64_t threads = output_rows * kernel->input.width;
    if (threads == 0) return QDP_OK;
    qdp_reals_params params = {.input = qdp_cuda_input_of(kernel, memory),
                               .addends = memory[QDP_BIND_AUX],
                               .output = memory[QDP_BIND_OUTPUT],
                               .output_dtype = qdp_kernel_output_dtype(kernel),
                               .first_row = kernel->first_row,
                               .partial_sums = output_rows};
    return qdp_cuda_run_threads(device, stream, "reals", function, &params, threads, err);
}

static qdp_status convert(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                          void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    return run(device, stream, kernel, memory, "reals_convert", kernel->input.rows, err);
}

static qdp_status add_rows(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                           void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    return run(device, stream, kernel, memory, "reals_add_rows", kernel->settings.words[0], err);
}

static qdp_status sum_rows(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                           void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    return run(device, stream, kernel, memory, "reals_sum_rows", 1, err);
}

const qdp_cuda_launcher qdp_cuda_convert = {.launch = convert};
const qdp_cuda_launcher qdp_cuda_add_rows = {.launch = add_rows};
const qdp_cuda_launcher qdp_cuda_sum_rows = {.launch = sum_rows};
