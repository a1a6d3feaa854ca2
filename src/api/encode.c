#include "api/plans.h"
#include "base/system.h"
#include "base/trace.h"
#include "pipeline/feed.h"
#include "pipeline/lend.h"
#include "pipeline/verdict.h"

static qdp_status check_packed(const qdp_memory *memory, const char *role, int64_t rows, int64_t width,
                               qdp_dtype dtype, qdp_error *err) {
    const qdp_view *view = &memory->view;
    if (view->dtype != dtype)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "%s has the dtype %s; need %s", role,
                        qdp_dtype_name(view->dtype), qdp_dtype_name(dtype));
    if (view->rows != rows || view->width != width)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "%s has the shape (%" PRId64 ", %" PRId64 "); need (%" PRId64 ", %" PRId64 ")", role,
                        view->rows, view->width, rows, width);
    if (!qdp_view_is_packed(view) || !qdp_memory_is_aligned(memory))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "%s must be contiguous, row-major and aligned", role);
    return QDP_OK;
}

qdp_status qdp_array_lend_packed(qdp_core *core, const qdp_array *given, const char *role, int64_t rows,
                                 int64_t width, qdp_dtype dtype, qdp_buffer **out, qdp_error *err) {
    qdp_array full;
    qdp_memory memory;
    qdp_range range = {0};
    qdp_status rc = qdp_array_read(given, role, &full, &memory, err);
    if (!rc) rc = check_packed(&memory, role, rows, width, dtype, err);
    if (rc)
        qdp_array_release(&full);
    else
        rc = qdp_lend(core->pipeline.runtime, &memory, role, full.release, full.owner, &range, err);
    *out = range.buffer;
    return rc;
}

void qdp_array_refuse(const qdp_array *given) {
    qdp_array full = {0};
    (void)qdp_struct_read(given, &full, sizeof full, "qdp_array", NULL);
    qdp_array_release(&full);
}

void qdp_refuse_out(const qdp_encode_options *opt) {
    qdp_encode_options full = {0};
    (void)qdp_struct_read(opt, &full, sizeof full, "qdp_encode_options", NULL);
    qdp_array_refuse(full.out);
}

bool qdp_overlaps(const void *data, int64_t low, int64_t high, qdp_buffer *buffer) {
    uintptr_t from = (uintptr_t)data, start = (uintptr_t)qdp_buffer_data(buffer);
    return from + (uintptr_t)high > start &&
           start + (uintptr_t)qdp_buffer_whole(buffer).bytes > from + (uintptr_t)low;
}

qdp_status qdp_check_apart(const qdp_memory *input, qdp_buffer *output, const char *role, qdp_error *err) {
    int64_t low, high;
    if (!input) return QDP_OK;
    qdp_view_extent(&input->view, &low, &high);
    if (!qdp_overlaps(input->data, low, high, output)) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "%s overlaps the input", role);
}

qdp_status qdp_result_settle(qdp_core *core, qdp_result *result, qdp_progress *progress, qdp_error *err) {
    int64_t began = qdp_now();
    qdp_status rc = qdp_result_wait(result, progress, err);
    if (rc) {
        /* The CPU's kernels stop soon, and then leave the caller's memory alone. A GPU's cannot be stopped.
         */
        qdp_result_abandon(result);
        if (core->device < 0) (void)qdp_verdict_wait(result->verdict, NULL, NULL);
        qdp_result_clear(result);
    }
    core->pipeline.meter.wall_time += qdp_now() - began;
    return rc;
}

static qdp_status run(qdp_core *core, qdp_job *job, qdp_result *result, qdp_error *err) {
    qdp_feed_options options = {.stream = job->options.stream, .is_unawaited = !job->options.wait};
    qdp_plan *plan = NULL;
    qdp_status rc = QDP_OK;
    if (job->options.out) {
        qdp_row_type type = qdp_job_result_type(job);
        rc = qdp_array_lend_packed(core, job->options.out, "`out`", job->source->rows, type.width, type.dtype,
                                   &options.out, err);
        if (!rc) rc = qdp_check_apart(job->source->memory, options.out, "`out`", err);
    }
    if (!rc) rc = qdp_plan_encoding(core, job, &plan, err);
    if (!rc) rc = qdp_feed_once(&core->pipeline, job->source, plan, &options, &job->progress, result, err);
    qdp_plan_release(plan);
    qdp_buffer_release(options.out);
    return !rc && job->options.wait ? qdp_result_settle(core, result, &job->progress, err) : rc;
}

qdp_status qdp_encode(qdp_engine *engine, qdp_source *source, const qdp_encode_options *opt, qdp_states **out,
                      qdp_error *err) {
    qdp_core *core;
    qdp_job job;
    qdp_result result;
    if (out) *out = NULL;
    qdp_status rc = qdp_require(out, "out", err);
    if (!rc) rc = qdp_engine_enter(engine, &core, err);
    if (!rc) rc = qdp_job_prepare(core, source, opt, QDP_JOB_COUNTED, &job, err);
    if (rc) {
        qdp_refuse_out(opt);
        return rc;
    }
    qdp_trace_begin("qdp_encode");
    qdp_runtime_collect(core->pipeline.runtime);
    if (!(rc = run(core, &job, &result, err))) rc = qdp_states_adopt(core, &result, out, err);
    qdp_job_clear(&job);
    if (rc || job.options.wait) qdp_runtime_collect(core->pipeline.runtime);
    qdp_trace_end();
    return rc;
}

qdp_status qdp_encode_layout(qdp_engine *engine, qdp_source *source, const qdp_encode_options *opt,
                             qdp_layout *layout, qdp_error *err) {
    qdp_core *core;
    qdp_job job;
    QDP_TRY(qdp_engine_enter(engine, &core, err));
    QDP_TRY(qdp_job_prepare(core, source, opt, QDP_JOB_UNCOUNTED | QDP_JOB_NO_STATES, &job, err));
    qdp_layout full = {.encoding = job.encoding,
                       .rows = job.source->rows,
                       .width = job.source->width,
                       .qubits = job.encoder.qubits,
                       .is_product = job.encoder.primitive == QDP_PRODUCT,
                       .outputs = qdp_job_result_type(&job).width};
    qdp_struct_write(layout, &full, sizeof full);
    qdp_job_clear(&job);
    return QDP_OK;
}
