/* Compares every row of one set of factors with every row of another, in tiles, on all threads. */
#include "backends/cpu/fidelity.h"

#include <string.h>

#include "base/bulk.h"
#include "base/error.h"
#include "base/isa.h"
#include "base/size.h"
#include "encodings/formulas.h"

/* With a qubit's squared norm and Bloch vector as four coordinates, |<u|v>|^2 is half their dot product.
 * The rows of y are laid out in panels, side by side, so that one row of x meets a panel in vector lanes. */
enum { COORDINATES = 4, PANEL_ROWS = 32, TASK_ROWS = 64, TASK_PANELS = 8 };

typedef struct comparison {
    double *x; /* [row][qubit][coordinate], halved */
    double *y; /* [panel][qubit][coordinate][row of the panel] */
    int64_t x_rows, y_rows, column_tasks;
    int qubits;
    void (*meet)(const double *x, const double *panel, int qubits, double *fidelity);
    double *fidelity;
} comparison;

static void place_row(const double *factors, int qubits, double weight, double *out, int64_t step) {
    const qdp_factor *u = (const qdp_factor *)factors;
    for (int k = 0; k < qubits; k++, u++, out += COORDINATES * step) {
        double zero = u->re0 * u->re0 + u->im0 * u->im0, one = u->re1 * u->re1 + u->im1 * u->im1;
        out[0] = weight * (zero + one);
        out[step] = weight * (zero - one);
        out[2 * step] = weight * 2 * (u->re0 * u->re1 + u->im0 * u->im1);
        out[3 * step] = weight * 2 * (u->re0 * u->im1 - u->im0 * u->re1);
    }
}

static inline __attribute__((always_inline)) void meet(const double *x, const double *panel, int qubits,
                                                       double *fidelity) {
    double product[PANEL_ROWS];
    for (int j = 0; j < PANEL_ROWS; j++) product[j] = 1;
    for (int k = 0; k < qubits; k++, x += COORDINATES, panel += COORDINATES * PANEL_ROWS)
        for (int j = 0; j < PANEL_ROWS; j++)
            product[j] *= (x[0] * panel[j] + x[1] * panel[PANEL_ROWS + j]) +
                          (x[2] * panel[2 * PANEL_ROWS + j] + x[3] * panel[3 * PANEL_ROWS + j]);
    /* Rounding can take orthogonal qubits just below 0. */
    for (int j = 0; j < PANEL_ROWS; j++) fidelity[j] = fabs(product[j]);
}

static void meet_portable(const double *x, const double *panel, int qubits, double *fidelity) {
    meet(x, panel, qubits, fidelity);
}

#ifdef __x86_64__
QDP_TARGET_AVX2 static void meet_avx2(const double *x, const double *panel, int qubits, double *fidelity) {
    meet(x, panel, qubits, fidelity);
}

QDP_TARGET_AVX512 static void meet_avx512(const double *x, const double *panel, int qubits,
                                          double *fidelity) {
    meet(x, panel, qubits, fidelity);
}
#endif

static void compare_tile(void *arg, int64_t task, int worker, qdp_scratch *scratch) {
    (void)worker, (void)scratch;
    const comparison *all = arg;
    int64_t top = task / all->column_tasks * TASK_ROWS, bottom = qdp_min(top + TASK_ROWS, all->x_rows);
    int64_t left = task % all->column_tasks * TASK_PANELS * PANEL_ROWS;
    int64_t right = qdp_min(left + TASK_PANELS * PANEL_ROWS, all->y_rows);
    int64_t row_size = (int64_t)all->qubits * COORDINATES;
    for (int64_t j = left; j < right; j += PANEL_ROWS)
        for (int64_t i = top; i < bottom; i++) {
            double last[PANEL_ROWS], *out = all->fidelity + i * all->y_rows + j;
            bool whole = j + PANEL_ROWS <= right;
            all->meet(all->x + i * row_size, all->y + j * row_size, all->qubits, whole ? out : last);
            if (!whole) memcpy(out, last, (size_t)(right - j) * sizeof *out);
        }
}

qdp_status qdp_cpu_fidelity(const double *x, int64_t x_rows, const double *y, int64_t y_rows, int qubits,
                            qdp_workers *workers, double *fidelity, qdp_error *err) {
    int64_t row_size = (int64_t)qubits * COORDINATES, padded_rows = qdp_round_up(y_rows, PANEL_ROWS), bytes;
    if (!qdp_checked_add(x_rows, padded_rows, &bytes) ||
        !qdp_checked_mul(bytes, row_size * (int64_t)sizeof(double), &bytes))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the size of the factors overflows 64 bits");
    comparison all = {.y = qdp_bulk_alloc((size_t)bytes),
                      .x_rows = x_rows,
                      .y_rows = y_rows,
                      .column_tasks = qdp_ceil_div(y_rows, TASK_PANELS * PANEL_ROWS),
                      .qubits = qubits,
                      .meet = meet_portable};
    if (!all.y) return qdp_fail_alloc(err, bytes);
    all.x = all.y + padded_rows * row_size;
    all.fidelity = fidelity;
#ifdef __x86_64__
    if (qdp_isa_best() != QDP_ISA_PORTABLE)
        all.meet = qdp_isa_best() == QDP_ISA_AVX2 ? meet_avx2 : meet_avx512;
#endif
    for (int64_t i = 0; i < x_rows; i++) place_row(x + i * row_size, qubits, 0.5, all.x + i * row_size, 1);
    /* The last row fills up its panel. */
    for (int64_t j = 0; j < padded_rows; j++)
        place_row(y + qdp_min(j, y_rows - 1) * row_size, qubits, 1,
                  all.y + (j - j % PANEL_ROWS) * row_size + j % PANEL_ROWS, PANEL_ROWS);
    qdp_workers_for(workers, qdp_ceil_div(x_rows, TASK_ROWS) * all.column_tasks, compare_tile, &all);
    qdp_bulk_free(all.y);
    return QDP_OK;
}
