/* Wires the common kernels to a plan's operands. */
#include "pipeline/stages.h"

#include "base/alloc.h"
#include "base/assert.h"
#include "base/size.h"
#include "encodings/encodings.h"
#include "pipeline/lend.h"

static const struct {
    qdp_kernel_id forward, backward;
} kernels_of[] = {
    [QDP_COPY] = {.forward = QDP_KERNEL_COPY, .backward = QDP_KERNEL_COPY_VJP},
    [QDP_ONE_HOT] = {.forward = QDP_KERNEL_ONE_HOT},
    [QDP_PRODUCT] = {.forward = QDP_KERNEL_PRODUCT, .backward = QDP_KERNEL_PRODUCT_VJP},
    [QDP_LAYERS] = {.forward = QDP_KERNEL_LAYERS, .backward = QDP_KERNEL_LAYERS_VJP},
};

static qdp_stage stage_of(qdp_kernel_id kernel, qdp_operand_id input, qdp_operand_id aux,
                          qdp_operand_id output) {
    return (qdp_stage){.kernel = kernel,
                       .uses = {[QDP_BIND_INPUT] = qdp_reads(input),
                                [QDP_BIND_AUX] = qdp_reads(aux),
                                [QDP_BIND_OUTPUT] = qdp_writes(output)},
                       .has_small_scratch = true};
}

static void add_of_encoder(qdp_plan *plan, qdp_stage stage) {
    stage.explain = qdp_encoder_fail_row;
    qdp_plan_add_stage(plan, &stage);
}

void qdp_stage_encode(qdp_plan *plan, qdp_operand_id features, qdp_operand_id states) {
    qdp_kernel_id kernel = kernels_of[plan->encoder.primitive].forward;
    add_of_encoder(plan, stage_of(kernel, features, QDP_NO_OPERAND, states));
}

void qdp_stage_encode_vjp(qdp_plan *plan, qdp_operand_id features, qdp_operand_id cotangent,
                          qdp_operand_id gradient) {
    QDP_ASSERT(plan->encoder.primitive != QDP_ONE_HOT);
    add_of_encoder(plan,
                   stage_of(kernels_of[plan->encoder.primitive].backward, features, cotangent, gradient));
}

void qdp_stage_factors(qdp_plan *plan, qdp_operand_id features, qdp_operand_id factors) {
    QDP_ASSERT(plan->encoder.primitive == QDP_PRODUCT);
    add_of_encoder(plan, stage_of(QDP_KERNEL_FACTORS, features, QDP_NO_OPERAND, factors));
}

void qdp_stage_fidelity(qdp_plan *plan, qdp_operand_id factors, qdp_operand_id others,
                        qdp_fidelity_settings settings, qdp_operand_id fidelities) {
    qdp_stage stage = stage_of(QDP_KERNEL_FIDELITY, factors, others, fidelities);
    stage.settings.fidelity = settings;
    qdp_plan_add_stage(plan, &stage);
}

void qdp_stage_convert(qdp_plan *plan, qdp_operand_id from, qdp_operand_id addend, qdp_operand_id to) {
    qdp_stage stage = stage_of(QDP_KERNEL_CONVERT, from, addend, to);
    if (plan->operands[to].is_whole) stage.time = QDP_AT_START;
    qdp_plan_add_stage(plan, &stage);
}

/* Rows take turns at several partial sums, so that a narrow sum still gives a GPU's threads work. */
void qdp_stage_sum_rows(qdp_plan *plan, qdp_operand_id terms, qdp_operand_id sum) {
    enum { ENOUGH_THREADS = 1 << 16, MOST_PARTIAL_SUMS = 64 };
    int64_t width = qdp_plan_type(plan, terms).width;
    int64_t count = qdp_clamp(ENOUGH_THREADS / width, 1, MOST_PARTIAL_SUMS);
    qdp_operand sums = {
        .is_whole = true, .view = qdp_view_packed(QDP_FLOAT64, count, width), .is_zeroed = true};
    qdp_operand_id partial_sums = qdp_plan_add_operand(plan, &sums);

    qdp_stage add = stage_of(QDP_KERNEL_ADD_ROWS, terms, QDP_NO_OPERAND, partial_sums);
    add.settings.words[0] = count;
    qdp_plan_add_stage(plan, &add);
    qdp_stage finish = stage_of(QDP_KERNEL_SUM_ROWS, partial_sums, QDP_NO_OPERAND, sum);
    finish.time = QDP_AT_END;
    qdp_plan_add_stage(plan, &finish);
}

static qdp_status copy_reals(qdp_runtime *runtime, const qdp_memory *memory, qdp_buffer **out,
                             qdp_error *err) {
    int64_t count = memory->view.rows * memory->view.width, bytes = count * (int64_t)sizeof(double);
    double *copy = qdp_malloc((size_t)bytes);
    if (!copy) return qdp_fail_alloc(err, bytes);
    qdp_view_gather(&memory->view, memory->data, 0, count, QDP_FLOAT64, copy);
    qdp_loan loan = {.data = copy, .bytes = bytes, .release = free, .owner = copy};
    return qdp_buffer_wrap(runtime, &loan, out, err);
}

qdp_status qdp_stage_take_reals(qdp_plan *plan, qdp_runtime *runtime, const qdp_memory *memory,
                                const char *role, void (*release)(void *), void *owner, qdp_operand_id *reals,
                                qdp_error *err) {
    qdp_operand row = {.is_whole = true,
                       .view = qdp_view_packed(QDP_FLOAT64, 1, memory->view.rows * memory->view.width)};
    if (memory->device >= 0) {
        qdp_operand given = {.is_whole = true, .view = memory->view};
        QDP_TRY(qdp_lend(runtime, memory, role, release, owner, &given.range, err));
        plan->reads_callers_stream = true;
        *reals = qdp_plan_add_operand(plan, &row);
        qdp_stage_convert(plan, qdp_plan_add_operand(plan, &given), QDP_NO_OPERAND, *reals);
        return QDP_OK;
    }
    qdp_buffer *copy;
    qdp_status rc = copy_reals(runtime, memory, &copy, err);
    if (release) release(owner);
    if (rc) return rc;
    if (qdp_runtime_backend(runtime)->device < 0)
        row.range = qdp_buffer_whole(copy);
    else
        row.initial = copy;
    *reals = qdp_plan_add_operand(plan, &row);
    return QDP_OK;
}
