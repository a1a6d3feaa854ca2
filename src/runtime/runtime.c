/* A runtime's life, and the housekeeping that its users ask for between their calls. */
#include "runtime/runtime.h"

#include "base/alloc.h"
#include "base/assert.h"
#include "base/size.h"
#include "runtime/lane.h"
#include "runtime/pool.h"

qdp_status qdp_runtime_create(qdp_backend *backend, const qdp_runtime_options *opt, qdp_runtime **out,
                              qdp_error *err) {
    qdp_runtime *runtime = *out = qdp_calloc(1, sizeof *runtime);
    if (!runtime) {
        backend->ops->destroy(backend);
        return qdp_fail_alloc(err, sizeof *runtime);
    }
    runtime->backend = backend;
    runtime->options = *opt;
    qdp_mutex_init(&runtime->lock);
    return QDP_OK;
}

qdp_backend *qdp_runtime_backend(const qdp_runtime *runtime) { return runtime->backend; }

void qdp_runtime_drain(qdp_runtime *runtime) {
    qdp_mutex_lock(&runtime->lock);
    /* Lanes are only ever added in front, so the walk survives dropping the lock. */
    for (qdp_lane *lane = runtime->lanes; lane; lane = lane->next)
        if (lane->last) qdp_mark_wait(runtime, qdp_lane_last_mark(lane), INT64_MAX, false);
    pthread_mutex_unlock(&runtime->lock);
}

static void collect(qdp_runtime *runtime, bool may_poll, bool may_free) {
    qdp_mutex_lock(&runtime->lock);
    if (may_poll) qdp_lanes_poll(runtime);
    for (int kind = may_free ? 0 : QDP_MEM_HOST; kind < QDP_MEM_KINDS; kind++)
        qdp_pool_shrink(runtime, kind, runtime->options.cache_limit[kind],
                        may_poll ? QDP_POLL_GATES : QDP_LEAVE_GATES);
    qdp_buffer *due = runtime->due;
    runtime->due = NULL;
    pthread_mutex_unlock(&runtime->lock);
    for (qdp_buffer *buffer; (buffer = due); free(buffer)) {
        due = buffer->next;
        buffer->memory.release(buffer->memory.owner);
    }
}

void qdp_runtime_collect(qdp_runtime *runtime) { collect(runtime, true, true); }

void qdp_runtime_collect_quietly(qdp_runtime *runtime, bool may_free) {
    bool is_cpu = runtime->backend->device < 0;
    collect(runtime, is_cpu, is_cpu || may_free);
}

static void release_idle_lanes(qdp_runtime *runtime) {
    for (qdp_queue *queue = runtime->queues; queue; queue = queue->next)
        for (int id = 0; id < QDP_LANES && queue->is_idle; id++) {
            if (queue->own_lanes[id]) queue->own_lanes[id]->users--;
            queue->own_lanes[id] = NULL;
        }
}

void qdp_runtime_trim(qdp_runtime *runtime, bool for_good) {
    qdp_runtime_collect(runtime);
    qdp_mutex_lock(&runtime->lock);
    for (int kind = 0; kind < QDP_MEM_KINDS; kind++) {
        if (for_good) runtime->options.cache_limit[kind] = 0;
        qdp_pool_shrink(runtime, kind, 0, QDP_AWAIT_GATES);
    }
    release_idle_lanes(runtime);
    qdp_lanes_trim(runtime, false);
    pthread_mutex_unlock(&runtime->lock);
    if (runtime->backend->ops->trim) runtime->backend->ops->trim(runtime->backend);
}

void qdp_runtime_destroy(qdp_runtime *runtime) {
    if (!runtime) return;
    qdp_runtime_drain(runtime);
    qdp_runtime_collect(runtime);
    qdp_mutex_lock(&runtime->lock);
    QDP_ASSERT(!runtime->busy_lanes && !runtime->pinned_marks && !runtime->foreign);
    qdp_pools_clear(runtime);
    release_idle_lanes(runtime);
    qdp_lanes_trim(runtime, true);
    for (qdp_queue *queue; (queue = runtime->queues); free(queue)) runtime->queues = queue->next;
    pthread_mutex_unlock(&runtime->lock);
    runtime->backend->ops->destroy(runtime->backend);
    pthread_mutex_destroy(&runtime->lock);
    free(runtime);
}

int64_t qdp_runtime_spare_bytes(qdp_runtime *runtime) {
    int64_t unused = runtime->backend->ops->free_bytes(runtime->backend);
    qdp_pool_stats pool = qdp_runtime_read_stats(runtime).pools[QDP_MEM_DEVICE];
    return qdp_min(unused + (int64_t)pool.cached_bytes,
                   runtime->options.memory_limit[QDP_MEM_DEVICE] - (int64_t)pool.active_bytes);
}

qdp_runtime_stats qdp_runtime_read_stats(qdp_runtime *runtime) {
    qdp_mutex_lock(&runtime->lock);
    qdp_lanes_poll(runtime);
    qdp_runtime_stats stats = runtime->stats;
    pthread_mutex_unlock(&runtime->lock);
    return stats;
}

#ifdef QDP_TESTING
void qdp_runtime_ignore_hazards(qdp_runtime *runtime, unsigned hazards) {
    qdp_mutex_lock(&runtime->lock);
    runtime->ignored_hazards = hazards;
    pthread_mutex_unlock(&runtime->lock);
}
#endif
