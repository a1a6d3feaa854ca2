/* A lane's spans finish in the order in which they were opened, so two counts tell which marks are pending.
 * Nothing watches the fences: whoever polls or waits retires the spans that it finds finished. */
#include "runtime/lane.h"

#include "base/alloc.h"
#include "base/assert.h"
#include "base/trace.h"
#include "runtime/retire.h"
#include "runtime/timing.h"

qdp_mark qdp_lane_last_mark(qdp_lane *lane) { return (qdp_mark){lane, lane->last, lane->opened}; }

static qdp_lane *find_lane(qdp_runtime *runtime, bool is_foreign, uint64_t stream_id) {
    qdp_lane *unused = NULL;
    for (qdp_lane *lane = runtime->lanes; lane; lane = lane->next) {
        if (lane->is_foreign != is_foreign) continue;
        if (is_foreign && lane->stream_id == stream_id) return lane;
        if (!lane->users && !lane->first) unused = lane;
    }
    if (!unused && (unused = qdp_calloc(1, sizeof *unused))) {
        unused->is_foreign = is_foreign;
        unused->next = runtime->lanes;
        runtime->lanes = unused;
    }
    if (unused) memset(unused->follows, 0, sizeof unused->follows);
    return unused;
}

qdp_status qdp_lane_acquire(qdp_runtime *runtime, void *stream, qdp_lane **out, qdp_error *err) {
    qdp_backend *backend = runtime->backend;
    uint64_t stream_id = 0;
    if (stream && !backend->ops->stream_identify)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "a stream was given, but the CPU has none");
    if (stream) QDP_TRY(backend->ops->stream_identify(backend, stream, &stream_id, err));
    qdp_lane *lane = find_lane(runtime, stream != NULL, stream_id);
    if (!lane) return qdp_fail_alloc(err, sizeof *lane);
    if (stream) lane->handle = stream;
    if (!lane->handle) QDP_TRY(backend->ops->lane_create(backend, &lane->handle, err));
    lane->stream_id = stream_id;
    lane->users++;
    *out = lane;
    return QDP_OK;
}

qdp_status qdp_lane_of_queue(qdp_queue *queue, qdp_lane_id id, qdp_lane **out, qdp_error *err) {
    if (id == QDP_LANE_COMPUTE && queue->stream_lane) {
        *out = queue->stream_lane;
        return QDP_OK;
    }
    if (!queue->own_lanes[id]) QDP_TRY(qdp_lane_acquire(queue->runtime, NULL, &queue->own_lanes[id], err));
    *out = queue->own_lanes[id];
    return QDP_OK;
}

void qdp_lane_need(qdp_runtime *runtime, qdp_mark mark) {
    if (!qdp_mark_is_pending(mark) || mark.number <= mark.lane->needed.number) return;
    if (!mark.lane->needed.lane) {
        mark.lane->next_needed = runtime->needed_lanes;
        runtime->needed_lanes = mark.lane;
    }
    mark.lane->needed = mark;
}

static qdp_status follow(qdp_runtime *runtime, qdp_lane *lane, qdp_mark mark, qdp_error *err) {
    qdp_mark *known = NULL;
    for (int i = 0; i < QDP_LANE_MEMORY; i++)
        if (lane->follows[i].lane == mark.lane) known = &lane->follows[i];
    if (known && known->number >= mark.number) return QDP_OK;
    if (mark.span->is_open) qdp_lane_close_span(runtime, mark.lane);
    if (mark.span->is_drained) return QDP_OK;
    /* Time spent behind another lane is not this one's. */
    if (lane->last && lane->last->is_open && lane->last->has_started) qdp_lane_close_span(runtime, lane);
    qdp_lane_flush(runtime, lane); /* earlier copies need not wait */
    QDP_TRY(runtime->backend->ops->lane_wait(runtime->backend, lane->handle, mark.span->fence, err));
    runtime->stats.lane_waits++;
    *(known ? known : &lane->follows[lane->next_follows++ % QDP_LANE_MEMORY]) = mark;
    return QDP_OK;
}

