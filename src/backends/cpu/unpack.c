/* Unpack. Reads a byte for each narrow value and the others as they are, and writes them all. */
#include "backends/cpu/launch.h"
#include "base/narrow.h"
#include "base/size.h"

static void unpack(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    (void)first_row, (void)rows;
    const qdp_cpu_launch *launch = worker->launch;
    const qdp_unpack_settings *settings = &launch->kernel->settings.unpack;
    qdp_dtype dtype = launch->kernel->input.dtype;
    size_t size = qdp_dtype_size(dtype), done = settings->from;
    for (const qdp_run *run = settings->narrow; run < settings->narrow + QDP_UNPACK_RUNS; run++) {
        int64_t count = qdp_min(run->end, settings->to) - run->start;
        if (count <= 0) break;
        memcpy(launch->output + done * size, launch->input + done * size, (run->start - done) * size);
        qdp_widen(dtype, (const uint8_t *)launch->input + run->start * size, count,
                  launch->output + run->start * size);
        done = run->start + (size_t)count;
    }
    memcpy(launch->output + done * size, launch->input + done * size, (settings->to - done) * size);
}

const qdp_cpu_routine qdp_cpu_unpack = {
    .run = unpack, .row_size = qdp_cpu_input_width, .effort = 1, .is_one_task = true};
