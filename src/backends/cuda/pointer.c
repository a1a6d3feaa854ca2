/* Asks the driver where a pointer's memory lies, and where its allocation ends. */
#include "backends/cuda/pointer.h"

#include "backends/cuda/driver.h"
#include "base/error.h"

/* Wide enough for whichever integer the driver writes; both ends of CUDA are little-endian. */
typedef struct {
    uint64_t memory_type, is_managed, device, start, size, is_plain;
} attributes;

enum { USUAL = 5, ALL = 6 }; /* counts of those */

static qdp_status ask(uint64_t address, unsigned count, attributes *a, qdp_error *err) {
    int which[] = {QDP_CU_POINTER_MEMORY_TYPE, QDP_CU_POINTER_IS_MANAGED, QDP_CU_POINTER_DEVICE,
                   QDP_CU_POINTER_RANGE_START, QDP_CU_POINTER_RANGE_SIZE, QDP_CU_POINTER_IS_PLAIN};
    void *values[] = {&a->memory_type, &a->is_managed, &a->device, &a->start, &a->size, &a->is_plain};
    *a = (attributes){0};
    return qdp_cuda_check(qdp_cu.cuPointerGetAttributes(count, which, values, address), "look up a pointer",
                          err);
}

bool qdp_cuda_is_pinned(const void *start, size_t bytes) {
    uint64_t address = (uintptr_t)start;
    attributes found;
    if (ask(address, USUAL, &found, NULL)) return false;
    return found.memory_type == QDP_CU_MEMORY_TYPE_HOST && !found.is_managed && address >= found.start &&
           address + bytes <= found.start + found.size;
}

qdp_status qdp_cuda_check_range(int device, const void *start, size_t bytes, qdp_error *err) {
    uint64_t address = (uintptr_t)start;
    attributes first, last;
    QDP_TRY(ask(address, USUAL, &first, err));
    if (!first.is_managed && first.memory_type != QDP_CU_MEMORY_TYPE_DEVICE)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the pointer %p is not to device or managed memory", start);
    if (!first.is_managed && (int)first.device != device)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the pointer %p is to memory of cuda:%d, not of cuda:%d",
                        start, (int)first.device, device);
    uint64_t room = first.start + first.size - address;
    if (first.size == 0 || bytes <= room) return QDP_OK;

    /* An allocator built on virtual memory may lay one array over several ranges. */
    QDP_TRY(ask(address, ALL, &first, err));
    QDP_TRY(ask(address + bytes - 1, ALL, &last, err));
    if (!first.is_plain && !first.is_managed && !last.is_plain &&
        last.memory_type == QDP_CU_MEMORY_TYPE_DEVICE)
        return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT,
                    "it spans %zu bytes from %p, but its allocation ends after %" PRIu64 " bytes", bytes,
                    start, room);
}
