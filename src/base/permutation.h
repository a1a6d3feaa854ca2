/* A seeded permutation of 0 .. count - 1 that is computed and not stored. It takes no memory, any thread can
 * look up any place in it, and so can a GPU, or a loader that resumes. CUDA kernels include this file.
 *
 * It is a Feistel network on the cells of a square just large enough for the count. A value that lands
 * outside the count is sent through again, which keeps the map one to one. */
#ifndef QDP_BASE_PERMUTATION_H
#define QDP_BASE_PERMUTATION_H

#include <stdint.h>

#include "base/inline.h"

enum { QDP_PERMUTATION_ROUNDS = 8 };

typedef struct {
    uint64_t count, side;
    uint64_t keys[QDP_PERMUTATION_ROUNDS];
} qdp_permutation; /* zeroed is the identity, of any count */

qdp_permutation qdp_permutation_make(int64_t count, uint64_t key);
/* The values at `count` consecutive indices. */
void qdp_permutation_list(const qdp_permutation *permutation, int64_t first, int count, int64_t *values);
int64_t qdp_permutation_find(const qdp_permutation *permutation, int64_t value);

/* A pseudorandom number below the side, which is itself below 2^32. */
QDP_INLINE uint64_t qdp_permutation_shift(const qdp_permutation *p, int round, uint64_t half) {
    uint64_t x = (half ^ p->keys[round]) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 32) * 0x94D049BB133111EBU;
    return (x >> 32) * p->side >> 32;
}

QDP_INLINE uint64_t qdp_permutation_wrap(const qdp_permutation *p, uint64_t sum) {
    return sum >= p->side ? sum - p->side : sum;
}

/* One half of a cell after a round, given the other. */
QDP_INLINE uint64_t qdp_permutation_round(const qdp_permutation *p, int round, uint64_t half,
                                          uint64_t other) {
    return qdp_permutation_wrap(p, half + qdp_permutation_shift(p, round, other));
}

/* It also takes a cell outside the count on to its value. */
QDP_INLINE int64_t qdp_permutation_at(const qdp_permutation *p, int64_t index) {
    if (!p->count) return index;
    uint64_t x = (uint64_t)index / p->side, y = (uint64_t)index % p->side;
    do {
        for (int round = 0; round < QDP_PERMUTATION_ROUNDS; round += 2) {
            x = qdp_permutation_round(p, round, x, y);
            y = qdp_permutation_round(p, round + 1, y, x);
        }
    } while (x * p->side + y >= p->count);
    return (int64_t)(x * p->side + y);
}

#endif
