/* Copying to memory that this core will not read again. */
#ifndef QDP_BASE_COPY_H
#define QDP_BASE_COPY_H

#include <stddef.h>
#include <string.h>

#include "base/size.h"

/* As memcpy, but past the cache where the processor can, which spares it reading the destination first. */
void qdp_copy_streaming(void *to, const void *from, size_t bytes);

/* The same for one line, to an aligned place. Other threads may see it only after qdp_lines_finish. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#include <emmintrin.h>

static inline void qdp_line_stream(void *to, const void *from) {
    for (size_t i = 0; i < QDP_CACHE_LINE / sizeof(__m128i); i++)
        _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
}
static inline void qdp_lines_finish(void) { _mm_sfence(); }
#else
static inline void qdp_line_stream(void *to, const void *from) { memcpy(to, from, QDP_CACHE_LINE); }
static inline void qdp_lines_finish(void) {}
#endif

#endif
