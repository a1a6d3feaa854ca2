/* Checks that the caller's array lies on the runtime's device, and wraps it. */
#include "pipeline/lend.h"

#include <stdio.h>

typedef struct {
    char text[24];
} device_name;

static device_name name_device(int device) {
    device_name name = {"the CPU"};
    if (device >= 0) (void)snprintf(name.text, sizeof name.text, "cuda:%d", device);
    return name;
}

qdp_status qdp_check_device(qdp_runtime *runtime, const qdp_memory *memory, const char *role,
                            qdp_error *err) {
    int device = qdp_runtime_backend(runtime)->device;
    if (memory->device == device) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "%s is on %s, but the engine is on %s", role,
                    name_device(memory->device).text, name_device(device).text);
}

static qdp_status check_range(qdp_backend *backend, const qdp_loan *loan, const char *role, qdp_error *err) {
    if (!backend->ops->check_range || loan->bytes == 0) return QDP_OK;
    qdp_status rc = backend->ops->check_range(backend, loan->data, (size_t)loan->bytes, err);
    if (rc) qdp_error_prefix(err, "%s: ", role);
    return rc;
}

qdp_status qdp_lend(qdp_runtime *runtime, const qdp_memory *memory, const char *role, void (*release)(void *),
                    void *owner, qdp_range *range, qdp_error *err) {
    int64_t low, high;
    qdp_view_extent(&memory->view, &low, &high);
    qdp_loan loan = {(char *)memory->data + low, high - low, true, release, owner};
    *range = (qdp_range){NULL, -low, high};
    qdp_status rc = qdp_check_device(runtime, memory, role, err);
    if (!rc) rc = check_range(qdp_runtime_backend(runtime), &loan, role, err);
    if (!rc) return qdp_buffer_wrap(runtime, &loan, &range->buffer, err);
    if (release) release(owner);
    return rc;
}
