/* The caller's arrays and streams, as the runtime takes them. */
#ifndef QDP_PIPELINE_LEND_H
#define QDP_PIPELINE_LEND_H

#include "runtime/buffer.h"
#include "sources/source.h"

/* The runtime takes NULL for a lane of its own, so CUDA's legacy default stream goes by its other handle. It
 * also stands in for the per-thread default stream, which it synchronises with, since that handle would mean
 * another stream on each of our threads. */
static inline void *qdp_stream_or_default(void *stream) {
    void *legacy = (void *)1, *per_thread = (void *)2;
    return stream && stream != per_thread ? stream : legacy;
}

/* Refuses memory that is not on the runtime's device. `role` names it in the message. */
qdp_status qdp_check_device(qdp_runtime *runtime, const qdp_memory *memory, const char *role, qdp_error *err);

/* Checks that the runtime's kernels can use the array, and wraps it as a foreign buffer, which range->buffer
 * holds a reference to. The range runs from the array's first element to the buffer's end. release is as in
 * qdp_loan, and `role` names the array in messages. */
qdp_status qdp_lend(qdp_runtime *runtime, const qdp_memory *memory, const char *role, void (*release)(void *),
                    void *owner, qdp_range *range, qdp_error *err);

#endif
