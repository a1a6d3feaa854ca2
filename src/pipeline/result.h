/* Rows of a result whose kernels are queued, and the means to learn whether every row was good. */
#ifndef QDP_PIPELINE_RESULT_H
#define QDP_PIPELINE_RESULT_H

#include "pipeline/plan.h"
#include "sources/source.h"

typedef struct {
    qdp_buffer *values;      /* rows x width of dtype, packed */
    int64_t first_row, rows; /* in the source that was fed */
    int64_t width;
    qdp_dtype dtype;
    int qubits; /* of the states that the values are, or that they came from */
    /* These are NULL once every row is known to be good. */
    qdp_verdict *verdict;
    qdp_plan *plan;     /* words the cause of a bad row */
    qdp_source *source; /* names it; NULL if it has nothing to add */
} qdp_result;           /* zeroed is empty */

/* Waits for the kernels, whichever operands they write. A bad row is an explained error, at this and every
 * later call. */
qdp_status qdp_result_wait(qdp_result *result, qdp_progress *progress, qdp_error *err);
/* The same error, for kernels that have finished. It changes nothing, so threads may share the result. */
qdp_status qdp_result_report(const qdp_result *result, qdp_error *err);
/* Tells the kernels that nobody wants these values. */
void qdp_result_abandon(qdp_result *result);
void qdp_result_clear(qdp_result *result);

static inline int64_t qdp_result_row_bytes(const qdp_result *result) {
    return result->width * (int64_t)qdp_dtype_size(result->dtype);
}

#endif