qdp_status qdp_lane_settle(qdp_runtime *runtime, qdp_lane *lane, qdp_error *err) {
    qdp_status rc = QDP_OK;
    for (qdp_lane *producer; (producer = runtime->needed_lanes);) {
        if (!rc && producer != lane) rc = follow(runtime, lane, producer->needed, err);
        runtime->needed_lanes = producer->next_needed;
        producer->needed = (qdp_mark){0};
    }
    return rc;
}

static void span_free(qdp_backend *backend, qdp_span *span) {
    if (span->fence) backend->ops->fence_destroy(backend, span->fence);
    if (span->start) backend->ops->fence_destroy(backend, span->start);
    free(span);
}

static qdp_status span_take(qdp_runtime *runtime, bool is_timed, qdp_span **out, qdp_error *err) {
    qdp_backend *backend = runtime->backend;
    qdp_span *span = runtime->spare_spans[is_timed];
    if (span)
        runtime->spare_spans[is_timed] = span->next;
    else if (!(span = qdp_calloc(1, sizeof *span)))
        return qdp_fail_alloc(err, sizeof *span);
    *span = (qdp_span){.fence = span->fence, .start = span->start, .is_timed = is_timed, .users = 1};
    qdp_status rc = span->fence ? QDP_OK : backend->ops->fence_create(backend, is_timed, &span->fence, err);
    if (!rc && is_timed && !span->start) rc = backend->ops->fence_create(backend, true, &span->start, err);
    if (rc)
        span_free(backend, span);
    else
        *out = span;
    return rc;
}

static void span_release(qdp_runtime *runtime, qdp_span *span) {
    if (--span->users) return;
    if (span->has_started && !span->is_drained && !runtime->backend->fault) qdp_timing_add(runtime, span);
    span->next = runtime->spare_spans[span->is_timed];
    runtime->spare_spans[span->is_timed] = span;
}

qdp_status qdp_lane_open_span(qdp_runtime *runtime, qdp_lane *lane, qdp_bundle *bundle, qdp_error *err) {
    if (lane->last && lane->last->is_open) {
        QDP_ASSERT(lane->last->bundle == bundle);
        return QDP_OK;
    }
    qdp_span *span;
    QDP_TRY(span_take(runtime, bundle->bytes >= runtime->backend->timed_bytes, &span, err));
    span->number = ++lane->opened;
    span->bundle = bundle;
    span->is_open = true;
    bundle->holds++;
    if (lane->last) {
        lane->last->next = span;
    } else {
        lane->first = span;
        lane->next_busy = runtime->busy_lanes;
        runtime->busy_lanes = lane;
    }
    lane->last = span;
    return QDP_OK;
}

bool qdp_lane_may_gather(const qdp_lane *lane) {
    return lane->gathered_count < QDP_MAX_TRANSFERS && lane->needed.number < lane->opened;
}

void qdp_lane_flush(qdp_runtime *runtime, qdp_lane *lane) {
    if (!lane->gathered_count) return;
    qdp_backend *backend = runtime->backend;
    qdp_error err;
    qdp_status rc = qdp_fault_due(QDP_FAULT_COPY) ? qdp_fail(&err, QDP_ERR_DEVICE, "cannot queue a copy")
                                                  : backend->ops->copy(backend, lane->handle, lane->gathered,
                                                                       lane->gathered_count, &err);
    lane->gathered_count = 0;
    if (rc) qdp_queue_fail(lane->last->bundle->queue, &err);
}

void qdp_lane_close_span(qdp_runtime *runtime, qdp_lane *lane) {
    qdp_backend *backend = runtime->backend;
    qdp_span *span = lane->last;
    if (!span || !span->is_open) return;
    qdp_error err;
    span->is_open = false;
    qdp_lane_flush(runtime, lane);
    if (!backend->ops->fence_record(backend, lane->handle, span->fence, &err)) return;
    /* Nothing could tell us when these commands end, and their memory must outlive them. */
    backend->ops->lane_drain(backend, lane->handle);
    span->is_drained = true;
    qdp_queue_fail(span->bundle->queue, &err);
}

