/* Allocates a batch's memory, and cuts the rows that reach it into groups. */
#include "pipeline/batch.h"

#include "base/alloc.h"
#include "base/assert.h"
#include "base/dtype.h"
#include "base/size.h"
#include "pipeline/group.h"
#include "pipeline/verdict.h"

/* A verdict's key counts a batch's rows. */
#define MOST_ROWS ((INT64_C(1) << (64 - QDP_KEY_ROW_SHIFT)) - 1)

static int64_t record_bytes(const qdp_route *route) {
    return qdp_ceil_div(route->source->width, QDP_PART_GRAIN) * QDP_PART_RECORD_BYTES;
}

static qdp_status allocate_rows(const qdp_route *route, int64_t rows, int64_t row_bytes, qdp_buffer **out,
                                qdp_error *err) {
    int64_t bytes;
    if (!qdp_checked_mul(rows, row_bytes, &bytes))
        return qdp_fail(err, QDP_ERR_MEMORY, "out of memory: over 2^63 bytes are needed");
    return qdp_buffer_create(route->pipeline->runtime, QDP_MEM_DEVICE, bytes, out, err);
}

static qdp_status allocate_result(const qdp_route *route, qdp_result *result, qdp_error *err) {
    qdp_status rc = allocate_rows(route, result->rows, qdp_result_row_bytes(result), &result->values, err);
    if (rc != QDP_ERR_MEMORY || !err) return rc;
    const char *plural = qdp_plural(result->rows);
    const char *batches =
        result->rows == 1 ? "" : "smaller batches (qdp.Loader and `qdp encode` stream them), or ";
    if (!qdp_dtype_is_complex(result->dtype))
        return qdp_fail(err, rc, "%" PRId64 " row%s of %" PRId64 " values: %s; use %sfewer outputs",
                        result->rows, plural, result->width, err->message, batches);
    return qdp_fail(err, rc, "%" PRId64 " state%s of %d qubits: %s; use %sfewer qubits%s", result->rows,
                    plural, result->qubits, err->message, batches,
                    result->dtype == QDP_COMPLEX128 ? ", or complex64" : "");
}

static qdp_status size_groups(qdp_route *route, int64_t batch_rows, qdp_error *err) {
    qdp_runtime *runtime = route->pipeline->runtime;
    int64_t rows =
        qdp_group_rows(route->plan, qdp_runtime_backend(runtime), batch_rows, route->pipeline->scratch_bytes);
    int64_t bytes = rows == INT64_MAX ? 0 : qdp_row_temporaries_bytes(route->plan, rows);
    qdp_status rc = QDP_OK;
    if (bytes) rc = qdp_buffer_create(runtime, QDP_MEM_DEVICE, bytes, &route->row_temporaries, err);
    if (rc == QDP_ERR_MEMORY)
        qdp_error_prefix(err, "working on %" PRId64 " state%s of %d qubits: ", rows, qdp_plural(rows),
                         route->plan->encoder.qubits);
    if (!rc) route->group_rows = rows;
    return rc;
}

/* Without rows. */
static qdp_group group_of(const qdp_feed_batch *batch, int64_t first_row) {
    return (qdp_group){.plan = batch->route->plan,
                       .queue = batch->route->queue,
                       .result = &batch->result,
                       .first_row = first_row,
                       .first_sample = batch->route->first_sample + (uint64_t)first_row,
                       .whole_temporaries = batch->whole_temporaries,
                       .row_temporaries = batch->route->row_temporaries,
                       .room_rows = batch->route->group_rows};
}

/* Such a stage that has no input is launched on one row. */
static qdp_status run_once(const qdp_feed_batch *batch, qdp_stage_time time, qdp_error *err) {
    qdp_group group = group_of(batch, batch->result.first_row);
    group.view.rows = 1;
    return qdp_group_append(&group, time, err);
}

static qdp_status set_up(qdp_route *route, qdp_feed_batch *batch, bool in_parts, qdp_error *err) {
    qdp_result *result = &batch->result;
    if (!result->values) QDP_TRY(allocate_result(route, result, err));
    if (result->rows > MOST_ROWS)
        return qdp_fail(err, QDP_ERR_DATA, "%" PRId64 " rows are past the limit of %" PRId64 " for one batch",
                        result->rows, MOST_ROWS);
    if (in_parts) QDP_TRY(allocate_rows(route, result->rows, record_bytes(route), &batch->records, err));
    if (!route->group_rows) QDP_TRY(size_groups(route, result->rows, err));
    int64_t whole_bytes = qdp_whole_temporaries_bytes(route->plan);
    if (whole_bytes) QDP_TRY(allocate_rows(route, 1, whole_bytes, &batch->whole_temporaries, err));
    QDP_TRY(qdp_verdict_take(route->pipeline->verdicts, route->queue, &result->verdict, err));
    return run_once(batch, QDP_AT_START, err);
}

