/* Launches OneHot. */
#include "backends/cuda/kernels/one_hot_params.h"
#include "backends/cuda/launch.h"
#include "base/size.h"

static qdp_status launch_one_hot(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                                 void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    const qdp_encoder *encoder = &kernel->encoder;
    qdp_one_hot_params params = {.input = qdp_cuda_input_of(kernel, memory),
                                 .verdict = qdp_cuda_verdict_of(kernel, memory),
                                 .states = memory[QDP_BIND_OUTPUT],
                                 .qubits = encoder->qubits,
                                 .bits = encoder->form.one_hot.bits,
                                 .reversed = encoder->reversed};
    qdp_cuda_launch launch = {
        .module = "one_hot",
        .function = encoder->dtype == QDP_COMPLEX64 ? "one_hot_c64" : "one_hot_c128",
        .params = &params,
        .blocks = (unsigned)qdp_ceil_div(kernel->input.rows << encoder->qubits, QDP_ONE_HOT_TILE),
        .threads = QDP_BLOCK_THREADS};
    return qdp_cuda_run(device, stream, &launch, err);
}

const qdp_cuda_launcher qdp_cuda_one_hot = {.launch = launch_one_hot};
