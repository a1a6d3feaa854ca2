/* Launches Fidelity. */
#include "backends/cuda/kernels/fidelity_params.h"
#include "backends/cuda/launch.h"
#include "base/size.h"

static qdp_status compare(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                          void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    int64_t y_rows = kernel->types[QDP_BIND_OUTPUT].width;
    qdp_fidelity_params params = {.x = memory[QDP_BIND_INPUT],
                                  .y = memory[QDP_BIND_AUX],
                                  .x_rows = kernel->input.rows,
                                  .y_rows = y_rows,
                                  .first_row = kernel->first_row,
                                  .qubits = kernel->encoder.qubits,
                                  .tiles_across = (unsigned)qdp_ceil_div(y_rows, QDP_FIDELITY_TILE_COLUMNS),
                                  .settings = kernel->settings.fidelity,
                                  .output = memory[QDP_BIND_OUTPUT],
                                  .output_dtype = qdp_kernel_output_dtype(kernel)};
    int64_t tiles = qdp_ceil_div(params.x_rows, QDP_FIDELITY_TILE_ROWS) * params.tiles_across;
    return qdp_cuda_run_threads(device, stream, "fidelity", "fidelity", &params, tiles * QDP_BLOCK_THREADS,
                                err);
}

const qdp_cuda_launcher qdp_cuda_fidelity = {.launch = compare};
