/* Finds the memory of each operand for a group of rows, and appends the stages' kernels. A queue's kernels
 * run in order on one lane, so every group may use the same temporaries. */
#include "pipeline/group.h"

#include "base/assert.h"
#include "base/size.h"
#include "pipeline/verdict.h"

_Static_assert((int)QDP_BIND_SCRATCH == (int)QDP_MAX_BINDINGS, "the scratch follows the bindings");

enum { TEMPORARY_ALIGNMENT = 256, MOST_GROUP_ROWS = 1 << 22 };

/* The bytes of the temporaries before `end`: the whole ones, or the others for so many rows. */
static int64_t temporaries_before(const qdp_plan *plan, qdp_operand_id end, bool is_whole, int64_t rows) {
    int64_t bytes = 0;
    for (qdp_operand_id id = QDP_RESULT + 1; id < end; id++) {
        const qdp_operand *operand = &plan->operands[id];
        if (!qdp_plan_is_temporary(plan, id) || operand->is_whole != is_whole) continue;
        int64_t own = (is_whole ? operand->view.rows : rows) * operand->view.row_stride;
        bytes += qdp_round_up(qdp_max(own, 1), TEMPORARY_ALIGNMENT);
    }
    return bytes;
}

int64_t qdp_whole_temporaries_bytes(const qdp_plan *plan) {
    return temporaries_before(plan, plan->operand_count, true, 0);
}

int64_t qdp_row_temporaries_bytes(const qdp_plan *plan, int64_t rows) {
    return temporaries_before(plan, plan->operand_count, false, rows);
}

static qdp_view view_of(const qdp_plan *plan, qdp_operand_id id, const qdp_view *input) {
    if (id == QDP_INPUT) return *input;
    if (id == QDP_NO_OPERAND) return (qdp_view){.rows = input->rows};
    qdp_view view = plan->operands[id].view;
    if (!plan->operands[id].is_whole) view.rows = input->rows;
    return view;
}

/* All of the kernel but where its rows lie in the source and the result. */
static void describe(const qdp_plan *plan, const qdp_stage *stage, const qdp_view *input,
                     qdp_kernel *kernel) {
    kernel->id = stage->kernel;
    kernel->first_row = 0;
    kernel->first_key = (uint64_t)(stage - plan->stages) << QDP_KEY_STAGE_SHIFT;
    kernel->part_start = 0;
    kernel->result_rows = 0;
    kernel->input = view_of(plan, stage->uses[QDP_BIND_INPUT].operand, input);
    kernel->features = view_of(plan, stage->uses[QDP_BIND_FEATURES].operand, input);
    for (int i = 0; i < QDP_BIND_SCRATCH; i++) {
        qdp_operand_id id = stage->uses[i].operand;
        kernel->types[i] = id ? qdp_plan_type(plan, id) : (qdp_row_type){0};
    }
    kernel->constants = stage->constants.host;
    kernel->settings = stage->settings;
    kernel->encoder = plan->encoder;
}

/* ---- The size of a group ---- */

static bool needs_groups(const qdp_plan *plan) {
    for (int i = 0; i < plan->stage_count; i++)
        if (!plan->stages[i].has_small_scratch) return true;
    return qdp_row_temporaries_bytes(plan, 1) > 0;
}

/* A queue's kernels share one scratch buffer, so the largest counts. */
static int64_t bytes_for(const qdp_plan *plan, qdp_backend *backend, int64_t rows) {
    qdp_view input = plan->operands[QDP_INPUT].view;
    input.rows = rows;
    int64_t scratch = 0;
    for (const qdp_stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        if (stage->time != QDP_FOR_ROWS || stage->has_small_scratch) continue;
        qdp_kernel kernel;
        describe(plan, stage, &input, &kernel);
        scratch = qdp_max(scratch, (int64_t)backend->ops->scratch_bytes(backend, &kernel));
    }
    return qdp_row_temporaries_bytes(plan, rows) + scratch;
}

int64_t qdp_group_rows(const qdp_plan *plan, qdp_backend *backend, int64_t wanted, int64_t bytes) {
    if (!needs_groups(plan)) return INT64_MAX;
    int64_t rows = qdp_min(wanted, MOST_GROUP_ROWS);
    /* A row of terabytes, times many rows, would overflow. */
    rows = qdp_clamp((INT64_MAX >> 8) >> qdp_min(plan->encoder.qubits, QDP_MAX_QUBITS), 1, rows);
    while (rows > 1) {
        int64_t needed = bytes_for(plan, backend, rows);
        if (needed <= bytes) break;
        int64_t in_proportion = (int64_t)((double)rows * (double)bytes / (double)needed);
        rows = qdp_clamp(in_proportion, 1, rows - qdp_ceil_div(rows, 64));
    }
    return rows;
}

/* ---- Commands ---- */

