/* A back end is a table of functions over memory, lanes and fences. A lane runs what it is given in order,
 * and beside other lanes. The runtime decides all ordering; a back end decides none. */
#ifndef QDP_RUNTIME_BACKEND_H
#define QDP_RUNTIME_BACKEND_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"

typedef enum { QDP_MEM_DEVICE, QDP_MEM_PINNED, QDP_MEM_HOST, QDP_MEM_KINDS } qdp_mem;

enum { QDP_MAX_BINDINGS = 10, QDP_MAX_TRANSFERS = 16 };

typedef struct {
    void *to;
    const void *from;
    size_t bytes;
} qdp_transfer;

typedef struct qdp_backend qdp_backend;

/* Only alloc, release, lane_drain and fence_wait may block. */
typedef struct {
    void (*destroy)(qdp_backend *);

    /* For device and pinned memory. QDP_ERR_MEMORY means that there is no room. */
    qdp_status (*alloc)(qdp_backend *, qdp_mem, size_t bytes, void **out, qdp_error *);
    void (*release)(qdp_backend *, qdp_mem, void *memory);
    int64_t (*free_bytes)(qdp_backend *);
    /* Optional: refuses a range that kernels could not use. */
    qdp_status (*check_range)(qdp_backend *, const void *start, size_t bytes, qdp_error *);
    /* Optional: whether all of a range of the caller's host memory can be uploaded from where it lies. */
    bool (*is_pinned)(qdp_backend *, const void *start, size_t bytes);

    qdp_status (*lane_create)(qdp_backend *, void **lane, qdp_error *);
    void (*lane_destroy)(qdp_backend *, void *lane);
    void (*lane_drain)(qdp_backend *, void *lane);
    /* The fence may be another back end's on this device, which may be destroyed before the wait is over. */
    qdp_status (*lane_wait)(qdp_backend *, void *lane, void *fence, qdp_error *);
    /* Optional: checks a caller's stream, which then serves as a lane. *id is never used for another. */
    qdp_status (*stream_identify)(qdp_backend *, void *stream, uint64_t *id, qdp_error *);

    /* Up to QDP_MAX_TRANSFERS, in any order among themselves. */
    qdp_status (*copy)(qdp_backend *, void *lane, const qdp_transfer *, size_t count, qdp_error *);
    qdp_status (*fill)(qdp_backend *, void *lane, void *to, uint8_t value, size_t bytes, qdp_error *);
    size_t (*scratch_bytes)(qdp_backend *, const void *kernel);
    /* The memory is that of the bindings, and then the scratch. Both arguments outlive the kernel. */
    qdp_status (*launch)(qdp_backend *, void *lane, const void *kernel, void *const memory[], qdp_error *);

    qdp_status (*fence_create)(qdp_backend *, bool timed, void **fence, qdp_error *);
    void (*fence_destroy)(qdp_backend *, void *fence);
    /* Waits that were queued for an earlier recording keep their meaning. */
    qdp_status (*fence_record)(qdp_backend *, void *lane, void *fence, qdp_error *);
    /* Optional: records a fence behind all the work on the device, ours or not. */
    qdp_status (*fence_record_all)(qdp_backend *, void *fence, qdp_error *);
    /* True once the fence is reached, or the device has faulted; false at the deadline (by qdp_now; 0 only
     * asks). An eager wait spends a core to return sooner. */
    bool (*fence_wait)(qdp_backend *, void *fence, int64_t deadline, bool eager);
    /* The time from one timed fence to another, both reached. */
    int64_t (*fence_elapsed)(qdp_backend *, void *from, void *to);

    /* Optional: drops idle threads and their memory. */
    void (*trim)(qdp_backend *);
} qdp_backend_ops;

struct qdp_backend {
    const qdp_backend_ops *ops;
    int device;          /* the GPU's index, or -1: the device's memory is the host's */
    int64_t total_bytes; /* of device memory */
    int64_t timed_bytes; /* bundles that move less are not worth timing */
    /* Set for good when the device faults, to a text that says how. */
    _Atomic(const char *) fault;
};

/* The error for a device that has faulted, or QDP_OK. */
static inline qdp_status qdp_backend_check(const qdp_backend *backend, qdp_error *err) {
    const char *fault = backend->fault;
    if (!fault) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DEVICE, "the device has faulted (%s); restart the process to use it again",
                    fault);
}

#endif
