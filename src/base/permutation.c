/* Makes a permutation, and looks up many places at once, or backwards. */
#include "base/permutation.h"

#include <math.h>

#include "base/hash.h"
#include "base/size.h"

/* A smaller square reaches too few of the permutations. */
enum { LEAST_SIDE = 16 };
/* Indices that go through the rounds side by side, to hide the latency of the multiplications. */
enum { GROUP = 16 };

qdp_permutation qdp_permutation_make(int64_t count, uint64_t key) {
    qdp_permutation p = {.count = (uint64_t)count,
                         .side = (uint64_t)qdp_max(LEAST_SIDE, sqrt((double)count))};
    while (p.side * p.side < p.count) p.side++;
    for (unsigned round = 0; round < QDP_PERMUTATION_ROUNDS; round++)
        p.keys[round] = qdp_hash_word(key, round);
    return p;
}

static inline void scramble(const qdp_permutation *p, int count, int64_t *cells) {
    uint64_t x[GROUP], y[GROUP];
    for (int i = 0; i < count; i++) {
        x[i] = (uint64_t)cells[i] / p->side;
        y[i] = (uint64_t)cells[i] % p->side;
    }
    for (int round = 0; round < QDP_PERMUTATION_ROUNDS; round += 2) {
        for (int i = 0; i < count; i++) x[i] = qdp_permutation_round(p, round, x[i], y[i]);
        for (int i = 0; i < count; i++) y[i] = qdp_permutation_round(p, round + 1, y[i], x[i]);
    }
    for (int i = 0; i < count; i++) cells[i] = (int64_t)(x[i] * p->side + y[i]);
}

static uint64_t unscramble(const qdp_permutation *p, uint64_t cell) {
    uint64_t x = cell / p->side, y = cell % p->side;
    for (int round = QDP_PERMUTATION_ROUNDS - 2; round >= 0; round -= 2) {
        y = qdp_permutation_wrap(p, y + p->side - qdp_permutation_shift(p, round + 1, x));
        x = qdp_permutation_wrap(p, x + p->side - qdp_permutation_shift(p, round, y));
    }
    return x * p->side + y;
}

void qdp_permutation_list(const qdp_permutation *permutation, int64_t first, int count, int64_t *values) {
    for (int i = 0; i < count; i++) values[i] = first + i;
    if (!permutation->count) return;
    for (int i = 0; i < count; i += GROUP) scramble(permutation, (int)qdp_min(GROUP, count - i), values + i);
    for (int i = 0; i < count; i++)
        if ((uint64_t)values[i] >= permutation->count) values[i] = qdp_permutation_at(permutation, values[i]);
}

int64_t qdp_permutation_find(const qdp_permutation *permutation, int64_t value) {
    if (!permutation->count) return value;
    uint64_t index = unscramble(permutation, (uint64_t)value);
    while (index >= permutation->count) index = unscramble(permutation, index);
    return (int64_t)index;
}
