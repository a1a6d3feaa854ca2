/* Finds and opens GPUs, loads their modules at first use, and launches kernels by name. */
#include "backends/cuda/device.h"

#include <pthread.h>
#include <stdio.h>

#include "backends/backends.h"
#include "backends/cuda/fatbins.h"
#include "base/alloc.h"

enum { MOST_MODULES = 32, FUNCTION_BUCKETS = 64 };

typedef struct function {
    struct function *next;
    void *handle;
    unsigned shared_bytes; /* what it has been allowed so far */
    char name[64];
} function;

struct qdp_cuda_device {
    qdp_cuda_device *next;
    int index;
    void *context;
    qdp_cuda_limits limits;
    pthread_mutex_t lock;
    void *modules[MOST_MODULES]; /* in the order of qdp_fatbins */
    function *functions[FUNCTION_BUCKETS];
};

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static qdp_cuda_device *devices;

static qdp_status find_handle(int index, int *handle, qdp_error *err) {
    int count;
    QDP_TRY(qdp_cuda_start(&count, err));
    if (index < 0 || index >= count)
        return qdp_fail(err, QDP_ERR_DEVICE, "there is no GPU cuda:%d; this process sees %d", index, count);
    return qdp_cuda_check(qdp_cu.cuDeviceGet(handle, index), "find the GPU", err);
}

static int attribute(int handle, int which) {
    int value = 0;
    (void)qdp_cu.cuDeviceGetAttribute(&value, which, handle);
    return value;
}

/* Machine code runs on its own major version, from its minor one on. PTX runs on every later GPU, if the
 * driver is as new as the compiler. This opens no context, which would take time and the GPU's memory. */
static qdp_status check_kernels(int index, const qdp_device_info *gpu, qdp_error *err) {
    int capability = 10 * gpu->compute_major + gpu->compute_minor, oldest = qdp_fatbin_capabilities[0];
    for (const int *built = qdp_fatbin_capabilities; *built; built++)
        if (*built / 10 == gpu->compute_major && *built <= capability) return QDP_OK;
    if (capability < oldest)
        return qdp_fail(
            err, QDP_ERR_DEVICE,
            "the GPU cuda:%d (%s) has compute capability %d.%d, and this build's kernels need %d.%d or later",
            index, gpu->name, gpu->compute_major, gpu->compute_minor, oldest / 10, oldest % 10);
    if (qdp_cuda_driver_version() < 1000 * qdp_fatbin_cuda_major + 10 * qdp_fatbin_cuda_minor)
        return qdp_fail(
            err, QDP_ERR_DEVICE,
            "the NVIDIA driver is too old to compile this build's kernels for the GPU cuda:%d (%s); "
            "update it to CUDA %d.%d, or build qdp with %d in QDP_CUDA_ARCHS",
            index, gpu->name, qdp_fatbin_cuda_major, qdp_fatbin_cuda_minor, capability);
    return QDP_OK;
}

qdp_status qdp_cuda_describe(int index, qdp_device_info *info, qdp_error *err) {
    int handle;
    size_t bytes = 0;
    QDP_TRY(find_handle(index, &handle, err));
    info->name[0] = '\0';
    QDP_TRY(
        qdp_cuda_check(qdp_cu.cuDeviceGetName(info->name, sizeof info->name, handle), "name the GPU", err));
    QDP_TRY(qdp_cuda_check(qdp_cu.cuDeviceTotalMem_v2(&bytes, handle), "measure the GPU's memory", err));
    info->memory_bytes = bytes;
    info->compute_major = attribute(handle, QDP_CU_COMPUTE_MAJOR);
    info->compute_minor = attribute(handle, QDP_CU_COMPUTE_MINOR);
    return check_kernels(index, info, err);
}

int qdp_device_count(qdp_error *why_none) {
    int count;
    bool is_overlooked = qdp_cuda_start(&count, why_none) == QDP_OK || qdp_cuda_overlooks_gpu();
    qdp_device_info info;
    qdp_error why;
    /* GPUs keep the driver's numbers, so an unusable one is counted if a usable one follows it. */
    while (count > 0 && qdp_cuda_describe(count - 1, &info, &why) != QDP_OK) {
        if (--count == 0) (void)qdp_fail_with(why_none, &why);
    }
    if (count == 0 && is_overlooked && why_none) why_none->status = QDP_ERR_UNSUPPORTED;
    return count;
}

static qdp_status device_open(int index, int handle, qdp_cuda_device **out, qdp_error *err) {
    void *context;
    QDP_TRY(qdp_cuda_check(qdp_cu.cuDevicePrimaryCtxRetain(&context, handle), "open the GPU", err));
    qdp_cuda_device *device = *out = qdp_calloc(1, sizeof *device);
    if (!device) return qdp_fail_alloc(err, sizeof *device);
    device->index = index;
    device->context = context;
    device->limits = (qdp_cuda_limits){.multiprocessors = attribute(handle, QDP_CU_MULTIPROCESSORS),
                                       .compute_major = attribute(handle, QDP_CU_COMPUTE_MAJOR),
                                       .compute_minor = attribute(handle, QDP_CU_COMPUTE_MINOR),
                                       .shared_bytes = attribute(handle, QDP_CU_SHARED_BYTES),
                                       .l2_bytes = attribute(handle, QDP_CU_L2_BYTES)};
    pthread_mutex_init(&device->lock, NULL);
    device->next = devices;
    devices = device;
    return QDP_OK;
}

