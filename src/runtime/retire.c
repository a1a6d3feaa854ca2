/* A bundle holds its buffers until its last span is retired, so a buffer that ends here is in nobody's use.
 */
#include "runtime/retire.h"

#include <stdlib.h>

#include "base/assert.h"

static void cache(qdp_runtime *runtime, qdp_buffer *buffer) {
    QDP_ASSERT(runtime->stats.pools[buffer->kind].active_bytes >= (uint64_t)buffer->capacity);
    qdp_pools *pools = &runtime->pools;
    bool is_gated = buffer->is_exported && !qdp_mem_is_on_host(runtime, buffer->kind);
    pools->needs_gate |= is_gated;
    buffer->gate = is_gated ? pools->gates_recorded + 1 : 0;
    buffer->is_exported = false;
    buffer->history.count = 0;
    buffer->next = pools->cache[buffer->kind];
    pools->cache[buffer->kind] = buffer;
    runtime->stats.pools[buffer->kind].active_bytes -= (uint64_t)buffer->capacity;
    runtime->stats.pools[buffer->kind].cached_bytes += (uint64_t)buffer->capacity;
}

void qdp_buffer_retire(qdp_buffer *buffer) {
    QDP_ASSERT(buffer->references == 0 && !buffer->open_queue && buffer->unfinished == 0);
    qdp_runtime *runtime = buffer->runtime;
    if (buffer->capacity) {
        cache(runtime, buffer);
    } else if (buffer->whole) {
        buffer->whole->is_exported |= buffer->is_exported;
        qdp_buffer_release_locked(buffer->whole);
        free(buffer);
    } else if (buffer->memory.release) {
        buffer->next = runtime->due;
        runtime->due = buffer;
    } else {
        free(buffer);
    }
}

void qdp_buffer_release_locked(qdp_buffer *buffer) {
    if (buffer && --buffer->references == 0) qdp_buffer_retire(buffer);
}

static void finish_foreign(qdp_runtime *runtime, qdp_buffer *buffer) {
    QDP_ASSERT(buffer->unfinished > 0);
    if (--buffer->unfinished > 0) return;
    qdp_buffer **link = &runtime->foreign;
    while (*link != buffer) link = &(*link)->next_foreign;
    *link = buffer->next_foreign;
}

static void entry_free(qdp_runtime *runtime, qdp_bundle_entry *entry) {
    for (int i = 0; i < entry->binding_count; i++) {
        qdp_buffer *buffer = entry->bindings[i].range.buffer;
        if (entry->was_issued && buffer->memory.foreign) finish_foreign(runtime, buffer);
        qdp_buffer_release_locked(buffer);
    }
    free(entry);
}

void qdp_bundle_drop_hold(qdp_bundle *bundle) {
    qdp_queue *queue = bundle->queue;
    QDP_ASSERT(bundle->holds > 0 && queue->flying_bundles > 0 && queue->flying_bytes >= bundle->bytes);
    if (--bundle->holds) return;
    while (bundle->first) {
        qdp_bundle_entry *entry = bundle->first;
        bundle->first = entry->next;
        entry_free(queue->runtime, entry);
    }
    queue->flying_bundles--;
    queue->flying_bytes -= bundle->bytes;
    queue->runtime->stats.completions++;
    free(bundle);
}
