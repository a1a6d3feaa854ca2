/* Caching pools of device, pinned and host memory. Memory that was exported waits in the cache behind a gate,
 * since its consumer may have queued work on it that no mark stands for. */
#include "runtime/pool.h"

#include "base/alloc.h"
#include "base/assert.h"
#include "base/bulk.h"
#include "base/size.h"
#include "runtime/lane.h"

/* Less than a fresh allocation would take. */
#define GATE_PATIENCE (100 * QDP_MICROSECOND)

static const char *const kind_names[] = {"GPU", "pinned", "host"};

static void gate_release(qdp_pools *pools, qdp_pool_gate *gate) {
    if (--gate->users) return;
    gate->next = pools->spare_gates;
    pools->spare_gates = gate;
}

/* A DLPack deleter only notes that a gate is needed: recording one there would disturb graph capture. If
 * this fails, the memory stays held back until the next try. */
static void record_gate(qdp_runtime *runtime) {
    qdp_backend *backend = runtime->backend;
    qdp_pools *pools = &runtime->pools;
    if (!pools->needs_gate) return;
    if (!pools->spare_gates && !(pools->spare_gates = qdp_calloc(1, sizeof *pools->spare_gates))) return;
    qdp_pool_gate *gate = pools->spare_gates;
    if (!gate->fence && backend->ops->fence_create(backend, false, &gate->fence, NULL)) return;
    if (backend->ops->fence_record_all(backend, gate->fence, NULL)) return;
    pools->spare_gates = gate->next;
    *gate = (qdp_pool_gate){.fence = gate->fence, .users = 1};
    *(pools->first_gate ? &pools->last_gate->next : &pools->first_gate) = gate;
    pools->last_gate = gate;
    pools->gates_recorded++;
    pools->needs_gate = false;
}

/* Waits for the gates up to this number, until the deadline. It drops the lock unless that is 0. */
static void pass_gates(qdp_runtime *runtime, uint64_t number, int64_t deadline) {
    qdp_pools *pools = &runtime->pools;
    for (bool passed = true; passed && pools->first_gate && pools->gates_passed < number;) {
        qdp_pool_gate *gate = pools->first_gate;
        gate->users++;
        if (deadline) pthread_mutex_unlock(&runtime->lock);
        passed = runtime->backend->ops->fence_wait(runtime->backend, gate->fence, deadline, true);
        if (deadline) qdp_mutex_lock(&runtime->lock);
        if (passed && gate == pools->first_gate) {
            pools->first_gate = gate->next;
            pools->gates_passed++;
            gate->users--;
        }
        gate_release(pools, gate);
    }
}

/* Takes cached memory that fits. Failing that, *gate is the first that would free some, or 0. */
static qdp_buffer *take_cached(qdp_runtime *runtime, qdp_mem kind, int64_t bytes, uint64_t *gate) {
    int64_t capacity = qdp_size_class(bytes);
    *gate = 0;
    for (qdp_buffer **link = &runtime->pools.cache[kind], *buffer; (buffer = *link); link = &buffer->next) {
        if (buffer->capacity < bytes || buffer->capacity > capacity) continue;
        if (buffer->gate > runtime->pools.gates_passed) {
            *gate = buffer->gate;
            continue;
        }
        *link = buffer->next;
        runtime->stats.pools[kind].cached_bytes -= (uint64_t)buffer->capacity;
        runtime->stats.pools[kind].active_bytes += (uint64_t)buffer->capacity;
        runtime->stats.pools[kind].reuses++;
        return buffer;
    }
    return NULL;
}

static qdp_buffer *reuse(qdp_runtime *runtime, qdp_mem kind, int64_t bytes) {
    uint64_t gate;
    qdp_buffer *buffer = take_cached(runtime, kind, bytes, &gate);
    if (buffer || !gate) return buffer;
    pass_gates(runtime, gate, 0);
    if (runtime->pools.gates_passed < gate) {
        /* A consumer that lags far behind must not make the pool grow without end. */
        bool is_full = (int64_t)runtime->stats.pools[kind].cached_bytes > runtime->options.cache_limit[kind];
        pass_gates(runtime, gate, is_full ? INT64_MAX : qdp_now() + GATE_PATIENCE);
    }
    return take_cached(runtime, kind, bytes, &gate);
}

static int64_t room_under_limit(const qdp_runtime *runtime, qdp_mem kind) {
    const qdp_pool_stats *stats = &runtime->stats.pools[kind];
    return runtime->options.memory_limit[kind] - (int64_t)(stats->active_bytes + stats->cached_bytes);
}

static int64_t free_bytes(qdp_runtime *runtime, qdp_mem kind) {
    int64_t available, total;
    if (kind == QDP_MEM_DEVICE) return runtime->backend->ops->free_bytes(runtime->backend);
    qdp_host_memory(&available, &total);
    return available;
}

static qdp_status allocate(qdp_runtime *runtime, qdp_mem kind, int64_t capacity, void **data,
                           qdp_error *err) {
    qdp_pool_stats *stats = &runtime->stats.pools[kind];
    if (capacity > room_under_limit(runtime, kind)) return QDP_ERR_MEMORY;
    qdp_status rc = QDP_ERR_MEMORY;
    stats->active_bytes += (uint64_t)capacity;
    pthread_mutex_unlock(&runtime->lock);
    /* Linux grants more than it has, and kills the process later. */
    if (!qdp_mem_is_on_host(runtime, kind) || capacity < 64 * QDP_MIB ||
        capacity <= free_bytes(runtime, kind)) {
        if (kind != QDP_MEM_HOST)
            rc = runtime->backend->ops->alloc(runtime->backend, kind, (size_t)capacity, data, err);
        else if ((*data = qdp_bulk_alloc((size_t)capacity)))
            rc = QDP_OK;
    }
    qdp_mutex_lock(&runtime->lock);
    if (rc)
        stats->active_bytes -= (uint64_t)capacity;
    else
        stats->allocations++;
    return rc;
}

