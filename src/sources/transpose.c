#include "sources/transpose.h"

#include <string.h>

#include "base/copy.h"
#include "base/narrow.h"
#include "base/size.h"

/* Each function is inlined with a constant size, so that its loops unroll into registers. */
#define SPECIALISED static inline __attribute__((always_inline))

enum { VECTOR = 16, STRIP_ROWS = 256 };

SPECIALISED void move_values(int size, const void *const *columns, int64_t count, int64_t first, int64_t rows,
                             char *out, int64_t row_bytes) {
    for (int64_t c = 0; c < count; c++) {
        const char *in = (const char *)columns[c] + first * size;
        for (int64_t r = 0; r < rows; r++)
            memcpy(out + r * row_bytes + c * size, in + r * size, (size_t)size);
    }
}

#ifdef __SSE2__ /* part of every x86-64 processor */
#include <emmintrin.h>

SPECIALISED void interleave(int size, __m128i a, __m128i b, __m128i *out) {
    switch (size) {
    case 1: out[0] = _mm_unpacklo_epi8(a, b), out[1] = _mm_unpackhi_epi8(a, b); break;
    case 2: out[0] = _mm_unpacklo_epi16(a, b), out[1] = _mm_unpackhi_epi16(a, b); break;
    case 4: out[0] = _mm_unpacklo_epi32(a, b), out[1] = _mm_unpackhi_epi32(a, b); break;
    default: out[0] = _mm_unpacklo_epi64(a, b), out[1] = _mm_unpackhi_epi64(a, b); break;
    }
}

/* A square of one vector a side: log2(side) perfect shuffles transpose it. */
SPECIALISED void move_square(int size, const void *const *columns, int64_t first, char *out,
                             int64_t row_bytes) {
    const int side = VECTOR / size;
    __m128i now[VECTOR], next[VECTOR];
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        now[i] = _mm_loadu_si128((const void *)((const char *)columns[i] + first * size));
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
#pragma GCC unroll 8
        for (int i = 0; i < side / 2; i++) interleave(size, now[i], now[i + side / 2], &next[2 * i]);
#pragma GCC unroll 16
        for (int i = 0; i < side; i++) now[i] = next[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; i++) _mm_storeu_si128((void *)(out + i * row_bytes), now[i]);
}
#else
SPECIALISED void move_square(int size, const void *const *columns, int64_t first, char *out,
                             int64_t row_bytes) {
    move_values(size, columns, VECTOR / size, first, VECTOR / size, out, row_bytes);
}
#endif

SPECIALISED void move_tile(int size, const void *const *columns, int64_t count, int64_t first, int64_t rows,
                           char *out, int64_t row_bytes) {
    const int64_t side = VECTOR / size, whole_columns = count - count % side, whole_rows = rows - rows % side;
    for (int64_t r = 0; r < whole_rows; r += side)
        for (int64_t c = 0; c < whole_columns; c += side)
            move_square(size, columns + c, first + r, out + r * row_bytes + c * size, row_bytes);
    move_values(size, columns, whole_columns, first + whole_rows, rows - whole_rows,
                out + whole_rows * row_bytes, row_bytes);
    move_values(size, columns + whole_columns, count - whole_columns, first, rows, out + whole_columns * size,
                row_bytes);
}

/* A tile is a cache line each way, so that each line, read or written, is finished while it is at hand. There
 * are more streams than the processor follows by itself, so the lines of the next strip are asked for. */
SPECIALISED void move_tiles(int size, const void *const *columns, int64_t count, int64_t first, int64_t rows,
                            char *out, int64_t row_bytes) {
    const int64_t side = QDP_CACHE_LINE / size;
    for (int64_t top = 0; top < rows; top += STRIP_ROWS)
        for (int64_t c = 0; c < count; c += side)
            for (int64_t r = top; r < qdp_min(rows, top + STRIP_ROWS); r += side) {
                char *to = out + r * row_bytes + c * size;
                int64_t height = qdp_min(side, rows - r);
                for (int64_t i = c + side; i < qdp_min(count, c + 2 * side); i++)
                    __builtin_prefetch((const char *)columns[i] + (first + r) * size, 0, 2);
                for (int64_t i = 0; i < height && c + side < count; i++)
                    __builtin_prefetch(to + i * row_bytes + QDP_CACHE_LINE, 1, 2);
                if (height == side && c + side <= count)
                    move_tile(size, columns + c, side, first + r, side, to, row_bytes);
                else
                    move_tile(size, columns + c, qdp_min(side, count - c), first + r, height, to, row_bytes);
            }
}

