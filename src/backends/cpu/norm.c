/* Fetches a row's grains, measures each, and adds their records up to the norm. */
#include "backends/cpu/norm.h"

#include <limits.h>

#include "base/dtype.h"

_Static_assert(sizeof(qdp_cpu_record) == QDP_PART_RECORD_BYTES, "the pipeline sizes the records");

static qdp_cpu_values describe(const void *data, qdp_dtype dtype, int64_t rows, int64_t count) {
    bool is_complex = qdp_dtype_is_complex(dtype), is_float = dtype == QDP_FLOAT32 || dtype == QDP_COMPLEX64;
    if (is_complex) count *= 2;
    return (qdp_cpu_values){data, rows, count * (is_float ? 4 : 8), count, is_float, is_complex};
}

static qdp_cpu_values gather(const qdp_cpu_worker *worker, int64_t row, int64_t rows, int64_t start,
                             int64_t count, qdp_dtype to) {
    const qdp_view *view = &worker->launch->kernel->input;
    qdp_view_gather(view, worker->launch->input, row * view->width + start, rows * count, to,
                    worker->scratch);
    return describe(worker->scratch, to, rows, count);
}

qdp_cpu_values qdp_cpu_fetch(const qdp_cpu_worker *worker, int64_t row, int64_t rows, int64_t start,
                             int64_t count) {
    const qdp_view *view = &worker->launch->kernel->input;
    bool readable =
        view->dtype == QDP_FLOAT32 || view->dtype == QDP_FLOAT64 || qdp_dtype_is_complex(view->dtype);
    if (!readable || !qdp_view_rows_are_packed(view))
        return gather(worker, row, rows, start, count, readable ? view->dtype : QDP_FLOAT64);
    qdp_cpu_values values = describe(
        worker->launch->input + row * view->row_stride + start * view->strides[0], view->dtype, rows, count);
    values.row_stride = view->row_stride;
    return values;
}

void qdp_cpu_shift(double *values, int64_t count, int exponent) {
    enum { STEP = 1000 };
    for (int step; exponent; exponent -= step) {
        step = (int)qdp_clamp(exponent, -STEP, STEP);
        double power = ldexp(1, step);
        for (int64_t i = 0; i < count; i++) values[i] *= power;
    }
}

qdp_cpu_values qdp_cpu_fetch_doubles(const qdp_cpu_worker *worker, int64_t row, int64_t grain,
                                     int64_t exponent) {
    const qdp_view *view = &worker->launch->kernel->input;
    qdp_cpu_values values =
        gather(worker, row, 1, grain * QDP_PART_GRAIN, qdp_cpu_grain_size(view->width, grain),
               qdp_dtype_common(view->dtype, QDP_FLOAT64));
    qdp_cpu_shift(worker->scratch, values.count, (int)-exponent);
    return values;
}

qdp_cpu_values qdp_cpu_fetch_grain(const qdp_cpu_worker *worker, int64_t row, int64_t grain,
                                   int64_t exponent) {
    int64_t count = qdp_cpu_grain_size(worker->launch->kernel->input.width, grain);
    if (count == 0) return describe(worker->scratch, QDP_FLOAT64, 1, 0);
    if (exponent) return qdp_cpu_fetch_doubles(worker, row, grain, exponent);
    return qdp_cpu_fetch(worker, row, 1, grain * QDP_PART_GRAIN, count);
}

static bool is_blank(const qdp_cpu_values *values) {
    size_t bytes = (size_t)values->count * (values->is_float ? 4 : 8);
    return values->data[0] == 0 && memcmp(values->data, values->data + 1, bytes - 1) == 0;
}

static qdp_cpu_record measure_grain(const qdp_cpu_worker *worker, int64_t row, int64_t grain) {
    qdp_cpu_record record = {0};
    qdp_cpu_values values = qdp_cpu_fetch_grain(worker, row, grain, 0);
    worker->launch->loops->sum_squares(&values, &record.squares);
    if (qdp_cpu_is_ordinary(record.squares) || isnan(record.squares) || is_blank(&values)) return record;

    values = qdp_cpu_fetch_doubles(worker, row, grain, 0);
    double *reals = worker->scratch, largest = 0;
    for (int64_t i = 0; i < values.count; i++)
        if (fabs(reals[i]) > largest) largest = fabs(reals[i]);
    if (largest == 0 || isinf(largest)) return record;
    record.exponent = ilogb(largest);
    qdp_cpu_shift(reals, values.count, (int)-record.exponent);
    worker->launch->loops->sum_squares(&values, &record.squares);
    return record;
}

