/* Copy. Per row: reads the values, once from memory if they fit in a cache, and writes the state.
 *
 * Every path rounds a value to the state's precision and then multiplies it by its grain's factor, so that
 * a row has the same bits whether it came whole or in parts. */
#include "backends/cpu/norm.h"

enum { BUNCH_ROWS = 256, BUNCH_AMPLITUDES = 1024 };

typedef struct {
    int64_t row;
    const qdp_cpu_record *records;
    qdp_cpu_norm norm;
    bool is_stored; /* the values lie in the state, not in the input */
} normalising;

static char *grain_of(const qdp_cpu_launch *launch, int64_t row, int64_t grain) {
    return qdp_cpu_state(launch, row) + grain * QDP_PART_GRAIN * launch->amplitude_bytes;
}

static void write_grain(const qdp_cpu_worker *worker, const void *arg, int64_t grain) {
    const normalising *n = arg;
    const qdp_cpu_launch *launch = worker->launch;
    int64_t count = qdp_cpu_grain_size(launch->encoder->width, grain);
    int64_t amplitudes = qdp_cpu_grain_size(launch->amplitudes, grain);
    qdp_cpu_record record = count ? n->records[grain] : (qdp_cpu_record){0};
    qdp_cpu_scaling by = n->norm.scaling;
    by.factor = qdp_cpu_grain_factor(&n->norm, record);
    char *out = grain_of(launch, n->row, grain), *built = qdp_cpu_place_to_build(worker, out);
    qdp_cpu_values values = {out, 1, 0, 2 * count, launch->encoder->dtype == QDP_COMPLEX64, true};
    if (n->is_stored)
        by.factor = fabs(by.factor);
    else
        values = qdp_cpu_fetch_grain(worker, n->row, grain, record.exponent);
    launch->loops->rescale(&values, &by, amplitudes, built);
    qdp_cpu_deliver(launch, built, amplitudes * launch->amplitude_bytes, out);
}

static void write_row(const qdp_cpu_worker *worker, int64_t row, const qdp_cpu_record *records,
                      bool is_stored) {
    const qdp_cpu_launch *launch = worker->launch;
    normalising n = {.row = row, .records = records, .is_stored = is_stored};
    qdp_bad_cause cause;
    if (qdp_cpu_find_norm(launch->encoder, records, &n.norm, &cause))
        qdp_cpu_each(worker, qdp_cpu_grains(launch->amplitudes), write_grain, &n);
    else if (cause == QDP_BAD_ZERO_NORM && launch->encoder->form.copy.zero_is_ground)
        qdp_cpu_write_basis(worker, row, 0);
    else
        qdp_cpu_reject(worker, row, cause);
}

static void copy_row(const qdp_cpu_worker *worker, int64_t row) {
    if (qdp_cpu_measure(worker, row, worker->row_scratch)) write_row(worker, row, worker->row_scratch, false);
}

/* Rows of one grain, several at a time. Any that is out of the ordinary is then done again by itself. */
static void copy_bunch(const qdp_cpu_worker *worker, const qdp_cpu_weights *weights, int64_t row,
                       int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    double squares[BUNCH_ROWS];
    qdp_cpu_scaling by[BUNCH_ROWS];
    qdp_cpu_values values = qdp_cpu_fetch(worker, row, rows, 0, launch->encoder->width);
    launch->loops->sum_squares(&values, squares);
    for (int64_t r = 0; r < rows; r++) by[r] = qdp_cpu_plain_scaling(weights, squares[r]);
    char *out = qdp_cpu_state(launch, row), *built = qdp_cpu_place_to_build(worker, out);
    launch->loops->rescale(&values, by, launch->amplitudes, built);
    qdp_cpu_deliver(launch, built, rows * launch->state_bytes, out);
    for (int64_t r = 0; r < rows; r++)
        if (!qdp_cpu_is_ordinary(squares[r])) copy_row(worker, row + r);
}

static void copy_rows(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    const qdp_cpu_weights weights = qdp_cpu_weigh(launch->encoder);
    int64_t end = first_row + rows, bunch = qdp_clamp(BUNCH_AMPLITUDES / launch->amplitudes, 1, BUNCH_ROWS);
    if (launch->amplitudes > QDP_PART_GRAIN || weights.scale == 0 || weights.scale_exponent ||
        weights.pad_exponent)
        for (int64_t row = first_row; row < end; row++) copy_row(worker, row);
    else
        for (int64_t row = first_row; row < end; row += bunch)
            copy_bunch(worker, &weights, row, qdp_min(bunch, end - row));
}

static size_t records_bytes(const qdp_cpu_launch *launch) {
    return (size_t)qdp_cpu_grains(launch->encoder->width) * sizeof(qdp_cpu_record);
}

/* The sign of the scale goes in here: later it would also turn an imaginary part of 0 into -0. */
static void store_grain(const qdp_cpu_worker *worker, const void *arg, int64_t grain) {
    const qdp_cpu_launch *launch = worker->launch;
    const qdp_cpu_record *records = arg;
    qdp_cpu_values values = qdp_cpu_fetch_grain(worker, 0, grain, records[grain].exponent);
    launch->loops->rescale(&values, &(qdp_cpu_scaling){.factor = copysign(1, launch->encoder->scale)},
                           qdp_cpu_grain_size(launch->kernel->input.width, grain),
                           grain_of(launch, 0, launch->kernel->part_start / QDP_PART_GRAIN + grain));
}

static void store_part(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    (void)first_row, (void)rows;
    const qdp_kernel *kernel = worker->launch->kernel;
    qdp_cpu_record *records = (qdp_cpu_record *)worker->launch->aux + kernel->part_start / QDP_PART_GRAIN;
    if (qdp_cpu_measure(worker, 0, records))
        qdp_cpu_each(worker, qdp_cpu_grains(kernel->input.width), store_grain, records);
}

static void finish_parts(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    const qdp_cpu_record *records = (const qdp_cpu_record *)worker->launch->aux;
    for (int64_t row = first_row; row < first_row + rows; row++)
        write_row(worker, row, records + row * qdp_cpu_grains(worker->launch->encoder->width), true);
}

const qdp_cpu_routine qdp_cpu_copy = {.run = copy_rows,
                                      .row_scratch = records_bytes,
                                      .scratch = sizeof(qdp_cpu_gathered),
                                      .effort = 1,
                                      .streams = true};
const qdp_cpu_routine qdp_cpu_store_part = {
    .run = store_part, .row_size = qdp_cpu_input_width, .scratch = sizeof(qdp_cpu_gathered), .effort = 1};
const qdp_cpu_routine qdp_cpu_finish_parts = {.run = finish_parts, .effort = 1};