qdp_status qdp_feed_batch_create(qdp_route *route, int64_t first_row, int64_t rows, qdp_buffer *out,
                                 bool in_parts, qdp_feed_batch **created, qdp_error *err) {
    qdp_source *source = route->source;
    qdp_feed_batch *batch = qdp_malloc(sizeof *batch);
    *created = NULL;
    if (!batch) return qdp_fail_alloc(err, sizeof *batch);
    qdp_row_type type = qdp_plan_type(route->plan, QDP_RESULT);
    *batch = (qdp_feed_batch){.route = route};
    batch->result = (qdp_result){.values = out ? qdp_buffer_retain(out) : NULL,
                                 .first_row = first_row,
                                 .rows = rows,
                                 .width = type.width,
                                 .dtype = type.dtype,
                                 .qubits = route->plan->encoder.qubits,
                                 .plan = qdp_plan_retain(route->plan)};
    if (source->name || source->ops->locate || source->columns.count)
        batch->result.source = qdp_source_retain(source);

    qdp_status rc = set_up(route, batch, in_parts, err);
    if (rc)
        qdp_feed_batch_destroy(batch);
    else
        *created = batch;
    return rc;
}

void qdp_feed_batch_destroy(qdp_feed_batch *batch) {
    if (!batch) return;
    qdp_result_abandon(&batch->result);
    qdp_result_clear(&batch->result);
    qdp_buffer_release(batch->whole_temporaries);
    qdp_buffer_release(batch->records);
    free(batch);
}

void qdp_take_rows(qdp_view *view, qdp_range *range, int64_t first, int64_t rows) {
    int64_t skipped = first * view->row_stride;
    int64_t to_end = qdp_buffer_whole(range->buffer).bytes - range->offset - skipped;
    view->rows = rows;
    range->offset += skipped;
    range->bytes = qdp_min(to_end, rows * view->width * (int64_t)qdp_dtype_size(view->dtype));
}

qdp_status qdp_feed_batch_run(qdp_feed_batch *batch, int64_t first_row, const qdp_view *view, qdp_range input,
                              qdp_error *err) {
    QDP_ASSERT(first_row >= batch->result.first_row && first_row + view->rows <= qdp_feed_batch_end(batch));
    QDP_ASSERT(!batch->records && !batch->is_finished);
    for (int64_t done = 0; done < view->rows;) {
        qdp_group group = group_of(batch, first_row + done);
        group.view = *view;
        group.input = input;
        qdp_take_rows(&group.view, &group.input, done, qdp_min(view->rows - done, group.room_rows));
        QDP_TRY(qdp_group_append(&group, QDP_FOR_ROWS, err));
        done += group.view.rows;
        batch->queued += group.view.rows * view->width;
    }
    return QDP_OK;
}

static qdp_status run_on_parts(const qdp_feed_batch *batch, qdp_kernel_id id, int64_t first_row,
                               int64_t part_start, const qdp_view *view, qdp_range input, qdp_error *err) {
    qdp_group group = group_of(batch, first_row);
    group.view = *view;
    group.input = input;
    int64_t bytes = record_bytes(batch->route);
    qdp_range records = {batch->records, (first_row - batch->result.first_row) * bytes, view->rows * bytes};
    return qdp_group_append_parts(&group, id, part_start, records, err);
}

qdp_status qdp_feed_batch_store_part(qdp_feed_batch *batch, int64_t row, int64_t part_start,
                                     const qdp_view *view, qdp_range input, qdp_error *err) {
    QDP_ASSERT(batch->records && !batch->is_finished && view->rows == 1);
    batch->queued += view->width;
    return run_on_parts(batch, QDP_KERNEL_STORE_PART, row, part_start, view, input, err);
}

qdp_status qdp_feed_batch_finish(qdp_feed_batch *batch, qdp_error *err) {
    const qdp_source *source = batch->route->source;
    if (batch->is_finished || batch->result.rows == 0) return QDP_OK;
    batch->is_finished = true;
    if (!batch->records) return run_once(batch, QDP_AT_END, err);
    qdp_view view = qdp_view_packed(source->dtype, batch->result.rows, source->width);
    return run_on_parts(batch, QDP_KERNEL_FINISH_PARTS, batch->result.first_row, 0, &view, (qdp_range){0},
                        err);
}
