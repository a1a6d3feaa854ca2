/* A batch from its commit, through the lanes, to its completion. */
#include "base/alloc.h"
#include "base/trace.h"
#include "runtime/internal.h"

/* An entry's bindings, and then its scratch. Returns false past the last. */
static bool binding_at(const qdp_entry *entry, int index, qdp_binding *binding) {
    if (index < QDP_MAX_BINDINGS)
        *binding = entry->command.bindings[index];
    else if (index == QDP_MAX_BINDINGS && entry->scratch)
        *binding = (qdp_binding){qdp_buffer_whole(entry->scratch), QDP_READ_WRITE, 0};
    else
        return false;
    return true;
}

static void count_foreign(qdp_runtime *runtime, qdp_buffer *buffer, int change) {
    if (!buffer->memory.foreign) return;
    if (buffer->unfinished == 0) {
        buffer->next_foreign = runtime->foreign;
        runtime->foreign = buffer;
    }
    if ((buffer->unfinished += change) > 0) return;
    qdp_buffer **link = &runtime->foreign;
    while (*link != buffer) link = &(*link)->next_foreign;
    *link = buffer->next_foreign;
}

void qdp_entry_free(qdp_runtime *runtime, qdp_entry *entry) {
    qdp_binding binding;
    for (int i = 0; binding_at(entry, i, &binding); i++) {
        if (entry->was_issued && binding.range.buffer) count_foreign(runtime, binding.range.buffer, -1);
        qdp_buffer_release_locked(binding.range.buffer);
    }
    if (entry->command.event) qdp_event_release_locked(entry->command.event);
    free(entry);
}

void qdp_batch_drop_hold(qdp_batch *batch) {
    if (--batch->holds) return;
    qdp_queue *queue = batch->queue;
    for (qdp_entry *entry; (entry = batch->first); qdp_entry_free(queue->runtime, entry))
        batch->first = entry->next;
    queue->flying_batches--;
    queue->flying_bytes -= batch->bytes;
    queue->runtime->stats.completions++;
    free(batch);
}

static qdp_status find_lane(qdp_queue *queue, qdp_lane_id id, qdp_lane **lane, qdp_error *err) {
    if (id == QDP_LANE_COMPUTE && queue->stream_lane) {
        *lane = queue->stream_lane;
        return QDP_OK;
    }
    if (!queue->own_lanes[id]) QDP_TRY(qdp_lane_acquire(queue->runtime, NULL, &queue->own_lanes[id], err));
    *lane = queue->own_lanes[id];
    return QDP_OK;
}

/* Puts the lane behind all that was needed, and gives the mark of what it runs next. */
static qdp_status enter_lane(qdp_batch *batch, qdp_lane_id id, qdp_lane *lane, bool is_copy, qdp_mark *mark,
                             qdp_error *err) {
    qdp_queue *queue = batch->queue;
    if (!is_copy || !qdp_lane_may_gather(lane)) qdp_lane_flush(queue->runtime, lane);
    qdp_lane_need(queue->runtime, queue->barrier);
    QDP_TRY(qdp_lane_settle(queue->runtime, lane, err));
    if (queue->failure.status) return qdp_fail_with(err, &queue->failure); /* as by a gathered copy */
    QDP_TRY(qdp_lane_open_span(queue->runtime, lane, batch, err));
    *mark = queue->latest[id] = qdp_lane_last_mark(lane);
    return QDP_OK;
}

static qdp_status run(qdp_backend *backend, qdp_lane *lane, qdp_entry *entry, qdp_error *err) {
    const qdp_command *command = &entry->command;
    size_t bytes = (size_t)command->bindings[0].range.bytes;
    bool is_kernel = command->kind == QDP_COMMAND_KERNEL;
    if (command->kind == QDP_COMMAND_COPY) {
        if (bytes)
            lane->gathered[lane->gathered_count++] =
                (qdp_transfer){entry->memory[0], entry->memory[1], bytes};
        return QDP_OK;
    }
    if (qdp_fault_due(is_kernel ? QDP_FAULT_LAUNCH : QDP_FAULT_COPY))
        return qdp_fail(err, QDP_ERR_DEVICE, "cannot queue a %s", is_kernel ? "kernel" : "fill");
    if (is_kernel) return backend->ops->launch(backend, lane->handle, entry->kernel, entry->memory, err);
    if (bytes == 0) return QDP_OK;
    return backend->ops->fill(backend, lane->handle, entry->memory[0], (uint8_t)command->value, bytes, err);
}

