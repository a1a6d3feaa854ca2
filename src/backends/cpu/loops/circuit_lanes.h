/* The tiles that the lanes of a vector work on in a pass, and the arithmetic of their amplitudes. */
#ifndef QDP_BACKENDS_CPU_LOOPS_CIRCUIT_LANES_H
#define QDP_BACKENDS_CPU_LOOPS_CIRCUIT_LANES_H

#include "backends/cpu/loops/trig.h"
#include "circuits/program/basis.h"

/* Fractions of a turn, which wrap. */
typedef BY_PRECISION(uint32_t, uint64_t) lane_turn;
typedef lane_turn vec_turns __attribute__((vector_size(VECTOR_BYTES)));

typedef struct {
    vec re, im;
} amplitude;

/* What a round keeps of each of its terms. */
typedef struct {
    vec value, sum;
} term_lanes;

typedef struct {
    const qdp_pass_work *pass;
    int count; /* the lanes past these repeat the last, and write nothing */
    int64_t rows[LANES];
    uint32_t tiles[LANES];
    term_lanes *terms;
} lanes;

INLINE amplitude product_of(amplitude a, amplitude b) {
    return (amplitude){FMA(a.re, b.re, -(a.im * b.im)), FMA(a.re, b.im, a.im * b.re)};
}

/* sum + conj(a) b, the real part and the imaginary. */
INLINE vec plus_dot(vec sum, amplitude a, amplitude b) { return FMA(a.re, b.re, FMA(a.im, b.im, sum)); }
INLINE vec plus_cross(vec sum, amplitude a, amplitude b) { return FMA(a.re, b.im, FMA(-a.im, b.re, sum)); }

INLINE vec choose(vec_bits mask, vec yes, vec no) {
    return (vec)((mask & (vec_bits)yes) | (~mask & (vec_bits)no));
}

/* Word `offset` of an entry, in each lane's row. */
INLINE vec word_of(const lanes *all, qdp_entry_place place, int offset) {
    const real *words =
        (const real *)(place & 1 ? all->pass->own_words : all->pass->shared_words) + (place >> 1) + offset;
    int64_t stride = place & 1 ? all->pass->own_word_count : 0;
    real values[LANES];
    for (int lane = 0; lane < LANES; lane++)
        memcpy(values + lane, words + all->rows[lane] * stride, sizeof(real));
    return load(values);
}

/* The part of a seat's parity that is the same through a tile: -1 in the lanes where it is odd, and else 0.
 */
INLINE vec_bits odd_tiles(const lanes *all, uint32_t parity) {
    vec_bits odd = (vec_bits){0} - (parity & QDP_SEAT_ONE ? 1 : 0);
    uint32_t mask = (parity & ~QDP_SEAT_ONE) >> (all->pass->tile_bits - QDP_REGISTER_BITS);
    for (int lane = 0; mask && lane < LANES; lane++)
        odd[lane] ^= -(lane_bits)qdp_is_odd(all->tiles[lane] & mask);
    return odd;
}

INLINE vec signed_by_tile(const lanes *all, uint32_t parity, vec value) {
    return choose(odd_tiles(all, parity), -value, value);
}

LOOP void put_tally(const lanes *all, int32_t tally, vec sum) {
    const qdp_pass_work *pass = all->pass;
    for (int lane = 0; lane < all->count; lane++)
        ((real *)pass->partials)[(all->rows[lane] * pass->tallies + tally) * pass->parts + all->tiles[lane]] =
            sum[lane];
}

/* From values for each register parity to values for each register, or the other way. */
#define SPREAD(values, count)                                                                                \
    _Pragma("GCC unroll 4") for (int half = 1; half < (count); half *= 2)                                    \
        _Pragma("GCC unroll 16") for (int r = 0; r < (count); r++) if (!(r & half)) {                        \
        __typeof__((values)[0]) other = (values)[r + half];                                                  \
        (values)[r + half] = (values)[r] - other;                                                            \
        (values)[r] += other;                                                                                \
    }

/* Taylor's series about the nearest quarter turn. */
INLINE amplitude phase_of(vec_turns turn) {
    enum { TOP = 8 * REAL_BYTES - 1 };
    vec x =
        __builtin_convertvector((vec_bits)(turn << 2), vec) * (real)(QDP_PI * BY_PRECISION(0x1p-33, 0x1p-65));
    vec minus_square = -(x * x);
    int power = BY_PRECISION(10, 16);
    vec cosine = splat((real)inverse_factorials[power]), sine = splat((real)inverse_factorials[power - 1]);
#pragma GCC unroll 8
    for (power -= 2; power >= 0; power -= 2) {
        cosine = FMA(cosine, minus_square, splat((real)inverse_factorials[power]));
        if (power) sine = FMA(sine, minus_square, splat((real)inverse_factorials[power - 1]));
    }
    sine *= x;
    vec_turns nearest = turn + ((lane_turn)1 << (TOP - 2)), half = nearest >> TOP << TOP;
    vec_bits is_odd = (vec_bits)(nearest << 1) >> TOP;
    return (amplitude){(vec)((vec_turns)choose(is_odd, -sine, cosine) ^ half),
                       (vec)((vec_turns)choose(is_odd, cosine, sine) ^ half)};
}

#endif