static qdp_range range_of(const qdp_group *group, qdp_operand_id id) {
    const qdp_plan *plan = group->plan;
    const qdp_operand *operand = &plan->operands[id];
    if (id == QDP_INPUT) return group->input;
    int64_t stride = operand->view.row_stride;
    int64_t bytes = (operand->is_whole ? operand->view.rows : group->view.rows) * stride;
    if (id == QDP_RESULT)
        return (qdp_range){group->result->values, (group->first_row - group->result->first_row) * stride,
                           bytes};
    if (qdp_plan_is_temporary(plan, id))
        return (qdp_range){operand->is_whole ? group->whole_temporaries : group->row_temporaries,
                           temporaries_before(plan, id, operand->is_whole, group->room_rows), bytes};
    if (operand->is_whole) return operand->range;
    QDP_ASSERT(qdp_view_is_packed(&operand->view));
    return (qdp_range){operand->range.buffer, operand->range.offset + group->first_row * stride, bytes};
}

static qdp_command command_of(const qdp_group *group, const qdp_stage *stage, qdp_kernel *kernel) {
    describe(group->plan, stage, &group->view, kernel);
    kernel->first_row = group->first_row;
    kernel->first_sample = group->first_sample;
    if (stage->uses[QDP_BIND_OUTPUT].operand == QDP_RESULT) kernel->result_rows = group->result->rows;
    kernel->first_key += QDP_BAD_KEY(group->first_row - group->result->first_row, 0, 0);

    qdp_command command = {QDP_COMMAND_KERNEL, QDP_LANE_COMPUTE, .kernel = kernel,
                           .kernel_bytes = sizeof *kernel};
    qdp_binding *bindings = command.bindings;
    for (int i = 0; i < QDP_BIND_SCRATCH; i++) {
        qdp_use use = stage->uses[i];
        if (use.operand) bindings[i] = (qdp_binding){range_of(group, use.operand), use.role, 0};
    }
    const qdp_verdict *verdict = group->result->verdict;
    bindings[QDP_BIND_VERDICT] = (qdp_binding){qdp_buffer_whole(verdict->host), QDP_READ_WRITE, 0};
    if (verdict->device)
        bindings[QDP_BIND_DEVICE_VERDICT] =
            (qdp_binding){qdp_buffer_whole(verdict->device), QDP_READ_WRITE, 0};
    if (stage->constants.buffer)
        bindings[QDP_BIND_CONSTANTS] = (qdp_binding){qdp_buffer_whole(stage->constants.buffer), QDP_READ, 0};
    return command;
}

/* The driver takes a small copy from pageable memory at once. With a larger one it may wait for the lane. */
static qdp_lane_id lane_for_upload(int64_t bytes) {
    return bytes <= 64 * QDP_KIB ? QDP_LANE_COMPUTE : QDP_LANE_COPY;
}

static qdp_status initialise(const qdp_group *group, qdp_error *err) {
    for (qdp_operand_id id = QDP_RESULT + 1; id < group->plan->operand_count; id++) {
        const qdp_operand *operand = &group->plan->operands[id];
        if (!operand->is_zeroed && !operand->initial) continue;
        qdp_range range = range_of(group, id);
        qdp_command command = qdp_fill_command(QDP_LANE_COMPUTE, range, 0);
        if (operand->initial)
            command =
                qdp_copy_command(lane_for_upload(range.bytes), range, qdp_buffer_whole(operand->initial));
        QDP_TRY(qdp_queue_append(group->queue, &command, 1, err));
    }
    return QDP_OK;
}

qdp_status qdp_group_append(const qdp_group *group, qdp_stage_time time, qdp_error *err) {
    const qdp_plan *plan = group->plan;
    QDP_ASSERT(time != QDP_FOR_ROWS || (group->view.rows > 0 && group->view.rows <= group->room_rows));
    if (time == QDP_AT_START) QDP_TRY(initialise(group, err));
    for (const qdp_stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        if (stage->time != time) continue;
        qdp_kernel kernel;
        qdp_command command = command_of(group, stage, &kernel);
        QDP_TRY(qdp_queue_append(group->queue, &command, 1, err));
    }
    return QDP_OK;
}

qdp_status qdp_group_append_parts(const qdp_group *group, qdp_kernel_id id, int64_t part_start,
                                  qdp_range records, qdp_error *err) {
    QDP_ASSERT(qdp_plan_takes_parts(group->plan));
    qdp_kernel kernel;
    qdp_command command = command_of(group, &group->plan->stages[0], &kernel);
    kernel.id = id;
    kernel.part_start = part_start;
    command.bindings[QDP_BIND_AUX] = (qdp_binding){records, QDP_READ_WRITE, 0};
    /* The command's size is what counts against the bytes in flight. */
    if (id == QDP_KERNEL_STORE_PART)
        command.bindings[QDP_BIND_OUTPUT].range.bytes =
            group->view.width * (int64_t)qdp_dtype_size(kernel.encoder.dtype);
    return qdp_queue_append(group->queue, &command, 1, err);
}