qdp_status qdp_cuda_device_get(int index, qdp_cuda_device **out, qdp_error *err) {
    int handle;
    QDP_TRY(find_handle(index, &handle, err));
    pthread_mutex_lock(&devices_lock);
    for (*out = devices; *out && (*out)->index != index;) *out = (*out)->next;
    qdp_status rc = *out ? QDP_OK : device_open(index, handle, out, err);
    pthread_mutex_unlock(&devices_lock);
    return rc;
}

void *qdp_cuda_device_context(const qdp_cuda_device *device) { return device->context; }
const qdp_cuda_limits *qdp_cuda_device_limits(const qdp_cuda_device *device) { return &device->limits; }

qdp_cuda_visit qdp_cuda_enter(const qdp_cuda_device *device) {
    qdp_cuda_visit visit = {false, QDP_CU_CAPTURE_MODE_RELAXED};
    void *current = NULL;
    (void)qdp_cu.cuCtxGetCurrent(&current);
    visit.was_pushed = current != device->context && qdp_cu.cuCtxPushCurrent_v2(device->context) == 0;
    (void)qdp_cu.cuThreadExchangeStreamCaptureMode(&visit.capture_mode);
    return visit;
}

void qdp_cuda_leave(qdp_cuda_visit visit) {
    void *popped;
    (void)qdp_cu.cuThreadExchangeStreamCaptureMode(&visit.capture_mode);
    if (visit.was_pushed) (void)qdp_cu.cuCtxPopCurrent_v2(&popped);
}

static qdp_status load_module(qdp_cuda_device *device, const char *name, void **module, qdp_error *err) {
    int i = 0;
    while (i < MOST_MODULES && qdp_fatbins[i].name && strcmp(qdp_fatbins[i].name, name) != 0) i++;
    if (i == MOST_MODULES || !qdp_fatbins[i].name)
        return qdp_fail(err, QDP_ERR_UNSUPPORTED, "this build has no GPU module '%s'", name);
    int result = device->modules[i] ? 0 : qdp_cu.cuModuleLoadData(&device->modules[i], qdp_fatbins[i].image);
    if (result == QDP_CU_NO_BINARY)
        return qdp_fail(
            err, QDP_ERR_DEVICE,
            "this build has no kernels for a GPU of compute capability %d.%d; use the CPU, or build "
            "with that in QDP_CUDA_ARCHS",
            device->limits.compute_major, device->limits.compute_minor);
    *module = device->modules[i];
    return qdp_cuda_check(result, "load the GPU kernels", err);
}

static qdp_status find_function(qdp_cuda_device *device, const qdp_cuda_launch *launch, void **handle,
                                qdp_error *err) {
    unsigned hash = 0;
    for (const char *c = launch->function; *c; c++) hash = hash * 31 + (unsigned char)*c;
    function **bucket = &device->functions[hash % FUNCTION_BUCKETS], *found = *bucket;
    while (found && strcmp(found->name, launch->function) != 0) found = found->next;
    if (!found) {
        void *module;
        QDP_TRY(load_module(device, launch->module, &module, err));
        QDP_TRY(qdp_cuda_check(qdp_cu.cuModuleGetFunction(handle, module, launch->function),
                               "load a GPU kernel", err));
        if (!(found = qdp_calloc(1, sizeof *found))) return qdp_fail_alloc(err, sizeof *found);
        (void)snprintf(found->name, sizeof found->name, "%s", launch->function);
        found->handle = *handle;
        found->shared_bytes = 16 * 1024; /* the default is 48 KiB less the kernel's static share */
        found->next = *bucket;
        *bucket = found;
    }
    if (launch->shared_bytes > found->shared_bytes) {
        QDP_TRY(qdp_cuda_check(
            qdp_cu.cuFuncSetAttribute(found->handle, QDP_CU_DYNAMIC_SHARED_BYTES, (int)launch->shared_bytes),
            "give a kernel its shared memory", err));
        found->shared_bytes = launch->shared_bytes;
    }
    *handle = found->handle;
    return QDP_OK;
}

qdp_status qdp_cuda_run(qdp_cuda_device *device, void *stream, const qdp_cuda_launch *launch,
                        qdp_error *err) {
    void *handle, *params[] = {(void *)launch->params};
    pthread_mutex_lock(&device->lock);
    qdp_status rc = find_function(device, launch, &handle, err);
    pthread_mutex_unlock(&device->lock);
    if (rc) return rc;
    return qdp_cuda_check(qdp_cu.cuLaunchKernel(handle, launch->blocks, 1, 1, launch->threads, 1, 1,
                                                launch->shared_bytes, stream, params, NULL),
                          "launch a GPU kernel", err);
}
