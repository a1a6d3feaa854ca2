/* Lanes are streams, and fences are events. */
#include "backends/backends.h"
#include "backends/cuda/device.h"
#include "backends/cuda/pointer.h"
#include "base/alloc.h"
#include "base/size.h"
#include "base/system.h"

typedef struct {
    qdp_backend base;
    qdp_cuda_device *device;
} cuda_backend;

static const qdp_cuda_launcher *const launchers[QDP_KERNEL_COUNT] = {
    [QDP_KERNEL_UNPACK] = &qdp_cuda_unpack,
    [QDP_KERNEL_OPEN_PAGES] = &qdp_cuda_open_pages,
    [QDP_KERNEL_READ_PAGES] = &qdp_cuda_read_pages,
    [QDP_KERNEL_TRANSFORM] = &qdp_cuda_transform,
    [QDP_KERNEL_COPY] = &qdp_cuda_copy,
    [QDP_KERNEL_ONE_HOT] = &qdp_cuda_one_hot,
    [QDP_KERNEL_PRODUCT] = &qdp_cuda_product,
    [QDP_KERNEL_LAYERS] = &qdp_cuda_layers,
    [QDP_KERNEL_STORE_PART] = &qdp_cuda_store_part,
    [QDP_KERNEL_FINISH_PARTS] = &qdp_cuda_finish_parts,
    [QDP_KERNEL_COPY_VJP] = &qdp_cuda_copy_vjp,
    [QDP_KERNEL_PRODUCT_VJP] = &qdp_cuda_product_vjp,
    [QDP_KERNEL_LAYERS_VJP] = &qdp_cuda_layers_vjp,
    [QDP_KERNEL_FACTORS] = &qdp_cuda_factors,
    [QDP_KERNEL_FIDELITY] = &qdp_cuda_fidelity,
    [QDP_KERNEL_GATES] = &qdp_cuda_gates,
    [QDP_KERNEL_PRODUCT_STRINGS] = &qdp_cuda_measure_items,
    [QDP_KERNEL_PRODUCT_STRINGS_VJP] = &qdp_cuda_measure_items,
    [QDP_KERNEL_SAMPLE_STRINGS] = &qdp_cuda_measure_items,
    [QDP_KERNEL_OBSERVABLES] = &qdp_cuda_measure_items,
    [QDP_KERNEL_OBSERVABLES_VJP] = &qdp_cuda_measure_items,
    [QDP_KERNEL_PROBABILITIES] = &qdp_cuda_probabilities,
    [QDP_KERNEL_PROBABILITIES_VJP] = &qdp_cuda_measure_items,
    [QDP_KERNEL_SAMPLE_OUTCOMES] = &qdp_cuda_sample_outcomes,
    [QDP_KERNEL_GATHER] = &qdp_cuda_gather,
    [QDP_KERNEL_CONVERT] = &qdp_cuda_convert,
    [QDP_KERNEL_ADD_ROWS] = &qdp_cuda_add_rows,
    [QDP_KERNEL_SUM_ROWS] = &qdp_cuda_sum_rows,
};

static qdp_cuda_device *device_of(qdp_backend *backend) { return ((cuda_backend *)backend)->device; }
static qdp_cuda_visit enter(qdp_backend *backend) { return qdp_cuda_enter(device_of(backend)); }

/* After these errors the context refuses all further work. */
static bool is_fault(int result) {
    return result == QDP_CU_ECC_ERROR || result == QDP_CU_ILLEGAL_ADDRESS ||
           result == QDP_CU_LAUNCH_TIMEOUT || result == QDP_CU_ASSERT ||
           (result >= QDP_CU_STACK_ERROR && result <= QDP_CU_LAUNCH_FAILED);
}

static qdp_status leave(qdp_backend *backend, qdp_cuda_visit visit, int result, const char *action,
                        qdp_error *err) {
    qdp_cuda_leave(visit);
    if (is_fault(result)) backend->fault = qdp_cuda_result_text(result);
    return is_fault(result) ? qdp_backend_check(backend, err) : qdp_cuda_check(result, action, err);
}

static void destroy(qdp_backend *backend) { free(backend); }

static qdp_status alloc(qdp_backend *backend, qdp_mem kind, size_t bytes, void **out, qdp_error *err) {
    if (qdp_fault_due(QDP_FAULT_ALLOC)) return qdp_cuda_check(QDP_CU_OUT_OF_MEMORY, "allocate memory", err);
    qdp_cuda_visit visit = enter(backend);
    uint64_t address = 0;
    int result = kind == QDP_MEM_PINNED ? qdp_cu.cuMemHostAlloc(out, bytes, QDP_CU_HOST_ALLOC_MAPPED)
                                        : qdp_cu.cuMemAlloc_v2(&address, bytes);
    if (kind != QDP_MEM_PINNED) *out = (void *)(uintptr_t)address;
    return leave(backend, visit, result, "allocate memory", err);
}

