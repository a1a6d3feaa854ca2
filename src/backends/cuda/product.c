/* Launches Product, its gradient and its factors. */
#include <math.h>

#include "backends/cuda/kernels/product_params.h"
#include "backends/cuda/launch.h"
#include "base/assert.h"
#include "base/size.h"

/* Many amplitudes to a thread save arithmetic, but a small state keeps two lanes to store whole 32-byte
 * sectors, and a gradient keeps a warp to load its cotangents if it can. */
static int own_bits_of(const qdp_kernel *kernel) {
    int qubits = kernel->encoder.qubits;
    if (kernel->id == QDP_KERNEL_PRODUCT_VJP)
        return (int)qdp_clamp(qubits - 5, qdp_min(qubits, QDP_PRODUCT_VJP_INNER_BITS),
                              QDP_PRODUCT_VJP_INNER_BITS + QDP_PRODUCT_VJP_LOOP_BITS);
    return (int)qdp_clamp(qubits - 1, 1, QDP_PRODUCT_OWN_BITS);
}

/* A block waits for its features and their sines before its first store. It needs 32 KiB of stores to hide
 * that wait, which complex128 has already, and more would scatter the stores of the grid. */
static bool loops(const qdp_kernel *kernel) {
    return kernel->id == QDP_KERNEL_PRODUCT && kernel->encoder.dtype == QDP_COMPLEX64 &&
           kernel->encoder.qubits >= 10;
}

static qdp_cuda_tiling tiling_of(const qdp_kernel *kernel) {
    int block_bits = kernel->id == QDP_KERNEL_PRODUCT_VJP ? QDP_PRODUCT_VJP_BLOCK_BITS : QDP_BLOCK_BITS;
    int other_bits = kernel->encoder.qubits - own_bits_of(kernel) - loops(kernel);
    QDP_ASSERT(other_bits >= 0 && other_bits < QDP_MAX_QUBITS);
    int team_bits = (int)qdp_min(other_bits, block_bits);
    return (qdp_cuda_tiling){block_bits, team_bits, 1U << (other_bits - team_bits)};
}

/* All but the tiling. */
static qdp_product_params params_of(const qdp_kernel *kernel, void *const memory[QDP_BIND_COUNT]) {
    const qdp_encoder *encoder = &kernel->encoder;
    return (qdp_product_params){.input = qdp_cuda_input_of(kernel, memory),
                                .verdict = qdp_cuda_verdict_of(kernel, memory),
                                .form = encoder->form.product,
                                .scale = encoder->scale,
                                .qubits = encoder->qubits,
                                .reversed = encoder->reversed,
                                .own_bits = own_bits_of(kernel),
                                .loops = loops(kernel),
                                .state_dtype = encoder->dtype,
                                .gradient_dtype = qdp_kernel_output_dtype(kernel),
                                .output = memory[QDP_BIND_OUTPUT],
                                .cotangent = memory[QDP_BIND_AUX],
                                .partials = memory[QDP_BIND_SCRATCH]};
}

/* Sets the tiling, which the launch follows. */
static qdp_cuda_launch tiled_launch(const qdp_kernel *kernel, const char *module, const char *function,
                                    qdp_product_params *params) {
    params->tiling = tiling_of(kernel);
    return (qdp_cuda_launch){.module = module,
                             .function = function,
                             .params = params,
                             .blocks = qdp_cuda_tiling_blocks(params->tiling, kernel->input.rows),
                             .threads = 1U << params->tiling.block_bits};
}

static qdp_status encode(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                         void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    qdp_product_params params = params_of(kernel, memory);
    const char *function = kernel->encoder.dtype == QDP_COMPLEX64 ? "product_c64" : "product_c128";
    qdp_cuda_launch launch = tiled_launch(kernel, "product", function, &params);
    return qdp_cuda_run(device, stream, &launch, err);
}

static size_t partials_scratch(const qdp_cuda_device *device, const qdp_kernel *kernel) {
    (void)device;
    unsigned tiles = tiling_of(kernel).tiles;
    return tiles == 1 ? 0 : (size_t)(kernel->input.rows * kernel->input.width) * tiles * sizeof(double);
}

static qdp_status differentiate(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                                void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    qdp_product_params params = params_of(kernel, memory);
    qdp_cuda_launch launch = tiled_launch(kernel, "product_vjp", "product_vjp", &params);
    QDP_TRY(qdp_cuda_run(device, stream, &launch, err));
    if (params.tiling.tiles == 1) return QDP_OK;
    launch.function = "product_vjp_sum";
    launch.blocks = (unsigned)(kernel->input.rows * kernel->input.width);
    return qdp_cuda_run(device, stream, &launch, err);
}

static qdp_status write_factors(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                                void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    qdp_product_params params = params_of(kernel, memory);
    int team_bits = (int)qdp_min(ilogb(params.qubits), QDP_BLOCK_BITS);
    params.tiling = (qdp_cuda_tiling){.block_bits = QDP_BLOCK_BITS, .team_bits = team_bits, .tiles = 1};
    return qdp_cuda_run_threads(device, stream, "product_factors", "product_factors", &params,
                                kernel->input.rows << team_bits, err);
}

const qdp_cuda_launcher qdp_cuda_product = {.launch = encode};
const qdp_cuda_launcher qdp_cuda_product_vjp = {.scratch = partials_scratch, .launch = differentiate};
const qdp_cuda_launcher qdp_cuda_factors = {.launch = write_factors};