static void retire_up_to(qdp_runtime *runtime, qdp_lane *lane, uint64_t number) {
    if (lane->finished >= number) return;
    while (lane->finished < number) {
        qdp_span *span = lane->first;
        QDP_ASSERT(!span->is_open && span->number == lane->finished + 1);
        lane->first = span->next;
        lane->finished++;
        qdp_bundle_drop_hold(span->bundle);
        span_release(runtime, span);
    }
    if (lane->first) return;
    lane->last = NULL;
    qdp_lane **link = &runtime->busy_lanes;
    while (*link != lane) link = &(*link)->next_busy;
    *link = lane->next_busy;
}

void qdp_lane_poll(qdp_runtime *runtime, qdp_lane *lane) {
    qdp_backend *backend = runtime->backend;
    while (lane->first &&
           (lane->first->is_drained || backend->ops->fence_wait(backend, lane->first->fence, 0, false)))
        retire_up_to(runtime, lane, lane->first->number);
}

void qdp_lanes_poll(qdp_runtime *runtime) {
    for (qdp_lane *lane = runtime->busy_lanes, *next; lane; lane = next) {
        next = lane->next_busy;
        qdp_lane_poll(runtime, lane);
    }
}

void *qdp_mark_pin(qdp_runtime *runtime, qdp_mark mark) {
    QDP_ASSERT(qdp_mark_is_pending(mark) && !mark.span->is_open);
    mark.span->users++;
    runtime->pinned_marks++;
    return mark.span->is_drained ? NULL : mark.span->fence;
}

void qdp_mark_unpin(qdp_runtime *runtime, qdp_mark mark) {
    runtime->pinned_marks--;
    span_release(runtime, mark.span);
}

void qdp_mark_wait(qdp_runtime *runtime, qdp_mark mark, int64_t deadline, bool eager) {
    void *fence = qdp_mark_pin(runtime, mark);
    bool reached = true;
    if (fence) {
        pthread_mutex_unlock(&runtime->lock);
        reached = runtime->backend->ops->fence_wait(runtime->backend, fence, deadline, eager);
        qdp_mutex_lock(&runtime->lock);
    }
    if (reached) retire_up_to(runtime, mark.lane, mark.number);
    qdp_mark_unpin(runtime, mark);
}

qdp_status qdp_mark_await(qdp_runtime *runtime, qdp_mark mark, bool eager, qdp_progress *progress,
                          qdp_error *err) {
    int64_t deadline = qdp_progress_deadline(progress);
    qdp_trace_begin("qdp wait");
    qdp_mark_wait(runtime, mark, deadline, eager);
    qdp_trace_end();
    if (deadline == INT64_MAX || qdp_now() < deadline) return QDP_OK;
    pthread_mutex_unlock(&runtime->lock);
    qdp_status rc = qdp_progress_poll(progress, err);
    qdp_mutex_lock(&runtime->lock);
    return rc;
}

void qdp_lanes_trim(qdp_runtime *runtime, bool all) {
    qdp_backend *backend = runtime->backend;
    if (runtime->busy_lanes || runtime->pinned_marks) return; /* a wait may refer to any lane */
    for (qdp_lane *lane = runtime->lanes; lane; lane = lane->next) {
        if (lane->is_foreign || lane->users || !lane->handle) continue;
        backend->ops->lane_destroy(backend, lane->handle);
        lane->handle = NULL;
    }
    if (!all) return;
    for (qdp_lane *lane; (lane = runtime->lanes); free(lane)) runtime->lanes = lane->next;
    for (int timed = 0; timed < 2; timed++)
        for (qdp_span *span; (span = runtime->spare_spans[timed]); span_free(backend, span))
            runtime->spare_spans[timed] = span->next;
    if (runtime->timing.anchor) backend->ops->fence_destroy(backend, runtime->timing.anchor);
}
