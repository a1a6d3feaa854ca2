/* A command queue. Commands say what they touch, and the queue orders them by that alone: read after write,
 * write after write and write after read, across lanes and across queues, in the order of submission.
 *
 * Commands gather in an open bundle and reach the lanes when it is committed. If one cannot be queued, the
 * queue has failed: it drops the commands that follow, until qdp_queue_commit or qdp_queue_finish reports
 * the failure, once. */
#ifndef QDP_RUNTIME_QUEUE_H
#define QDP_RUNTIME_QUEUE_H

#include "runtime/buffer.h"
#include "runtime/event.h"

qdp_scope qdp_scope_open(qdp_runtime *runtime);

static inline qdp_command qdp_copy_command(qdp_lane_id lane, qdp_range to, qdp_range from) {
    return (qdp_command){QDP_COMMAND_COPY, lane, .bindings = {{to, QDP_WRITE, 0}, {from, QDP_READ, 0}}};
}

static inline qdp_command qdp_fill_command(qdp_lane_id lane, qdp_range to, uint8_t value) {
    return (qdp_command){QDP_COMMAND_FILL, lane, .bindings = {{to, QDP_WRITE, 0}}, .value = value};
}

/* An idle queue, or a new one. If `stream` is not NULL, it is the compute lane, and must stay valid until
 * the queue is released. On the CPU none of an earlier user's work is left on it: a call that is interrupted
 * waits there for its own kernels to stop, so they must not stand behind another's. */
qdp_status qdp_queue_acquire(qdp_runtime *runtime, void *stream, qdp_queue **out, qdp_error *err);
/* For calls that do not wait. They follow each other on one queue, whose limits then hold them back. */
qdp_status qdp_queue_acquire_any(qdp_runtime *runtime, void *stream, qdp_queue **out, qdp_error *err);
/* Commits, and gives the queue back without waiting. Accepts NULL. */
void qdp_queue_release(qdp_queue *queue);
/* The same, after waiting for its work. */
void qdp_queue_destroy(qdp_queue *queue);

/* Blocks while too much is in flight, and then adds one operation: commands that no commit will split. It
 * fails only if a command is malformed or the wait is interrupted, and then adds none. */
qdp_status qdp_queue_submit(qdp_queue *queue, const qdp_command *commands, size_t count,
                            qdp_progress *progress, qdp_error *err);
/* Its two halves, for a caller that must not block while it holds a lock. */
qdp_status qdp_queue_await_room(qdp_queue *queue, qdp_progress *progress, qdp_error *err);
qdp_status qdp_queue_append(qdp_queue *queue, const qdp_command *commands, size_t count, qdp_error *err);

/* All that the queue's compute lane runs from here on follows the event, which may be that of another
 * runtime on the same device. The host does not wait. It fails if that runtime's device has faulted. */
qdp_status qdp_queue_follow(qdp_queue *queue, const qdp_event *event, qdp_error *err);

qdp_status qdp_queue_commit(qdp_queue *queue, qdp_error *err);
/* Commits early if the lanes would otherwise run dry. */
void qdp_queue_keep_busy(qdp_queue *queue);
/* Commits, and waits for all of the queue's work. */
qdp_status qdp_queue_finish(qdp_queue *queue, qdp_error *err);

#endif
