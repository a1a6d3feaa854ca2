/* The norm of a row for Copy, free of overflow and underflow whatever the values, the scale and the pad.
 *
 * A row is measured a grain at a time. A grain of ordinary magnitude is taken as it is; any other is first
 * divided by a power of two. The scale never multiplies a value: it only enters the factor. */
#ifndef QDP_BACKENDS_CPU_NORM_H
#define QDP_BACKENDS_CPU_NORM_H

#include "backends/cpu/launch.h"
#include "base/size.h"

/* The sum of the squares of values / 2^exponent. It is ordinary, 0, or not finite. */
typedef struct {
    double squares;
    int64_t exponent;
} qdp_cpu_record;

/* Values with such a sum, and the factor that normalises them, lie well within float32. */
static inline bool qdp_cpu_is_ordinary(double squares) { return squares >= 0x1p-100 && squares <= 0x1p100; }

/* A worker's scratch for the functions below. */
typedef struct {
    double reals[2 * QDP_PART_GRAIN];
} qdp_cpu_gathered;

/* `count` values from column `start` on, of rows that are whole if they are several: where they lie if the
 * loops can read them there, and otherwise in the worker's scratch. */
qdp_cpu_values qdp_cpu_fetch(const qdp_cpu_worker *worker, int64_t row, int64_t rows, int64_t start,
                             int64_t count);

/* A grain of the input divided by 2^exponent, as doubles in the worker's scratch. */
qdp_cpu_values qdp_cpu_fetch_doubles(const qdp_cpu_worker *worker, int64_t row, int64_t grain,
                                     int64_t exponent);

/* A grain of the input divided by 2^exponent. Past the width it is empty. */
qdp_cpu_values qdp_cpu_fetch_grain(const qdp_cpu_worker *worker, int64_t row, int64_t grain,
                                   int64_t exponent);

/* Fills the records of a row's grains. False if the launch was abandoned. */
bool qdp_cpu_measure(const qdp_cpu_worker *worker, int64_t row, qdp_cpu_record *records);

/* The state is value * factor * 2^exponent, and then the pad. */
typedef struct {
    qdp_cpu_scaling scaling;
    int exponent;
} qdp_cpu_norm;

/* What the encoder adds to the norms of its rows. */
typedef struct {
    double scale, pad_real, pad_imag, pad_squares; /* divided by the powers of two below */
    int scale_exponent, pad_exponent;
} qdp_cpu_weights;

qdp_cpu_weights qdp_cpu_weigh(const qdp_encoder *encoder);

/* For an ordinary sum of squares, where the weights have no exponents and the scale is not 0. */
static inline qdp_cpu_scaling qdp_cpu_plain_scaling(const qdp_cpu_weights *w, double squares) {
    double inverse = 1 / sqrt(squares * (w->scale * w->scale) + w->pad_squares);
    return (qdp_cpu_scaling){w->scale * inverse, w->pad_real * inverse, w->pad_imag * inverse};
}

/* From a row's records. If the row has no norm it returns false, with the reason in *cause. */
bool qdp_cpu_find_norm(const qdp_encoder *encoder, const qdp_cpu_record *records, qdp_cpu_norm *norm,
                       qdp_bad_cause *cause);

/* What multiplies a grain that has been divided by its record's power of two. */
double qdp_cpu_grain_factor(const qdp_cpu_norm *norm, qdp_cpu_record record);

/* Multiplies by 2^exponent, which need not be a double itself. */
void qdp_cpu_shift(double *values, int64_t count, int exponent);

static inline int64_t qdp_cpu_grains(int64_t values) { return qdp_ceil_div(values, QDP_PART_GRAIN); }

/* How many of `values` lie in a grain. */
static inline int64_t qdp_cpu_grain_size(int64_t values, int64_t grain) {
    return qdp_clamp(values - grain * QDP_PART_GRAIN, 0, QDP_PART_GRAIN);
}

#endif
