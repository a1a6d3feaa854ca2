/* Gradients: checks the caller's arrays, and feeds the input through a plan that fills them. */
#include "api/gates.h"
#include "api/plans.h"
#include "base/dtype.h"
#include "pipeline/feed.h"
#include "pipeline/lend.h"

typedef struct {
    qdp_core *core;
    qdp_job job;
    /* The caller's, until they are taken over. */
    const qdp_array *given_cotangent, *given_input_gradient, *given_weights_gradient;
    qdp_gradient_arrays arrays;
    qdp_plan *plan;
} pullback;

static qdp_status check(const pullback *p, qdp_error *err) {
    const qdp_job *job = &p->job;
    if (p->given_input_gradient && job->encoder.primitive == QDP_ONE_HOT)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the %s encoding has no gradient", job->encoding);
    if (job->options.out) return qdp_fail(err, QDP_ERR_ARGUMENT, "`out` does not apply to a gradient");
    if (job->options.shots)
        return qdp_fail(
            err, QDP_ERR_ARGUMENT,
            "estimates from shots have no gradient; leave shots out for that of the exact values");
    if (p->given_weights_gradient && qdp_job_weight_count(job) == 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the %s encoding has no weights", job->encoding);
    if (!p->given_input_gradient && !p->given_weights_gradient)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the gradient is NULL");
    return qdp_check_device(p->core->pipeline.runtime, job->source->memory, "the input", err);
}

static const qdp_array *take(const qdp_array **given) {
    const qdp_array *array = *given;
    *given = NULL;
    return array;
}

static qdp_status read_gradient(const qdp_array *given, const char *role, bool is_complex, qdp_view *view,
                                qdp_error *err) {
    qdp_array full;
    qdp_memory memory;
    QDP_TRY(qdp_array_read(given, role, &full, &memory, err));
    *view = memory.view;
    if (is_complex ? qdp_dtype_is_complex(full.dtype)
                   : full.dtype == QDP_FLOAT32 || full.dtype == QDP_FLOAT64)
        return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "%s has the dtype %s; need %s", role, qdp_dtype_name(full.dtype),
                    is_complex ? "complex64 or complex128" : "float32 or float64");
}

static bool share_memory(qdp_buffer *a, qdp_buffer *b) {
    return a && a != b && qdp_overlaps(qdp_buffer_data(a), 0, qdp_buffer_whole(a).bytes, b);
}

/* Takes over a gradient of this shape, which must lie apart from all else. */
static qdp_status lend_gradient(pullback *p, const qdp_array **given, const char *role, const qdp_view *view,
                                qdp_buffer **out, qdp_error *err) {
    QDP_TRY(
        qdp_array_lend_packed(p->core, take(given), role, view->rows, view->width, view->dtype, out, err));
    if (share_memory(p->arrays.cotangent, *out))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "%s overlaps the cotangent", role);
    if (share_memory(p->arrays.by_input, *out))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the two gradients overlap");
    return qdp_check_apart(p->job.source->memory, *out, role, err);
}

static qdp_status lend_input_gradient(pullback *p, qdp_error *err) {
    const qdp_source *source = p->job.source;
    qdp_view view;
    QDP_TRY(read_gradient(p->given_input_gradient, "the gradient", qdp_dtype_is_complex(source->dtype), &view,
                          err));
    view = qdp_view_packed(view.dtype, source->rows, source->width);
    p->arrays.input_dtype = view.dtype;
    return lend_gradient(p, &p->given_input_gradient, "the gradient", &view, &p->arrays.by_input, err);
}

static qdp_status lend_weights_gradient(pullback *p, qdp_error *err) {
    const char *role = "the weights' gradient";
    int64_t weights = qdp_job_weight_count(&p->job), rows = p->job.source->rows;
    qdp_view view;
    QDP_TRY(read_gradient(p->given_weights_gradient, role, false, &view, err));
    int64_t count = view.rows * view.width;
    if (count != weights && (count % weights || count / weights != rows))
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "%s has %" PRId64 " values; need %" PRId64 ", or so many for each row", role, count,
                        weights);
    p->arrays.weights_dtype = view.dtype;
    p->arrays.sums_rows = count / weights != rows;
    return lend_gradient(p, &p->given_weights_gradient, role, &view, &p->arrays.by_weights, err);
}

static qdp_status run(pullback *p, qdp_error *err) {
    qdp_row_type type = qdp_job_result_type(&p->job);
    QDP_TRY(check(p, err));
    QDP_TRY(qdp_array_lend_packed(p->core, take(&p->given_cotangent), "the cotangent", p->job.source->rows,
                                  type.width, type.dtype, &p->arrays.cotangent, err));
    if (p->given_input_gradient) QDP_TRY(lend_input_gradient(p, err));
    if (p->given_weights_gradient) QDP_TRY(lend_weights_gradient(p, err));
    QDP_TRY(qdp_plan_gradients(p->core, &p->job, &p->arrays, &p->plan, err));
    qdp_feed_options options = {
        .out = p->arrays.by_input, .stream = p->job.options.stream, .skips_meter = true};
    qdp_result result;
    QDP_TRY(
        qdp_feed_once(&p->core->pipeline, p->job.source, p->plan, &options, &p->job.progress, &result, err));
    bool waits = p->job.options.wait || p->core->device < 0; /* the CPU has no stream to wait for */
    qdp_status rc = waits ? qdp_result_settle(p->core, &result, &p->job.progress, err) : QDP_OK;
    qdp_result_clear(&result);
    return rc;
}

qdp_status qdp_encode_gradients(qdp_engine *engine, const qdp_array *input, const qdp_encode_options *opt,
                                const qdp_array *cotangent, const qdp_array *input_gradient,
                                const qdp_array *weights_gradient, qdp_error *err) {
    pullback p = {.given_cotangent = cotangent,
                  .given_input_gradient = input_gradient,
                  .given_weights_gradient = weights_gradient};
    qdp_source *source;
    qdp_status rc = qdp_source_from_array(input, &source, err);
    if (!rc) rc = qdp_engine_enter(engine, &p.core, err);
    if (rc) qdp_refuse_weights(opt);
    if (!rc) rc = qdp_job_prepare(p.core, source, opt, 0, &p.job, err);
    if (!rc) {
        rc = run(&p, err);
        qdp_plan_release(p.plan);
        qdp_buffer_release(p.arrays.by_weights);
        qdp_buffer_release(p.arrays.by_input);
        qdp_buffer_release(p.arrays.cotangent);
        qdp_job_clear(&p.job);
        qdp_runtime_collect(p.core->pipeline.runtime);
    }
    qdp_source_destroy(source);
    qdp_array_refuse(p.given_cotangent);
    qdp_array_refuse(p.given_input_gradient);
    qdp_array_refuse(p.given_weights_gradient);
    qdp_refuse_out(opt);
    return rc;
}

qdp_status qdp_encode_vjp(qdp_engine *engine, const qdp_array *input, const qdp_encode_options *opt,
                          const qdp_array *cotangent, const qdp_array *gradient, qdp_error *err) {
    return qdp_encode_gradients(engine, input, opt, cotangent, gradient, NULL, err);
}
