#include "base/alloc.h"
#include "runtime/internal.h"

qdp_scope qdp_scope_open(qdp_runtime *runtime) {
    return atomic_fetch_add_explicit(&runtime->scopes, 1, memory_order_relaxed) + 1;
}

void qdp_queue_fail(qdp_queue *queue, const qdp_error *failure) {
    if (queue->failure.status) return;
    queue->failure = *failure;
    queue->runtime->must_resume = true; /* to drop what it holds */
}

static qdp_queue *find_idle(qdp_runtime *runtime, bool may_be_busy) {
    qdp_queue **link = &runtime->queues;
    while (*link && (!(*link)->is_idle || ((*link)->flying_batches && !may_be_busy))) link = &(*link)->next;
    if (!*link && (*link = qdp_calloc(1, sizeof **link))) {
        (*link)->runtime = runtime;
        (*link)->is_idle = true;
    }
    return *link;
}

static qdp_status acquire(qdp_runtime *runtime, void *stream, bool may_be_busy, qdp_queue **out,
                          qdp_error *err) {
    *out = NULL;
    qdp_mutex_lock(&runtime->lock);
    qdp_queue *queue = find_idle(runtime, may_be_busy);
    qdp_status rc = queue ? qdp_backend_check(runtime->backend, err) : qdp_fail_alloc(err, sizeof *queue);
    if (!rc && stream) rc = qdp_lane_acquire(runtime, stream, &queue->stream_lane, err);
    if (!rc) {
        queue->is_idle = false;
        queue->barrier = (qdp_mark){0};
        *out = queue;
    }
    pthread_mutex_unlock(&runtime->lock);
    return rc;
}

qdp_status qdp_queue_acquire(qdp_runtime *runtime, void *stream, qdp_queue **out, qdp_error *err) {
    return acquire(runtime, stream, runtime->backend->device >= 0, out, err);
}

qdp_status qdp_queue_acquire_any(qdp_runtime *runtime, void *stream, qdp_queue **out, qdp_error *err) {
    return acquire(runtime, stream, true, out, err);
}

/* The oldest of the queue's spans that is still running, or a zeroed mark. */
static qdp_mark oldest_work(qdp_queue *queue) {
    for (qdp_lane *lane = queue->runtime->busy_lanes; lane; lane = lane->next_busy)
        for (qdp_span *span = lane->first; span; span = span->next)
            if (span->batch->queue == queue) return (qdp_mark){lane, span, span->number};
    return (qdp_mark){0};
}

static void await_all(qdp_queue *queue) {
    queue->runtime->stats.host_waits += queue->flying_batches > 0;
    while (queue->flying_batches)
        (void)qdp_runtime_await(queue->runtime, oldest_work(queue), true, NULL, NULL);
}

static void give_back(qdp_queue *queue, bool drain) {
    if (!queue) return;
    qdp_runtime *runtime = queue->runtime;
    qdp_mutex_lock(&runtime->lock);
    qdp_batch_commit(queue);
    if (queue->first_held) {
        qdp_error err;
        (void)qdp_fail(&err, QDP_ERR_INTERRUPTED, "a queue was closed while it waited for an event");
        qdp_queue_fail(queue, &err);
        qdp_batches_resume(runtime);
    }
    if (drain) await_all(queue);
    if (queue->stream_lane) queue->stream_lane->users--;
    qdp_buffer_release_locked(queue->scratch);
    queue->stream_lane = NULL;
    queue->scratch = NULL;
    queue->failure.status = QDP_OK;
    queue->is_idle = true;
    pthread_mutex_unlock(&runtime->lock);
}

void qdp_queue_release(qdp_queue *queue) { give_back(queue, false); }
void qdp_queue_destroy(qdp_queue *queue) { give_back(queue, true); }

