/* Launches the kernels that open a load of pages, and those that read its rows. */
#include <stdio.h>

#include "backends/cuda/kernels/pages_params.h"
#include "backends/cuda/launch.h"
#include "pages/snappy.h"

typedef struct {
    qdp_cuda_device *device;
    void *stream;
    const char *module;
    qdp_open_pages_params params;
    qdp_error *err;
} opening;

static qdp_status run(const opening *o, const char *function, int64_t blocks, unsigned threads) {
    qdp_cuda_launch launch = {.module = o->module,
                              .function = function,
                              .params = &o->params,
                              .blocks = (unsigned)blocks,
                              .threads = threads,
                              .shared_bytes = threads == QDP_JOIN_THREADS ? QDP_JOIN_SHARED_BYTES : 0};
    return blocks ? qdp_cuda_run(o->device, o->stream, &launch, o->err) : QDP_OK;
}

static qdp_status undo_zstd(opening *o) {
    const qdp_load_layout *layout = &o->params.layout;
    o->module = "pages_zstd";
    QDP_TRY(run(o, "pages_zstd_find", layout->page_count, QDP_WARP));
    QDP_TRY(run(o, "pages_zstd_sequences", layout->block_count, QDP_WARP));
    QDP_TRY(run(o, "pages_zstd_literals", layout->block_count, QDP_LITERALS_THREADS));
    return run(o, "pages_zstd_join", layout->page_count, QDP_JOIN_THREADS);
}

static qdp_status walk_chains(opening *o, qdp_load_pass pass) {
    static const struct {
        const char *open, *tabulate, *tabulate_leaps, *walk;
    } names[QDP_LOAD_PASSES] = {
        {"pages_snappy_open_chains", "pages_snappy_tabulate", "pages_snappy_tabulate_leaps",
         "pages_snappy_walk"},
        {"pages_runs_open_chains", "pages_runs_tabulate", "pages_runs_tabulate_leaps", "pages_runs_walk"}};
    const qdp_load_layout *layout = &o->params.layout;
    QDP_TRY(run(o, names[pass].open, qdp_ceil_div(layout->page_count, QDP_BLOCK_WARPS), QDP_BLOCK_THREADS));
    for (uint32_t first = 0; first < layout->tile_counts[pass];) {
        qdp_tile_round round = qdp_tile_round_at(o->params.load, layout, pass, first);
        int64_t leaps = round.leaps ? qdp_ceil_div(round.end - first, QDP_LEAP) : 0;
        o->params.round = first;
        QDP_TRY(run(o, names[pass].tabulate, round.end - first, QDP_BLOCK_THREADS));
        QDP_TRY(run(o, names[pass].tabulate_leaps, leaps * QDP_TILE / QDP_BLOCK_THREADS, QDP_BLOCK_THREADS));
        QDP_TRY(run(o, names[pass].walk, (int64_t)layout->page_count * QDP_PAGE_CHAINS,
                    layout->longest[pass] > QDP_WARP * QDP_LEAP ? QDP_BLOCK_THREADS : QDP_WARP));
        first = round.end;
    }
    return QDP_OK;
}

static qdp_status undo_snappy(opening *o) {
    const qdp_load_layout *layout = &o->params.layout;
    int64_t blocks = qdp_ceil_div(layout->tile_counts[QDP_PASS_SNAPPY], QDP_BLOCK_WARPS);
    QDP_TRY(walk_chains(o, QDP_PASS_SNAPPY));
    for (uint32_t done = 0; done < layout->raw_bytes; done += qdp_distances_per_round(layout)) {
        o->params.round = layout->raw + done;
        QDP_TRY(run(o, "pages_snappy_spread", blocks, QDP_BLOCK_THREADS));
        QDP_TRY(run(o, "pages_snappy_copy", layout->fragment_count, QDP_BLOCK_THREADS));
    }
    return QDP_OK;
}

static qdp_status open_pages(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                             void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    opening o = {.device = device,
                 .stream = stream,
                 .params = {.load = memory[QDP_BIND_AUX], .is_refused = memory[QDP_BIND_OUTPUT]},
                 .err = err};
    qdp_load_layout *layout = &o.params.layout;
    memcpy(layout, &kernel->settings, sizeof *layout);
    if (layout->block_count) QDP_TRY(undo_zstd(&o));
    o.module = "pages_chains";
    if (layout->fragment_count) QDP_TRY(undo_snappy(&o));
    QDP_TRY(walk_chains(&o, QDP_PASS_RUNS));
    return run(&o, "pages_runs_read", qdp_ceil_div(layout->tile_counts[QDP_PASS_RUNS], QDP_BLOCK_WARPS),
               QDP_BLOCK_THREADS);
}

static qdp_status read_pages(qdp_cuda_device *device, void *stream, const qdp_kernel *kernel,
                             void *const memory[QDP_BIND_COUNT], qdp_error *err) {
    const qdp_view *view = &kernel->input;
    int64_t columns = qdp_min(view->width, QDP_WARP);
    qdp_read_pages_params params = {
        .load = memory[QDP_BIND_AUX],
        .output = memory[QDP_BIND_OUTPUT],
        .rows = (uint32_t)view->rows,
        .width = (uint32_t)view->width,
        .dtype = view->dtype,
        .patch_rows = (uint32_t)(QDP_READ_VALUES / QDP_READ_STRIP / columns * QDP_READ_STRIP),
        .patch_columns = (uint32_t)columns};
    memcpy(&params.settings, &kernel->settings, sizeof params.settings);
    bool is_table = params.settings.feature_count > 1;
    int64_t blocks = is_table
                         ? qdp_ceil_div(view->rows, params.patch_rows) * qdp_ceil_div(view->width, columns)
                         : qdp_ceil_div(view->rows * view->width, QDP_READ_VALUES);
    char function[32];
    (void)snprintf(function, sizeof function, "pages_read_%s%zu", is_table ? "table" : "lists",
                   qdp_dtype_size(view->dtype));
    return qdp_cuda_run_threads(device, stream, "pages_read", function, &params, blocks * QDP_BLOCK_THREADS,
                                err);
}

const qdp_cuda_launcher qdp_cuda_open_pages = {.launch = open_pages};
const qdp_cuda_launcher qdp_cuda_read_pages = {.launch = read_pages};
