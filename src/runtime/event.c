/* An event is a copy of marks, which lapse by themselves, so nothing ever signals or frees one. */
#include "runtime/event.h"

#include "runtime/bundle.h"
#include "runtime/lane.h"

void qdp_event_record(qdp_buffer *buffer, qdp_event *event) {
    const qdp_history *history = &buffer->history;
    event->runtime = buffer->runtime;
    event->count = 0;
    qdp_mutex_lock(&buffer->runtime->lock);
    if (buffer->open_queue) qdp_bundle_commit(buffer->open_queue);
    for (int i = 0; i < history->count; i++) {
        qdp_mark mark = history->entries[i].mark;
        if (qdp_mark_is_pending(mark)) event->marks[event->count++] = mark;
    }
    pthread_mutex_unlock(&buffer->runtime->lock);
}

/* One of its marks that is still pending, or NULL. */
static const qdp_mark *first_pending(const qdp_event *event) {
    for (const qdp_mark *mark = event->marks; mark < event->marks + event->count; mark++) {
        if (qdp_mark_is_pending(*mark)) qdp_lane_poll(event->runtime, mark->lane);
        if (qdp_mark_is_pending(*mark)) return mark;
    }
    return NULL;
}

bool qdp_event_is_reached(const qdp_event *event) {
    if (event->count == 0) return true;
    qdp_mutex_lock(&event->runtime->lock);
    bool is_reached = first_pending(event) == NULL;
    pthread_mutex_unlock(&event->runtime->lock);
    return is_reached;
}

static bool implies_mark(const qdp_event *event, qdp_mark mark) {
    for (int i = 0; i < event->count; i++)
        if (event->marks[i].lane == mark.lane && event->marks[i].number >= mark.number) return true;
    return false;
}

bool qdp_event_implies(const qdp_event *later, const qdp_event *earlier) {
    for (int i = 0; i < earlier->count; i++)
        if (!implies_mark(later, earlier->marks[i])) return false;
    return true;
}

qdp_status qdp_event_wait(const qdp_event *event, qdp_progress *progress, qdp_error *err) {
    if (event->count == 0) return QDP_OK;
    qdp_runtime *runtime = event->runtime;
    qdp_status rc = QDP_OK;
    qdp_mutex_lock(&runtime->lock);
    const qdp_mark *mark = first_pending(event);
    if (mark) runtime->stats.host_waits++;
    for (; mark && !rc; mark = first_pending(event)) rc = qdp_mark_await(runtime, *mark, true, progress, err);
    pthread_mutex_unlock(&runtime->lock);
    return rc ? rc : qdp_backend_check(runtime->backend, err);
}