static qdp_status validate(const qdp_queue *queue, const qdp_command *command, qdp_error *err) {
    const qdp_binding *bindings = command->bindings;
    for (int i = 0; i < QDP_MAX_BINDINGS; i++) {
        const qdp_range *range = &bindings[i].range;
        if (!range->buffer) continue;
        if (!(bindings[i].role & QDP_READ_WRITE))
            return qdp_fail(err, QDP_ERR_ARGUMENT, "buffer %d of a command has no declared role", i);
        if (range->buffer->runtime != queue->runtime)
            return qdp_fail(err, QDP_ERR_ARGUMENT, "buffer %d of a command belongs to another engine", i);
        if (range->offset < 0 || range->bytes < 0 ||
            range->offset > range->buffer->memory.bytes - range->bytes)
            return qdp_fail(err, QDP_ERR_ARGUMENT, "view %d of a command lies outside its buffer", i);
    }
    bool writes_first = bindings[0].range.buffer && bindings[0].role & QDP_WRITE;
    bool reads_second = bindings[1].range.buffer && bindings[1].role & QDP_READ;
    bool is_whole = (unsigned)command->lane < QDP_LANES;
    switch (command->kind) {
    case QDP_COMMAND_COPY:
        is_whole &= writes_first && reads_second && bindings[0].range.bytes == bindings[1].range.bytes;
        break;
    case QDP_COMMAND_FILL: is_whole &= writes_first; break;
    case QDP_COMMAND_KERNEL: is_whole &= command->kernel != NULL; break;
    case QDP_COMMAND_BARRIER: break;
    case QDP_COMMAND_SIGNAL:
    case QDP_COMMAND_WAIT: is_whole &= command->event != NULL; break;
    }
    return is_whole ? QDP_OK : qdp_fail(err, QDP_ERR_ARGUMENT, "a command lacks a buffer, role or argument");
}

/* A queue's kernels share one scratch buffer. This may drop the lock. */
static qdp_status fit_scratch(qdp_queue *queue, const qdp_command *command, qdp_error *err) {
    qdp_runtime *runtime = queue->runtime;
    if (command->kind != QDP_COMMAND_KERNEL) return QDP_OK;
    int64_t bytes = (int64_t)runtime->backend->ops->scratch_bytes(runtime->backend, command->kernel);
    while (bytes && (!queue->scratch || queue->scratch->memory.bytes < bytes)) {
        qdp_buffer *larger;
        pthread_mutex_unlock(&runtime->lock);
        qdp_status rc = qdp_buffer_create(runtime, QDP_MEM_DEVICE, bytes, &larger, err);
        qdp_mutex_lock(&runtime->lock);
        if (rc) return rc;
        bool is_needed = !queue->scratch || queue->scratch->memory.bytes < bytes;
        qdp_buffer_release_locked(is_needed ? queue->scratch : larger);
        if (is_needed) queue->scratch = larger;
    }
    return QDP_OK;
}

/* Returns whether the batch should be committed as soon as the operation ends. */
static bool bind(qdp_queue *queue, const qdp_command *command) {
    bool is_urgent = command->kind == QDP_COMMAND_SIGNAL;
    for (int i = 0; i < QDP_MAX_BINDINGS; i++) {
        qdp_buffer *buffer = command->bindings[i].range.buffer;
        if (!buffer) continue;
        qdp_buffer_retain(buffer);
        buffer->open_queue = queue;
        buffer->unissued++;
        queue->open->bytes += command->bindings[i].range.bytes;
        is_urgent |= buffer->memory.foreign; /* another queue may reach it through another buffer */
    }
    if (command->event) command->event->references++;
    return is_urgent;
}

static qdp_status record(qdp_queue *queue, const qdp_command *command, bool *is_urgent, qdp_error *err) {
    if (!queue->open && !(queue->open = qdp_calloc(1, sizeof *queue->open)))
        return qdp_fail_alloc(err, sizeof *queue->open);
    qdp_batch *batch = queue->open;
    batch->queue = queue;
    qdp_entry *entry = qdp_malloc(sizeof *entry + command->kernel_bytes);
    if (!entry) return qdp_fail_alloc(err, sizeof *entry + command->kernel_bytes);
    *entry = (qdp_entry){.command = *command};
    if (command->kind == QDP_COMMAND_KERNEL) {
        memcpy(entry->kernel, command->kernel, command->kernel_bytes);
        if (queue->scratch) entry->scratch = qdp_buffer_retain(queue->scratch);
    }
    *is_urgent |= bind(queue, command);
    *(batch->first ? &batch->last->next : &batch->first) = entry;
    batch->last = entry;
    batch->commands++;
    return QDP_OK;
}