static qdp_status issue_work(qdp_batch *batch, qdp_entry *entry, qdp_error *err) {
    qdp_runtime *runtime = batch->queue->runtime;
    qdp_backend *backend = runtime->backend;
    qdp_binding binding;
    qdp_lane *lane;
    qdp_mark mark = {0};
    QDP_TRY(find_lane(batch->queue, entry->command.lane, &lane, err));
    for (int i = 0; binding_at(entry, i, &binding); i++)
        if (binding.range.buffer) qdp_hazards_find(runtime, &binding);
    QDP_TRY(
        enter_lane(batch, entry->command.lane, lane, entry->command.kind == QDP_COMMAND_COPY, &mark, err));
    for (int i = 0; binding_at(entry, i, &binding); i++) {
        qdp_buffer *buffer = binding.range.buffer;
        if (!buffer) continue;
        qdp_hazards_note(runtime, &binding, mark);
        count_foreign(runtime, buffer, 1);
        if (buffer->memory.data) entry->memory[i] = (char *)buffer->memory.data + binding.range.offset;
    }
    entry->was_issued = true;
    if (mark.span->is_timed && !mark.span->has_started) {
        QDP_TRY(backend->ops->fence_record(backend, lane->handle, mark.span->start, err));
        mark.span->has_started = true;
        mark.span->is_copy = entry->command.lane != QDP_LANE_COMPUTE;
    }
    runtime->stats.commands++;
    return run(backend, lane, entry, err);
}

/* Barriers, signals and waits all meet on the compute lane, so that one mark stands for each. */
static qdp_status issue_order(qdp_batch *batch, const qdp_command *command, qdp_mark awaited,
                              qdp_error *err) {
    qdp_queue *queue = batch->queue;
    qdp_lane *lane;
    qdp_mark mark = {0};
    QDP_TRY(find_lane(queue, QDP_LANE_COMPUTE, &lane, err));
    qdp_lane_need(queue->runtime, awaited);
    for (int id = 0; id < QDP_LANES && command->kind != QDP_COMMAND_WAIT; id++)
        qdp_lane_need(queue->runtime, queue->latest[id]);
    QDP_TRY(enter_lane(batch, QDP_LANE_COMPUTE, lane, false, &mark, err));
    qdp_lane_close_span(queue->runtime, lane);
    if (command->kind == QDP_COMMAND_SIGNAL)
        return qdp_event_add_signal(command->event, command->value, mark, err);
    queue->barrier = mark;
    return QDP_OK;
}

/* Returns false if the entry must be held. */
static bool issue(qdp_batch *batch, qdp_entry *entry) {
    qdp_queue *queue = batch->queue;
    const qdp_command *command = &entry->command;
    qdp_mark awaited = {0};
    qdp_error err;
    if (qdp_backend_check(queue->runtime->backend, &err)) qdp_queue_fail(queue, &err);
    if (!queue->failure.status && command->kind == QDP_COMMAND_WAIT &&
        !qdp_event_find(command->event, command->value, &awaited)) {
        if (!command->event->failure.status) return false;
        qdp_queue_fail(queue, &command->event->failure);
    }
    if (!queue->failure.status &&
        (command->kind <= QDP_COMMAND_KERNEL ? issue_work(batch, entry, &err)
                                             : issue_order(batch, command, awaited, &err)))
        qdp_queue_fail(queue, &err);
    if (queue->failure.status && command->kind == QDP_COMMAND_SIGNAL)
        qdp_event_fail(command->event, &queue->failure);
    for (int i = 0; i < QDP_MAX_BINDINGS; i++)
        if (command->bindings[i].range.buffer) command->bindings[i].range.buffer->unissued--;
    return true;
}

static void issue_committed(qdp_queue *queue) {
    for (qdp_batch *batch; (batch = queue->first_held); qdp_batch_drop_hold(batch)) {
        while (batch->cursor && issue(batch, batch->cursor)) batch->cursor = batch->cursor->next;
        for (int id = 0; id < QDP_LANES; id++)
            if (qdp_mark_is_pending(queue->latest[id]))
                qdp_lane_close_span(queue->runtime, queue->latest[id].lane);
        if (batch->cursor) return;
        queue->first_held = batch->next;
    }
}

void qdp_batches_resume(qdp_runtime *runtime) {
    if (!runtime->must_resume) return;
    while (runtime->must_resume) {
        runtime->must_resume = false;
        for (qdp_queue *queue = runtime->queues; queue; queue = queue->next) issue_committed(queue);
    }
    pthread_cond_broadcast(&runtime->changed);
}

void qdp_batch_commit(qdp_queue *queue) {
    qdp_batch *batch = queue->open;
    if (batch) {
        qdp_trace_begin("qdp commit");
        queue->open = NULL;
        for (const qdp_entry *entry = batch->first; entry; entry = entry->next)
            for (int i = 0; i < QDP_MAX_BINDINGS; i++)
                if (entry->command.bindings[i].range.buffer)
                    entry->command.bindings[i].range.buffer->open_queue = NULL;
        batch->cursor = batch->first;
        batch->holds = 1;
        *(queue->first_held ? &queue->last_held->next : &queue->first_held) = batch;
        queue->last_held = batch;
        queue->flying_batches++;
        queue->flying_bytes += batch->bytes;
        queue->runtime->stats.commits++;
        issue_committed(queue);
        qdp_trace_end();
    }
    qdp_batches_resume(queue->runtime);
}
