/* The products of a projection, for a few rows and outputs whose sums all stay in registers. */
#include "backends/cpu/loops/vector.h"

enum { OUTPUTS_AT_ONCE = VECTOR_BYTES == 64 ? 4 : 2 };

INLINE void project_outputs(const qdp_cpu_centered *x, int64_t count, const double *matrix, int64_t stride,
                            int first, double sums[QDP_CPU_PROJECTED_ROWS][QDP_AFFINE_PADDING]) {
    dvec partial[QDP_CPU_PROJECTED_ROWS][OUTPUTS_AT_ONCE] = {0};
    for (int64_t k = 0; k < count; k += DOUBLES) {
#pragma GCC unroll 4
        for (int o = 0; o < OUTPUTS_AT_ONCE; o++) {
            dvec factors = load_doubles(matrix + (first + o) * stride + k);
#pragma GCC unroll 4
            for (int r = 0; r < QDP_CPU_PROJECTED_ROWS; r++)
                partial[r][o] = DOUBLE_FMA(load_doubles(x->rows[r] + k), factors, partial[r][o]);
        }
    }
#pragma GCC unroll 4
    for (int r = 0; r < QDP_CPU_PROJECTED_ROWS; r++) {
#pragma GCC unroll 4
        for (int o = 0; o < OUTPUTS_AT_ONCE; o++) {
#pragma GCC unroll 8
            for (int lane = 0; lane < DOUBLES; lane++) sums[r][first + o] += partial[r][o][lane];
        }
    }
}

LOOP void project(const qdp_cpu_centered *x, int64_t count, const double *matrix, int64_t stride,
                  double sums[QDP_CPU_PROJECTED_ROWS][QDP_AFFINE_PADDING]) {
    for (int first = 0; first < QDP_AFFINE_PADDING; first += OUTPUTS_AT_ONCE)
        project_outputs(x, count, matrix, stride, first, sums);
}
