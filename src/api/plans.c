/* Lists the stages of each kind of call: transform, encode, gates and read out, and for a gradient the
 * last three backwards. */
#include "api/plans.h"

#include "api/gates.h"
#include "api/transform.h"
#include "pipeline/stages.h"

static qdp_status create(qdp_core *core, const qdp_job *job, qdp_row_type result, qdp_plan **plan,
                         qdp_error *err) {
    qdp_row_type input = {.dtype = job->source->dtype, .width = job->source->width};
    QDP_TRY(qdp_plan_create(&job->encoder, input, result, plan, err));
    if (!job->transform) return QDP_OK;
    (*plan)->features = qdp_plan_add_temporary(*plan, job->features);
    return qdp_stage_transform(*plan, core, job->transform, (*plan)->features, err);
}

/* Strings are read by the kernel of the gates, also where there are none. */
static bool runs_program(const qdp_job *job) { return qdp_job_has_gates(job) || qdp_job_reads_strings(job); }

/* What a program starts from: the weights, and the named encoding's states if there is one. */
static qdp_status begin_gates(qdp_plan *plan, qdp_core *core, const qdp_job *job, qdp_gates_operands *gates,
                              qdp_error *err) {
    *gates = (qdp_gates_operands){.reads_strings = qdp_job_reads_strings(job)};
    QDP_TRY(qdp_stage_take_weights(plan, core, job, &gates->weights, err));
    if (job->encoder.primitive == QDP_GATES) return QDP_OK;
    gates->states = qdp_plan_add_temporary(plan, qdp_job_state_type(job));
    qdp_stage_encode(plan, plan->features, gates->states);
    return QDP_OK;
}

/* Makes the raw values, and fills in *gates if a program does. */
static qdp_status add_forward(qdp_plan *plan, qdp_core *core, const qdp_job *job, qdp_operand_id raw,
                              qdp_gates_operands *gates, qdp_error *err) {
    if (qdp_job_reads_factors(job))
        return qdp_stage_product_strings(plan, core, job, QDP_NO_OPERAND, raw, err);
    if (!runs_program(job)) {
        qdp_stage_encode(plan, plan->features, raw);
        return QDP_OK;
    }
    QDP_TRY(begin_gates(plan, core, job, gates, err));
    gates->result = raw;
    return qdp_stage_gates(plan, core, job, gates, err);
}

qdp_status qdp_plan_encoding(qdp_core *core, const qdp_job *job, qdp_plan **plan, qdp_error *err) {
    QDP_TRY(create(core, job, qdp_job_result_type(job), plan, err));
    qdp_gates_operands gates;
    qdp_operand_id raw =
        qdp_job_result_is_raw(job) ? QDP_RESULT : qdp_plan_add_temporary(*plan, qdp_job_raw_type(job));
    QDP_TRY(add_forward(*plan, core, job, raw, &gates, err));
    return raw == QDP_RESULT ? QDP_OK : qdp_stage_read_out(*plan, core, job, raw, err);
}

qdp_status qdp_plan_factors(qdp_core *core, const qdp_job *job, qdp_plan **plan, qdp_error *err) {
    QDP_TRY(create(core, job, qdp_factors_type(job->encoder.qubits), plan, err));
    qdp_stage_factors(*plan, (*plan)->features, QDP_RESULT);
    return QDP_OK;
}

static qdp_operand_id add_array(qdp_plan *plan, qdp_buffer *buffer, qdp_row_type type, int64_t rows,
                                bool is_whole) {
    qdp_operand given = {.is_whole = is_whole,
                         .view = qdp_view_packed(type.dtype, rows, type.width),
                         .range = qdp_buffer_whole(qdp_buffer_retain(buffer))};
    return qdp_plan_add_operand(plan, &given);
}

/* The input reaches the result through the named encoding, through the gates, or through both. */
static qdp_status add_backward_gates(qdp_plan *plan, qdp_core *core, const qdp_job *job,
                                     qdp_gates_operands gates, bool by_input, qdp_error *err) {
    bool through_states = by_input && gates.states,
         through_gates = by_input && qdp_job_gates_have_features(job);
    qdp_row_type share = {.dtype = QDP_FLOAT64, .width = job->source->width};
    if (through_states) gates.by_states = qdp_plan_add_temporary(plan, qdp_job_state_type(job));
    if (through_gates) gates.by_features = through_states ? qdp_plan_add_temporary(plan, share) : QDP_RESULT;
    QDP_TRY(qdp_stage_gates(plan, core, job, &gates, err));
    if (!through_states) return QDP_OK;
    qdp_operand_id by_encoding = through_gates ? qdp_plan_add_temporary(plan, share) : QDP_RESULT;
    qdp_stage_encode_vjp(plan, QDP_INPUT, gates.by_states, by_encoding);
    if (through_gates) qdp_stage_convert(plan, by_encoding, gates.by_features, QDP_RESULT);
    return QDP_OK;
}

qdp_status qdp_plan_gradients(qdp_core *core, const qdp_job *job, const qdp_gradient_arrays *arrays,
                              qdp_plan **plan, qdp_error *err) {
    int64_t rows = job->source->rows;
    qdp_row_type by_input = {arrays->input_dtype, job->source->width},
                 by_weights = {arrays->weights_dtype, qdp_job_weight_count(job)};
    QDP_TRY(create(core, job, arrays->by_input ? by_input : (qdp_row_type){.dtype = QDP_FLOAT32}, plan, err));
    qdp_operand_id cotangent = add_array(*plan, arrays->cotangent, qdp_job_result_type(job), rows, false);

    qdp_gates_operands gates = {0};
    qdp_operand_id states = QDP_NO_OPERAND;
    if (job->options.readout && !qdp_job_reads_strings(job)) {
        states = qdp_plan_add_temporary(*plan, qdp_job_state_type(job));
        QDP_TRY(add_forward(*plan, core, job, states, &gates, err));
    }
    if (!qdp_job_result_is_raw(job)) {
        qdp_operand_id by_raw = qdp_plan_add_temporary(*plan, qdp_job_raw_type(job));
        QDP_TRY(qdp_stage_read_out_vjp(*plan, core, job, states, cotangent, by_raw, err));
        cotangent = by_raw;
    }
    if (qdp_job_reads_factors(job))
        return qdp_stage_product_strings(*plan, core, job, cotangent, QDP_RESULT, err);
    if (!runs_program(job)) {
        qdp_stage_encode_vjp(*plan, QDP_INPUT, cotangent, QDP_RESULT);
        return QDP_OK;
    }

    if (!states) QDP_TRY(begin_gates(*plan, core, job, &gates, err));
    gates.cotangent = cotangent;
    if (arrays->sums_rows)
        gates.by_weights = qdp_plan_add_temporary(*plan, (qdp_row_type){QDP_FLOAT64, by_weights.width});
    else if (arrays->by_weights)
        gates.by_weights = add_array(*plan, arrays->by_weights, by_weights, rows, false);
    QDP_TRY(add_backward_gates(*plan, core, job, gates, arrays->by_input != NULL, err));
    if (arrays->sums_rows)
        qdp_stage_sum_rows(*plan, gates.by_weights,
                           add_array(*plan, arrays->by_weights, by_weights, 1, true));
    return QDP_OK;
}