static void release(qdp_backend *backend, qdp_mem kind, void *memory) {
    qdp_cuda_visit visit = enter(backend);
    (void)(kind == QDP_MEM_PINNED ? qdp_cu.cuMemFreeHost(memory) : qdp_cu.cuMemFree_v2((uintptr_t)memory));
    qdp_cuda_leave(visit);
}

static int64_t free_bytes(qdp_backend *backend) {
    size_t available = 0, total = 0;
    qdp_cuda_visit visit = enter(backend);
    (void)qdp_cu.cuMemGetInfo_v2(&available, &total);
    qdp_cuda_leave(visit);
    return (int64_t)available;
}

static qdp_status check_range(qdp_backend *backend, const void *start, size_t bytes, qdp_error *err) {
    qdp_cuda_visit visit = enter(backend);
    qdp_status rc = qdp_cuda_check_range(backend->device, start, bytes, err);
    qdp_cuda_leave(visit);
    return rc;
}

static bool is_pinned(qdp_backend *backend, const void *start, size_t bytes) {
    qdp_cuda_visit visit = enter(backend);
    bool found = qdp_cuda_is_pinned(start, bytes);
    qdp_cuda_leave(visit);
    return found;
}

static qdp_status lane_create(qdp_backend *backend, void **lane, qdp_error *err) {
    qdp_cuda_visit visit = enter(backend);
    return leave(backend, visit, qdp_cu.cuStreamCreate(lane, QDP_CU_STREAM_NON_BLOCKING), "create a stream",
                 err);
}

static void lane_destroy(qdp_backend *backend, void *lane) {
    qdp_cuda_visit visit = enter(backend);
    (void)qdp_cu.cuStreamDestroy_v2(lane);
    qdp_cuda_leave(visit);
}

static void lane_drain(qdp_backend *backend, void *lane) {
    qdp_cuda_visit visit = enter(backend);
    (void)leave(backend, visit, qdp_cu.cuStreamSynchronize(lane), "wait for a stream", NULL);
}

static qdp_status lane_wait(qdp_backend *backend, void *lane, void *fence, qdp_error *err) {
    qdp_cuda_visit visit = enter(backend);
    return leave(backend, visit, qdp_cu.cuStreamWaitEvent(lane, fence, 0), "order two streams", err);
}

static qdp_status stream_identify(qdp_backend *backend, void *stream, uint64_t *id, qdp_error *err) {
    unsigned long long number = 0;
    int is_capturing = 0;
    qdp_cuda_visit visit = enter(backend);
    int result = qdp_cu.cuStreamIsCapturing(stream, &is_capturing);
    if (result == 0 && !is_capturing) result = qdp_cu.cuStreamGetId(stream, &number);
    *id = number;
    QDP_TRY(leave(backend, visit, result, "use the given stream", err));
    if (is_capturing)
        return qdp_fail(
            err, QDP_ERR_ARGUMENT,
            "the stream is capturing a CUDA graph, which cannot hold qdp's work; encode before the "
            "graph, into its input with `out`");
    return QDP_OK;
}

/* The link idles for some microseconds between separate copies, but not within a batch. */
static int copy_as_batch(void *stream, const qdp_transfer *transfers, size_t count) {
    uint64_t to[QDP_MAX_TRANSFERS], from[QDP_MAX_TRANSFERS];
    size_t bytes[QDP_MAX_TRANSFERS], first = 0;
    qdp_cuda_copy_attributes attributes = {.source_order = QDP_CU_SOURCE_IN_STREAM_ORDER};
    for (size_t i = 0; i < count; i++) {
        to[i] = (uintptr_t)transfers[i].to;
        from[i] = (uintptr_t)transfers[i].from;
        bytes[i] = transfers[i].bytes;
    }
    return qdp_cu.cuMemcpyBatchAsync_v2(to, from, bytes, count, &attributes, &first, 1, stream);
}

static int copy_singly(void *stream, const qdp_transfer *transfers, size_t count) {
    int result = 0;
    for (const qdp_transfer *t = transfers; t < transfers + count && !result; t++)
        result = qdp_cu.cuMemcpyAsync((uintptr_t)t->to, (uintptr_t)t->from, t->bytes, stream);
    return result;
}

/* Batches need a driver for CUDA 13, and are refused on the legacy stream. */
static qdp_status copy(qdp_backend *backend, void *lane, const qdp_transfer *transfers, size_t count,
                       qdp_error *err) {
    bool as_batch = count > 1 && qdp_cu.cuMemcpyBatchAsync_v2 && lane != QDP_CU_STREAM_LEGACY;
    qdp_cuda_visit visit = enter(backend);
    return leave(backend, visit, (as_batch ? copy_as_batch : copy_singly)(lane, transfers, count),
                 "queue a copy", err);
}

static qdp_status fill(qdp_backend *backend, void *lane, void *to, uint8_t value, size_t bytes,
                       qdp_error *err) {
    qdp_cuda_visit visit = enter(backend);
    return leave(backend, visit, qdp_cu.cuMemsetD8Async((uintptr_t)to, value, bytes, lane), "queue a fill",
                 err);
}

