/* The words in which kernels report the first bad row. The host reads one where it lies, so that learning
 * the verdict costs no copy and no wait of its own. */
#ifndef QDP_PIPELINE_VERDICT_H
#define QDP_PIPELINE_VERDICT_H

#include "encodings/kernel.h"
#include "pipeline/pipeline.h"
#include "runtime/queue.h"

struct qdp_verdict {
    qdp_verdict_word *word;
    qdp_buffer *host, *device; /* for QDP_BIND_VERDICT and QDP_BIND_DEVICE_VERDICT */
    /* The pool's own. */
    qdp_verdicts *pool;
    qdp_verdict *next;
    uint64_t *device_word;
};

qdp_status qdp_verdicts_create(qdp_runtime *runtime, qdp_verdicts **out, qdp_error *err);
/* After the runtime has drained and collected. Accepts NULL. */
void qdp_verdicts_destroy(qdp_verdicts *pool);

/* A verdict with no bad row, for kernels on that queue. */
qdp_status qdp_verdict_take(qdp_verdicts *pool, qdp_queue *queue, qdp_verdict **out, qdp_error *err);
/* It returns to the pool once its kernels are done. Accepts NULL. */
void qdp_verdict_release(qdp_verdict *verdict);

static inline uint64_t qdp_verdict_key(const qdp_verdict *verdict) {
    return __atomic_load_n(&verdict->word->first_bad, __ATOMIC_RELAXED);
}

/* Waits for every kernel that reports to it. */
static inline qdp_status qdp_verdict_wait(qdp_verdict *verdict, qdp_progress *progress, qdp_error *err) {
    return qdp_buffer_wait(verdict->host, QDP_READ, progress, err);
}

/* Must follow any failure of the queue, which may have lost the command that resets the verdict. */
static inline void qdp_verdict_abandon(qdp_verdict *verdict) {
    __atomic_store_n(&verdict->word->abandoned, 1, __ATOMIC_RELAXED);
}

#endif
