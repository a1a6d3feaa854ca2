/* The loops for diagonals and Hadamard transforms. */
#ifndef QDP_BACKENDS_CPU_LOOPS_LAYERS_H
#define QDP_BACKENDS_CPU_LOOPS_LAYERS_H

#include "backends/cpu/loops/product.h"

enum { TRIG_RUN = 256, RADIX_BITS = 3 };

/* out = in + addend, where `addends` is one value or as many as the rest. */
INLINE void add_run(const double *in, const double *addends, bool one_addend, int count, double *out) {
    for (int i = 0; i + DOUBLES <= count; i += DOUBLES) {
        dvec sum = load_doubles(in + i) + (one_addend ? splat_double(*addends) : load_doubles(addends + i));
        memcpy(out + i, &sum, sizeof sum);
    }
    for (int i = 0; i < count % DOUBLES; i++) out[i] = in[i] + addends[one_addend ? 0 : i];
}

/* Setting bit k adds a linear function of the bits below it, which is built by doubling as well. */
INLINE void tabulate(const double *form, int bits, double *table) {
    table[0] = form[0];
    for (int k = 0; k < bits; k++) {
        double *upper = table + (1 << k);
        upper[0] = form[qdp_cpu_term(k, k)];
        for (int j = 0; j < k; j++) add_run(upper, &form[qdp_cpu_term(j, k)], true, 1 << j, upper + (1 << j));
        add_run(upper, table, false, 1 << k, upper);
    }
}

LOOP void diagonal(const double *form, int bits, double length, qdp_cpu_factors *f, double *work, void *out) {
    tabulate(form, bits, work);
    int run = 1 << bits < TRIG_RUN ? 1 << bits : TRIG_RUN;
    for (int start = 0; start < 1 << bits; start += run) {
        real *restrict to = (real *)out + 2 * start;
        sincos_run(work + start, run, f);
        for (int64_t i = 0; i < run; i++) {
            to[2 * i] = (real)(length * f->cosines[i]);
            to[2 * i + 1] = (real)(length * f->sines[i]);
        }
    }
}

LOOP void multiply(const void *a, const void *b, bool conjugate, int64_t count, void *out) {
    vec sign = splat(conjugate ? -1 : 1);
    for (int64_t i = 0; i < 2 * count; i += LANES) {
        vec v = load((const real *)b + i), re = SHUFFLE(v, v, PART, 0), im = SHUFFLE(v, v, PART, 1);
        store((real *)out + i, times(load((const real *)a + i), re, im * sign));
    }
}

LOOP void twist(const void *in, int bits, qdp_cpu_factors *f, void *out) {
    /* The lowest qubit carries the common phase. */
    f->angles[0] += f->angles[bits];
    sincos_run(f->angles, bits + 1, f);
    put_factor(f, 0, qdp_factor_make(f->cosines[bits], f->sines[bits], f->cosines[0], f->sines[0]));
    for (int k = 1; k < bits; k++) put_factor(f, k, qdp_factor_make(1, 0, f->cosines[k], f->sines[k]));
    expand(f, (qdp_cpu_spots){.bit_step = 1}, 1, bits, out);
    multiply(out, in, false, INT64_C(1) << bits, out);
}

#define BUTTERFLY_LANES(v, bit) FMA(v, signs(2 << (bit)), SHUFFLE(v, v, FLIPPED, 2 << (bit)))

INLINE vec hadamard_lanes(vec v, int bits) {
    if (VECTOR_BITS > 0) v = BUTTERFLY_LANES(v, 0);
    if (VECTOR_BITS > 1 && bits > 1) v = BUTTERFLY_LANES(v, 1);
    if (VECTOR_BITS > 2 && bits > 2) v = BUTTERFLY_LANES(v, 2);
    return v;
}

/* The transform across 2^bits vectors, `stride` reals apart, which stay in registers. */
INLINE void butterflies(real *data, int64_t stride, int bits) {
    vec v[1 << RADIX_BITS];
    for (int i = 0; i < 1 << bits; i++) v[i] = load(data + i * stride);
    for (int bit = 0; bit < bits; bit++)
        for (int pair = 0; pair < 1 << (bits - 1); pair++) {
            int low = pair + (pair >> bit << bit), high = low + (1 << bit);
            vec sum = v[low] + v[high];
            v[high] = v[low] - v[high];
            v[low] = sum;
        }
    for (int i = 0; i < 1 << bits; i++) store(data + i * stride, v[i]);
}

INLINE void butterfly_pass(real *data, int64_t count, int64_t stride, int bits) {
    for (real *group = data; group < data + count; group += stride << bits)
        for (int64_t i = 0; i < stride; i += LANES) butterflies(group + i, stride, bits);
}

LOOP void hadamard_from(void *data, int first_bit, int bits) {
    int64_t count = INT64_C(2) << bits;
    int bit = first_bit;
    for (; bit + RADIX_BITS <= bits; bit += RADIX_BITS)
        butterfly_pass(data, count, INT64_C(2) << bit, RADIX_BITS);
    if (bits - bit == 2) butterfly_pass(data, count, INT64_C(2) << bit, 2);
    if (bits - bit == 1) butterfly_pass(data, count, INT64_C(2) << bit, 1);
}

LOOP void hadamard(const void *in, int bits, double gain, void *out) {
    for (int i = 0; i < 2 << bits; i += LANES)
        store((real *)out + i, hadamard_lanes(load((const real *)in + i) * (real)gain, bits));
    hadamard_from(out, VECTOR_BITS, bits);
}

/* Adds the upper half of 2 << bit values to the lower, and returns the upper half's sum. */
INLINE double fold(double *values, int bit) {
    int count = 1 << bit;
    const double *upper = values + count;
    dvec sums = {0};
    double sum = 0;
    for (int i = 0; i + DOUBLES <= count; i += DOUBLES) sums += load_doubles(upper + i);
    for (int i = 0; i < count % DOUBLES; i++) sum += upper[i];
    for (int lane = 0; lane < DOUBLES; lane++) sum += sums[lane];
    add_run(values, upper, false, count, values);
    return sum;
}

/* The transpose of tabulate. */
LOOP void moments(const void *adjoint, const void *state, int bits, double *work, double *form) {
    const real *a = adjoint, *s = state;
    for (int64_t i = 0; i < 1 << bits; i++)
        work[i] = (double)a[2 * i + 1] * s[2 * i] - (double)a[2 * i] * s[2 * i + 1];
    for (int k = bits - 1; k >= 0; k--) {
        form[qdp_cpu_term(k, k)] += fold(work, k);
        for (int j = k - 1; j >= 0; j--) form[qdp_cpu_term(j, k)] += fold(work + (1 << k), j);
    }
    form[0] += work[0];
}

#endif
