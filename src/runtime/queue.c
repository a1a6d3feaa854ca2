/* Checks commands, gathers them in a queue's open bundle, and decides when that is committed. */
#include "runtime/queue.h"

#include "base/alloc.h"
#include "base/assert.h"
#include "runtime/bundle.h"
#include "runtime/lane.h"
#include "runtime/retire.h"

qdp_scope qdp_scope_open(qdp_runtime *runtime) {
    return atomic_fetch_add_explicit(&runtime->scopes, 1, memory_order_relaxed) + 1;
}

static qdp_queue *find_idle(qdp_runtime *runtime, bool may_be_busy) {
    qdp_queue **link = &runtime->queues;
    while (*link && (!(*link)->is_idle || ((*link)->flying_bundles && !may_be_busy))) link = &(*link)->next;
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
        QDP_ASSERT(!queue->open && !queue->failure.status);
        queue->is_idle = false;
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

/* The oldest of the queue's spans that is still running. Each flying bundle has one. */
static qdp_mark oldest_work(qdp_queue *queue) {
    for (qdp_lane *lane = queue->runtime->busy_lanes; lane; lane = lane->next_busy)
        for (qdp_span *span = lane->first; span; span = span->next)
            if (span->bundle->queue == queue) return (qdp_mark){lane, span, span->number};
    return (qdp_mark){0};
}

static void await_all(qdp_queue *queue) {
    queue->runtime->stats.host_waits += queue->flying_bundles > 0;
    while (queue->flying_bundles) (void)qdp_mark_await(queue->runtime, oldest_work(queue), true, NULL, NULL);
}

static void give_back(qdp_queue *queue, bool drain) {
    if (!queue) return;
    qdp_runtime *runtime = queue->runtime;
    qdp_mutex_lock(&runtime->lock);
    qdp_bundle_commit(queue);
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

static void bind(qdp_bundle_entry *entry, int number, qdp_binding binding) {
    qdp_buffer *buffer = qdp_buffer_retain(binding.range.buffer);
    entry->bindings[entry->binding_count++] = binding;
    if (buffer->memory.data) entry->memory[number] = (char *)buffer->memory.data + binding.range.offset;
}

/* Sets *is_urgent if the bundle should be committed as soon as the operation ends. */
static qdp_status record(qdp_queue *queue, const qdp_command *command, bool *is_urgent, qdp_error *err) {
    if (!queue->open) {
        queue->open = qdp_malloc(sizeof *queue->open);
        if (!queue->open) return qdp_fail_alloc(err, sizeof *queue->open);
        *queue->open = (qdp_bundle){.queue = queue};
    }
    qdp_bundle *bundle = queue->open;
    qdp_bundle_entry *entry = qdp_malloc(sizeof *entry + command->kernel_bytes);
    if (!entry) return qdp_fail_alloc(err, sizeof *entry + command->kernel_bytes);
    memset(entry, 0,
           offsetof(qdp_bundle_entry, bindings)); /* few of those are used, and they are most of it */
    entry->kind = command->kind;
    entry->lane = command->lane;
    entry->value = command->value;
    for (int i = 0; i < QDP_MAX_BINDINGS; i++) {
        qdp_buffer *buffer = command->bindings[i].range.buffer;
        if (!buffer) continue;
        QDP_ASSERT(!buffer->open_queue || buffer->open_queue == queue);
        bind(entry, i, command->bindings[i]);
        buffer->open_queue = queue;
        bundle->bytes += command->bindings[i].range.bytes;
        *is_urgent |= buffer->memory.foreign; /* another queue may reach it through another buffer */
    }
    if (command->kind == QDP_COMMAND_KERNEL) {
        memcpy(entry->kernel, command->kernel, command->kernel_bytes);
        if (queue->scratch)
            bind(entry, QDP_MAX_BINDINGS, (qdp_binding){qdp_buffer_whole(queue->scratch), QDP_READ_WRITE, 0});
    }
    *(bundle->first ? &bundle->last->next : &bundle->first) = entry;
    bundle->last = entry;
    bundle->commands++;
    return QDP_OK;
}

/* Another queue's open bundle came first, so it must reach the lanes first. */
static void commit_earlier_users(qdp_queue *queue, const qdp_command *command) {
    for (int i = 0; i < QDP_MAX_BINDINGS; i++) {
        const qdp_buffer *buffer = command->bindings[i].range.buffer;
        if (buffer && buffer->open_queue && buffer->open_queue != queue)
            qdp_bundle_commit(buffer->open_queue);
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
    for (size_t i = 0; i < count && !rc && !queue->failure.status; i++)
        rc = record(queue, &commands[i], &is_urgent, &failure);
    if (rc) qdp_queue_fail(queue, &failure);
    const qdp_bundle *bundle = queue->open;
    if (is_urgent || queue->failure.status ||
        (bundle && (bundle->commands >= runtime->options.commit_commands ||
                    bundle->bytes >= runtime->options.commit_bytes)))
        qdp_bundle_commit(queue);
    pthread_mutex_unlock(&runtime->lock);
    return QDP_OK;
}

static bool is_full(const qdp_queue *queue) {
    const qdp_runtime_options *opt = &queue->runtime->options;
    return queue->flying_bundles >= opt->flight_bundles || queue->flying_bytes >= opt->flight_bytes;
}

qdp_status qdp_queue_await_room(qdp_queue *queue, qdp_progress *progress, qdp_error *err) {
    qdp_runtime *runtime = queue->runtime;
    qdp_status rc = QDP_OK;
    qdp_mutex_lock(&runtime->lock);
    if (is_full(queue)) qdp_lanes_poll(runtime);
    runtime->stats.host_waits += is_full(queue);
    while (!rc && is_full(queue)) rc = qdp_mark_await(runtime, oldest_work(queue), false, progress, err);
    pthread_mutex_unlock(&runtime->lock);
    return rc;
}

qdp_status qdp_queue_submit(qdp_queue *queue, const qdp_command *commands, size_t count,
                            qdp_progress *progress, qdp_error *err) {
    QDP_TRY(qdp_queue_await_room(queue, progress, err));
    return qdp_queue_append(queue, commands, count, err);
}

static qdp_status follow_own(qdp_queue *queue, const qdp_event *event, qdp_error *err) {
    qdp_runtime *runtime = queue->runtime;
    qdp_lane *lane;
    qdp_mutex_lock(&runtime->lock);
    qdp_status rc = qdp_lane_of_queue(queue, QDP_LANE_COMPUTE, &lane, err);
    if (!rc) {
        for (int i = 0; i < event->count; i++) qdp_lane_need(runtime, event->marks[i]);
        rc = qdp_lane_settle(runtime, lane, err);
    }
    pthread_mutex_unlock(&runtime->lock);
    return rc;
}

static qdp_status follow_fence(qdp_queue *queue, void *fence, qdp_error *err) {
    qdp_runtime *runtime = queue->runtime;
    qdp_lane *lane;
    qdp_mutex_lock(&runtime->lock);
    qdp_status rc = qdp_lane_of_queue(queue, QDP_LANE_COMPUTE, &lane, err);
    if (!rc) rc = runtime->backend->ops->lane_wait(runtime->backend, lane->handle, fence, err);
    if (!rc) runtime->stats.lane_waits++;
    pthread_mutex_unlock(&runtime->lock);
    return rc;
}

/* It never holds both locks, since two runtimes may follow each other at once. */
static qdp_status follow_other(qdp_queue *queue, const qdp_event *event, qdp_error *err) {
    qdp_runtime *other = event->runtime;
    qdp_status rc = QDP_OK;
    qdp_mutex_lock(&other->lock);
    for (int i = 0; i < event->count && !rc; i++) {
        qdp_mark mark = event->marks[i];
        if (!qdp_mark_is_pending(mark)) continue;
        void *fence = qdp_mark_pin(other, mark);
        pthread_mutex_unlock(&other->lock);
        if (fence) rc = follow_fence(queue, fence, err);
        qdp_mutex_lock(&other->lock);
        qdp_mark_unpin(other, mark);
    }
    pthread_mutex_unlock(&other->lock);
    return rc;
}

qdp_status qdp_queue_follow(qdp_queue *queue, const qdp_event *event, qdp_error *err) {
    if (event->count == 0) return QDP_OK;
    QDP_ASSERT(event->runtime->backend->device == queue->runtime->backend->device);
    QDP_TRY(qdp_backend_check(event->runtime->backend, err));
    return event->runtime == queue->runtime ? follow_own(queue, event, err) : follow_other(queue, event, err);
}

static qdp_status commit_and_report(qdp_queue *queue, bool drain, qdp_error *err) {
    qdp_mutex_lock(&queue->runtime->lock);
    qdp_bundle_commit(queue);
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
    if (queue->flying_bytes < enough) qdp_bundle_commit(queue);
    pthread_mutex_unlock(&runtime->lock);
}
