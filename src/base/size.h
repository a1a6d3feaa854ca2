/* Integer arithmetic on sizes. */
#ifndef QDP_BASE_SIZE_H
#define QDP_BASE_SIZE_H

#include <stdbool.h>
#include <stdint.h>

#define QDP_KIB (INT64_C(1) << 10)
#define QDP_MIB (INT64_C(1) << 20)
#define QDP_GIB (INT64_C(1) << 30)

enum { QDP_CACHE_LINE = 64 };

/* These return false on overflow. */
static inline bool qdp_checked_add(int64_t a, int64_t b, int64_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}
static inline bool qdp_checked_mul(int64_t a, int64_t b, int64_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

static inline int64_t qdp_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t qdp_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t qdp_clamp(int64_t x, int64_t low, int64_t high) {
    return qdp_max(low, qdp_min(x, high));
}
/* For a >= 0 and b > 0. */
static inline int64_t qdp_ceil_div(int64_t a, int64_t b) { return a / b + (a % b != 0); }
static inline int64_t qdp_round_up(int64_t a, int64_t b) { return qdp_ceil_div(a, b) * b; }

/* Capacities come in steps of at most an eighth, so that similar requests share memory. */
static inline int64_t qdp_size_class(int64_t bytes) {
    int64_t step = 512;
    while (step < 2 * QDP_MIB && step * 16 <= bytes) step *= 2;
    return qdp_round_up(bytes, step);
}

#endif
