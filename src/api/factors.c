/* Product states as their factors, in the caller's host memory, and the fidelities between those. */
#include "api/gates.h"
#include "api/plans.h"
#include "backends/cpu/fidelity.h"

static qdp_status compute(qdp_core *core, qdp_job *job, double *factors, qdp_error *err) {
    qdp_plan *plan;
    qdp_status rc = qdp_plan_factors(core, job, &plan, err);
    if (!rc) rc = qdp_run_to_host(core, job->source, plan, job->options.stream, &job->progress, factors, err);
    qdp_plan_release(plan);
    qdp_runtime_collect(core->pipeline.runtime);
    return rc;
}

static qdp_status check(const qdp_job *job, const double *factors, size_t bytes, qdp_error *err) {
    if (job->options.out) return qdp_fail(err, QDP_ERR_ARGUMENT, "`out` does not apply to factors");
    if (job->options.readout || job->options.then)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "neither a read-out nor `then` applies to factors");
    if (!qdp_job_is_product(job))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the %s encoding is not built from factors", job->encoding);
    return qdp_require_room(factors, bytes, job->source->rows,
                            (size_t)job->encoder.qubits * 4 * sizeof *factors, err);
}

qdp_status qdp_encode_factors(qdp_engine *engine, qdp_source *source, const qdp_encode_options *opt,
                              double *factors, size_t bytes, qdp_error *err) {
    qdp_core *core;
    qdp_job job;
    qdp_refuse_out(opt);
    qdp_refuse_weights(opt);
    QDP_TRY(qdp_engine_enter(engine, &core, err));
    QDP_TRY(qdp_job_prepare(core, source, opt, QDP_JOB_COUNTED | QDP_JOB_NO_STATES | QDP_JOB_NO_WEIGHTS, &job,
                            err));
    qdp_status rc = check(&job, factors, bytes, err);
    if (!rc) rc = compute(core, &job, factors, err);
    qdp_job_clear(&job);
    return rc;
}

qdp_status qdp_factors_fidelity(qdp_engine *engine, const double *x, int64_t x_rows, const double *y,
                                int64_t y_rows, int qubits, double *fidelity, qdp_error *err) {
    qdp_core *core;
    QDP_TRY(qdp_engine_enter(engine, &core, err));
    if (!x || !y || !fidelity || x_rows < 1 || y_rows < 1 || qubits < 1)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "a fidelity matrix needs three arrays, and rows and qubits above 0");
    return qdp_cpu_fidelity(x, x_rows, y, y_rows, qubits, core->pipeline.workers, fidelity, err);
}
