/* The runtime's state. One lock guards all of it, and the functions here expect it to be held. */
#ifndef QDP_RUNTIME_INTERNAL_H
#define QDP_RUNTIME_INTERNAL_H

#include "base/system.h"
#include "runtime/queue.h"

typedef struct qdp_lane qdp_lane;
typedef struct qdp_span qdp_span;
typedef struct qdp_batch qdp_batch;

/* ---- lane.c: lanes, and points on them ---- */

/* Commands that follow one another on a lane, and the fence behind them. */
struct qdp_span {
    qdp_span *next;
    uint64_t number;
    qdp_batch *batch;
    void *fence, *start; /* `start` stands before the commands of a timed span */
    bool is_timed, has_started, is_copy;
    bool is_open;    /* its fence is not recorded yet */
    bool is_drained; /* its fence could not be recorded, so the lane was drained */
    int users;       /* the lane, and threads that wait for the fence without the lock */
};

/* The end of a span. `span` is valid only while the mark is pending. Zeroed is never pending. */
typedef struct {
    qdp_lane *lane;
    qdp_span *span;
    uint64_t number;
} qdp_mark;

enum { QDP_LANE_MEMORY = 16 };

/* These live as long as the runtime, so that marks may point at them. */
struct qdp_lane {
    qdp_lane *next, *next_busy, *next_needed;
    void *handle;
    bool is_foreign;
    uint64_t stream_id;
    int users;
    uint64_t opened, finished; /* counts of spans */
    qdp_span *first, *last;
    qdp_mark needed;                   /* the latest of its spans that the command at hand must follow */
    qdp_mark follows[QDP_LANE_MEMORY]; /* the latest waits, which need not be repeated */
    unsigned next_follows;
    qdp_transfer gathered[QDP_MAX_TRANSFERS]; /* copies of the open span that the back end has yet to get */
    size_t gathered_count;
};

static inline bool qdp_mark_is_pending(qdp_mark mark) {
    return mark.lane && mark.number > mark.lane->finished;
}
qdp_mark qdp_lane_last_mark(qdp_lane *lane);

/* A lane of the runtime's own, or with a stream the one that stands for it. Give it back by users--. */
qdp_status qdp_lane_acquire(qdp_runtime *runtime, void *stream, qdp_lane **out, qdp_error *err);
/* The next command must follow this mark. */
void qdp_lane_need(qdp_runtime *runtime, qdp_mark mark);
/* Queues one wait on `lane` for each other lane that was needed, and forgets the needs. */
qdp_status qdp_lane_settle(qdp_runtime *runtime, qdp_lane *lane, qdp_error *err);
/* Makes sure that the lane has an open span. */
qdp_status qdp_lane_open_span(qdp_runtime *runtime, qdp_lane *lane, qdp_batch *batch, qdp_error *err);
void qdp_lane_close_span(qdp_runtime *runtime, qdp_lane *lane);
/* Whether a copy with the present needs may run in any order with those that the lane has gathered. */
bool qdp_lane_may_gather(const qdp_lane *lane);
/* Hands the gathered copies to the back end, or fails their queue. Closing the span does that too. */
void qdp_lane_flush(qdp_runtime *runtime, qdp_lane *lane);
/* Retires the spans that have finished. */
void qdp_lane_poll(qdp_runtime *runtime, qdp_lane *lane);
void qdp_lanes_poll(qdp_runtime *runtime);
/* Drops the lock, and waits for a pending mark until the deadline. */
void qdp_mark_wait(qdp_runtime *runtime, qdp_mark mark, int64_t deadline, bool eager);
/* Frees what idle lanes hold; with `all`, the lanes too. */
void qdp_lanes_trim(qdp_runtime *runtime, bool all);

/* ---- timing.c: how long copies and kernels ran, and how long together ---- */

enum { QDP_TIMING_MEMORY = 16 };

typedef struct {
    void *anchor; /* a timed fence that was reached at anchor_time */
    int64_t anchor_time;
    struct {
        int64_t from, to;
    } recent[2][QDP_TIMING_MEMORY]; /* disjoint busy stretches: of kernels, and of copies */
    unsigned count[2];
} qdp_timing;

/* Takes the span's fence as the anchor, in exchange for the last. */
void qdp_timing_add(qdp_runtime *runtime, qdp_span *span);

/* ---- hazard.c: what each buffer has been through ---- */

typedef enum { QDP_WAS_READ, QDP_WAS_WRITTEN, QDP_WAS_WRITTEN_IN_SCOPE } qdp_access;
enum { QDP_HISTORY = 12 };

typedef struct {
    struct {
        qdp_mark mark;
        qdp_access access;
    } entries[QDP_HISTORY];
    int count;
    qdp_scope scope;
} qdp_history;

/* Tells qdp_lane_need all that the binding must follow. */
void qdp_hazards_find(qdp_runtime *runtime, const qdp_binding *binding);
/* Notes that the binding is used up to `mark`. Follows qdp_hazards_find. */
void qdp_hazards_note(qdp_runtime *runtime, const qdp_binding *binding, qdp_mark mark);
/* A pending mark that keeps the host from using the buffer in that role, or a zeroed one. */
qdp_mark qdp_hazards_first(const qdp_buffer *buffer, qdp_role role);

/* ---- buffer.c and pool.c ---- */

