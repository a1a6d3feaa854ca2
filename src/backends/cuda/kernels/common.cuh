/* Reading any input, and reporting a bad row. */
#pragma once

#include <cuda_fp16.h>

#include "backends/cuda/kernels/params.h"

__device__ inline int64_t thread_in_grid() {
    return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

/* The address of one value, whatever the strides. */
__device__ inline const char *value_address(const qdp_cuda_input &in, int64_t row, int64_t column) {
    const char *at = in.data + row * in.view.row_stride;
    if (in.view.ndim > 1) {
#pragma unroll
        for (int d = QDP_VIEW_DIMS - 1; d > 0; d--) {
            if (d >= in.view.ndim) continue;
            int64_t outer = column / in.view.shape[d];
            at += (column - outer * in.view.shape[d]) * in.view.strides[d];
            column = outer;
        }
    }
    return at + column * in.view.strides[0];
}

template <typename T> __device__ inline T load_as(const char *at) { return *reinterpret_cast<const T *>(at); }

/* A value of any type as float64; of a complex one, the real part. */
__device__ inline double load_real(const char *at, qdp_dtype dtype) {
    switch (dtype) {
    case QDP_BOOL: return load_as<uint8_t>(at) != 0;
    case QDP_INT8: return load_as<int8_t>(at);
    case QDP_INT16: return load_as<int16_t>(at);
    case QDP_INT32: return load_as<int32_t>(at);
    case QDP_INT64: return static_cast<double>(load_as<int64_t>(at));
    case QDP_UINT8: return load_as<uint8_t>(at);
    case QDP_UINT16: return load_as<uint16_t>(at);
    case QDP_UINT32: return load_as<uint32_t>(at);
    case QDP_UINT64: return static_cast<double>(load_as<uint64_t>(at));
    case QDP_FLOAT16: return __half2float(load_as<__half>(at));
    case QDP_BFLOAT16: return __uint_as_float(static_cast<unsigned>(load_as<uint16_t>(at)) << 16);
    case QDP_FLOAT32:
    case QDP_COMPLEX64: return load_as<float>(at);
    default: return load_as<double>(at);
    }
}

/* Only a report that lowers the device's word crosses the link, so a batch of bad rows stays fast. */
__device__ inline void report_bad_row(const qdp_cuda_verdict &verdict, int64_t row, int cause,
                                      int detail = 0) {
    unsigned long long key = verdict.first_key + QDP_BAD_KEY(row, cause, detail);
    if (atomicMin(reinterpret_cast<unsigned long long *>(verdict.device_word), key) > key)
        atomicMin(reinterpret_cast<unsigned long long *>(verdict.host_word), key);
}
