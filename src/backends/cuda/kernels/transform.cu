/* One step of a transform. Per row, each kernel reads the input and writes 8 bytes for each output. */
#include "backends/cuda/kernels/common.cuh"
#include "backends/cuda/kernels/transform_params.h"

/* A thread for each value. The product is rounded before the offset is added, as on the CPU. */
extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS)
    transform_scale(const qdp_transform_params p) {
    int64_t index = thread_in_grid(), row = index / p.step.inputs, column = index % p.step.inputs;
    if (row >= p.input.view.rows) return;
    double x = load_real(value_address(p.input, row, column), p.input.view.dtype);
    double scaled = __dmul_rn(x - p.values[p.step.center + column], p.values[p.step.factors + column]);
    p.output[index] = qdp_affine_finish(&p.step, p.values, column, scaled);
}

constexpr int WARP = QDP_PROJECT_THREADS, ROWS = QDP_PROJECT_ROWS, OUTPUTS = QDP_PROJECT_OUTPUTS;

/* This thread's share of the warp's sums: the terms of every 32nd input. Rows past the end repeat the last.
 * Where `dtype` is a constant the loop has no branch, so that its loads overlap. */
__device__ __forceinline__ void add_terms(const qdp_transform_params &p, qdp_dtype dtype, bool is_flat,
                                          int64_t first_row, int64_t first_output, double (&sums)[WARP]) {
    const qdp_view &view = p.input.view;
    const double *matrix = p.values + p.step.factors + first_output * p.step.stride;
    int64_t row_offsets[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        row_offsets[r] = (first_row + r < view.rows ? first_row + r : view.rows - 1) * view.row_stride;
#pragma unroll 2
    for (int64_t k = threadIdx.x % WARP; k < p.step.inputs; k += WARP) {
        const char *column = is_flat ? p.input.data + k * view.strides[0] : value_address(p.input, 0, k);
        double center = p.values[p.step.center + k], x[ROWS];
#pragma unroll
        for (int r = 0; r < ROWS; r++) x[r] = load_real(column + row_offsets[r], dtype) - center;
#pragma unroll
        for (int o = 0; o < OUTPUTS; o++) {
            double factor = matrix[o * p.step.stride + k];
#pragma unroll
            for (int r = 0; r < ROWS; r++) sums[r * OUTPUTS + o] = fma(x[r], factor, sums[r * OUTPUTS + o]);
        }
    }
}

/* Gives thread i the total of the warp's sums[i]. Each round, a thread hands over half of what it has left.
 * All totals have the same tree, so a row's result does not depend on its place. */
template <int HALF> __device__ __forceinline__ double total_for_thread(double (&sums)[WARP]) {
    bool keeps_upper = threadIdx.x & HALF;
#pragma unroll
    for (int i = 0; i < HALF; i++) {
        double kept = keeps_upper ? sums[i + HALF] : sums[i], given = keeps_upper ? sums[i] : sums[i + HALF];
        sums[i] = kept + __shfl_xor_sync(0xFFFFFFFF, given, HALF);
    }
    if constexpr (HALF > 1) total_for_thread<HALF / 2>(sums);
    return sums[0];
}

/* A window has few rows, so a warp shares out their inputs, and the matrix comes from the cache. */
extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS)
    transform_project(const qdp_transform_params p) {
    const qdp_view &view = p.input.view;
    int64_t warp = thread_in_grid() / WARP;
    int64_t first_row = warp / p.warps_per_row * ROWS, first_output = warp % p.warps_per_row * OUTPUTS;
    if (first_row >= view.rows) return;

    double sums[WARP] = {};
    bool is_flat = view.ndim == 1;
    if (is_flat && view.dtype == QDP_FLOAT32)
        add_terms(p, QDP_FLOAT32, true, first_row, first_output, sums);
    else if (is_flat && view.dtype == QDP_FLOAT64)
        add_terms(p, QDP_FLOAT64, true, first_row, first_output, sums);
    else if (is_flat && view.dtype == QDP_UINT8)
        add_terms(p, QDP_UINT8, true, first_row, first_output, sums);
    else
        add_terms(p, view.dtype, false, first_row, first_output, sums);
    double total = total_for_thread<WARP / 2>(sums);

    int64_t row = first_row + threadIdx.x % WARP / OUTPUTS, output = first_output + threadIdx.x % OUTPUTS;
    if (row < view.rows && output < p.step.outputs)
        p.output[row * p.step.outputs + output] = qdp_affine_finish(&p.step, p.values, output, total);
}
