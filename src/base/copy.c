#include "base/copy.h"

#include <stdint.h>
#include <string.h>

#include "base/isa.h"

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#include <immintrin.h>

enum { PAGE = 4096, PAGES = 4, STEP = PAGES * PAGE };

/* The prefetcher stops at the end of a page, so several are read side by side. */
QDP_TARGET_AVX2 static void stream_steps(char *to, const char *from, size_t steps) {
    for (; steps; steps--, to += STEP, from += STEP)
        for (size_t line = 0; line < PAGE; line += QDP_CACHE_LINE)
            for (size_t at = line; at < STEP; at += PAGE) {
                __m256i low = _mm256_loadu_si256((const void *)(from + at));
                __m256i high = _mm256_loadu_si256((const void *)(from + at + QDP_CACHE_LINE / 2));
                _mm256_stream_si256((void *)(to + at), low);
                _mm256_stream_si256((void *)(to + at + QDP_CACHE_LINE / 2), high);
            }
    _mm_sfence();
}

void qdp_copy_streaming(void *to, const void *from, size_t bytes) {
    size_t done = 0;
    if (bytes >= 4 * STEP && qdp_isa_best() >= QDP_ISA_AVX2) {
        size_t head = -(uintptr_t)to % QDP_CACHE_LINE, steps = (bytes - head) / STEP;
        memcpy(to, from, head);
        stream_steps((char *)to + head, (const char *)from + head, steps);
        done = head + steps * STEP;
    }
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
}
#else
void qdp_copy_streaming(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }
#endif
