/* Checking a caller's pointer. */
#ifndef QDP_BACKENDS_CUDA_POINTER_H
#define QDP_BACKENDS_CUDA_POINTER_H

#include <stdbool.h>

#include <qdp/qdp.h>

/* The range must be managed memory or memory of that GPU, and lie within its allocation as far as the driver
 * can tell. */
qdp_status qdp_cuda_check_range(int device, const void *start, size_t bytes, qdp_error *err);

/* Whether the range lies within one allocation or registration of pinned host memory. */
bool qdp_cuda_is_pinned(const void *start, size_t bytes);

#endif
