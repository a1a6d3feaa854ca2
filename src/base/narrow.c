/* Narrows values to bytes where that loses nothing, and widens them again. */
#include "base/narrow.h"

#include "base/copy.h"
#include "base/size.h"

bool qdp_narrow(qdp_dtype dtype, const void *values, int64_t count, uint8_t *bytes) {
    double wide[QDP_NARROW_VALUES];
    size_t size = qdp_dtype_size(dtype);
    qdp_convert(dtype, values, (int64_t)size, count, QDP_FLOAT64, wide);
    for (int64_t i = 0; i < count; i++)
        bytes[i] = wide[i] >= 0 && wide[i] <= UINT8_MAX ? (uint8_t)wide[i] : 0;
    qdp_widen(dtype, bytes, count, wide);
    return memcmp(wide, values, (size_t)count * size) == 0;
}

#define WIDEN(type)                                                                                          \
    for (int64_t i = 0; i < count; i++) {                                                                    \
        type x = bytes[i];                                                                                   \
        memcpy((char *)values + (size_t)i * sizeof x, &x, sizeof x);                                         \
    }

__attribute__((always_inline)) static inline void widen(qdp_dtype dtype, const uint8_t *restrict bytes,
                                                        int64_t count, void *restrict values) {
    switch (dtype) {
    case QDP_FLOAT32: WIDEN(float) break;
    case QDP_FLOAT64: WIDEN(double) break;
    case QDP_INT32:
    case QDP_UINT32: WIDEN(uint32_t) break;
    default: WIDEN(uint64_t)
    }
}

void qdp_widen(qdp_dtype dtype, const uint8_t *bytes, int64_t count, void *values) {
    widen(dtype, bytes, count, values);
}

enum { STEP = 16 }; /* a vector of bytes, which makes one line or two */

__attribute__((always_inline)) static inline void
stream_steps(qdp_dtype dtype, size_t size, const uint8_t *bytes, int64_t steps, char *out) {
    for (; steps; steps--, bytes += STEP) {
        char wide[STEP * sizeof(uint64_t)];
        widen(dtype, bytes, STEP, wide);
        for (size_t at = 0; at < STEP * size; at += QDP_CACHE_LINE, out += QDP_CACHE_LINE)
            qdp_line_stream(out, wide + at);
    }
}

void qdp_widen_streaming(qdp_dtype dtype, const uint8_t *bytes, int64_t count, void *values) {
    int64_t size = (int64_t)qdp_dtype_size(dtype), to_line = (int64_t)(-(uintptr_t)values % QDP_CACHE_LINE);
    int64_t head = to_line % size ? count : qdp_min(count, to_line / size);
    int64_t steps = (count - head) / STEP, done = head + steps * STEP;
    char *out = values;
    qdp_widen(dtype, bytes, head, out);
    switch (dtype) {
    case QDP_FLOAT32: stream_steps(QDP_FLOAT32, 4, bytes + head, steps, out + head * size); break;
    case QDP_FLOAT64: stream_steps(QDP_FLOAT64, 8, bytes + head, steps, out + head * size); break;
    case QDP_INT32:
    case QDP_UINT32: stream_steps(QDP_UINT32, 4, bytes + head, steps, out + head * size); break;
    default: stream_steps(QDP_UINT64, 8, bytes + head, steps, out + head * size);
    }
    qdp_widen(dtype, bytes + done, count - done, out + done * size);
}

void qdp_widen_in_place(qdp_dtype dtype, void *values, int64_t count) {
    uint8_t bytes[QDP_NARROW_VALUES];
    for (int64_t step; (step = qdp_min(count, sizeof bytes));) {
        count -= step;
        memcpy(bytes, (uint8_t *)values + count, (size_t)step);
        qdp_widen(dtype, bytes, step, (char *)values + (size_t)count * qdp_dtype_size(dtype));
    }
}
