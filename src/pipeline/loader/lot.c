/* Sizes lots, and cuts them into batches. */
#include "pipeline/loader/lot.h"

#include "base/assert.h"
#include "base/size.h"
#include "pipeline/verdict.h"

/* A batch that is kept holds its whole lot. A GPU writes this much in about the time of a launch and a wait,
 * and a CPU gains nothing from more than the smaller size. */
#define LARGEST_GPU_LOT (16 * QDP_MIB)
#define LARGEST_CPU_LOT QDP_MIB
enum { MOST_BATCHES = 16 };
/* That of an allocation on a GPU. Consumers such as JAX copy or refuse memory with less. */
enum { BATCH_ALIGNMENT = 256 };

int64_t qdp_lot_batches(const qdp_pipeline *pipeline, const qdp_plan *plan, int64_t batch_size) {
    bool is_gpu = qdp_runtime_backend(pipeline->runtime)->device >= 0;
    /* The scratch is what shrinks under a memory limit. */
    int64_t bytes =
        qdp_min(is_gpu ? LARGEST_GPU_LOT : LARGEST_CPU_LOT, pipeline->scratch_bytes / MOST_BATCHES);
    /* Few values may stand for much work, so the input and the states count too. */
    int64_t result_bytes = qdp_plan_result_bytes(plan);
    int64_t rows = bytes / qdp_max(result_bytes, plan->operands[QDP_INPUT].view.row_stride);
    int64_t amplitudes = bytes / (int64_t)qdp_dtype_size(plan->encoder.dtype);
    rows = qdp_min(rows, amplitudes >> qdp_min(plan->encoder.qubits, QDP_MAX_QUBITS));
    if (batch_size > rows || batch_size * result_bytes % BATCH_ALIGNMENT) return 1;
    return qdp_min(rows / batch_size, MOST_BATCHES);
}

qdp_status qdp_lot_fill(qdp_lot *lot, qdp_feed *feed, bool is_shared, qdp_progress *progress,
                        qdp_error *err) {
    qdp_error failure;
    if (!qdp_feed_next(feed, progress, &lot->result, &failure)) return QDP_OK;
    if (is_shared && failure.status != QDP_ERR_INTERRUPTED) qdp_feed_take_remains(feed, &lot->result);
    if (qdp_lot_is_empty(lot)) return qdp_fail_with(err, &failure);
    lot->failure = failure;
    return QDP_OK;
}

void qdp_lot_clear(qdp_lot *lot) {
    qdp_result_abandon(&lot->result);
    qdp_result_clear(&lot->result);
    lot->taken = 0;
    lot->failure.status = QDP_OK;
}

qdp_status qdp_lot_check(const qdp_lot *lot, int64_t rows, qdp_error *err) {
    if (lot->taken + rows <= lot->result.rows) return QDP_OK;
    QDP_ASSERT(lot->failure.status);
    return qdp_fail_with(err, &lot->failure);
}

qdp_status qdp_lot_await(qdp_lot *lot, int64_t rows, qdp_progress *progress, qdp_error *err) {
    qdp_verdict *verdict = lot->result.verdict;
    if (!verdict) return QDP_OK;
    QDP_TRY(qdp_verdict_wait(verdict, progress, err));
    uint64_t key = qdp_verdict_key(verdict);
    bool is_for_later = key != QDP_NO_BAD_ROW && key >= QDP_BAD_KEY(lot->taken + rows, 0, 0);
    return is_for_later ? QDP_OK : qdp_result_wait(&lot->result, progress, err);
}

qdp_status qdp_lot_take(qdp_lot *lot, int64_t rows, qdp_result *result, qdp_error *err) {
    const qdp_result *all = &lot->result;
    if (rows == all->rows && !lot->failure.status) {
        *result = *all;
        lot->result = (qdp_result){0};
        return QDP_OK;
    }
    qdp_buffer *part;
    int64_t row_bytes = qdp_result_row_bytes(all);
    QDP_TRY(qdp_buffer_create_part((qdp_range){all->values, lot->taken * row_bytes, rows * row_bytes}, &part,
                                   err));
    *result = (qdp_result){.values = part,
                           .first_row = all->first_row + lot->taken,
                           .rows = rows,
                           .width = all->width,
                           .dtype = all->dtype,
                           .qubits = all->qubits};
    lot->taken += rows;
    if (lot->taken == all->rows && !lot->failure.status) qdp_lot_clear(lot);
    return QDP_OK;
}
