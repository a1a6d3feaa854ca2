/* A job's read-out: checks it, and adds the stages that follow the gates. A read-out is made from its *raw*
 * values: the states for probabilities, and the values of its Pauli strings for observables. */
#ifndef QDP_API_READOUTS_H
#define QDP_API_READOUTS_H

#include "api/core.h"

/* Once the encoder is known. A job without a read-out must have no shots. */
qdp_status qdp_job_check_readout(const qdp_job *job, qdp_error *err);

bool qdp_job_reads_strings(const qdp_job *job);
/* Its strings come from a product's factors, and no state is built. */
bool qdp_job_reads_factors(const qdp_job *job);

/* Of a row of the states, of the raw values, and of qdp_encode's result. The width is -1 if it is too large
 * to count. */
qdp_row_type qdp_job_state_type(const qdp_job *job);
qdp_row_type qdp_job_raw_type(const qdp_job *job);
qdp_row_type qdp_job_result_type(const qdp_job *job);

/* Whether the raw values are the result already, as they are without a read-out. */
bool qdp_job_result_is_raw(const qdp_job *job);

/* From the raw values to the plan's result. */
qdp_status qdp_stage_read_out(qdp_plan *plan, qdp_core *core, const qdp_job *job, qdp_operand_id raw,
                              qdp_error *err);
/* From the result's cotangent to that of the raw values. Only probabilities need the states. */
qdp_status qdp_stage_read_out_vjp(qdp_plan *plan, qdp_core *core, const qdp_job *job, qdp_operand_id states,
                                  qdp_operand_id cotangent, qdp_operand_id by_raw, qdp_error *err);

/* Where qdp_job_reads_factors: from the input to the strings, or with their cotangent to the input's
 * gradient. */
qdp_status qdp_stage_product_strings(qdp_plan *plan, qdp_core *core, const qdp_job *job,
                                     qdp_operand_id cotangent, qdp_operand_id output, qdp_error *err);

#endif
