/* The kernels that move real values between stages: Convert, and the two halves of a sum over rows. Each
 * reads its input once, with a thread for each value of the output. */
#include "backends/cuda/kernels/amplitudes.cuh"
#include "backends/cuda/kernels/reals_params.h"

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS) reals_convert(const qdp_reals_params p) {
    const qdp_view &view = p.input.view;
    int64_t index = thread_in_grid();
    if (index >= view.rows * view.width) return;
    double value = load_real(value_address(p.input, index / view.width, index % view.width), view.dtype);
    if (p.addends) value += p.addends[index];
    store_gradient(p.output, p.output_dtype, index, {value, 0});
}

/* Adds to `sum` every step-th value of a column, from `row` on. */
__device__ inline double add_column(const qdp_reals_params &p, double sum, int64_t column, int64_t row,
                                    int64_t step) {
    const double *terms = reinterpret_cast<const double *>(p.input.data) + column;
#pragma unroll 8
    for (; row < p.input.view.rows; row += step) sum += terms[row * p.input.view.width];
    return sum;
}

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS) reals_add_rows(const qdp_reals_params p) {
    int64_t index = thread_in_grid(), width = p.input.view.width, count = p.partial_sums;
    if (index >= count * width) return;
    int64_t row = (index / width + count - p.first_row % count) % count;
    double *sums = static_cast<double *>(p.output);
    sums[index] = add_column(p, sums[index], index % width, row, count);
}

extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS) reals_sum_rows(const qdp_reals_params p) {
    int64_t column = thread_in_grid();
    if (column >= p.input.view.width) return;
    store_gradient(p.output, p.output_dtype, column, {add_column(p, 0, column, 0, 1), 0});
}