static size_t scratch_bytes(qdp_backend *backend, const void *arg) {
    const qdp_kernel *kernel = arg;
    const qdp_cuda_launcher *launcher = launchers[kernel->id];
    return launcher->scratch ? launcher->scratch(device_of(backend), kernel) : 0;
}

static qdp_status launch(qdp_backend *backend, void *lane, const void *arg, void *const memory[],
                         qdp_error *err) {
    const qdp_kernel *kernel = arg;
    qdp_cuda_visit visit = enter(backend);
    qdp_status rc = launchers[kernel->id]->launch(device_of(backend), lane, kernel, memory, err);
    /* A launch may have failed for an earlier fault, which any query reports. */
    int result = rc == QDP_ERR_DEVICE ? qdp_cu.cuStreamQuery(lane) : 0;
    qdp_status fault = leave(backend, visit, is_fault(result) ? result : 0, "", err);
    return fault ? fault : rc;
}

static qdp_status fence_create(qdp_backend *backend, bool timed, void **fence, qdp_error *err) {
    qdp_cuda_visit visit = enter(backend);
    return leave(backend, visit, qdp_cu.cuEventCreate(fence, timed ? 0 : QDP_CU_EVENT_DISABLE_TIMING),
                 "create an event", err);
}

static void fence_destroy(qdp_backend *backend, void *fence) {
    qdp_cuda_visit visit = enter(backend);
    (void)qdp_cu.cuEventDestroy_v2(fence);
    qdp_cuda_leave(visit);
}

static qdp_status fence_record(qdp_backend *backend, void *lane, void *fence, qdp_error *err) {
    qdp_cuda_visit visit = enter(backend);
    return leave(backend, visit, qdp_cu.cuEventRecord(fence, lane), "record an event", err);
}

static qdp_status fence_record_all(qdp_backend *backend, void *fence, qdp_error *err) {
    qdp_cuda_visit visit = enter(backend);
    /* Drivers before CUDA 12.5 can only wait here; an event that was never recorded counts as reached. */
    int result = qdp_cu.cuCtxRecordEvent
                     ? qdp_cu.cuCtxRecordEvent(qdp_cuda_device_context(device_of(backend)), fence)
                     : qdp_cu.cuCtxSynchronize();
    return leave(backend, visit, result, "record an event behind the GPU's work", err);
}

/* Polls, since the driver's own wait has no deadline, and sleeps a little longer as time passes. */
static bool fence_wait(qdp_backend *backend, void *fence, int64_t deadline, bool eager) {
    qdp_cuda_visit visit = enter(backend);
    int64_t began = 0, spin = eager ? 10 * QDP_MILLISECOND : 0;
    int result;
    while ((result = qdp_cu.cuEventQuery(fence)) == QDP_CU_NOT_READY && deadline) {
        int64_t now = qdp_now();
        if (now >= deadline) break;
        if (!began) began = now;
        if (now - began < spin)
            for (int i = 0; i < 8; i++) qdp_spin_pause();
        else
            qdp_sleep(qdp_clamp((now - began) / 128, 10 * QDP_MICROSECOND, QDP_MILLISECOND));
    }
    qdp_cuda_leave(visit);
    if (result && result != QDP_CU_NOT_READY) backend->fault = qdp_cuda_result_text(result);
    return result != QDP_CU_NOT_READY;
}

static int64_t fence_elapsed(qdp_backend *backend, void *from, void *to) {
    float milliseconds = 0;
    qdp_cuda_visit visit = enter(backend);
    (void)qdp_cu.cuEventElapsedTime(&milliseconds, from, to);
    qdp_cuda_leave(visit);
    return (int64_t)((double)milliseconds * QDP_MILLISECOND);
}

static const qdp_backend_ops ops = {
    .destroy = destroy,
    .alloc = alloc,
    .release = release,
    .free_bytes = free_bytes,
    .check_range = check_range,
    .is_pinned = is_pinned,
    .lane_create = lane_create,
    .lane_destroy = lane_destroy,
    .lane_drain = lane_drain,
    .lane_wait = lane_wait,
    .stream_identify = stream_identify,
    .copy = copy,
    .fill = fill,
    .scratch_bytes = scratch_bytes,
    .launch = launch,
    .fence_create = fence_create,
    .fence_destroy = fence_destroy,
    .fence_record = fence_record,
    .fence_record_all = fence_record_all,
    .fence_wait = fence_wait,
    .fence_elapsed = fence_elapsed,
};

qdp_status qdp_cuda_backend_create(int index, qdp_backend **out, qdp_error *err) {
    qdp_cuda_device *device;
    qdp_device_info info;
    QDP_TRY(qdp_cuda_describe(index, &info, err));
    QDP_TRY(qdp_cuda_device_get(index, &device, err));
    cuda_backend *backend = qdp_calloc(1, sizeof *backend);
    if (!backend) return qdp_fail_alloc(err, sizeof *backend);
    backend->base.ops = &ops;
    backend->base.device = index;
    backend->base.total_bytes = (int64_t)info.memory_bytes;
    backend->base.timed_bytes = QDP_MIB;
    backend->device = device;
    *out = &backend->base;
    return QDP_OK;
}
