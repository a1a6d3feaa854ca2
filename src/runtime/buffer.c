/* Buffers as their users see them: making and releasing one, and handing it to the host or to a stream. */
#include "runtime/buffer.h"

#include "base/alloc.h"
#include "runtime/bundle.h"
#include "runtime/hazard.h"
#include "runtime/lane.h"
#include "runtime/pool.h"
#include "runtime/retire.h"

qdp_status qdp_buffer_create(qdp_runtime *runtime, qdp_mem kind, int64_t bytes, qdp_buffer **out,
                             qdp_error *err) {
    *out = NULL;
    if (bytes == 0) return qdp_buffer_wrap(runtime, &(qdp_loan){0}, out, err);
    qdp_mutex_lock(&runtime->lock);
    qdp_status rc = qdp_backend_check(runtime->backend, err);
    if (!rc) rc = qdp_pool_take(runtime, kind, bytes, out, err);
    pthread_mutex_unlock(&runtime->lock);
    if (rc) return rc;
    (*out)->runtime = runtime;
    (*out)->memory.bytes = bytes;
    (*out)->references = 1;
    return QDP_OK;
}

qdp_status qdp_buffer_wrap(qdp_runtime *runtime, const qdp_loan *loan, qdp_buffer **out, qdp_error *err) {
    qdp_buffer *buffer = *out = qdp_malloc(sizeof *buffer); /* calloc passes over glibc's thread cache */
    if (!buffer) {
        if (loan->release) loan->release(loan->owner);
        return qdp_fail_alloc(err, sizeof *buffer);
    }
    *buffer = (qdp_buffer){.runtime = runtime, .references = 1, .memory = *loan};
    return QDP_OK;
}

qdp_status qdp_buffer_create_part(qdp_range range, qdp_buffer **out, qdp_error *err) {
    qdp_loan loan = {.data = (char *)range.buffer->memory.data + range.offset, .bytes = range.bytes};
    QDP_TRY(qdp_buffer_wrap(range.buffer->runtime, &loan, out, err));
    (*out)->whole = qdp_buffer_retain(range.buffer);
    return QDP_OK;
}

qdp_buffer *qdp_buffer_retain(qdp_buffer *buffer) {
    atomic_fetch_add_explicit(&buffer->references, 1, memory_order_relaxed);
    return buffer;
}

void qdp_buffer_release(qdp_buffer *buffer) {
    if (!buffer || --buffer->references > 0) return;
    qdp_runtime *runtime = buffer->runtime;
    qdp_mutex_lock(&runtime->lock);
    qdp_buffer_retire(buffer);
    pthread_mutex_unlock(&runtime->lock);
}

void *qdp_buffer_data(const qdp_buffer *buffer) { return buffer->memory.data; }
bool qdp_buffer_is_pooled(const qdp_buffer *buffer) { return buffer->capacity > 0; }

qdp_range qdp_buffer_whole(qdp_buffer *buffer) { return (qdp_range){buffer, 0, buffer->memory.bytes}; }

/* Leaves in *mark what stands in the way. */
static bool is_ready(qdp_buffer *buffer, qdp_role role, qdp_mark *mark) {
    if (buffer->open_queue) qdp_bundle_commit(buffer->open_queue);
    while ((*mark = qdp_hazards_first(buffer, role)).lane) {
        qdp_lane_poll(buffer->runtime, mark->lane);
        if (qdp_mark_is_pending(*mark)) return false;
    }
    return true;
}

bool qdp_buffer_is_ready(qdp_buffer *buffer, qdp_role role) {
    qdp_mark mark;
    qdp_mutex_lock(&buffer->runtime->lock);
    bool ready = is_ready(buffer, role, &mark);
    pthread_mutex_unlock(&buffer->runtime->lock);
    return ready;
}

qdp_status qdp_buffer_wait(qdp_buffer *buffer, qdp_role role, qdp_progress *progress, qdp_error *err) {
    qdp_runtime *runtime = buffer->runtime;
    qdp_status rc = QDP_OK;
    qdp_mark mark;
    qdp_mutex_lock(&runtime->lock);
    for (bool counted = false; !rc && !is_ready(buffer, role, &mark); counted = true) {
        runtime->stats.host_waits += !counted;
        rc = qdp_mark_await(runtime, mark, role == QDP_READ, progress, err);
    }
    pthread_mutex_unlock(&runtime->lock);
    return rc ? rc : qdp_backend_check(runtime->backend, err);
}

qdp_status qdp_buffer_export(qdp_buffer *buffer, void *stream, qdp_error *err) {
    qdp_runtime *runtime = buffer->runtime;
    qdp_lane *lane;
    qdp_mutex_lock(&runtime->lock);
    buffer->is_exported = true;
    if (buffer->open_queue) qdp_bundle_commit(buffer->open_queue);
    qdp_status rc = qdp_backend_check(runtime->backend, err);
    if (!rc && stream != QDP_STREAM_NONE && qdp_hazards_first(buffer, QDP_READ).lane &&
        !(rc = qdp_lane_acquire(runtime, stream, &lane, err))) {
        qdp_hazards_find(runtime, &(qdp_binding){qdp_buffer_whole(buffer), QDP_READ, 0});
        rc = qdp_lane_settle(runtime, lane, err);
        lane->users--;
    }
    pthread_mutex_unlock(&runtime->lock);
    return rc;
}
