/* Reference-counted memory that remembers which queued commands read and write it. */
#ifndef QDP_RUNTIME_BUFFER_H
#define QDP_RUNTIME_BUFFER_H

#include "base/progress.h"
#include "runtime/runtime.h"

/* From the pool; the contents are undefined. An empty buffer has no storage. */
qdp_status qdp_buffer_create(qdp_runtime *runtime, qdp_mem kind, int64_t bytes, qdp_buffer **out,
                             qdp_error *err);

qdp_status qdp_buffer_wrap(qdp_runtime *runtime, const qdp_loan *loan, qdp_buffer **out, qdp_error *err);

/* A buffer for some of another's bytes, which keeps all of them. No work on those bytes may be unfinished,
 * and from here on the part is the only way to them. */
qdp_status qdp_buffer_create_part(qdp_range range, qdp_buffer **out, qdp_error *err);

qdp_buffer *qdp_buffer_retain(qdp_buffer *buffer);
/* Accepts NULL, and never calls the back end. */
void qdp_buffer_release(qdp_buffer *buffer);

void *qdp_buffer_data(const qdp_buffer *buffer);
bool qdp_buffer_is_pooled(const qdp_buffer *buffer);
qdp_range qdp_buffer_whole(qdp_buffer *buffer);

/* Waits until the host may use the buffer in that role, and commits whatever that takes. A wait to read is
 * eager, and a wait to write is not. */
qdp_status qdp_buffer_wait(qdp_buffer *buffer, qdp_role role, qdp_progress *progress, qdp_error *err);
/* Whether qdp_buffer_wait would return at once. */
bool qdp_buffer_is_ready(qdp_buffer *buffer, qdp_role role);

/* Gives the buffer to a consumer outside the runtime. Unless the stream is QDP_STREAM_NONE, its later work
 * follows the buffer's writers. Once released, the memory goes back into use only after all that was queued
 * on the device by then. */
qdp_status qdp_buffer_export(qdp_buffer *buffer, void *stream, qdp_error *err);

#endif
