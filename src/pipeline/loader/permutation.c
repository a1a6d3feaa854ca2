/* A Feistel network on the cells of a square just large enough for the count. A value that lands outside the
 * count is sent through again, which keeps the map one to one. */
#include "pipeline/loader/permutation.h"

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

/* A pseudorandom number below the side, which is itself below 2^32. */
static inline uint64_t shift(const qdp_permutation *p, int round, uint64_t half) {
    uint64_t x = (half ^ p->keys[round]) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 32) * 0x94D049BB133111EBU;
    return (x >> 32) * p->side >> 32;
}

static inline uint64_t wrap(const qdp_permutation *p, uint64_t sum) {
    return sum >= p->side ? sum - p->side : sum;
}

static inline void scramble(const qdp_permutation *p, int count, int64_t *cells) {
    uint64_t x[GROUP], y[GROUP];
    for (int i = 0; i < count; i++) {
        x[i] = (uint64_t)cells[i] / p->side;
        y[i] = (uint64_t)cells[i] % p->side;
    }
    for (int round = 0; round < QDP_PERMUTATION_ROUNDS; round += 2) {
        for (int i = 0; i < count; i++) x[i] = wrap(p, x[i] + shift(p, round, y[i]));
        for (int i = 0; i < count; i++) y[i] = wrap(p, y[i] + shift(p, round + 1, x[i]));
    }
    for (int i = 0; i < count; i++) cells[i] = (int64_t)(x[i] * p->side + y[i]);
}

static uint64_t unscramble(const qdp_permutation *p, uint64_t cell) {
    uint64_t x = cell / p->side, y = cell % p->side;
    for (int round = QDP_PERMUTATION_ROUNDS - 2; round >= 0; round -= 2) {
        y = wrap(p, y + p->side - shift(p, round + 1, x));
        x = wrap(p, x + p->side - shift(p, round, y));
    }
    return x * p->side + y;
}

void qdp_permutation_list(const qdp_permutation *permutation, int64_t first, int count, int64_t *values) {
    for (int i = 0; i < count; i++) values[i] = first + i;
    if (!permutation->count) return;
    for (int i = 0; i < count; i += GROUP) scramble(permutation, (int)qdp_min(GROUP, count - i), values + i);
    for (int i = 0; i < count; i++)
        while ((uint64_t)values[i] >= permutation->count) scramble(permutation, 1, values + i);
}

int64_t qdp_permutation_at(const qdp_permutation *permutation, int64_t index) {
    int64_t value;
    qdp_permutation_list(permutation, index, 1, &value);
    return value;
}

int64_t qdp_permutation_find(const qdp_permutation *permutation, int64_t value) {
    if (!permutation->count) return value;
    uint64_t index = unscramble(permutation, (uint64_t)value);
    while (index >= permutation->count) index = unscramble(permutation, index);
    return (int64_t)index;
}
