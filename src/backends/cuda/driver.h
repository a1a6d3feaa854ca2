/* The part of the CUDA driver API that qdp uses, declared here so that building needs no CUDA headers. A
 * test holds these against cuda.h. Handles are pointers, and a result is 0 for success. */
#ifndef QDP_BACKENDS_CUDA_DRIVER_H
#define QDP_BACKENDS_CUDA_DRIVER_H

#include <qdp/qdp.h>
#include <stdbool.h>

/* X(our name, the driver's name, value) */
#define QDP_CUDA_CONSTANTS(X)                                                                                \
    X(OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, 2)                                                            \
    X(NOT_INITIALIZED, CUDA_ERROR_NOT_INITIALIZED, 3)                                                        \
    X(STUB_LIBRARY, CUDA_ERROR_STUB_LIBRARY, 34)                                                             \
    X(NO_DEVICE, CUDA_ERROR_NO_DEVICE, 100)                                                                  \
    X(NO_BINARY, CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                                          \
    X(ECC_ERROR, CUDA_ERROR_ECC_UNCORRECTABLE, 214)                                                          \
    X(NOT_READY, CUDA_ERROR_NOT_READY, 600)                                                                  \
    X(ILLEGAL_ADDRESS, CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                                      \
    X(LAUNCH_TIMEOUT, CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                        \
    X(ASSERT, CUDA_ERROR_ASSERT, 710)                                                                        \
    X(STACK_ERROR, CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                                                     \
    X(LAUNCH_FAILED, CUDA_ERROR_LAUNCH_FAILED, 719)                                                          \
    X(MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                         \
    X(L2_BYTES, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                                       \
    X(COMPUTE_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                       \
    X(COMPUTE_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                       \
    X(SHARED_BYTES, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                               \
    X(DYNAMIC_SHARED_BYTES, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                              \
    X(POINTER_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                              \
    X(POINTER_IS_MANAGED, CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                                                \
    X(POINTER_DEVICE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                \
    X(POINTER_IS_PLAIN, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, 10)                                 \
    X(POINTER_RANGE_START, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                                        \
    X(POINTER_RANGE_SIZE, CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                                               \
    X(MEMORY_TYPE_HOST, CU_MEMORYTYPE_HOST, 1)                                                               \
    X(MEMORY_TYPE_DEVICE, CU_MEMORYTYPE_DEVICE, 2)                                                           \
    X(HOST_ALLOC_MAPPED, CU_MEMHOSTALLOC_DEVICEMAP, 2)                                                       \
    X(STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING, 1)                                                        \
    X(EVENT_DISABLE_TIMING, CU_EVENT_DISABLE_TIMING, 2)                                                      \
    X(CAPTURE_MODE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED, 2)

#define QDP_CUDA_ENUMERATOR(ours, theirs, value) QDP_CU_##ours = (value),
enum { QDP_CUDA_CONSTANTS(QDP_CUDA_ENUMERATOR) };

#define QDP_CU_STREAM_LEGACY ((void *)1)

/* CUmemcpyAttributes, of CUDA 12.8 and later. */
typedef struct {
    int source_order;
    int source_hint[2], destination_hint[2];
    unsigned flags;
} qdp_cuda_copy_attributes;
enum { QDP_CU_SOURCE_IN_STREAM_ORDER = 1 };

/* X(the exported symbol, is optional, parameters) */
#define QDP_CUDA_FUNCTIONS(X)                                                                                \
    X(cuDriverGetVersion, false, (int *version))                                                             \
    X(cuInit, false, (unsigned flags))                                                                       \
    X(cuGetErrorString, false, (int result, const char **text))                                              \
    X(cuDeviceGetCount, false, (int *count))                                                                 \
    X(cuDeviceGet, false, (int *device, int ordinal))                                                        \
    X(cuDeviceGetName, false, (char *name, int length, int device))                                          \
    X(cuDeviceGetAttribute, false, (int *value, int attribute, int device))                                  \
    X(cuDeviceTotalMem_v2, false, (size_t * bytes, int device))                                              \
    X(cuDevicePrimaryCtxRetain, false, (void **context, int device))                                         \
    X(cuCtxGetCurrent, false, (void **context))                                                              \
    X(cuCtxPushCurrent_v2, false, (void *context))                                                           \
    X(cuCtxPopCurrent_v2, false, (void **context))                                                           \
    X(cuCtxSynchronize, false, (void))                                                                       \
    X(cuCtxRecordEvent, true, (void *context, void *event))                                                  \
    X(cuThreadExchangeStreamCaptureMode, false, (int *mode))                                                 \
    X(cuModuleLoadData, false, (void **module, const void *image))                                           \
    X(cuModuleGetFunction, false, (void **function, void *module, const char *name))                         \
    X(cuFuncSetAttribute, false, (void *function, int attribute, int value))                                 \
    X(cuLaunchKernel, false,                                                                                 \
      (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,                  \
       unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **params,               \
       void **extra))                                                                                        \
    X(cuMemGetInfo_v2, false, (size_t * available, size_t * total))                                          \
    X(cuMemAlloc_v2, false, (uint64_t * address, size_t bytes))                                              \
    X(cuMemFree_v2, false, (uint64_t address))                                                               \
    X(cuMemHostAlloc, false, (void **memory, size_t bytes, unsigned flags))                                  \
    X(cuMemFreeHost, false, (void *memory))                                                                  \
    X(cuMemcpyAsync, false, (uint64_t to, uint64_t from, size_t bytes, void *stream))                        \
    X(cuMemcpyBatchAsync_v2, true,                                                                           \
      (uint64_t * to, uint64_t * from, size_t * bytes, size_t count, void *attributes,                       \
       size_t *attribute_starts, size_t attribute_count, void *stream))                                      \
    X(cuMemsetD8Async, false, (uint64_t to, unsigned char value, size_t bytes, void *stream))                \
    X(cuPointerGetAttributes, false, (unsigned count, int *attributes, void **values, uint64_t address))     \
    X(cuStreamCreate, false, (void **stream, unsigned flags))                                                \
    X(cuStreamDestroy_v2, false, (void *stream))                                                             \
    X(cuStreamQuery, false, (void *stream))                                                                  \
    X(cuStreamSynchronize, false, (void *stream))                                                            \
    X(cuStreamWaitEvent, false, (void *stream, void *event, unsigned flags))                                 \
    X(cuStreamIsCapturing, false, (void *stream, int *status))                                               \
    X(cuStreamGetId, true, (void *stream, unsigned long long *id))                                           \
    X(cuEventCreate, false, (void **event, unsigned flags))                                                  \
    X(cuEventDestroy_v2, false, (void *event))                                                               \
    X(cuEventRecord, false, (void *event, void *stream))                                                     \
    X(cuEventQuery, false, (void *event))                                                                    \
    X(cuEventElapsedTime, false, (float *milliseconds, void *from, void *to))

#define QDP_CUDA_POINTER(name, optional, parameters) int(*name) parameters; /* NOLINT(bugprone-macro-*) */
typedef struct {
    QDP_CUDA_FUNCTIONS(QDP_CUDA_POINTER)
} qdp_cuda_driver;

/* Filled once qdp_cuda_start has succeeded. A driver that passes its version check has cuStreamGetId. */
extern qdp_cuda_driver qdp_cu;

/* Opens and starts the driver, once, and counts the GPUs: at least one. */
qdp_status qdp_cuda_start(int *count, qdp_error *err);
/* After it has failed: whether the machine seems to have a GPU all the same, which its user would miss. */
bool qdp_cuda_overlooks_gpu(void);
/* After it has succeeded: the driver's CUDA version, such as 12080 for 12.8. */
int qdp_cuda_driver_version(void);

const char *qdp_cuda_result_text(int result);
/* QDP_OK for 0, and otherwise "cannot <action>: <the driver's words>". */
qdp_status qdp_cuda_check(int result, const char *action, qdp_error *err);

#endif
