/* The values that pass between the runtime and its users, and the runtime's words:
 *   lane    runs commands in order: a CUDA stream, or a thread
 *   bundle  the commands of one queue that are committed together
 *   span    those of a bundle that follow one another on one lane, and the fence behind them
 *   mark    the end of a span, as a point on its lane
 *   event   the marks of a buffer at some moment, for another runtime to follow */
#ifndef QDP_RUNTIME_TYPES_H
#define QDP_RUNTIME_TYPES_H

#include "runtime/backend.h"

typedef struct qdp_runtime qdp_runtime;
typedef struct qdp_buffer qdp_buffer;
typedef struct qdp_queue qdp_queue;
typedef struct qdp_lane qdp_lane;
typedef struct qdp_span qdp_span;

typedef struct {
    int commit_commands;  /* a queue commits its open bundle at this many commands ... */
    int64_t commit_bytes; /* ... or bytes read and written */
    int flight_bundles;   /* a queue with this many committed and unfinished blocks its submitter ... */
    int64_t flight_bytes; /* ... as it does with this many bytes */
    int64_t memory_limit[QDP_MEM_KINDS]; /* active and cached bytes together */
    int64_t cache_limit[QDP_MEM_KINDS];
} qdp_runtime_options;

typedef struct {
    uint64_t commands, commits, completions, lane_waits, host_waits;
    int64_t copy_time, compute_time, overlap_time, unpack_time;
    qdp_pool_stats pools[QDP_MEM_KINDS];
} qdp_runtime_stats;

enum { QDP_READ_AFTER_WRITE = 1, QDP_WRITE_AFTER_WRITE = 2, QDP_WRITE_AFTER_READ = 4 };

typedef enum { QDP_READ = 1, QDP_WRITE = 2, QDP_READ_WRITE = 3 } qdp_role;

/* A view of some of a buffer's bytes. It holds no reference, and shares the buffer's hazards. */
typedef struct {
    qdp_buffer *buffer;
    int64_t offset, bytes;
} qdp_range;

typedef struct {
    void *data;
    int64_t bytes;
    /* Foreign memory is the caller's: any use counts as both a read and a write, and is ordered against
     * every other foreign buffer that overlaps it. Otherwise this buffer is the only way to these bytes. */
    bool foreign;
    void (*release)(void *owner); /* optional: see qdp_runtime_collect; on failure it is called at once */
    void *owner;
} qdp_loan;

/* Uploads are fastest on one lane. Downloads take the other, since the link carries both ways at once.
 * Pages are opened on a lane that never stands behind a caller's work. */
typedef enum { QDP_LANE_COMPUTE, QDP_LANE_COPY, QDP_LANE_DOWNLOAD, QDP_LANE_UNPACK, QDP_LANES } qdp_lane_id;

/* Writes that name the same scope promise to be disjoint, and are not ordered among themselves. */
typedef uint64_t qdp_scope;

typedef struct {
    qdp_range range; /* with no buffer, the binding is unused */
    qdp_role role;
    qdp_scope scope; /* or 0 */
} qdp_binding;

typedef enum {
    QDP_COMMAND_COPY, /* an upload, a download or a copy on the device */
    QDP_COMMAND_FILL,
    QDP_COMMAND_KERNEL
} qdp_command_kind;

typedef struct {
    qdp_command_kind kind;
    qdp_lane_id lane;
    qdp_binding bindings[QDP_MAX_BINDINGS];
    const void *kernel; /* copied at submission */
    size_t kernel_bytes;
    uint8_t value; /* to fill with */
} qdp_command;

/* It is pending until its lane has passed it, and `span` is valid only that long. Zeroed is never pending. */
typedef struct {
    qdp_lane *lane;
    qdp_span *span;
    uint64_t number;
} qdp_mark;

enum { QDP_HISTORY = 12 }; /* the most marks that a buffer keeps */

/* It holds nothing and may be copied, but its runtime must outlive it. Zeroed, it has been reached. */
typedef struct {
    qdp_runtime *runtime;
    int count;
    qdp_mark marks[QDP_HISTORY];
} qdp_event;

#endif
