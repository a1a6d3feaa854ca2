/* The CPU back end: lanes are threads, fences are points on them, and the device's memory is the host's. */
#include "backends/backends.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/lane.h"
#include "base/alloc.h"
#include "base/bulk.h"
#include "base/error.h"
#include "base/system.h"
#include "base/trace.h"

typedef struct {
    qdp_backend base;
    qdp_workers *workers; /* not the readers' pool: their idle threads hold scratch that kernels never use */
} cpu_backend;

typedef struct {
    qdp_cpu_point point;
    bool is_timed;
    int64_t time;
} cpu_fence;

static void destroy(qdp_backend *backend) {
    qdp_workers_destroy(((cpu_backend *)backend)->workers);
    free(backend);
}

static qdp_status alloc(qdp_backend *backend, qdp_mem kind, size_t bytes, void **out, qdp_error *err) {
    (void)backend, (void)kind;
    return (*out = qdp_bulk_alloc(bytes)) ? QDP_OK : qdp_fail_alloc(err, bytes);
}

static void release(qdp_backend *backend, qdp_mem kind, void *memory) {
    (void)backend, (void)kind;
    qdp_bulk_free(memory);
}

static int64_t free_bytes(qdp_backend *backend) {
    (void)backend;
    int64_t available, total;
    qdp_host_memory(&available, &total);
    return available;
}

static qdp_status lane_create(qdp_backend *backend, void **out, qdp_error *err) {
    (void)backend;
    qdp_cpu_lane *lane;
    QDP_TRY(qdp_cpu_lane_create(&lane, err));
    *out = lane;
    return QDP_OK;
}

static void lane_destroy(qdp_backend *backend, void *lane) {
    (void)backend;
    qdp_cpu_lane_destroy(lane);
}

static void lane_drain(qdp_backend *backend, void *lane) {
    (void)backend;
    qdp_cpu_point_wait(qdp_cpu_lane_end(lane), INT64_MAX, false);
}

static void run_copy(const qdp_cpu_task *task) { memmove(task->to, task->from, task->bytes); }
static void run_fill(const qdp_cpu_task *task) { memset(task->to, task->value, task->bytes); }
static void run_stamp(const qdp_cpu_task *task) { ((cpu_fence *)task->to)->time = qdp_now(); }

static void run_kernel(const qdp_cpu_task *task) {
    cpu_backend *backend = task->context;
    if (qdp_fault_due(QDP_FAULT_DEVICE)) backend->base.fault = "a test's fault";
    qdp_trace_begin("qdp kernel");
    qdp_cpu_kernel_run(task->from, task->to, backend->workers);
    qdp_trace_end();
}

static qdp_status lane_wait(qdp_backend *backend, void *lane, void *fence, qdp_error *err) {
    (void)backend;
    return qdp_cpu_lane_follow(lane, ((cpu_fence *)fence)->point, err);
}

/* Last first, so that copies that need their order go wrong without a GPU too. */
static qdp_status copy(qdp_backend *backend, void *lane, const qdp_transfer *transfers, size_t count,
                       qdp_error *err) {
    (void)backend;
    while (count--) {
        const qdp_transfer *t = &transfers[count];
        qdp_cpu_task task = {run_copy, t->to, t->from, .bytes = t->bytes};
        QDP_TRY(qdp_cpu_lane_push(lane, &task, err));
    }
    return QDP_OK;
}

static qdp_status fill(qdp_backend *backend, void *lane, void *to, uint8_t value, size_t bytes,
                       qdp_error *err) {
    (void)backend;
    return qdp_cpu_lane_push(lane, &(qdp_cpu_task){run_fill, to, .bytes = bytes, .value = value}, err);
}

static size_t scratch_bytes(qdp_backend *backend, const void *kernel) {
    return qdp_cpu_kernel_scratch(kernel, qdp_workers_count(((cpu_backend *)backend)->workers));
}

static qdp_status launch(qdp_backend *backend, void *lane, const void *kernel, void *const memory[],
                         qdp_error *err) {
    return qdp_cpu_lane_push(lane, &(qdp_cpu_task){run_kernel, (void *)memory, kernel, .context = backend},
                             err);
}

static qdp_status fence_create(qdp_backend *backend, bool timed, void **out, qdp_error *err) {
    (void)backend;
    cpu_fence *fence = *out = qdp_calloc(1, sizeof *fence);
    if (!fence) return qdp_fail_alloc(err, sizeof *fence);
    fence->is_timed = timed;
    return QDP_OK;
}

static void fence_destroy(qdp_backend *backend, void *fence) {
    (void)backend;
    free(fence);
}

static qdp_status fence_record(qdp_backend *backend, void *lane, void *arg, qdp_error *err) {
    (void)backend;
    cpu_fence *fence = arg;
    if (fence->is_timed) QDP_TRY(qdp_cpu_lane_push(lane, &(qdp_cpu_task){run_stamp, .to = fence}, err));
    fence->point = qdp_cpu_lane_end(lane);
    return QDP_OK;
}

static bool fence_wait(qdp_backend *backend, void *fence, int64_t deadline, bool eager) {
    (void)backend;
    return qdp_cpu_point_wait(((cpu_fence *)fence)->point, deadline, eager);
}

static int64_t fence_elapsed(qdp_backend *backend, void *from, void *to) {
    (void)backend;
    return ((cpu_fence *)to)->time - ((cpu_fence *)from)->time;
}

static void trim(qdp_backend *backend) { qdp_workers_trim(((cpu_backend *)backend)->workers); }

static const qdp_backend_ops ops = {
    .destroy = destroy,
    .alloc = alloc,
    .release = release,
    .free_bytes = free_bytes,
    .lane_create = lane_create,
    .lane_destroy = lane_destroy,
    .lane_drain = lane_drain,
    .lane_wait = lane_wait,
    .copy = copy,
    .fill = fill,
    .scratch_bytes = scratch_bytes,
    .launch = launch,
    .fence_create = fence_create,
    .fence_destroy = fence_destroy,
    .fence_record = fence_record,
    .fence_wait = fence_wait,
    .fence_elapsed = fence_elapsed,
    .trim = trim,
};

qdp_status qdp_cpu_backend_create(int threads, qdp_backend **out, qdp_error *err) {
    cpu_backend *backend = qdp_calloc(1, sizeof *backend);
    if (!backend) return qdp_fail_alloc(err, sizeof *backend);
    qdp_status rc = qdp_workers_create(threads, &backend->workers, err);
    if (rc) {
        free(backend);
        return rc;
    }
    int64_t available;
    qdp_host_memory(&available, &backend->base.total_bytes);
    backend->base.ops = &ops;
    backend->base.device = -1;
    *out = &backend->base;
    return QDP_OK;
}
