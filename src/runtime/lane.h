/* Lanes, their spans, and waits for marks: by other lanes and by the host. */
#ifndef QDP_RUNTIME_LANE_H
#define QDP_RUNTIME_LANE_H

#include "base/progress.h"
#include "runtime/state.h"

qdp_mark qdp_lane_last_mark(qdp_lane *lane);

/* A lane of the runtime's own, or with a stream the one that stands for it. Give it back by users--. */
qdp_status qdp_lane_acquire(qdp_runtime *runtime, void *stream, qdp_lane **out, qdp_error *err);
/* The lane that runs the queue's commands of that id. The queue keeps it. */
qdp_status qdp_lane_of_queue(qdp_queue *queue, qdp_lane_id id, qdp_lane **out, qdp_error *err);
/* The next command must follow this mark. */
void qdp_lane_need(qdp_runtime *runtime, qdp_mark mark);
/* Queues one wait on `lane` for each other lane that was needed, and forgets the needs. */
qdp_status qdp_lane_settle(qdp_runtime *runtime, qdp_lane *lane, qdp_error *err);
/* Makes sure that the lane has an open span. */
qdp_status qdp_lane_open_span(qdp_runtime *runtime, qdp_lane *lane, qdp_bundle *bundle, qdp_error *err);
void qdp_lane_close_span(qdp_runtime *runtime, qdp_lane *lane);
/* Whether a copy with the present needs may run in any order with those that the lane has gathered. */
bool qdp_lane_may_gather(const qdp_lane *lane);
/* Hands the gathered copies to the back end, or fails their queue. Closing the span does that too. */
void qdp_lane_flush(qdp_runtime *runtime, qdp_lane *lane);
/* Retires the spans that have finished. */
void qdp_lane_poll(qdp_runtime *runtime, qdp_lane *lane);
void qdp_lanes_poll(qdp_runtime *runtime);
/* Keeps a pending mark's fence as it is while the lock is dropped. NULL if its lane was drained instead. */
void *qdp_mark_pin(qdp_runtime *runtime, qdp_mark mark);
void qdp_mark_unpin(qdp_runtime *runtime, qdp_mark mark);
/* Drops the lock, and waits for a pending mark until the deadline. */
void qdp_mark_wait(qdp_runtime *runtime, qdp_mark mark, int64_t deadline, bool eager);
/* The same until progress is due to be polled, which it then is. So call it until the mark has passed. */
qdp_status qdp_mark_await(qdp_runtime *runtime, qdp_mark mark, bool eager, qdp_progress *progress,
                          qdp_error *err);
/* Frees what idle lanes hold; with `all`, the lanes too. */
void qdp_lanes_trim(qdp_runtime *runtime, bool all);

#endif
