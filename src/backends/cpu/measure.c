/* The read-out kernels on the CPU. */
#include "backends/cpu/launch.h"
#include "base/size.h"
#include "circuits/measure/items.h"

enum { RUN_BITS = 10, RUN = 1 << RUN_BITS };

static qdp_measure_work work_of(const qdp_cpu_launch *launch) {
    return qdp_measure_work_of(launch->kernel, launch->memory);
}

typedef struct {
    qdp_measure_work work;
    int64_t row;
} row_work;

static void write_run(const qdp_cpu_worker *worker, const void *arg, int64_t run) {
    const row_work *at = arg;
    const char *features = worker->launch->memory[QDP_BIND_FEATURES];
    int64_t first = run * RUN, count = qdp_min(RUN, at->work.output_width - first);
    double values[RUN];
    if (features)
        qdp_view_gather(&worker->launch->kernel->features, features, at->row * at->work.output_width + first,
                        count, QDP_FLOAT64, values);
    for (int64_t i = 0; i < count; i++)
        qdp_measure_item(&at->work, at->row, first + i, features ? values[i] : 0);
}

static void write_items(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    row_work at = {work_of(worker->launch), first_row};
    for (; at.row < first_row + rows; at.row++)
        qdp_cpu_each(worker, qdp_ceil_div(at.work.output_width, RUN), write_run, &at);
}

static int64_t item_work(const qdp_kernel *kernel) {
    return kernel->input.width + kernel->types[QDP_BIND_OUTPUT].width;
}

const qdp_cpu_routine qdp_cpu_measure_items = {.run = write_items, .row_size = item_work, .effort = 16};

/* Where the outcomes are as many as the amplitudes, each has one term and needs no float64 sum. */
static size_t sums_bytes(const qdp_cpu_launch *launch) {
    int64_t outcomes = launch->kernel->types[QDP_BIND_OUTPUT].width;
    return outcomes < launch->amplitudes ? (size_t)outcomes * sizeof(double) : 0;
}

static void write_probabilities(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    qdp_measure_work work = work_of(worker->launch);
    size_t bytes = sums_bytes(worker->launch);
    double *sums = worker->row_scratch;
    int64_t run = qdp_min(RUN, work.input_width), low_outcomes[RUN] = {0};
    for (int64_t i = 1; i < run; i++)
        low_outcomes[i] = i & (i - 1) ? low_outcomes[i & (i - 1)] | low_outcomes[i & -i]
                                      : qdp_outcome_of(&work.settings, i);
    for (int64_t row = first_row; row < first_row + rows; row++) {
        memset(sums, 0, bytes);
        for (int64_t start = 0; start < work.input_width && !qdp_cpu_abandoned(worker->launch);
             start += run) {
            int64_t high_outcome = qdp_outcome_of(&work.settings, start),
                    first = 2 * (row * work.input_width + start);
            for (int64_t i = 0; i < run; i++) {
                double re = qdp_word_get(work.input, work.is_wide, first + 2 * i),
                       im = qdp_word_get(work.input, work.is_wide, first + 2 * i + 1);
                int64_t outcome = high_outcome | low_outcomes[i];
                if (bytes)
                    sums[outcome] += re * re + im * im;
                else
                    qdp_word_set(work.output, work.is_wide, row * work.output_width + outcome,
                                 re * re + im * im);
            }
        }
        if (bytes) qdp_cpu_put_reals(worker->launch, row, 0, sums, work.output_width);
    }
}

const qdp_cpu_routine qdp_cpu_probabilities = {
    .run = write_probabilities, .row_scratch = sums_bytes, .effort = 4, .has_no_items = true};

static size_t tree_bytes(const qdp_cpu_launch *launch) {
    return 2 * (size_t)launch->kernel->input.width * sizeof(double);
}

static void write_frequencies(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    qdp_measure_work work = work_of(worker->launch);
    for (int64_t row = first_row; row < first_row + rows; row++) {
        for (int64_t node = 2 * work.input_width - 1; node > 1; node--)
            qdp_tree_gather(&work, row, worker->row_scratch, node);
        for (int64_t node = 1; node < 2 * work.input_width && !qdp_cpu_abandoned(worker->launch); node++)
            qdp_tree_deal(&work, row, worker->row_scratch, node);
    }
}

const qdp_cpu_routine qdp_cpu_sample_outcomes = {.run = write_frequencies,
                                                 .row_scratch = tree_bytes,
                                                 .row_size = qdp_cpu_input_width,
                                                 .effort = 64,
                                                 .has_no_items = true};