void qdp_transpose(size_t size, const void *const *columns, int64_t count, int64_t first, int64_t rows,
                   void *out, int64_t row_bytes) {
    switch (size) {
    case 1: move_tiles(1, columns, count, first, rows, out, row_bytes); break;
    case 2: move_tiles(2, columns, count, first, rows, out, row_bytes); break;
    case 4: move_tiles(4, columns, count, first, rows, out, row_bytes); break;
    case 8: move_tiles(8, columns, count, first, rows, out, row_bytes); break;
    default: move_tiles(16, columns, count, first, rows, out, row_bytes); break;
    }
}

/* Narrow columns are transposed as bytes and widened last, so that rows are written from end to end. */
static void move_narrow(qdp_dtype dtype, const void *const *columns, int64_t count, int64_t first,
                        int64_t rows, char *out, int64_t row_bytes) {
    enum {
        HEIGHT = QDP_CACHE_LINE,
        WIDTH = 7 * QDP_CACHE_LINE
    }; /* the tile fits L1, and spreads over its sets */
    _Alignas(QDP_CACHE_LINE) uint8_t tile[HEIGHT][WIDTH];
    int64_t size = (int64_t)qdp_dtype_size(dtype);
    for (int64_t top = 0; top < rows; top += HEIGHT)
        for (int64_t left = 0; left < count; left += WIDTH) {
            int64_t height = qdp_min(HEIGHT, rows - top), width = qdp_min(WIDTH, count - left);
            qdp_transpose(1, columns + left, width, first + top, height, tile, WIDTH);
            for (int64_t r = 0; r < height; r++)
                qdp_widen_streaming(dtype, tile[r], width, out + (top + r) * row_bytes + left * size);
        }
    qdp_lines_finish();
}

/* For at most VECTOR columns. The narrow ones are widened first. */
static void move_mixed(qdp_dtype dtype, const void *const *columns, const bool *is_narrow, int64_t count,
                       int64_t first, int64_t rows, char *out, int64_t row_bytes) {
    enum { HEIGHT = 128 };
    _Alignas(QDP_CACHE_LINE) uint64_t tile[VECTOR][HEIGHT];
    const void *wide[VECTOR];
    size_t size = qdp_dtype_size(dtype);
    for (int64_t top = first; top < first + rows; top += HEIGHT, out += HEIGHT * row_bytes) {
        int64_t height = qdp_min(HEIGHT, first + rows - top);
        for (int64_t c = 0; c < count; c++) {
            const uint8_t *column = columns[c];
            if (is_narrow[c]) qdp_widen(dtype, column + top, height, tile[c]);
            wide[c] = is_narrow[c] ? (const void *)tile[c] : column + (size_t)top * size;
        }
        qdp_transpose(size, wide, count, 0, height, out, row_bytes);
    }
}

void qdp_transpose_narrow(qdp_dtype dtype, const void *const *columns, const bool *is_narrow, int64_t count,
                          int64_t first, int64_t rows, void *out, int64_t row_bytes) {
    size_t size = qdp_dtype_size(dtype);
    for (int64_t c = 0, run; c < count; c += run) {
        char *to = (char *)out + (size_t)c * size;
        for (run = 1; c + run < count && is_narrow[c + run] == is_narrow[c];) run++;
        if (!is_narrow[c] && (run >= VECTOR || c + run == count))
            qdp_transpose(size, columns + c, run, first, rows, to, row_bytes);
        else if (run >= VECTOR)
            move_narrow(dtype, columns + c, run, first, rows, to, row_bytes);
        else
            move_mixed(dtype, columns + c, is_narrow + c, run = qdp_min(VECTOR, count - c), first, rows, to,
                       row_bytes);
    }
}
