/* For a function that both C and CUDA kernels call. */
#ifndef QDP_BASE_INLINE_H
#define QDP_BASE_INLINE_H

#ifdef __CUDACC__
#define QDP_INLINE static inline __host__ __device__
#else
#define QDP_INLINE static inline
#endif

#endif
