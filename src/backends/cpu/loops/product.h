/* The loops for product states. */
#ifndef QDP_BACKENDS_CPU_LOOPS_PRODUCT_H
#define QDP_BACKENDS_CPU_LOOPS_PRODUCT_H

#include "backends/cpu/loops/trig.h"

enum { HELD_BITS = 2 };
enum { RE0, IM0, RE1, IM1 };
#define PARTS(f) ((f)->parts.BY_PRECISION(narrow, wide))

INLINE void put_factor(qdp_cpu_factors *f, int spot, qdp_factor u) {
    PARTS(f)[RE0][spot] = (real)u.re0;
    PARTS(f)[IM0][spot] = (real)u.im0;
    PARTS(f)[RE1][spot] = (real)u.re1;
    PARTS(f)[IM1][spot] = (real)u.im1;
}

INLINE void fill_factors(qdp_gate gate, int reps, bool closing_h, int count, qdp_cpu_factors *f) {
    const qdp_product_form form = {.gate = gate, .reps = reps, .closing_h = closing_h};
    for (int i = 0; i < count; i++) put_factor(f, i, qdp_factor_value(&form, f->cosines[i], f->sines[i]));
}

LOOP __attribute__((flatten)) bool factors(const qdp_encoder *encoder, int count, qdp_cpu_factors *f) {
    const qdp_product_form form = encoder->form.product;
    const double scale = encoder->scale;
    for (int i = 0; i < count; i++) f->angles[i] = form.gain * (scale * f->angles[i]);
    bool finite = sincos_run(f->angles, count, f);
    /* With its form known to the compiler, a loop is vectorised. */
    if (form.gate == QDP_GATE_RX)
        fill_factors(QDP_GATE_RX, 0, false, count, f);
    else if (form.gate == QDP_GATE_RY)
        fill_factors(QDP_GATE_RY, 0, false, count, f);
    else if (form.gate == QDP_GATE_RZ)
        fill_factors(QDP_GATE_RZ, 0, false, count, f);
    else if (form.reps == 1 && form.closing_h)
        fill_factors(QDP_GATE_PHASE_LAYERS, 1, true, count, f);
    else if (form.reps == 1)
        fill_factors(QDP_GATE_PHASE_LAYERS, 1, false, count, f);
    else if (form.reps == 2 && !form.closing_h)
        fill_factors(QDP_GATE_PHASE_LAYERS, 2, false, count, f);
    else
        fill_factors(QDP_GATE_PHASE_LAYERS, form.reps, form.closing_h, count, f);
    return finite;
}

/* In each amplitude's lanes, the factor's part for |0> or for |1>, by that amplitude's value of `bit`. */
#define PART_BY_BIT(f, part, spot, bit)                                                                      \
    SHUFFLE(splat(PARTS(f)[part][spot]), splat(PARTS(f)[(part) + RE1][spot]), CHOSEN, 2 << (bit))
#define TIMES_BIT(v, f, spot, bit) times(v, PART_BY_BIT(f, RE0, spot, bit), PART_BY_BIT(f, IM0, spot, bit))

/* The state of the qubits that lie within one vector. */
INLINE vec first_vector(const qdp_cpu_factors *f, int spot, int step, int bits) {
    if (VECTOR_BITS == 0) return SHUFFLE(splat(1), splat(0), CHOSEN, 1);
    vec v = SHUFFLE(PART_BY_BIT(f, RE0, spot, 0), PART_BY_BIT(f, IM0, spot, 0), CHOSEN, 1);
    if (VECTOR_BITS > 1 && bits > 1) v = TIMES_BIT(v, f, spot + step, 1);
    if (VECTOR_BITS > 2 && bits > 2) v = TIMES_BIT(v, f, spot + 2 * step, 2);
    return v;
}

/* Turns `count` vectors into twice as many, with one more qubit on top. */
INLINE void add_qubit(const qdp_cpu_factors *f, int spot, int count, vec *state) {
    for (int i = 0; i < count; i++) {
        state[count + i] = times(state[i], splat(PARTS(f)[RE1][spot]), splat(PARTS(f)[IM1][spot]));
        state[i] = times(state[i], splat(PARTS(f)[RE0][spot]), splat(PARTS(f)[IM0][spot]));
    }
}

