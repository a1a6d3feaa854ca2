/* A plan says what to make of a source's rows: a list of stages, each a kernel and the operands that it reads
 * and writes. It is built on one thread, and is shared and never changes once a feed has it. */
#ifndef QDP_PIPELINE_PLAN_H
#define QDP_PIPELINE_PLAN_H

#include "encodings/kernel.h"
#include "pipeline/constants.h"

enum { QDP_MAX_STAGES = 1 << QDP_KEY_STAGE_BITS, QDP_MAX_OPERANDS = 24 };

/* An operand's number in its plan. Every plan has the source's rows and the result. */
typedef int qdp_operand_id;
enum { QDP_NO_OPERAND, QDP_INPUT, QDP_RESULT };

/* An array that stages work on. Unless it is the input, the result or has a range, it is a temporary: the
 * feed gives it device memory, aligned to 256 bytes. */
typedef struct {
    /* Of one that has a row for each of the source's, a stage sees the rows that it is launched on, and
     * view.rows means nothing. A whole one is the same for every row; if temporary, it lasts for a batch. */
    bool is_whole;
    qdp_view view;
    qdp_range range; /* memory that the call brought, from its first element; the plan holds the reference */

    /* What a whole one holds at a batch's start. Otherwise a temporary or the result holds nothing defined.
     */
    bool is_zeroed;
    qdp_buffer *initial; /* host memory to copy; the plan holds the reference */
} qdp_operand;

typedef enum {
    QDP_FOR_ROWS, /* on a group of rows at a time; the groups of a source in device memory come in order */
    QDP_AT_START, /* once for a batch, before those; it binds only whole operands */
    QDP_AT_END    /* the same, after them */
} qdp_stage_time;

typedef struct {
    qdp_operand_id operand;
    qdp_role role;
} qdp_use;

static inline qdp_use qdp_reads(qdp_operand_id id) { return (qdp_use){id, QDP_READ}; }
/* It may also read the operand, such as to add to it. */
static inline qdp_use qdp_writes(qdp_operand_id id) { return (qdp_use){id, QDP_READ_WRITE}; }

typedef struct {
    qdp_kernel_id kernel;
    qdp_stage_time time;
    qdp_use uses[QDP_BIND_SCRATCH]; /* by binding; the feed binds the verdict and the constants */
    qdp_constants constants;
    qdp_kernel_settings settings;
    qdp_explain_fn *explain; /* NULL if it reports no bad rows */
    bool has_small_scratch;  /* small beside its rows or bounded by the kernel, so it is not counted */
} qdp_stage;

typedef struct {
    atomic_int references;
    /* Every kernel gets it. Where no stage runs its primitive, the qubits and dtype are still the states'. */
    qdp_encoder encoder;
    int stage_count, operand_count;
    qdp_operand_id features;   /* what is encoded: the input, or what a transform makes of it */
    bool reads_callers_stream; /* it has an operand on the GPU, which work on that stream may yet write */
    qdp_stage stages[QDP_MAX_STAGES];
    qdp_operand operands[QDP_MAX_OPERANDS];
} qdp_plan;

/* A plan without stages. A result of width 0 is none. */
qdp_status qdp_plan_create(const qdp_encoder *encoder, qdp_row_type input, qdp_row_type result,
                           qdp_plan **out, qdp_error *err);
qdp_plan *qdp_plan_retain(qdp_plan *plan);
/* Accepts NULL. Follow the last with qdp_runtime_collect. */
void qdp_plan_release(qdp_plan *plan);

/* These take over the references in their argument. The limits hold for every plan that qdp builds. */
qdp_operand_id qdp_plan_add_operand(qdp_plan *plan, const qdp_operand *operand);
void qdp_plan_add_stage(qdp_plan *plan, const qdp_stage *stage);

/* A temporary with a packed row for each row of the group. */
qdp_operand_id qdp_plan_add_temporary(qdp_plan *plan, qdp_row_type type);

static inline bool qdp_plan_is_temporary(const qdp_plan *plan, qdp_operand_id id) {
    return id > QDP_RESULT && !plan->operands[id].range.buffer;
}

static inline qdp_row_type qdp_plan_type(const qdp_plan *plan, qdp_operand_id id) {
    return (qdp_row_type){plan->operands[id].view.dtype, plan->operands[id].view.width};
}

/* Of one row. */
static inline int64_t qdp_plan_result_bytes(const qdp_plan *plan) {
    return plan->operands[QDP_RESULT].view.row_stride;
}

/* Whether a row may go to the kernels in parts. If not, a window holds a whole row however wide it is. */
bool qdp_plan_takes_parts(const qdp_plan *plan);

/* The error for a verdict's key, unexplained. Its rows count from `first_row`. */
qdp_status qdp_plan_fail_row(const qdp_plan *plan, uint64_t key, int64_t first_row, qdp_error *err);

static inline int qdp_key_cause(uint64_t key) {
    return (int)(key >> QDP_KEY_DETAIL_BITS) & ((1 << QDP_KEY_CAUSE_BITS) - 1);
}

#endif
