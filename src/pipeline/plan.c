/* Builds and frees plans, and finds the stage that words a bad row. */
#include "pipeline/plan.h"

#include "base/alloc.h"
#include "base/assert.h"

qdp_status qdp_plan_create(const qdp_encoder *encoder, qdp_row_type input, qdp_row_type result,
                           qdp_plan **out, qdp_error *err) {
    /* Not zeroed: a small call uses little of it. */
    qdp_plan *plan = *out = qdp_malloc(sizeof *plan);
    if (!plan) return qdp_fail_alloc(err, sizeof *plan);
    atomic_init(&plan->references, 1);
    plan->encoder = *encoder;
    plan->stage_count = 0;
    plan->operand_count = QDP_RESULT + 1;
    plan->features = QDP_INPUT;
    plan->reads_callers_stream = false;
    plan->operands[QDP_INPUT] = (qdp_operand){.view = qdp_view_packed(input.dtype, 0, input.width)};
    plan->operands[QDP_RESULT] = (qdp_operand){.view = qdp_view_packed(result.dtype, 0, result.width)};
    return QDP_OK;
}

qdp_plan *qdp_plan_retain(qdp_plan *plan) {
    atomic_fetch_add_explicit(&plan->references, 1, memory_order_relaxed);
    return plan;
}

void qdp_plan_release(qdp_plan *plan) {
    if (!plan || --plan->references > 0) return;
    for (int i = 0; i < plan->stage_count; i++) qdp_constants_release(plan->stages[i].constants);
    for (qdp_operand_id id = QDP_RESULT + 1; id < plan->operand_count; id++) {
        qdp_buffer_release(plan->operands[id].range.buffer);
        qdp_buffer_release(plan->operands[id].initial);
    }
    free(plan);
}

qdp_operand_id qdp_plan_add_operand(qdp_plan *plan, const qdp_operand *operand) {
    QDP_ASSERT(plan->operand_count < QDP_MAX_OPERANDS);
    QDP_ASSERT(operand->is_whole || !(operand->is_zeroed || operand->initial));
    plan->operands[plan->operand_count] = *operand;
    return plan->operand_count++;
}

qdp_operand_id qdp_plan_add_temporary(qdp_plan *plan, qdp_row_type type) {
    qdp_operand temporary = {.view = qdp_view_packed(type.dtype, 0, type.width)};
    return qdp_plan_add_operand(plan, &temporary);
}

void qdp_plan_add_stage(qdp_plan *plan, const qdp_stage *stage) {
    QDP_ASSERT(plan->stage_count < QDP_MAX_STAGES);
    for (const qdp_use *use = stage->uses; use < stage->uses + QDP_BIND_SCRATCH; use++) {
        QDP_ASSERT(use->operand < plan->operand_count);
        QDP_ASSERT(use->operand != QDP_INPUT || use->role == QDP_READ);
        QDP_ASSERT(!use->operand || stage->time == QDP_FOR_ROWS || plan->operands[use->operand].is_whole);
    }
    plan->stages[plan->stage_count++] = *stage;
}

bool qdp_plan_takes_parts(const qdp_plan *plan) {
    return plan->stage_count == 1 && plan->stages[0].kernel == QDP_KERNEL_COPY;
}

qdp_status qdp_plan_fail_row(const qdp_plan *plan, uint64_t key, int64_t first_row, qdp_error *err) {
    const qdp_stage *stage = &plan->stages[(key >> QDP_KEY_STAGE_SHIFT) % QDP_MAX_STAGES];
    QDP_ASSERT(stage < plan->stages + plan->stage_count && stage->explain);
    qdp_bad_row bad = {.row = first_row + (int64_t)(key >> QDP_KEY_ROW_SHIFT),
                       .cause = qdp_key_cause(key),
                       .detail = (int)(key % (1U << QDP_KEY_DETAIL_BITS)),
                       .encoder = &plan->encoder,
                       .constants = stage->constants.host};
    return stage->explain(&bad, err);
}
