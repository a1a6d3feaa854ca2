/* DLPack 1.x's tensor, declared here so that building needs no DLPack header. A test holds it against the
 * real one. */
#ifndef QDP_API_DLPACK_H
#define QDP_API_DLPACK_H

#include <stdint.h>

enum { QDP_DL_CPU = 1, QDP_DL_CUDA = 2 };
enum { QDP_DL_FLOAT = 2, QDP_DL_COMPLEX = 5 };

typedef struct qdp_dl_tensor {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct qdp_dl_tensor *self);
    uint64_t flags;
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} qdp_dl_tensor;

#endif
