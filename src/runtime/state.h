/* The runtime's state. One lock guards all of it. The files that work on it form layers, and each calls only
 * those before it here:
 *
 *   timing, retire, lane, hazard, pool, bundle   expect the lock to be held, and are for this folder alone
 *   runtime, buffer, event, queue                take the lock */
#ifndef QDP_RUNTIME_STATE_H
#define QDP_RUNTIME_STATE_H

#include "base/system.h"
#include "runtime/types.h"

typedef struct qdp_bundle qdp_bundle;

/* ---- Lanes ---- */

/* Commands that follow one another on a lane, and the fence behind them. */
struct qdp_span {
    qdp_span *next;
    uint64_t number;
    qdp_bundle *bundle;
    void *fence, *start; /* `start` stands before the commands of a timed span */
    bool is_timed, has_started;
    qdp_lane_id lane_id; /* of the command that started it */
    bool is_open;        /* its fence is not recorded yet */
    bool is_drained;     /* its fence could not be recorded, so the lane was drained */
    int users;           /* the lane, and threads that use the fence without the lock */
};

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

/* ---- How long copies and kernels ran, and how long together ---- */

enum { QDP_TIMING_MEMORY = 16 };

/* Unpacking counts as computing too. */
enum { QDP_TIMING_COMPUTE, QDP_TIMING_COPY, QDP_TIMING_UNPACK, QDP_TIMING_KINDS };

typedef struct {
    void *anchor; /* a timed fence that was reached at anchor_time */
    int64_t anchor_time;
    struct {
        int64_t from, to;
    } recent[QDP_TIMING_KINDS][QDP_TIMING_MEMORY]; /* disjoint busy stretches */
    unsigned count[QDP_TIMING_KINDS];
} qdp_timing;

/* ---- Buffers and pools ---- */

typedef enum { QDP_WAS_READ, QDP_WAS_WRITTEN, QDP_WAS_WRITTEN_IN_SCOPE } qdp_access;

typedef struct {
    struct {
        qdp_mark mark;
        qdp_access access;
    } entries[QDP_HISTORY];
    int count;
    qdp_scope scope;
} qdp_history;

struct qdp_buffer {
    qdp_runtime *runtime;
    atomic_int references;
    qdp_loan memory;
    qdp_buffer *whole; /* a reference, if this is a part of another */
    qdp_buffer *next;  /* in its pool's cache, or among those whose release is due */

    /* Pooled memory. */
    qdp_mem kind;
    int64_t capacity; /* 0 if it is not pooled */
    bool is_exported;
    uint64_t gate; /* in the cache: it may be used once this many gates have passed */

    qdp_history history;
    qdp_queue *open_queue; /* whose open bundle uses it */
    int unfinished;        /* bindings that were issued, of a foreign buffer */
    qdp_buffer *next_foreign;
};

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

/* ---- Queues ---- */

/* A command in a bundle. */
typedef struct qdp_bundle_entry {
    struct qdp_bundle_entry *next;
    qdp_command_kind kind;
    qdp_lane_id lane;
    uint8_t value;
    bool was_issued;
    void *memory[QDP_MAX_BINDINGS + 1]; /* by the command's own numbers; the last is the scratch */
    /* Those in use, without gaps, and then the scratch if there is one. Each holds a reference. */
    int binding_count;
    qdp_binding bindings[QDP_MAX_BINDINGS + 1];
    _Alignas(16) char kernel[];
} qdp_bundle_entry;

struct qdp_bundle {
    qdp_queue *queue;
    qdp_bundle_entry *first, *last;
    int commands;
    int64_t bytes;
    int holds; /* its unfinished spans, and one while it is being issued */
};

struct qdp_queue {
    qdp_runtime *runtime;
    qdp_queue *next; /* among all */
    bool is_idle;
    qdp_lane *own_lanes[QDP_LANES], *stream_lane;
    qdp_mark latest[QDP_LANES];
    qdp_buffer *scratch;
    qdp_bundle *open;
    int flying_bundles;
    int64_t flying_bytes;
    qdp_error failure; /* its status is QDP_OK if there is none */
};

/* The first failure stays. */
static inline void qdp_queue_fail(qdp_queue *queue, const qdp_error *failure) {
    if (!queue->failure.status) queue->failure = *failure;
}

/* ---- The whole ---- */

struct qdp_runtime {
    qdp_backend *backend;
    qdp_runtime_options options;
    pthread_mutex_t lock;
    qdp_runtime_stats stats;
    _Atomic qdp_scope scopes;
    unsigned ignored_hazards;

    qdp_lane *lanes, *busy_lanes, *needed_lanes;
    qdp_span *spare_spans[2]; /* untimed and timed */
    int pinned_marks;
    qdp_timing timing;

    qdp_pools pools;
    qdp_buffer *foreign; /* those with unfinished commands */
    qdp_buffer *due;     /* those whose release callback is due */

    qdp_queue *queues;
};

static inline bool qdp_mem_is_on_host(const qdp_runtime *runtime, qdp_mem kind) {
    return kind == QDP_MEM_HOST || runtime->backend->device < 0;
}

#endif