/* Another queue's open batch came first, so it must reach the lanes first. */
static void commit_earlier_users(qdp_queue *queue, const qdp_command *command) {
    for (int i = 0; i < QDP_MAX_BINDINGS; i++) {
        const qdp_buffer *buffer = command->bindings[i].range.buffer;
        if (buffer && buffer->open_queue && buffer->open_queue != queue) qdp_batch_commit(buffer->open_queue);
    }
}

qdp_status qdp_queue_append(qdp_queue *queue, const qdp_command *commands, size_t count, qdp_error *err) {
    qdp_runtime *runtime = queue->runtime;
    for (size_t i = 0; i < count; i++) QDP_TRY(validate(queue, &commands[i], err));
    qdp_status rc = QDP_OK;
    qdp_error failure;
    bool is_urgent = false;
    qdp_mutex_lock(&runtime->lock);
    for (size_t i = 0; i < count && !rc; i++) rc = fit_scratch(queue, &commands[i], &failure);
    for (size_t i = 0; i < count; i++) commit_earlier_users(queue, &commands[i]);
    for (size_t i = 0; i < count; i++) {
        if (!rc && !queue->failure.status) rc = record(queue, &commands[i], &is_urgent, &failure);
        if (rc) qdp_queue_fail(queue, &failure);
        if (queue->failure.status && commands[i].kind == QDP_COMMAND_SIGNAL)
            qdp_event_fail(commands[i].event, &queue->failure);
    }
    const qdp_batch *batch = queue->open;
    if (is_urgent || queue->failure.status ||
        (batch && (batch->commands >= runtime->options.commit_commands ||
                   batch->bytes >= runtime->options.commit_bytes)))
        qdp_batch_commit(queue);
    pthread_mutex_unlock(&runtime->lock);
    return QDP_OK;
}

static bool is_full(const qdp_queue *queue) {
    const qdp_runtime_options *opt = &queue->runtime->options;
    return queue->flying_batches >= opt->flight_batches || queue->flying_bytes >= opt->flight_bytes;
}

qdp_status qdp_queue_await_room(qdp_queue *queue, qdp_progress *progress, qdp_error *err) {
    qdp_runtime *runtime = queue->runtime;
    qdp_status rc = QDP_OK;
    qdp_mutex_lock(&runtime->lock);
    if (is_full(queue)) qdp_lanes_poll(runtime);
    runtime->stats.host_waits += is_full(queue);
    while (!rc && is_full(queue)) rc = qdp_runtime_await(runtime, oldest_work(queue), false, progress, err);
    pthread_mutex_unlock(&runtime->lock);
    return rc;
}

qdp_status qdp_queue_submit(qdp_queue *queue, const qdp_command *commands, size_t count,
                            qdp_progress *progress, qdp_error *err) {
    QDP_TRY(qdp_queue_await_room(queue, progress, err));
    return qdp_queue_append(queue, commands, count, err);
}

static qdp_status commit_and_report(qdp_queue *queue, bool drain, qdp_error *err) {
    qdp_mutex_lock(&queue->runtime->lock);
    qdp_batch_commit(queue);
    if (drain) await_all(queue);
    qdp_status rc = queue->failure.status ? qdp_fail_with(err, &queue->failure)
                                          : qdp_backend_check(queue->runtime->backend, err);
    queue->failure.status = QDP_OK;
    pthread_mutex_unlock(&queue->runtime->lock);
    return rc;
}

qdp_status qdp_queue_commit(qdp_queue *queue, qdp_error *err) { return commit_and_report(queue, false, err); }
qdp_status qdp_queue_finish(qdp_queue *queue, qdp_error *err) { return commit_and_report(queue, true, err); }

void qdp_queue_keep_busy(qdp_queue *queue) {
    qdp_runtime *runtime = queue->runtime;
    int64_t enough = 2 * runtime->options.commit_bytes;
    qdp_mutex_lock(&runtime->lock);
    if (queue->open && queue->flying_bytes >= enough) qdp_lanes_poll(runtime);
    if (queue->flying_bytes < enough) qdp_batch_commit(queue);
    pthread_mutex_unlock(&runtime->lock);
}