struct qdp_buffer {
    qdp_runtime *runtime;
    atomic_int references;
    qdp_loan memory;
    qdp_buffer *next; /* in its pool's cache, or among those whose release is due */

    /* Pooled memory. */
    qdp_mem kind;
    int64_t capacity; /* 0 if it is not pooled */
    bool is_exported;
    uint64_t gate; /* in the cache: it may be used once this many gates have passed */

    qdp_history history;
    qdp_queue *open_queue; /* whose open batch uses it */
    int unissued;          /* bindings in open or held batches */
    int unfinished;        /* bindings that were issued, of a foreign buffer */
    qdp_buffer *next_foreign;
};

void qdp_buffer_release_locked(qdp_buffer *buffer);

/* A fence behind all the work on the device, which exported memory must pass before it is used again. */
typedef struct qdp_pool_gate {
    struct qdp_pool_gate *next;
    void *fence;
    int users;
} qdp_pool_gate;

typedef struct {
    qdp_buffer *cache[QDP_MEM_KINDS]; /* the latest to be released comes first */
    qdp_pool_gate *first_gate, *last_gate, *spare_gates;
    uint64_t gates_recorded, gates_passed;
    bool needs_gate;
} qdp_pools;

typedef enum { QDP_LEAVE_GATES, QDP_POLL_GATES, QDP_AWAIT_GATES } qdp_gate_policy;

/* These two may drop the lock. */
qdp_status qdp_pool_take(qdp_runtime *runtime, qdp_mem kind, int64_t bytes, qdp_buffer **out, qdp_error *err);
/* Frees the oldest cached memory down to `keep` bytes, but for what is still behind a gate. */
void qdp_pool_shrink(qdp_runtime *runtime, qdp_mem kind, int64_t keep, qdp_gate_policy gates);
void qdp_pool_put(qdp_runtime *runtime, qdp_buffer *buffer);
void qdp_pools_clear(qdp_runtime *runtime);

/* ---- queue.c, batch.c and event.c ---- */

typedef struct qdp_entry {
    struct qdp_entry *next;
    qdp_command command;
    qdp_buffer *scratch;
    void *memory[QDP_MAX_BINDINGS + 1];
    bool was_issued;
    _Alignas(16) char kernel[];
} qdp_entry;

struct qdp_batch {
    qdp_batch *next; /* among those committed and not yet fully issued */
    qdp_queue *queue;
    qdp_entry *first, *last, *cursor;
    int commands;
    int64_t bytes;
    int holds; /* its unfinished spans, and one until it is fully issued */
};

struct qdp_queue {
    qdp_runtime *runtime;
    qdp_queue *next; /* among all */
    bool is_idle;
    qdp_lane *own_lanes[QDP_LANES], *stream_lane;
    qdp_mark latest[QDP_LANES];
    qdp_mark barrier;
    qdp_buffer *scratch;
    qdp_batch *open, *first_held, *last_held;
    int flying_batches;
    int64_t flying_bytes;
    qdp_error failure; /* its status is QDP_OK if there is none */
};

void qdp_queue_fail(qdp_queue *queue, const qdp_error *failure);
/* Commits the open batch, if there is one, and issues all that is not held. */
void qdp_batch_commit(qdp_queue *queue);
void qdp_batches_resume(qdp_runtime *runtime);
void qdp_batch_drop_hold(qdp_batch *batch);
/* Lets go of what the entry holds. */
void qdp_entry_free(qdp_runtime *runtime, qdp_entry *entry);

typedef struct {
    uint64_t value;
    qdp_mark mark;
} qdp_signal;

struct qdp_event {
    qdp_runtime *runtime;
    int references;
    uint64_t reached;
    qdp_signal *signals; /* issued and perhaps not reached, by rising value */
    size_t signal_count, signal_capacity;
    qdp_error failure; /* of every value that was not issued before it */
};

void qdp_event_release_locked(qdp_event *event);
void qdp_event_fail(qdp_event *event, const qdp_error *failure);
qdp_status qdp_event_add_signal(qdp_event *event, uint64_t value, qdp_mark mark, qdp_error *err);
/* If the value has been issued: true, and the mark to follow. */
bool qdp_event_find(qdp_event *event, uint64_t value, qdp_mark *mark);

/* ---- runtime.c ---- */

struct qdp_runtime {
    qdp_backend *backend;
    qdp_runtime_options options;
    pthread_mutex_t lock;
    pthread_cond_t changed; /* held commands were issued, or an event moved */
    qdp_runtime_stats stats;
    _Atomic qdp_scope scopes;
    unsigned ignored_hazards;

    qdp_lane *lanes, *busy_lanes, *needed_lanes;
    qdp_span *spare_spans[2]; /* untimed and timed */
    int fence_waiters;
    qdp_timing timing;

    qdp_pools pools;
    qdp_buffer *foreign; /* those with unfinished commands */
    qdp_buffer *due;     /* those whose release callback is due */

    qdp_queue *queues;
    bool must_resume; /* an event moved, so held commands may be free */
};

/* One step of a wait that polls: waits for the mark, or for any change if it is not pending, and drops the
 * lock meanwhile. */
qdp_status qdp_runtime_await(qdp_runtime *runtime, qdp_mark mark, bool eager, qdp_progress *progress,
                             qdp_error *err);

#endif
