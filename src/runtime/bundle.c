/* Puts each command of a bundle on its lane, behind what its hazards demand. The commands are well formed. */
#include "runtime/bundle.h"

#include "base/assert.h"
#include "base/fault.h"
#include "base/trace.h"
#include "runtime/hazard.h"
#include "runtime/lane.h"
#include "runtime/retire.h"

static void start_foreign(qdp_runtime *runtime, qdp_buffer *buffer) {
    if (buffer->unfinished++ > 0) return;
    buffer->next_foreign = runtime->foreign;
    runtime->foreign = buffer;
}

/* Puts the lane behind all that was needed, and opens the span that the entry belongs to. */
static qdp_status enter_lane(qdp_bundle *bundle, const qdp_bundle_entry *entry, qdp_lane *lane,
                             qdp_error *err) {
    qdp_queue *queue = bundle->queue;
    if (entry->kind != QDP_COMMAND_COPY || !qdp_lane_may_gather(lane)) qdp_lane_flush(queue->runtime, lane);
    QDP_TRY(qdp_lane_settle(queue->runtime, lane, err));
    if (queue->failure.status) return qdp_fail_with(err, &queue->failure); /* as by a gathered copy */
    QDP_TRY(qdp_lane_open_span(queue->runtime, lane, bundle, err));
    queue->latest[entry->lane] = qdp_lane_last_mark(lane);
    return QDP_OK;
}

static qdp_status run(qdp_backend *backend, qdp_lane *lane, qdp_bundle_entry *entry, qdp_error *err) {
    if (entry->kind == QDP_COMMAND_KERNEL) {
        if (qdp_fault_due(QDP_FAULT_LAUNCH)) return qdp_fail(err, QDP_ERR_DEVICE, "cannot queue a kernel");
        return backend->ops->launch(backend, lane->handle, entry->kernel, entry->memory, err);
    }
    size_t bytes = (size_t)entry->bindings[0].range.bytes;
    if (entry->kind == QDP_COMMAND_FILL) {
        if (qdp_fault_due(QDP_FAULT_COPY)) return qdp_fail(err, QDP_ERR_DEVICE, "cannot queue a fill");
        if (bytes == 0) return QDP_OK;
        return backend->ops->fill(backend, lane->handle, entry->memory[0], entry->value, bytes, err);
    }
    QDP_ASSERT(lane->gathered_count < QDP_MAX_TRANSFERS);
    if (bytes)
        lane->gathered[lane->gathered_count++] = (qdp_transfer){entry->memory[0], entry->memory[1], bytes};
    return QDP_OK;
}

static qdp_status issue(qdp_bundle *bundle, qdp_bundle_entry *entry, qdp_error *err) {
    qdp_runtime *runtime = bundle->queue->runtime;
    qdp_backend *backend = runtime->backend;
    qdp_lane *lane;
    QDP_ASSERT(!runtime->needed_lanes);
    QDP_TRY(qdp_backend_check(backend, err));
    QDP_TRY(qdp_lane_of_queue(bundle->queue, entry->lane, &lane, err));
    for (int i = 0; i < entry->binding_count; i++) qdp_hazards_find(runtime, &entry->bindings[i]);
    QDP_TRY(enter_lane(bundle, entry, lane, err));

    qdp_mark mark = bundle->queue->latest[entry->lane];
    for (int i = 0; i < entry->binding_count; i++) {
        qdp_buffer *buffer = entry->bindings[i].range.buffer;
        qdp_hazards_note(runtime, &entry->bindings[i], mark);
        if (buffer->memory.foreign) start_foreign(runtime, buffer);
    }
    entry->was_issued = true;
    if (mark.span->is_timed && !mark.span->has_started) {
        QDP_TRY(backend->ops->fence_record(backend, lane->handle, mark.span->start, err));
        mark.span->has_started = true;
        mark.span->lane_id = entry->lane;
    }
    runtime->stats.commands++;
    return run(backend, lane, entry, err);
}

void qdp_bundle_commit(qdp_queue *queue) {
    qdp_bundle *bundle = queue->open;
    if (!bundle) return;
    qdp_trace_begin("qdp commit");
    queue->open = NULL;
    queue->flying_bundles++;
    queue->flying_bytes += bundle->bytes;
    queue->runtime->stats.commits++;
    bundle->holds = 1;
    for (qdp_bundle_entry *entry = bundle->first; entry; entry = entry->next) {
        qdp_error err;
        for (int i = 0; i < entry->binding_count; i++) entry->bindings[i].range.buffer->open_queue = NULL;
        if (!queue->failure.status && issue(bundle, entry, &err)) qdp_queue_fail(queue, &err);
    }
    for (int id = 0; id < QDP_LANES; id++)
        if (qdp_mark_is_pending(queue->latest[id]))
            qdp_lane_close_span(queue->runtime, queue->latest[id].lane);
    qdp_bundle_drop_hold(bundle);
    qdp_trace_end();
}
