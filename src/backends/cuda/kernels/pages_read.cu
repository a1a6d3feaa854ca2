/* Writes rows of a load that has been opened. Reads each value's index or its stored bytes, and writes it
 * once. */
#include "backends/cuda/kernels/pages_params.h"
#include "pages/values.h"

/* The rows are one feature, whose values are in their order. */
template <typename Value> __device__ inline void read_lists(const qdp_read_pages_params &p) {
    constexpr int TOGETHER = 4;
    qdp_load_feature feature = qdp_feature_at(p.load, &p.settings, 0);
    qdp_page_reader reader = {};
    uint32_t skipped = p.settings.first_row * p.width, start = blockIdx.x * QDP_READ_VALUES;
    uint32_t end = qdp_min32(start + QDP_READ_VALUES, p.rows * p.width);
    for (uint32_t first = start + threadIdx.x; first < end; first += TOGETHER * QDP_BLOCK_THREADS) {
        Value values[TOGETHER];
#pragma unroll
        for (int k = 0; k < TOGETHER; k++) {
            uint32_t value = skipped + qdp_min32(first + k * QDP_BLOCK_THREADS, end - 1);
            values[k] =
                static_cast<Value>(qdp_read_value(p.load, &p.settings, &feature, value, p.dtype, &reader));
        }
#pragma unroll
        for (int k = 0; k < TOGETHER; k++) {
            uint32_t place = first + k * QDP_BLOCK_THREADS;
            if (place < end) static_cast<Value *>(p.output)[place] = values[k];
        }
    }
}

/* A block reads a patch of the rows down its columns, and writes it along its rows. */
template <typename Value> __device__ inline void read_table(const qdp_read_pages_params &p) {
    __shared__ Value patch[QDP_READ_VALUES + QDP_WARP];
    uint32_t across = (p.width + p.patch_columns - 1) / p.patch_columns, pitch = p.patch_rows + 1;
    uint32_t first_row = blockIdx.x / across * p.patch_rows,
             first_column = blockIdx.x % across * p.patch_columns;
    uint32_t rows = qdp_min32(p.patch_rows, p.rows - first_row);
    uint32_t columns = qdp_min32(p.patch_columns, p.width - first_column);
    uint32_t strips = columns * ((rows + QDP_READ_STRIP - 1) / QDP_READ_STRIP);
    for (uint32_t strip = threadIdx.x / QDP_WARP; strip < strips; strip += QDP_BLOCK_WARPS) {
        uint32_t column = strip % columns, row = strip / columns * QDP_READ_STRIP + threadIdx.x % QDP_WARP;
        qdp_load_feature feature = qdp_feature_at(p.load, &p.settings, first_column + column);
        qdp_page_reader reader = {};
#pragma unroll
        for (int k = 0; k < QDP_READ_STRIP / QDP_WARP; k++, row += QDP_WARP) {
            if (row >= rows) break;
            uint32_t value = (p.settings.first_row + first_row + row) * feature.width + first_column +
                             column - feature.offset;
            patch[column * pitch + row] =
                static_cast<Value>(qdp_read_value(p.load, &p.settings, &feature, value, p.dtype, &reader));
        }
    }
    __syncthreads();
    /* Threads keep their column, so the last few may have none. */
    uint32_t column = threadIdx.x % columns, step = QDP_BLOCK_THREADS / columns;
    if (threadIdx.x >= step * columns) return;
    for (uint32_t row = threadIdx.x / columns; row < rows; row += step)
        static_cast<Value *>(p.output)[(first_row + row) * p.width + first_column + column] =
            patch[column * pitch + row];
}

#define READ(layout, bytes, Value)                                                                           \
    extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS)                                          \
        pages_read_##layout##bytes(const qdp_read_pages_params p) {                                          \
        read_##layout<Value>(p);                                                                             \
    }
#define READ_BOTH(bytes, Value) READ(lists, bytes, Value) READ(table, bytes, Value)

READ_BOTH(1, uint8_t)
READ_BOTH(2, uint16_t)
READ_BOTH(4, uint32_t)
READ_BOTH(8, uint64_t)
