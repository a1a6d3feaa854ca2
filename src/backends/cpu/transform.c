/* One step of a transform. It reads its input once. A projection takes a few rows together, so that each
 * value of the matrix that is loaded serves them all. */
#include "backends/cpu/launch.h"
#include "base/size.h"

enum { ROWS = QDP_CPU_PROJECTED_ROWS, RUN = QDP_CPU_PROJECTED_RUN, OUTPUTS = QDP_AFFINE_PADDING };

typedef struct {
    const qdp_cpu_launch *launch;
    const qdp_affine *step;
    const double *values;
} task;

static double *output_of(const task *t, int64_t row) {
    return (double *)t->launch->output + row * t->step->outputs;
}

static void gather(const task *t, int64_t position, int64_t count, double *out) {
    qdp_view_gather(&t->launch->kernel->input, t->launch->input, position, count, QDP_FLOAT64, out);
}

static void scale_rows(const task *t, int64_t first_row, int64_t rows) {
    const qdp_affine step = *t->step;
    const double *center = t->values + step.center, *scale = t->values + step.factors;
    gather(t, first_row * step.inputs, rows * step.inputs, output_of(t, first_row));
    for (int64_t row = first_row; row < first_row + rows; row++) {
        double *x = output_of(t, row);
        for (int64_t k = 0; k < step.inputs; k++)
            x[k] = qdp_affine_finish(&step, t->values, k, (x[k] - center[k]) * scale[k]);
    }
}

/* Fills x with `count` values of each row from `start` on, padded. Missing rows are zeros. */
static void center_rows(const task *t, int64_t first_row, int64_t rows, int64_t start, int64_t count,
                        qdp_cpu_centered *x) {
    const double *restrict center = t->values + t->step->center + start;
    int64_t padded = qdp_round_up(count, QDP_AFFINE_PADDING);
    for (int64_t r = 0; r < ROWS; r++) {
        double *restrict values = x->rows[r];
        int64_t filled = r < rows ? count : 0;
        if (filled) gather(t, (first_row + r) * t->step->inputs + start, count, values);
        for (int64_t k = 0; k < filled; k++) values[k] -= center[k];
        for (int64_t k = filled; k < padded; k++) values[k] = 0;
    }
}

static void project_rows(const task *t, int64_t first_row, int64_t rows, qdp_cpu_centered *x) {
    const qdp_affine *step = t->step;
    double *output = output_of(t, first_row);
    memset(output, 0, (size_t)(rows * step->outputs) * sizeof *output);
    for (int64_t start = 0; start < step->inputs; start += RUN) {
        int64_t count = qdp_min(RUN, step->inputs - start);
        center_rows(t, first_row, rows, start, count, x);
        for (int64_t first = 0; first < step->outputs; first += OUTPUTS) {
            double sums[ROWS][OUTPUTS] = {{0}};
            const double *matrix = t->values + step->factors + first * step->stride + start;
            t->launch->loops->project(x, qdp_round_up(count, QDP_AFFINE_PADDING), matrix, step->stride, sums);
            for (int64_t r = 0; r < rows; r++)
                for (int64_t o = 0; o < qdp_min(OUTPUTS, step->outputs - first); o++)
                    output[r * step->outputs + first + o] += sums[r][o];
        }
    }
    for (int64_t r = 0; r < rows; r++, output += step->outputs)
        for (int64_t o = 0; o < step->outputs; o++)
            output[o] = qdp_affine_finish(step, t->values, o, output[o]);
}

static void run(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    const task t = {launch, launch->kernel->constants, launch->memory[QDP_BIND_CONSTANTS]};
    if (!t.step->has_matrix) {
        scale_rows(&t, first_row, rows);
        return;
    }
    for (int64_t done = 0; done < rows && !qdp_cpu_abandoned(launch); done += ROWS)
        project_rows(&t, first_row + done, qdp_min(ROWS, rows - done), worker->scratch);
}

/* A projection's is understated, so that a task gets rows to take together. */
static int64_t row_size(const qdp_kernel *kernel) {
    const qdp_affine *step = kernel->constants;
    if (!step->has_matrix) return step->inputs;
    return qdp_min(step->inputs * qdp_ceil_div(step->outputs, OUTPUTS), 1 << 13);
}

const qdp_cpu_routine qdp_cpu_transform = {
    .run = run, .row_size = row_size, .scratch = sizeof(qdp_cpu_centered), .effort = 1, .has_no_items = true};
