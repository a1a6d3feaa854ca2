/* A Product encoder's factors, in float64. Per row: reads a feature and writes a qdp_factor for each qubit.
 * No state is built, so any number of qubits will do. */
#include "backends/cpu/launch.h"
#include "base/size.h"

_Static_assert(sizeof(qdp_factor) == 4 * sizeof(double), "the public factors are four doubles each");

enum { RUN = 256 };

/* False if an angle is not finite. */
static bool write_factors(const qdp_cpu_launch *launch, int64_t row) {
    const qdp_encoder *encoder = launch->encoder;
    qdp_factor *factors = (qdp_factor *)launch->output + row * encoder->qubits;
    double x[RUN];
    for (int k = 0; k < encoder->qubits; k++) {
        qdp_factor u = qdp_factor_make(1, 0, 0, 0);
        if (k < encoder->width) {
            if (k % RUN == 0)
                qdp_view_gather(&launch->kernel->input, launch->input, row * encoder->width + k,
                                qdp_min(RUN, encoder->width - k), QDP_FLOAT64, x);
            double h = encoder->form.product.gain * (encoder->scale * x[k % RUN]);
            if (!isfinite(h)) return false;
            u = qdp_factor_value(&encoder->form.product, cos(h), sin(h));
        }
        factors[qdp_bit_of_qubit(encoder->qubits, encoder->reversed, k)] = u;
    }
    return true;
}

static void write_rows(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    for (int64_t row = first_row; row < first_row + rows; row++)
        if (!write_factors(worker->launch, row)) qdp_cpu_reject(worker, row, QDP_BAD_NOT_FINITE);
}

static int64_t row_size(const qdp_kernel *kernel) {
    enum { SINE_AND_COSINE = 16, LAYER = 8 };
    return (int64_t)kernel->encoder.qubits * (SINE_AND_COSINE + LAYER * kernel->encoder.form.product.reps);
}

const qdp_cpu_routine qdp_cpu_factors_of_rows = {
    .run = write_rows, .row_size = row_size, .effort = 1, .has_no_items = true};
