/* The kernels that move real values between stages: Convert, and the two halves of a sum over rows. Each
 * reads its input once. */
#include "backends/cpu/launch.h"
#include "base/size.h"

enum { RUN = 512 };

/* From value number `start` of the output on. */
static void put_reals(const qdp_cpu_launch *launch, int64_t start, const double *values, int64_t count) {
    qdp_cpu_put_reals(launch, 0, start, values, count);
}

static void convert(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    const qdp_view *view = &launch->kernel->input;
    const double *addends = (const double *)launch->aux;
    double values[RUN];
    int64_t end = (first_row + rows) * view->width;
    for (int64_t start = first_row * view->width; start < end; start += RUN) {
        int64_t count = qdp_min(RUN, end - start);
        qdp_view_gather(view, launch->input, start, count, QDP_FLOAT64, values);
        for (int64_t i = 0; addends && i < count; i++) values[i] += addends[start + i];
        put_reals(launch, start, values, count);
    }
}

static void add_rows(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    const qdp_kernel *kernel = launch->kernel;
    int64_t width = kernel->input.width, count = kernel->settings.words[0];
    for (int64_t row = first_row; row < first_row + rows; row++) {
        const double *terms = (const double *)launch->input + row * width;
        double *sums = (double *)launch->output + (kernel->first_row + row) % count * width;
        for (int64_t i = 0; i < width; i++) sums[i] += terms[i];
    }
}

static void sum_rows(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    const double *terms = (const double *)launch->input;
    int64_t width = launch->kernel->input.width;
    for (int64_t column = 0; column < width; column++) {
        double sum = 0;
        for (int64_t row = first_row; row < first_row + rows; row++) sum += terms[row * width + column];
        put_reals(launch, column, &sum, 1);
    }
}

const qdp_cpu_routine qdp_cpu_convert = {
    .run = convert, .row_size = qdp_cpu_input_width, .effort = 1, .has_no_items = true};
const qdp_cpu_routine qdp_cpu_add_rows = {
    .run = add_rows, .row_size = qdp_cpu_input_width, .effort = 1, .is_one_task = true};
const qdp_cpu_routine qdp_cpu_sum_rows = {
    .run = sum_rows, .row_size = qdp_cpu_input_width, .effort = 1, .is_one_task = true};
