/* Lists the stages of each kind of call. */
#include "api/plans.h"

#include "pipeline/stages.h"

qdp_row_type qdp_job_result_type(const qdp_job *job) {
    int qubits = job->encoder.qubits;
    return (qdp_row_type){.dtype = job->encoder.dtype, .width = qubits < 63 ? INT64_C(1) << qubits : -1};
}

static qdp_status create(const qdp_job *job, qdp_row_type result, qdp_plan **plan, qdp_error *err) {
    qdp_row_type input = {.dtype = job->source->dtype, .width = job->source->width};
    return qdp_plan_create(&job->encoder, input, result, plan, err);
}

qdp_status qdp_plan_encoding(qdp_core *core, const qdp_job *job, qdp_plan **plan, qdp_error *err) {
    (void)core;
    QDP_TRY(create(job, qdp_job_result_type(job), plan, err));
    qdp_stage_encode(*plan, QDP_INPUT, QDP_RESULT);
    return QDP_OK;
}

qdp_status qdp_plan_factors(const qdp_job *job, qdp_plan **plan, qdp_error *err) {
    qdp_row_type factors = {.dtype = QDP_FLOAT64, .width = 4 * (int64_t)job->encoder.qubits};
    QDP_TRY(create(job, factors, plan, err));
    qdp_stage_factors(*plan, QDP_INPUT, QDP_RESULT);
    return QDP_OK;
}

qdp_status qdp_plan_gradients(const qdp_job *job, qdp_buffer *cotangent, qdp_dtype gradient_dtype,
                              qdp_plan **plan, qdp_error *err) {
    QDP_TRY(create(job, (qdp_row_type){.dtype = gradient_dtype, .width = job->source->width}, plan, err));
    qdp_row_type type = qdp_job_result_type(job);
    qdp_operand given = {.view = qdp_view_packed(type.dtype, job->source->rows, type.width),
                         .range = qdp_buffer_whole(qdp_buffer_retain(cotangent))};
    qdp_stage_encode_vjp(*plan, QDP_INPUT, qdp_plan_add_operand(*plan, &given), QDP_RESULT);
    return QDP_OK;
}
