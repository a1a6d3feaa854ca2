/* Gather. Reads and writes each row once. */
#include "backends/cpu/launch.h"

static void gather(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    const qdp_cpu_launch *launch = worker->launch;
    const qdp_view *view = &launch->kernel->input;
    const qdp_gather_settings *order = &launch->kernel->settings.gather;
    int64_t row_bytes = view->width * (int64_t)qdp_dtype_size(view->dtype);
    for (int64_t row = first_row; row < first_row + rows; row++) {
        int64_t from = qdp_permutation_at(&order->permutation, order->first + row);
        qdp_view_gather(view, launch->input + from * view->row_stride, 0, view->width, view->dtype,
                        launch->output + row * row_bytes);
    }
}

const qdp_cpu_routine qdp_cpu_gather = {
    .run = gather, .row_size = qdp_cpu_input_width, .effort = 1, .has_no_items = true};
