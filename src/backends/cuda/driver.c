/* Opens and starts the NVIDIA driver once, and words why it cannot be used. */
#include "backends/cuda/driver.h"

#include <unistd.h>

#include "backends/cuda/fatbins.h"
#include "base/error.h"
#include "base/library.h"
#include "base/system.h"

qdp_cuda_driver qdp_cu;

static struct {
    qdp_error failure;
    bool fails_to_start; /* though it is a real driver, which may have a GPU */
    int version, count;
    unsigned generation;
} driver;

const char *qdp_cuda_result_text(int result) {
    const char *text = NULL;
    return qdp_cu.cuGetErrorString(result, &text) == 0 && text ? text : "unknown CUDA error";
}

qdp_status qdp_cuda_check(int result, const char *action, qdp_error *err) {
    if (result == 0) return QDP_OK;
    qdp_status status = result == QDP_CU_OUT_OF_MEMORY ? QDP_ERR_MEMORY : QDP_ERR_DEVICE;
    return qdp_fail(err, status, "cannot %s: %s (CUDA error %d)", action, qdp_cuda_result_text(result),
                    result);
}

static qdp_status check_version(qdp_error *err) {
    QDP_TRY(qdp_cuda_check(qdp_cu.cuDriverGetVersion(&driver.version),
                           "ask the NVIDIA driver for its version", err));
    if (driver.version / 1000 >= qdp_fatbin_cuda_major) return QDP_OK;
    const char *release = qdp_fatbin_cuda_major == 12   ? "525"
                          : qdp_fatbin_cuda_major == 13 ? "580"
                                                        : "a later one";
    return qdp_fail(
        err, QDP_ERR_UNSUPPORTED,
        "the NVIDIA driver is too old: it supports CUDA %d.%d, and this build's kernels need CUDA %d "
        "(driver %s or newer); update the driver, or build qdp with an older nvcc",
        driver.version / 1000, driver.version % 1000 / 10, qdp_fatbin_cuda_major, release);
}

static qdp_status open_driver(qdp_error *err) {
#define SYMBOL(name, optional, parameters) {#name, offsetof(qdp_cuda_driver, name), optional},
    static const qdp_symbol symbols[] = {QDP_CUDA_FUNCTIONS(SYMBOL)};
    static const char soname[] = "libcuda.so.1";
    if (qdp_fatbin_cuda_major == 0) {
        bool has_gpu = access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
        qdp_status status = has_gpu ? QDP_ERR_UNSUPPORTED : QDP_ERR_DEVICE;
        return qdp_fail(err, status,
                        "this build of qdp has no GPU kernels; build it again with CUDA's nvcc on PATH");
    }
    const char *missing = qdp_library_open(soname, symbols, QDP_COUNTOF(symbols), &qdp_cu);
    if (missing == soname)
        return qdp_fail(err, QDP_ERR_DEVICE, "no CUDA GPU is usable: the NVIDIA driver (%s) is not installed",
                        soname);
    if (qdp_cu.cuDriverGetVersion && qdp_cu.cuGetErrorString) QDP_TRY(check_version(err));
    if (missing) return qdp_fail(err, QDP_ERR_UNSUPPORTED, "the NVIDIA driver lacks %s; update it", missing);
    int result = qdp_cu.cuInit(0);
    if (result == 0) result = qdp_cu.cuDeviceGetCount(&driver.count);
    if (result == QDP_CU_NO_DEVICE || (result == 0 && driver.count == 0))
        return qdp_fail(err, QDP_ERR_DEVICE, "no CUDA GPU is visible to this process");
    if (result == QDP_CU_NOT_INITIALIZED)
        return qdp_fail(err, QDP_ERR_DEVICE,
                        "cannot start CUDA, as happens in a process forked from one that has used it; start "
                        "processes with 'spawn', or use the CPU");
    driver.fails_to_start = result != 0 && result != QDP_CU_STUB_LIBRARY;
    return qdp_cuda_check(result, "start CUDA", err);
}

static void start_once(void) {
    driver.generation = qdp_fork_generation();
    (void)open_driver(&driver.failure);
}

qdp_status qdp_cuda_start(int *count, qdp_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    *count = 0;
    if (driver.failure.status) return qdp_fail_with(err, &driver.failure);
    if (driver.generation != qdp_fork_generation())
        return qdp_fail(err, QDP_ERR_DEVICE,
                        "CUDA cannot be used in a process forked from one that has used it; start processes "
                        "with 'spawn', or use the CPU");
    *count = driver.count;
    return QDP_OK;
}

bool qdp_cuda_overlooks_gpu(void) {
    return driver.fails_to_start || driver.failure.status == QDP_ERR_UNSUPPORTED;
}

int qdp_cuda_driver_version(void) { return driver.version; }
