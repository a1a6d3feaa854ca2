/* qdp_encode, and what it would make of a source. */
#include "api/chain.h"
#include "api/gates.h"
#include "api/plans.h"
#include "base/trace.h"
#include "pipeline/feed.h"

/* A producer's bad row reaches the kernels as NaN, so its error comes before theirs. */
static qdp_status settle(qdp_core *core, qdp_job *job, const qdp_chaining *chain, qdp_result *result,
                         qdp_error *err) {
    qdp_status rc = qdp_result_settle(core, result, &job->progress, err);
    if (rc && rc != QDP_ERR_DATA) return rc;
    qdp_status inherited = qdp_producers_report(&chain->producers, err);
    if (!inherited) return rc;
    qdp_result_clear(result);
    return inherited;
}

static qdp_status run(qdp_core *core, qdp_job *job, qdp_chaining *chain, qdp_result *result, qdp_error *err) {
    qdp_feed_options options = {.stream = job->options.stream,
                                .is_unawaited = !job->options.wait,
                                .order = qdp_chaining_order,
                                .arg = chain};
    qdp_plan *plan = NULL;
    qdp_status rc = QDP_OK;
    if (job->options.out) {
        QDP_TRY(qdp_chaining_take_out(chain, job, err));
        qdp_row_type type = qdp_job_result_type(job);
        rc = qdp_array_lend_packed(core, job->options.out, "`out`", job->source->rows, type.width, type.dtype,
                                   &options.out, err);
        if (!rc) rc = qdp_check_apart(job->source->memory, options.out, "`out`", err);
    }
    if (!rc) rc = qdp_chaining_begin(chain, core, job, err);
    if (chain->input_uses) options.input_read = &chain->input_read;
    if (!rc) rc = qdp_plan_encoding(core, job, &plan, err);
    if (!rc) rc = qdp_feed_once(&core->pipeline, job->source, plan, &options, &job->progress, result, err);
    qdp_chaining_note(chain, core, options.out);
    qdp_plan_release(plan);
    qdp_buffer_release(options.out);
    return !rc && job->options.wait ? settle(core, job, chain, result, err) : rc;
}

qdp_status qdp_encode(qdp_engine *engine, qdp_source *source, const qdp_encode_options *opt, qdp_states **out,
                      qdp_error *err) {
    qdp_core *core;
    qdp_job job;
    qdp_result result;
    qdp_states *states = NULL;
    qdp_chaining chain = {0};
    if (out) *out = NULL;
    qdp_status rc = qdp_require(out, "out", err);
    if (!rc) rc = qdp_engine_enter(engine, &core, err);
    if (rc) qdp_refuse_weights(opt);
    if (!rc) rc = qdp_job_prepare(core, source, opt, QDP_JOB_COUNTED | QDP_JOB_NO_WAIT, &job, err);
    if (rc) {
        qdp_refuse_out(opt);
        return rc;
    }
    qdp_trace_begin("qdp_encode");
    qdp_runtime_collect(core->pipeline.runtime);
    rc = run(core, &job, &chain, &result, err);
    if (!rc) rc = qdp_states_adopt(core, &result, &states, err);
    qdp_chaining_end(&chain, states);
    if (out) *out = states;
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
    QDP_TRY(qdp_job_prepare(core, source, opt,
                            QDP_JOB_UNCOUNTED | QDP_JOB_NO_STATES | QDP_JOB_NO_WEIGHTS | QDP_JOB_NO_WAIT,
                            &job, err));
    qdp_layout full = {.encoding = job.encoding,
                       .rows = job.source->rows,
                       .width = job.features.width,
                       .qubits = job.encoder.qubits,
                       .is_product = qdp_job_is_product(&job),
                       .outputs = qdp_job_result_type(&job).width};
    qdp_struct_write(layout, &full, sizeof full);
    qdp_job_clear(&job);
    return QDP_OK;
}
