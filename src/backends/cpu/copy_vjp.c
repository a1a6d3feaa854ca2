/* Copy's gradient. With psi = v / |v|, it is scale (g - psi Re <psi|g>) / |v| over the row's own values.
 * Per row: reads the values three times and the cotangent g twice, all in float64. */
#include "backends/cpu/norm.h"
#include "base/dtype.h"

typedef struct {
    qdp_cpu_gathered values; /* first, where the fetching functions put them */
    double cotangent[2 * QDP_PART_GRAIN];
} workspace;

typedef struct {
    int64_t row;
    const qdp_cpu_record *records;
    qdp_cpu_norm norm;
    double *overlaps; /* Re <psi|g> for each grain of the state */
    double overlap;
} pullback;

static const double *fetch_cotangent(const qdp_cpu_worker *worker, int64_t row, int64_t grain) {
    const qdp_cpu_launch *launch = worker->launch;
    const char *from =
        launch->aux + row * launch->state_bytes + grain * QDP_PART_GRAIN * launch->amplitude_bytes;
    if (launch->encoder->dtype == QDP_COMPLEX128) return (const double *)from;
    workspace *space = worker->scratch;
    qdp_convert(QDP_FLOAT32, from, sizeof(float), 2 * qdp_cpu_grain_size(launch->amplitudes, grain),
                QDP_FLOAT64, space->cotangent);
    return space->cotangent;
}

/* A grain of the state's own values, as reals in the worker's scratch. Returns their count. */
static int64_t fetch_state(const qdp_cpu_worker *worker, const pullback *p, int64_t grain) {
    int64_t count = qdp_cpu_fetch_doubles(worker, p->row, grain, p->records[grain].exponent).count;
    double *psi = worker->scratch, factor = qdp_cpu_grain_factor(&p->norm, p->records[grain]);
    for (int64_t i = 0; i < count; i++) psi[i] *= factor;
    return count;
}

/* Real values meet only the cotangent's real parts. */
static int64_t cotangent_step(const qdp_cpu_launch *launch) {
    return qdp_dtype_is_complex(launch->kernel->input.dtype) ? 1 : 2;
}

static void overlap_grain(const qdp_cpu_worker *worker, const void *arg, int64_t grain) {
    const pullback *p = arg;
    const qdp_cpu_launch *launch = worker->launch;
    const double *g = fetch_cotangent(worker, p->row, grain), *psi = worker->scratch;
    int64_t values = qdp_cpu_grain_size(launch->encoder->width, grain), step = cotangent_step(launch);
    int64_t count = values ? fetch_state(worker, p, grain) : 0;
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += psi[i] * g[i * step];
    double pad_real = p->norm.scaling.pad_real, pad_imag = p->norm.scaling.pad_imag;
    if (pad_real != 0 || pad_imag != 0)
        for (int64_t b = values; b < qdp_cpu_grain_size(launch->amplitudes, grain); b++)
            sum += pad_real * g[2 * b] + pad_imag * g[2 * b + 1];
    p->overlaps[grain] = sum;
}

static void put_grain(const qdp_cpu_worker *worker, int64_t row, int64_t grain) {
    const qdp_cpu_launch *launch = worker->launch;
    int64_t parts = 2 / cotangent_step(launch);
    qdp_cpu_put_reals(launch, row, grain * QDP_PART_GRAIN * parts, worker->scratch,
                      qdp_cpu_grain_size(launch->encoder->width, grain) * parts);
}

static void gradient_grain(const qdp_cpu_worker *worker, const void *arg, int64_t grain) {
    const pullback *p = arg;
    const double *g = fetch_cotangent(worker, p->row, grain);
    double *values = worker->scratch, factor = p->norm.scaling.factor, overlap = p->overlap;
    int64_t count = fetch_state(worker, p, grain), step = cotangent_step(worker->launch);
    for (int64_t i = 0; i < count; i++) values[i] = (g[i * step] - values[i] * overlap) * factor;
    qdp_cpu_shift(values, count, p->norm.exponent);
    put_grain(worker, p->row, grain);
}

static void zero_grain(const qdp_cpu_worker *worker, const void *arg, int64_t grain) {
    const pullback *p = arg;
    memset(worker->scratch, 0,
           2 * sizeof(double) * (size_t)qdp_cpu_grain_size(worker->launch->encoder->width, grain));
    put_grain(worker, p->row, grain);
}

static void pull_row(const qdp_cpu_worker *worker, int64_t row) {
    const qdp_cpu_launch *launch = worker->launch;
    int64_t own_grains = qdp_cpu_grains(launch->encoder->width), grains = qdp_cpu_grains(launch->amplitudes);
    qdp_cpu_record *records = worker->row_scratch;
    pullback p = {.row = row, .records = records, .overlaps = (double *)(records + own_grains)};
    qdp_bad_cause cause;
    if (!qdp_cpu_measure(worker, row, records)) return;
    if (qdp_cpu_find_norm(launch->encoder, records, &p.norm, &cause)) {
        if (!qdp_cpu_each(worker, grains, overlap_grain, &p)) return;
        for (int64_t grain = 0; grain < grains; grain++) p.overlap += p.overlaps[grain];
        qdp_cpu_each(worker, own_grains, gradient_grain, &p);
    } else if (cause == QDP_BAD_ZERO_NORM && launch->encoder->form.copy.zero_is_ground) {
        qdp_cpu_each(worker, own_grains, zero_grain, &p);
    } else {
        qdp_cpu_reject(worker, row, cause);
    }
}

static void pull_rows(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    for (int64_t row = first_row; row < first_row + rows; row++) pull_row(worker, row);
}

static size_t row_scratch(const qdp_cpu_launch *launch) {
    return (size_t)qdp_cpu_grains(launch->amplitudes) * (sizeof(qdp_cpu_record) + sizeof(double));
}

const qdp_cpu_routine qdp_cpu_copy_vjp = {
    .run = pull_rows, .row_scratch = row_scratch, .scratch = sizeof(workspace), .effort = 8};