typedef struct {
    int64_t row;
    qdp_cpu_record *records;
} measurement;

static void measure_item(const qdp_cpu_worker *worker, const void *arg, int64_t grain) {
    const measurement *m = arg;
    m->records[grain] = measure_grain(worker, m->row, grain);
}

bool qdp_cpu_measure(const qdp_cpu_worker *worker, int64_t row, qdp_cpu_record *records) {
    return qdp_cpu_each(worker, qdp_cpu_grains(worker->launch->kernel->input.width), measure_item,
                        &(measurement){row, records});
}

/* Most rows have no exponents, and ldexp is a call. */
static double shifted(double value, int64_t exponent) {
    return exponent ? ldexp(value, (int)exponent) : value;
}

static int exponent_of(double magnitude) {
    return magnitude == 0 || qdp_cpu_is_ordinary(magnitude * magnitude) ? 0 : ilogb(magnitude);
}

qdp_cpu_weights qdp_cpu_weigh(const qdp_encoder *encoder) {
    qdp_cpu_weights w = {.scale_exponent = exponent_of(fabs(encoder->scale))};
    w.scale = shifted(encoder->scale, -w.scale_exponent);
    int64_t pads = (INT64_C(1) << encoder->qubits) - encoder->width;
    const qdp_copy_form *form = &encoder->form.copy;
    if (pads == 0 || (form->pad_real == 0 && form->pad_imag == 0)) return w;
    w.pad_exponent = exponent_of(fmax(fabs(form->pad_real), fabs(form->pad_imag)));
    w.pad_real = shifted(form->pad_real, -w.pad_exponent);
    w.pad_imag = shifted(form->pad_imag, -w.pad_exponent);
    w.pad_squares = (double)pads * (w.pad_real * w.pad_real + w.pad_imag * w.pad_imag);
    return w;
}

static qdp_cpu_record add_records(const qdp_cpu_record *records, int64_t count) {
    qdp_cpu_record total = {.exponent = INT_MIN / 4};
    for (int64_t g = 0; g < count; g++)
        if (records[g].squares != 0) total.exponent = qdp_max(total.exponent, records[g].exponent);
    /* Compensated, since the roundings of many equal records would all lean one way. */
    double lost = 0;
    for (int64_t g = 0; g < count; g++) {
        double term = shifted(records[g].squares, 2 * (records[g].exponent - total.exponent)) - lost;
        double sum = total.squares + term;
        lost = (sum - total.squares) - term;
        total.squares = sum;
    }
    return total;
}

bool qdp_cpu_find_norm(const qdp_encoder *encoder, const qdp_cpu_record *records, qdp_cpu_norm *norm,
                       qdp_bad_cause *cause) {
    qdp_cpu_record values = add_records(records, qdp_cpu_grains(encoder->width));
    qdp_cpu_weights w = qdp_cpu_weigh(encoder);
    bool has_values = values.squares != 0 && w.scale != 0, has_pad = w.pad_squares != 0;
    *cause = isfinite(values.squares) ? QDP_BAD_ZERO_NORM : QDP_BAD_NOT_FINITE;
    if (*cause == QDP_BAD_NOT_FINITE || (!has_values && !has_pad)) return false;

    /* Both sums are brought to the larger exponent. */
    int64_t values_exponent = values.exponent + w.scale_exponent;
    int64_t common =
        has_values && (!has_pad || values_exponent > w.pad_exponent) ? values_exponent : w.pad_exponent;
    w.pad_squares = shifted(w.pad_squares, 2 * (w.pad_exponent - common));
    norm->scaling =
        qdp_cpu_plain_scaling(&w, has_values ? shifted(values.squares, 2 * (values_exponent - common)) : 0);
    norm->scaling.pad_real = shifted(norm->scaling.pad_real, w.pad_exponent - common);
    norm->scaling.pad_imag = shifted(norm->scaling.pad_imag, w.pad_exponent - common);
    norm->exponent = (int)(w.scale_exponent - common);
    return true;
}

double qdp_cpu_grain_factor(const qdp_cpu_norm *norm, qdp_cpu_record record) {
    /* The factor of a grain of zeros could overflow. */
    if (record.squares == 0) return copysign(0, norm->scaling.factor);
    return shifted(norm->scaling.factor, norm->exponent + record.exponent);
}
