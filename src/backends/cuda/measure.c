/* Launches the read-out kernels. */
#include "backends/cuda/fold.h"
#include "backends/cuda/kernels/measure_params.h"
#include "base/size.h"

static qdp_measure_params params_of(const qdp_kernel *kernel, void *const memory[QDP_BIND_COUNT]) {
    return (qdp_measure_params){.work = qdp_measure_work_of(kernel, memory),
                                .features = {memory[QDP_BIND_FEATURES], kernel->features},
                                .scratch = memory[QDP_BIND_SCRATCH]};
}

static qdp_status launch_items(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                               void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    qdp_measure_params params = params_of(kernel, memory);
    return qdp_cuda_run_threads(device, stream, "measure", "measure_items", &params,
                                params.work.rows * params.work.output_width, err);
}

const qdp_cuda_launcher qdp_cuda_measure_items = {.launch = launch_items};

static qdp_measure_params split_sums(const qdp_kernel *kernel, void *const memory[QDP_BIND_COUNT]) {
    enum { MOST_LOOP_BITS = 6 };
    qdp_measure_params params = params_of(kernel, memory);
    uint64_t summed = (UINT64_C(1) << params.work.qubits) - 1;
    for (int bit = 0; bit < params.work.settings.outcome_bits; bit++)
        summed ^= UINT64_C(1) << params.work.settings.positions[bit];
    params.lane_mask = summed % 32;
    params.part_mask = summed - params.lane_mask;
    for (int i = 0; i < MOST_LOOP_BITS && params.part_mask; i++) params.part_mask &= params.part_mask - 1;
    params.loop_mask = summed - params.lane_mask - params.part_mask;
    return params;
}

static size_t parts_bytes(const qdp_cuda_device *device, const qdp_kernel *kernel) {
    (void)device;
    qdp_measure_params params = split_sums(kernel, (void *[QDP_BIND_COUNT]){0});
    if (!params.part_mask) return 0;
    return (size_t)(params.work.rows * params.work.output_width) * sizeof(double)
           << __builtin_popcountll(params.part_mask);
}

static qdp_status launch_probabilities(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                                       void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    qdp_measure_params params = split_sums(kernel, memory);
    const qdp_measure_work *work = &params.work;
    int64_t threads = work->rows << (work->qubits - __builtin_popcountll(params.loop_mask));
    QDP_TRY(qdp_cuda_run_threads(device, stream, "measure", "measure_probabilities", &params, threads, err));
    if (!params.part_mask) return QDP_OK;
    qdp_fold_params fold = {.partials = params.scratch,
                            .results = work->output,
                            .rows = work->rows,
                            .parts = INT64_C(1) << __builtin_popcountll(params.part_mask),
                            .tallies = work->output_width,
                            .result_width = work->output_width,
                            .is_wide = true,
                            .has_wide_results = work->is_wide};
    return qdp_cuda_fold(device, stream, fold, err);
}

const qdp_cuda_launcher qdp_cuda_probabilities = {.scratch = parts_bytes, .launch = launch_probabilities};

static size_t tree_bytes(const qdp_cuda_device *device, const qdp_kernel *kernel) {
    (void)device;
    return 2 * (size_t)(kernel->input.rows * kernel->input.width) * sizeof(double);
}

static qdp_status launch_outcomes(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                                  void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    qdp_measure_params params = params_of(kernel, memory);
    params.team_bits = (int)qdp_clamp(params.work.settings.outcome_bits - 2, 0, QDP_BLOCK_BITS);
    return qdp_cuda_run_threads(device, stream, "measure", "measure_outcomes", &params,
                                params.work.rows << params.team_bits, err);
}

const qdp_cuda_launcher qdp_cuda_sample_outcomes = {.scratch = tree_bytes, .launch = launch_outcomes};