/* The lowest qubits' state is held in 2^held vectors. `upper`, if there is one, has the states of the rest.
 */
INLINE void expand_held(const qdp_cpu_factors *f, qdp_cpu_spots spots, int64_t rows, int bits, int held,
                        const real *upper, real *out) {
    for (int64_t r = 0, spot = spots.first; r < rows; r++, spot += spots.row_step) {
        vec low[1 << HELD_BITS];
        low[0] = first_vector(f, spot, spots.bit_step, held ? VECTOR_BITS : bits);
        for (int k = 0; k < held; k++) add_qubit(f, spot + (VECTOR_BITS + k) * spots.bit_step, 1 << k, low);
        real *to = out + (2 * r << bits);
        if (!upper) {
            for (int i = 0; i < 1 << held; i++) store(to + i * LANES, low[i]);
            continue;
        }
        for (real *end = to + (2 << bits); to < end; to += LANES << held, upper += 2)
            for (int i = 0; i < 1 << held; i++)
                store(to + i * LANES, times(low[i], splat(upper[0]), splat(upper[1])));
    }
}

LOOP void expand(const qdp_cpu_factors *f, qdp_cpu_spots spots, int64_t rows, int bits, void *out) {
    enum { LOW_BITS = VECTOR_BITS + HELD_BITS };
    if (bits <= VECTOR_BITS) {
        expand_held(f, spots, rows, bits, 0, NULL, out);
    } else if (bits < LOW_BITS) {
        expand_held(f, spots, rows, bits, 1, NULL, out);
    } else if (bits == LOW_BITS) {
        expand_held(f, spots, rows, bits, HELD_BITS, NULL, out);
    } else {
        real upper[(QDP_CPU_TILE_BYTES / REAL_BYTES >> LOW_BITS) + LANES];
        qdp_cpu_spots upper_spots = spots;
        upper_spots.first += LOW_BITS * spots.bit_step;
        expand(f, upper_spots, rows, bits - LOW_BITS, upper);
        expand_held(f, spots, rows, bits, HELD_BITS, upper, out);
    }
}

LOOP void scale(const void *in, int64_t count, double real_part, double imag_part, void *out) {
    vec re = splat((real)real_part), im = splat((real)imag_part);
    for (int64_t i = 0; i < 2 * count; i += LANES)
        store((real *)out + i, times(load((const real *)in + i), re, im));
}

/* Sums the top qubit of 2 << bit amplitudes away, against the conjugate of u. It may be in place. */
INLINE void drop_qubit(const real *in, int bit, const qdp_factor *u, real *out) {
    real re0 = (real)u->re0, im0 = (real)-u->im0, re1 = (real)u->re1, im1 = (real)-u->im1;
    int count = 2 << bit;
    const real *upper = in + count;
    for (int i = 0; i + LANES <= count; i += LANES)
        store(out + i,
              times(load(in + i), splat(re0), splat(im0)) + times(load(upper + i), splat(re1), splat(im1)));
    for (int i = 0; i < count % LANES; i += 2) {
        real re = (in[i] * re0 - in[i + 1] * im0) + (upper[i] * re1 - upper[i + 1] * im1);
        out[i + 1] = (in[i] * im0 + in[i + 1] * re0) + (upper[i] * im1 + upper[i + 1] * re1);
        out[i] = re;
    }
}

LOOP void contract(const void *cotangent, int bits, const qdp_factor *values, const qdp_factor *slopes,
                   void *work, double *products) {
    const real *rest = cotangent;
    real *plain = work, *sloped = plain + (1 << bits);
    for (int k = bits - 1; k >= 0; k--, rest = plain) {
        drop_qubit(rest, k, &slopes[k], sloped);
        drop_qubit(rest, k, &values[k], plain);
        for (int j = k - 1; j >= 0; j--) drop_qubit(sloped, j, &values[j], sloped);
        products[2 * k] = sloped[0];
        products[2 * k + 1] = sloped[1];
    }
    products[2 * bits] = rest[0];
    products[2 * bits + 1] = rest[1];
}

#endif
