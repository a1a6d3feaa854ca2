/* Fidelity: compares every row of one set of factors with every row of another, in tiles, on all threads.
 * Per entry: five operations for each qubit, and one store. */
#include "backends/cpu/launch.h"
#include "base/isa.h"
#include "base/size.h"
#include "encodings/bloch.h"

/* The rows of y are laid out in panels, side by side, so that one row of x meets a panel in vector lanes. */
enum { PANEL_ROWS = 32, TILE_ROWS = 64, TILE_COLUMNS = 8 * PANEL_ROWS };

typedef void meet_fn(const double *x, const double *panel, int qubits, bool is_clamped, double *entries);

typedef struct {
    double *x; /* [row][qubit][coordinate], halved */
    double *y; /* [panel][qubit][coordinate][row of the panel] */
    int64_t x_rows, y_rows, tiles_across;
    meet_fn *meet;
} comparison;

static inline __attribute__((always_inline)) void meet(const double *x, const double *panel, int qubits,
                                                       bool is_clamped, double *entries) {
    double product[PANEL_ROWS];
    for (int j = 0; j < PANEL_ROWS; j++) product[j] = 1;
    for (int k = 0; k < qubits; k++, x += QDP_COORDINATES, panel += QDP_COORDINATES * PANEL_ROWS)
        for (int j = 0; j < PANEL_ROWS; j++)
            product[j] *= (x[0] * panel[j] + x[1] * panel[PANEL_ROWS + j]) +
                          (x[2] * panel[2 * PANEL_ROWS + j] + x[3] * panel[3 * PANEL_ROWS + j]);
    for (int j = 0; j < PANEL_ROWS; j++) entries[j] = qdp_fidelity_entry(product[j], is_clamped);
}

static void meet_portable(const double *x, const double *panel, int qubits, bool is_clamped,
                          double *entries) {
    meet(x, panel, qubits, is_clamped, entries);
}

#ifdef __x86_64__
QDP_TARGET_AVX2 static void meet_avx2(const double *x, const double *panel, int qubits, bool is_clamped,
                                      double *entries) {
    meet(x, panel, qubits, is_clamped, entries);
}

QDP_TARGET_AVX512 static void meet_avx512(const double *x, const double *panel, int qubits, bool is_clamped,
                                          double *entries) {
    meet(x, panel, qubits, is_clamped, entries);
}
#endif

static meet_fn *best_meet(void) {
#ifdef __x86_64__
    if (qdp_isa_best() != QDP_ISA_PORTABLE) return qdp_isa_best() == QDP_ISA_AVX2 ? meet_avx2 : meet_avx512;
#endif
    return meet_portable;
}

static void compare_tile(const qdp_cpu_worker *worker, const void *arg, int64_t tile) {
    const comparison *all = arg;
    const qdp_kernel *kernel = worker->launch->kernel;
    qdp_fidelity_settings settings = kernel->settings.fidelity;
    int64_t top = tile / all->tiles_across * TILE_ROWS, bottom = qdp_min(top + TILE_ROWS, all->x_rows);
    int64_t left = tile % all->tiles_across * TILE_COLUMNS, right = qdp_min(left + TILE_COLUMNS, all->y_rows);
    int64_t row_size = kernel->input.width;
    for (int64_t i = top; i < bottom; i++) {
        double entries[TILE_COLUMNS];
        for (int64_t j = left; j < right; j += PANEL_ROWS)
            all->meet(all->x + i * row_size, all->y + j * row_size, kernel->encoder.qubits,
                      settings.is_clamped, entries + (j - left));
        int64_t diagonal = kernel->first_row + i;
        if (settings.is_symmetric && diagonal >= left && diagonal < right) entries[diagonal - left] = 1;
        qdp_cpu_put_reals(worker->launch, i, left, entries, right - left);
    }
}

static int64_t padded_rows(const qdp_kernel *kernel) {
    return qdp_round_up(kernel->types[QDP_BIND_OUTPUT].width, PANEL_ROWS);
}

static void place_row(const qdp_factor *factors, int qubits, double weight, double *out, int64_t step) {
    for (int k = 0; k < qubits; k++, out += QDP_COORDINATES * step)
        qdp_factor_coordinates(factors[k], weight, out, step);
}

static void compare(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    (void)first_row;
    const qdp_cpu_launch *launch = worker->launch;
    const qdp_factor *x = (const qdp_factor *)launch->input, *y = (const qdp_factor *)launch->aux;
    int qubits = launch->encoder->qubits;
    int64_t row_size = launch->kernel->input.width, padded = padded_rows(launch->kernel);
    comparison all = {.y = worker->row_scratch,
                      .x_rows = rows,
                      .y_rows = launch->kernel->types[QDP_BIND_OUTPUT].width,
                      .meet = best_meet()};
    all.x = all.y + padded * row_size;
    all.tiles_across = qdp_ceil_div(all.y_rows, TILE_COLUMNS);
    for (int64_t i = 0; i < rows; i++) place_row(x + i * qubits, qubits, 0.5, all.x + i * row_size, 1);
    /* The last row fills up its panel. */
    for (int64_t j = 0; j < padded; j++)
        place_row(y + qdp_min(j, all.y_rows - 1) * qubits, qubits, 1,
                  all.y + (j - j % PANEL_ROWS) * row_size + j % PANEL_ROWS, PANEL_ROWS);
    qdp_cpu_each(worker, qdp_ceil_div(rows, TILE_ROWS) * all.tiles_across, compare_tile, &all);
}

static size_t coordinates_bytes(const qdp_cpu_launch *launch) {
    const qdp_kernel *kernel = launch->kernel;
    return (size_t)((kernel->input.rows + padded_rows(kernel)) * kernel->input.width) * sizeof(double);
}

const qdp_cpu_routine qdp_cpu_fidelity = {.run = compare,
                                          .row_scratch = coordinates_bytes,
                                          .row_size = qdp_cpu_input_width,
                                          .effort = 1,
                                          .is_one_task = true,
                                          .leads = true};
