/* The innermost loops. One source (loops/table.h) is compiled for each instruction set and precision.
 *
 * Amplitudes are complex values of the table's precision, at any alignment. Fewer amplitudes than a vector
 * holds are read and written as a whole vector, except by the loops marked exact. */
#ifndef QDP_BACKENDS_CPU_LOOPS_H
#define QDP_BACKENDS_CPU_LOOPS_H

#include "circuits/program/work.h"
#include "encodings/affine.h"
#include "encodings/formulas.h"

enum {
    QDP_CPU_VECTOR_BYTES = 64,
    QDP_CPU_TILE_BYTES = 16384, /* a run of amplitudes that stays in the first-level cache while worked on */
    QDP_CPU_TILE_BITS = 11,     /* the most qubits that a tile holds */
    QDP_CPU_FACTOR_SPOTS = 272
};

/* pi/2 as its first 33 bits and the rest, so that whole turns come off an angle without error. */
#define QDP_CPU_QUARTER_TURN 0x1.921fb544p+0
#define QDP_CPU_QUARTER_TURN_REST 0x1.0b4611a626331p-34
/* Adding this leaves a double with no fraction, and with its whole part in the lowest bits. */
#define QDP_CPU_ROUNDER 0x1.8p52

/* Rows of input for Copy. */
typedef struct {
    const char *data;
    int64_t rows, row_stride;
    int64_t count; /* of reals in a row, packed; a complex value is two */
    bool is_float; /* else double */
    bool is_complex;
} qdp_cpu_values;

typedef struct {
    double factor, pad_real, pad_imag;
} qdp_cpu_scaling;

/* Qubits' factors and the angles that they come from, a spot each. The parts are those of a qdp_factor. */
typedef struct {
    double angles[QDP_CPU_FACTOR_SPOTS], cosines[QDP_CPU_FACTOR_SPOTS], sines[QDP_CPU_FACTOR_SPOTS];
    union {
        float narrow[4][QDP_CPU_FACTOR_SPOTS];
        double wide[4][QDP_CPU_FACTOR_SPOTS];
    } parts;
} qdp_cpu_factors;

/* Bit b of state r takes the factor in spot first + r row_step + b bit_step. */
typedef struct {
    int first, row_step, bit_step;
} qdp_cpu_spots;

/* Some values of the rows that are projected together, less their centres. */
enum { QDP_CPU_PROJECTED_ROWS = 4, QDP_CPU_PROJECTED_RUN = 1024 };
typedef struct {
    double rows[QDP_CPU_PROJECTED_ROWS][QDP_CPU_PROJECTED_RUN + QDP_AFFINE_PADDING]; /* in other cache sets */
} qdp_cpu_centered;

/* A quadratic form in the bits of an index is an array: its constant, then the weight of b_j b_k for j <= k
 * at this place. The form of the low bits alone is thus a prefix. */
static inline int qdp_cpu_term(int j, int k) { return 1 + k * (k + 1) / 2 + j; }
static inline int qdp_cpu_terms(int bits) { return qdp_cpu_term(0, bits); }

typedef struct {
    /* Exact. Copies past the cache; NULL where that is not possible. The caller fences. */
    void (*stream)(void *out, const void *in, int64_t bytes);

    /* Exact. The sum for each row, in an order that depends only on the count. */
    void (*sum_squares)(const qdp_cpu_values *in, double *sums);
    /* Exact. Rounds each row to the precision, multiplies it by its factor and pads it to `amplitudes`. */
    void (*rescale)(const qdp_cpu_values *in, const qdp_cpu_scaling *by, int64_t amplitudes, void *out);

    /* From features in the first `count` spots of f->angles to their factors. False if an angle is not
     * finite. The angles stay in f->angles. */
    bool (*factors)(const qdp_encoder *encoder, int count, qdp_cpu_factors *f);
    /* Product states of `bits` qubits, one after another, and no more than a tile in all. */
    void (*expand)(const qdp_cpu_factors *f, qdp_cpu_spots spots, int64_t rows, int bits, void *out);
    void (*scale)(const void *in, int64_t count, double real_part, double imag_part, void *out);
    /* Exact in `cotangent`. Its products with the conjugate of a product state, as (real, imaginary) pairs:
     * number k with slopes[k] in place of values[k], and number `bits` with none replaced. `work` is a tile.
     */
    void (*contract)(const void *cotangent, int bits, const qdp_factor *values, const qdp_factor *slopes,
                     void *work, double *products);

    /* out[b] = length exp(i form(b)). `work` has a double for each amplitude of a tile. */
    void (*diagonal)(const double *form, int bits, double length, qdp_cpu_factors *f, double *work,
                     void *out);
    /* out[b] = in[b] exp(i (angles[bits] + sum_k angles[k] b_k)), with the angles in f. Not in place. */
    void (*twist)(const void *in, int bits, qdp_cpu_factors *f, void *out);
    /* out = a b, or a conj(b). */
    void (*multiply)(const void *a, const void *b, bool conjugate, int64_t count, void *out);
    /* The transform, unnormalised and times `gain`, of 2^bits amplitudes. It may be in place. */
    void (*hadamard)(const void *in, int bits, double gain, void *out);
    /* The same in place, on the bits from `first_bit` up. A vector spans none of those. */
    void (*hadamard_from)(void *data, int first_bit, int bits);
    /* Exact. Adds to each term of `form` the derivative of Re <adjoint|exp(i form) state> by it, at form = 0.
     * `work` is as for `diagonal`. */
    void (*moments)(const void *adjoint, const void *state, int bits, double *work, double *form);

    /* Adds to sums[r][o] the product of x[r] with row o of the matrix, over `count` values: a multiple of
     * QDP_AFFINE_PADDING. The matrix has that many rows, `stride` apart. */
    void (*project)(const qdp_cpu_centered *x, int64_t count, const double *matrix, int64_t stride,
                    double sums[QDP_CPU_PROJECTED_ROWS][QDP_AFFINE_PADDING]);

    /* Runs a pass on one group of `lanes` tiles, and stops early once *abandoned is set. The scratch is
     * aligned, and has two vectors for each of QDP_MOST_ROUND_TERMS and four for each amplitude of a tile. */
    void (*circuit_pass)(const qdp_pass_work *pass, int64_t group, const uint64_t *abandoned, void *scratch);
    int lanes;
} qdp_cpu_loops;

extern const qdp_cpu_loops qdp_cpu_portable_float, qdp_cpu_portable_double;
#ifdef __x86_64__
extern const qdp_cpu_loops qdp_cpu_avx2_float, qdp_cpu_avx2_double;
extern const qdp_cpu_loops qdp_cpu_avx512_float, qdp_cpu_avx512_double;
#endif

#endif
