/* Checks the caller's matrix, and brings blocks of it from the device. */
#include "bindings/matrix.h"

#include "api/core.h"
#include "base/dtype.h"
#include "pipeline/download.h"

static bool share_memory(const qdp_memory *a, const qdp_memory *b) {
    int64_t a_low, a_high, b_low, b_high;
    if (!b) return false;
    qdp_view_extent(&a->view, &a_low, &a_high);
    qdp_view_extent(&b->view, &b_low, &b_high);
    intptr_t distance = (intptr_t)b->data - (intptr_t)a->data;
    return a_low < distance + b_high && distance + b_low < a_high;
}

qdp_status qdp_matrix_check(const qdp_array *out, int64_t rows, int64_t columns, qdp_source *x, qdp_source *y,
                            qdp_error *err) {
    qdp_array full;
    qdp_memory memory;
    qdp_status rc = qdp_array_read(out, "`out`", &full, &memory, err);
    if (!rc) rc = qdp_check_real_matrix(&memory, "`out`", rows, columns, err);
    if (!rc && (share_memory(&memory, qdp_source_plain(x)->memory) ||
                share_memory(&memory, qdp_source_plain(y)->memory)))
        rc = qdp_fail(err, QDP_ERR_ARGUMENT, "`out` overlaps the input");
    qdp_array_release(&full);
    return rc;
}

static qdp_status check_part(const qdp_memory *part, qdp_error *err) {
    qdp_view first_row = part->view;
    first_row.rows = 1;
    first_row.row_stride = first_row.width * (int64_t)qdp_dtype_size(first_row.dtype);
    if (part->device < 0 && qdp_view_is_packed(&first_row)) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "the part must lie in host memory, without gaps in a row");
}

qdp_status qdp_matrix_download(qdp_engine *engine, const qdp_array *block, const qdp_array *part,
                               const qdp_read_options *opt, qdp_error *err) {
    qdp_core *core;
    qdp_array full;
    qdp_memory to;
    qdp_progress progress;
    void *stream;
    qdp_buffer *from = NULL;
    qdp_status rc = qdp_array_read(part, "the part", &full, &to, err);
    if (!rc) rc = check_part(&to, err);
    if (!rc) rc = qdp_read_options_read(opt, &progress, &stream, err);
    if (!rc) rc = qdp_engine_enter(engine, &core, err);
    if (rc) {
        qdp_array_refuse(block);
        qdp_array_release(&full);
        return rc;
    }
    rc = qdp_array_lend_packed(core, block, "the block", to.view.rows, to.view.width, to.view.dtype, &from,
                               err);
    qdp_host_rows rows = {.data = (char *)to.data,
                          .row_bytes = to.view.width * (int64_t)qdp_dtype_size(to.view.dtype),
                          .row_stride = to.view.row_stride};
    if (!rc) rc = qdp_download_rows(&core->pipeline, qdp_buffer_whole(from), stream, rows, &progress, err);
    qdp_buffer_release(from);
    qdp_array_release(&full);
    qdp_runtime_collect(core->pipeline.runtime);
    return rc;
}
