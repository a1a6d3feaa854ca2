/* Gradients: checks the caller's arrays, and feeds the input through a plan whose result is its gradient. */
#include "api/plans.h"
#include "base/dtype.h"
#include "pipeline/feed.h"
#include "pipeline/lend.h"

typedef struct {
    qdp_core *core;
    qdp_job job;
    /* The caller's, until they are taken over. */
    const qdp_array *given_cotangent, *given_input_gradient, *given_weights_gradient;
    qdp_buffer *cotangent, *input_gradient;
    qdp_dtype gradient_dtype;
    qdp_plan *plan;
} pullback;

static qdp_status check(pullback *p, qdp_error *err) {
    if (p->job.encoder.primitive == QDP_ONE_HOT)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the %s encoding has no gradient", p->job.encoding);
    if (p->job.options.out) return qdp_fail(err, QDP_ERR_ARGUMENT, "`out` does not apply to a gradient");
    if (p->given_weights_gradient)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the %s encoding has no weights", p->job.encoding);
    qdp_array full;
    qdp_memory memory;
    QDP_TRY(qdp_array_read(p->given_input_gradient, "the gradient", &full, &memory, err));
    bool is_complex = qdp_dtype_is_complex(p->job.source->dtype);
    bool is_real = full.dtype == QDP_FLOAT32 || full.dtype == QDP_FLOAT64;
    if (is_complex ? !qdp_dtype_is_complex(full.dtype) : !is_real)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the gradient has the dtype %s; need %s",
                        qdp_dtype_name(full.dtype),
                        is_complex ? "complex64 or complex128" : "float32 or float64");
    p->gradient_dtype = full.dtype;
    return qdp_check_device(p->core->pipeline.runtime, p->job.source->memory, "the input", err);
}

static const qdp_array *take(const qdp_array **given) {
    const qdp_array *array = *given;
    *given = NULL;
    return array;
}

static qdp_status lend_arrays(pullback *p, qdp_error *err) {
    const qdp_source *source = p->job.source;
    qdp_row_type type = qdp_job_result_type(&p->job);
    QDP_TRY(qdp_array_lend_packed(p->core, take(&p->given_cotangent), "the cotangent", source->rows,
                                  type.width, type.dtype, &p->cotangent, err));
    QDP_TRY(qdp_array_lend_packed(p->core, take(&p->given_input_gradient), "the gradient", source->rows,
                                  source->width, p->gradient_dtype, &p->input_gradient, err));
    if (qdp_overlaps(qdp_buffer_data(p->cotangent), 0, qdp_buffer_whole(p->cotangent).bytes,
                     p->input_gradient))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the gradient overlaps the cotangent");
    return qdp_check_apart(source->memory, p->input_gradient, "the gradient", err);
}

static qdp_status run(pullback *p, qdp_error *err) {
    QDP_TRY(check(p, err));
    QDP_TRY(lend_arrays(p, err));
    QDP_TRY(qdp_plan_gradients(&p->job, p->cotangent, p->gradient_dtype, &p->plan, err));
    qdp_feed_options options = {
        .out = p->input_gradient, .stream = p->job.options.stream, .skips_meter = true};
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
    if (!rc) rc = qdp_job_prepare(p.core, source, opt, 0, &p.job, err);
    if (!rc) {
        rc = run(&p, err);
        qdp_plan_release(p.plan);
        qdp_buffer_release(p.input_gradient);
        qdp_buffer_release(p.cotangent);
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
