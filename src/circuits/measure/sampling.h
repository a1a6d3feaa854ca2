/* Seeded binomial draws, for C and for CUDA kernels. A draw depends on its seed, row and item alone. */
#ifndef QDP_CIRCUITS_MEASURE_SAMPLING_H
#define QDP_CIRCUITS_MEASURE_SAMPLING_H

#include <math.h>

#include "base/hash.h"

/* Past these, float64 no longer holds the logarithms of the factorials well enough. */
#define QDP_MAX_SHOTS INT64_C(10000000000)

typedef struct {
    uint64_t key, count;
} qdp_random;

QDP_INLINE qdp_random qdp_random_for(uint64_t seed, uint64_t row, uint64_t item) {
    qdp_random random = {qdp_hash_word(qdp_hash_word(qdp_hash_word(0, seed), row), item), 0};
    return random;
}

/* Above 0 and below 1. */
QDP_INLINE double qdp_random_uniform(qdp_random *random) {
    return ((double)(qdp_hash_word(random->key, random->count++) >> 12) + 0.5) * 0x1p-52;
}

/* Stirling's series, from a number large enough for it. lgamma would write a global. */
QDP_INLINE double qdp_log_factorial(double k) {
    double surplus = 1;
    while (k < 16) surplus *= ++k;
    double inverse = 1 / k, square = inverse * inverse, half_log_two_pi = 0.91893853320467274178;
    return (k + 0.5) * log(k) - k + half_log_two_pi +
           inverse * (1.0 / 12 - square * (1.0 / 360 - square / 1260)) - log(surplus);
}

/* Counts the geometric gaps between successes that fit into the trials. */
QDP_INLINE double qdp_few_successes(qdp_random *random, double trials, double p) {
    double per_failure = log1p(-p), successes = -1, used = 0;
    while (used <= trials) {
        used += floor(log(qdp_random_uniform(random)) / per_failure) + 1;
        successes++;
    }
    return successes;
}

/* Hoermann's transformed rejection with a squeeze (1993), with his constants. For p <= 1/2 and trials p
 * >= 10. */
QDP_INLINE double qdp_many_successes(qdp_random *random, double trials, double p) {
    double spread = sqrt(trials * p * (1 - p)), mode = floor((trials + 1) * p);
    double b = 1.15 + 2.53 * spread, a = -0.0873 + 0.0248 * b + 0.01 * p;
    for (;;) {
        double u = qdp_random_uniform(random) - 0.5, height = qdp_random_uniform(random),
               margin = 0.5 - fabs(u);
        double k = floor((2 * a / margin + b) * u + trials * p + 0.5);
        if (k < 0 || k > trials) continue;
        if (margin >= 0.07 && height <= 0.92 - 4.2 / b) return k;
        double hat = (2.83 + 5.1 / b) * spread / (a / (margin * margin) + b);
        double against_mode = (k - mode) * log(p / (1 - p)) + qdp_log_factorial(mode) +
                              qdp_log_factorial(trials - mode) - qdp_log_factorial(k) -
                              qdp_log_factorial(trials - k);
        if (log(height * hat) <= against_mode) return k;
    }
}

/* Rounding may have left p a little outside 0 to 1. NaN in either gives NaN. */
QDP_INLINE double qdp_binomial(qdp_random random, double trials, double p) {
    if (isnan(trials + p)) return NAN;
    double rare = p > 0.5 ? 1 - p : p, count = 0;
    if (rare > 0 && trials > 0)
        count = trials * rare < 10 ? qdp_few_successes(&random, trials, rare)
                                   : qdp_many_successes(&random, trials, rare);
    return p > 0.5 ? trials - count : count;
}

#endif
