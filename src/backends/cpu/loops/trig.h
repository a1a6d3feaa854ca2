/* Sines and cosines of many angles, worked out in float64 and as good as the precision needs. */
#ifndef QDP_BACKENDS_CPU_LOOPS_TRIG_H
#define QDP_BACKENDS_CPU_LOOPS_TRIG_H

#include "backends/cpu/loops/vector.h"

/* Up to here, a whole number of quarter turns times QDP_CPU_QUARTER_TURN is exact. */
#define LARGEST_REDUCED 0x1p20

static const double inverse_factorials[] = {1.0,
                                            1.0,
                                            1.0 / 2,
                                            1.0 / 6,
                                            1.0 / 24,
                                            1.0 / 120,
                                            1.0 / 720,
                                            1.0 / 5040,
                                            1.0 / 40320,
                                            1.0 / 362880,
                                            1.0 / 3628800,
                                            1.0 / 39916800,
                                            1.0 / 479001600,
                                            1.0 / 6227020800,
                                            1.0 / 87178291200,
                                            1.0 / 1307674368000,
                                            1.0 / 20922789888000};

/* Taylor's series for cos r, or for sin r / r, in square = r^2, for |r| <= pi/4. */
INLINE dvec series(dvec square, int first_power) {
    int power = BY_PRECISION(12, 16) - first_power;
    dvec sum = splat_double(inverse_factorials[power]);
    for (power -= 2; power >= 0; power -= 2)
        sum = DOUBLE_FMA(sum, -square, splat_double(inverse_factorials[power]));
    return sum;
}

INLINE void sincos_vector(dvec angle, double *cosines, double *sines) {
    dvec rounded = DOUBLE_FMA(angle, splat_double(2 / QDP_PI), splat_double(QDP_CPU_ROUNDER));
    dvec quarters = rounded - QDP_CPU_ROUNDER;
    dvec r = DOUBLE_FMA(quarters, splat_double(-QDP_CPU_QUARTER_TURN), angle);
    r = DOUBLE_FMA(quarters, splat_double(-QDP_CPU_QUARTER_TURN_REST), r);
    dvec_bits cosine = (dvec_bits)series(r * r, 0), sine = (dvec_bits)(r * series(r * r, 1));

    /* The quadrant lies in the lowest bits of `rounded`. It swaps the two, and sets their signs. */
    dvec_bits quadrant = (dvec_bits)rounded, swap = (cosine ^ sine) & -(quadrant & 1);
    cosine ^= swap ^ ((quadrant + 1) >> 1 << 63);
    sine ^= swap ^ (quadrant >> 1 << 63);
    memcpy(cosines, &cosine, sizeof cosine);
    memcpy(sines, &sine, sizeof sine);
}

/* Into f's cosines and sines. `angles` has room up to a whole vector. False if one is not finite. */
LOOP bool sincos_run(double *angles, int count, qdp_cpu_factors *f) {
    for (int i = count; i % DOUBLES; i++) angles[i] = 0;
    dvec squares = {0};
    for (int i = 0; i < count; i += DOUBLES) {
        dvec angle = load_doubles(angles + i);
        squares = DOUBLE_FMA(angle, angle, squares);
        sincos_vector(angle, f->cosines + i, f->sines + i);
    }
    bool small = true, finite = true;
    for (int lane = 0; lane < DOUBLES; lane++) small &= squares[lane] < LARGEST_REDUCED * LARGEST_REDUCED;
    for (int i = 0; i < count && !small; i++) {
        if (fabs(angles[i]) < LARGEST_REDUCED) continue;
        finite &= isfinite(angles[i]) != 0;
        f->cosines[i] = cos(angles[i]);
        f->sines[i] = sin(angles[i]);
    }
    return finite;
}

#endif