static qdp_status fail_no_room(qdp_runtime *runtime, qdp_mem kind, int64_t bytes, qdp_error *err) {
    int64_t available = free_bytes(runtime, kind), allowed = qdp_max(room_under_limit(runtime, kind), 0);
    return qdp_fail(err, QDP_ERR_MEMORY,
                    "out of %s memory: %" PRId64 " bytes (%.2f GiB) are needed and %" PRId64
                    " bytes (%.2f GiB) are free%s",
                    kind_names[qdp_mem_is_on_host(runtime, kind) ? QDP_MEM_HOST : kind], bytes,
                    (double)bytes / QDP_GIB, qdp_min(available, allowed),
                    (double)qdp_min(available, allowed) / QDP_GIB,
                    allowed < available ? " under the engine's memory limit" : "");
}

static qdp_status take_new(qdp_runtime *runtime, qdp_mem kind, int64_t bytes, qdp_buffer **out,
                           qdp_error *err) {
    int64_t capacity = qdp_size_class(bytes);
    void *data = NULL;
    qdp_status rc = allocate(runtime, kind, capacity, &data, err);
    if (rc == QDP_ERR_MEMORY) {
        /* Bundles in flight may hold the last reference to memory that would make room. */
        while (runtime->busy_lanes)
            qdp_mark_wait(runtime, qdp_lane_last_mark(runtime->busy_lanes), INT64_MAX, false);
        qdp_pool_shrink(runtime, kind, 0, QDP_AWAIT_GATES);
        rc = allocate(runtime, kind, capacity = bytes, &data, err);
    }
    if (rc) return rc == QDP_ERR_MEMORY ? fail_no_room(runtime, kind, bytes, err) : rc;
    (*out)->memory.data = data;
    (*out)->kind = kind;
    (*out)->capacity = capacity;
    return QDP_OK;
}

qdp_status qdp_pool_take(qdp_runtime *runtime, qdp_mem kind, int64_t bytes, qdp_buffer **out,
                         qdp_error *err) {
    if (bytes > (qdp_mem_is_on_host(runtime, kind) ? INT64_MAX / 2 : runtime->backend->total_bytes))
        return fail_no_room(runtime, kind, bytes, err);
    if (kind == QDP_MEM_DEVICE) record_gate(runtime);
    qdp_buffer *buffer = reuse(runtime, kind, bytes);
    if (!buffer) {
        if (!(buffer = qdp_calloc(1, sizeof *buffer))) return qdp_fail_alloc(err, sizeof *buffer);
        qdp_status rc = take_new(runtime, kind, bytes, &buffer, err);
        if (rc) {
            free(buffer);
            return rc;
        }
    }
    qdp_pool_stats *stats = &runtime->stats.pools[kind];
    QDP_ASSERT(buffer->capacity >= bytes && buffer->history.count == 0);
    if (stats->peak_bytes < stats->active_bytes) stats->peak_bytes = stats->active_bytes;
    *out = buffer;
    return QDP_OK;
}

void qdp_pool_shrink(qdp_runtime *runtime, qdp_mem kind, int64_t keep, qdp_gate_policy gates) {
    qdp_pool_stats *stats = &runtime->stats.pools[kind];
    if ((int64_t)stats->cached_bytes <= keep) return;
    if (kind == QDP_MEM_DEVICE && gates != QDP_LEAVE_GATES) {
        record_gate(runtime);
        pass_gates(runtime, runtime->pools.gates_recorded, gates == QDP_AWAIT_GATES ? INT64_MAX : 0);
    }
    qdp_buffer *evicted = NULL;
    for (qdp_buffer **link = &runtime->pools.cache[kind], *buffer; (buffer = *link);) {
        bool is_gated = buffer->gate > runtime->pools.gates_passed && !runtime->backend->fault;
        if (buffer->capacity <= keep || is_gated) {
            if (buffer->capacity <= keep) keep -= buffer->capacity;
            link = &buffer->next;
            continue;
        }
        *link = buffer->next;
        buffer->next = evicted;
        evicted = buffer;
        stats->cached_bytes -= (uint64_t)buffer->capacity;
    }
    pthread_mutex_unlock(&runtime->lock);
    for (qdp_buffer *buffer; (buffer = evicted); free(buffer)) {
        evicted = buffer->next;
        if (kind == QDP_MEM_HOST)
            qdp_bulk_free(buffer->memory.data);
        else
            runtime->backend->ops->release(runtime->backend, kind, buffer->memory.data);
    }
    qdp_mutex_lock(&runtime->lock);
}

void qdp_pools_clear(qdp_runtime *runtime) {
    qdp_pools *pools = &runtime->pools;
    for (int kind = 0; kind < QDP_MEM_KINDS; kind++) qdp_pool_shrink(runtime, kind, 0, QDP_AWAIT_GATES);
    pass_gates(runtime, pools->gates_recorded, INT64_MAX);
    for (qdp_pool_gate *gate; (gate = pools->spare_gates); free(gate)) {
        pools->spare_gates = gate->next;
        if (gate->fence) runtime->backend->ops->fence_destroy(runtime->backend, gate->fence);
    }
}
