/* Launches Gather, with the widest loads that the rows allow. */
#include <stdio.h>

#include "backends/cuda/kernels/gather_params.h"
#include "backends/cuda/launch.h"

enum { WIDEST_UNIT = 16 };

/* Makes the view one of units, and returns their size. */
static int64_t count_in_units(qdp_gather_params *p) {
    qdp_view *view = &p->input.view;
    int64_t size = (int64_t)qdp_dtype_size(view->dtype), row_bytes = view->width * size;
    if (!qdp_view_rows_are_packed(view)) return size;
    uint64_t offsets =
        (uintptr_t)p->input.data | (uintptr_t)p->output | (uint64_t)view->row_stride | (uint64_t)row_bytes;
    int64_t unit = WIDEST_UNIT;
    while (offsets % (uint64_t)unit) unit /= 2;
    view->ndim = 1;
    view->width = row_bytes / unit;
    view->strides[0] = unit;
    return unit;
}

static qdp_status gather(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                         void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    qdp_gather_params params = {.input = qdp_cuda_input_of(kernel, memory),
                                .output = memory[QDP_BIND_OUTPUT],
                                .order = kernel->settings.gather};
    char function[32];
    (void)snprintf(function, sizeof function, "gather_%d", (int)count_in_units(&params));
    params.row_threads = qdp_ceil_div(params.input.view.width, QDP_GATHER_THREAD_UNITS);
    return qdp_cuda_run_threads(device, stream, "gather", function, &params,
                                kernel->input.rows * params.row_threads, err);
}

const qdp_cuda_launcher qdp_cuda_gather = {.launch = gather};
