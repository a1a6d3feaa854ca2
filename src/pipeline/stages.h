/* The stages that plans of every kind are made of. Each function appends to a plan. */
#ifndef QDP_PIPELINE_STAGES_H
#define QDP_PIPELINE_STAGES_H

#include "pipeline/plan.h"
#include "sources/source.h"

/* The plan's encoder. */
void qdp_stage_encode(qdp_plan *plan, qdp_operand_id features, qdp_operand_id states);
/* Its backward kernel, which overwrites `gradient`. Not for OneHot. */
void qdp_stage_encode_vjp(qdp_plan *plan, qdp_operand_id features, qdp_operand_id cotangent,
                          qdp_operand_id gradient);
static inline qdp_row_type qdp_factors_type(int qubits) {
    return (qdp_row_type){QDP_FLOAT64, 4 * (int64_t)qubits};
}
/* Its factors, for a Product: rows of that type. */
void qdp_stage_factors(qdp_plan *plan, qdp_operand_id features, qdp_operand_id factors);
/* The fidelities of each row of packed factors with those of the whole operand `others`. */
void qdp_stage_fidelity(qdp_plan *plan, qdp_operand_id factors, qdp_operand_id others,
                        qdp_fidelity_settings settings, qdp_operand_id fidelities);

/* to = from + addend, in float32 or float64. The addend is float64, or QDP_NO_OPERAND. Whole operands are
 * converted at the start of a batch. */
void qdp_stage_convert(qdp_plan *plan, qdp_operand_id from, qdp_operand_id addend, qdp_operand_id to);

/* Sums float64 `terms` over all the rows of a batch into the whole operand `sum`, of float32 or float64. For
 * a source in device memory the order depends on nothing but the rows' numbers and the width. */
void qdp_stage_sum_rows(qdp_plan *plan, qdp_operand_id terms, qdp_operand_id sum);

/* A whole operand that holds an array's real values, as one packed row of float64. Host memory is copied at
 * once, and that of the engine's GPU is read at the start of each batch. `release` and `role` are as in
 * qdp_lend. */
qdp_status qdp_stage_take_reals(qdp_plan *plan, qdp_runtime *runtime, const qdp_memory *memory,
                                const char *role, void (*release)(void *), void *owner, qdp_operand_id *reals,
                                qdp_error *err);

#endif
