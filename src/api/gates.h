/* A job's circuits: checks them against its other options and its rows, and makes them a stage of its plan.
 */
#ifndef QDP_API_GATES_H
#define QDP_API_GATES_H

#include "api/core.h"

static inline bool qdp_job_has_gates(const qdp_job *job) { return job->options.circuit || job->options.then; }
static inline bool qdp_job_is_product(const qdp_job *job) {
    return job->encoder.primitive == QDP_PRODUCT && !qdp_job_has_gates(job);
}

int64_t qdp_job_weight_count(const qdp_job *job);
bool qdp_job_gates_have_features(const qdp_job *job);

/* Before the source is looked at. A circuit sets the options' qubits. `flags` are the job's. */
qdp_status qdp_job_check_circuits(qdp_job *job, unsigned flags, qdp_error *err);
/* Once the encoder is known. It may get a circuit's bit order, and a named encoding that is a circuit becomes
 * that. The error is unexplained. */
qdp_status qdp_job_fit_circuits(qdp_core *core, qdp_job *job, qdp_error *err);

/* The weights as a whole operand, or QDP_NO_OPERAND if there are none. */
qdp_status qdp_stage_take_weights(qdp_plan *plan, qdp_core *core, const qdp_job *job, qdp_operand_id *weights,
                                  qdp_error *err);

/* The operands of QDP_KERNEL_GATES, any of which may be QDP_NO_OPERAND. */
typedef struct {
    qdp_operand_id states, weights; /* without states it starts from |0...0> */
    bool reads_strings; /* its result is the values of the read-out's strings, and not the states */
    qdp_operand_id result;
    /* With the cotangent of that result in its place, it runs backwards. */
    qdp_operand_id cotangent, by_states, by_features, by_weights;
} qdp_gates_operands;

/* Appends the job's circuits, of which there may be none if it reads strings. The engine keeps what is
 * compiled. */
qdp_status qdp_stage_gates(qdp_plan *plan, qdp_core *core, const qdp_job *job,
                           const qdp_gates_operands *operands, qdp_error *err);

#endif
