#include "sources/parquet/lookup.h"

#include <string.h>

#include "base/isa.h"
#include "base/size.h"
#include "sources/codec/bytes.h"

__attribute__((always_inline)) static inline void look_up_as(const uint8_t *restrict entries, size_t size,
                                                             const void *restrict indices, bool are_bytes,
                                                             int64_t count, uint8_t *restrict out) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++) {
        size_t index = are_bytes ? ((const uint8_t *)indices)[i] : ((const uint32_t *)indices)[i];
        __asm__("" : "+r"(index)); /* a compiler's imitation of a vector gather is slower than this loop */
        memcpy(out + (size_t)i * size, entries + index * size, size);
    }
}

__attribute__((always_inline)) static inline void look_up(const uint8_t *entries, size_t size,
                                                          const void *indices, bool are_bytes, int64_t count,
                                                          uint8_t *out) {
    switch (size) {
    case 1: look_up_as(entries, 1, indices, are_bytes, count, out); break;
    case 2: look_up_as(entries, 2, indices, are_bytes, count, out); break;
    case 4: look_up_as(entries, 4, indices, are_bytes, count, out); break;
    case 8: look_up_as(entries, 8, indices, are_bytes, count, out); break;
    default: look_up_as(entries, sizeof(qdp_bytes), indices, are_bytes, count, out);
    }
}

enum { TOGETHER = 32 }; /* indices that are tested at once */

static bool are_consecutive(const uint32_t *indices) {
    if (indices[TOGETHER - 1] - indices[0] != TOGETHER - 1) return false;
    uint32_t differences = 0;
    for (uint32_t i = 0; i < TOGETHER; i++) differences |= indices[i] - indices[0] - i;
    return differences == 0;
}

static int64_t count_consecutive(const uint32_t *indices, int64_t count) {
    int64_t done = 0;
    while (done + TOGETHER <= count && (int64_t)indices[done] - indices[0] == done &&
           are_consecutive(indices + done))
        done += TOGETHER;
    return done;
}

static bool are_below(const uint32_t *indices, int64_t count, uint32_t bound) {
    uint32_t signs = bound - 1;
    for (int64_t i = 0; i < count; i++) signs |= indices[i] | (bound - 1 - indices[i]);
    return signs <= INT32_MAX;
}

static bool are_bytes_below(const uint8_t *indices, int64_t count, uint32_t bound) {
    uint8_t most = 0;
    for (int64_t i = 0; i < count; i++) most = indices[i] > most ? indices[i] : most;
    return most < bound;
}

#ifdef __x86_64__
#include <immintrin.h>

enum { LANES = 64 };

static inline uint64_t first_lanes(int64_t count) {
    return count >= LANES ? UINT64_MAX : count > 0 ? (UINT64_C(1) << count) - 1 : 0;
}

/* Four registers hold all that a byte can index. */
__attribute__((target("avx512f,avx512bw,avx512vbmi"))) static void
permute_bytes(qdp_pq_dictionary dictionary, const uint8_t *indices, int64_t count, uint8_t *out) {
    __m512i parts[4];
    for (int64_t i = 0; i < 4; i++) {
        int64_t first = qdp_min(i * LANES, dictionary.count);
        parts[i] = _mm512_maskz_loadu_epi8(first_lanes(dictionary.count - first), dictionary.entries + first);
    }
    for (int64_t done = 0; done < count; done += LANES) {
        uint64_t lanes = first_lanes(count - done);
        __m512i some = _mm512_maskz_loadu_epi8(lanes, indices + done);
        __m512i low = _mm512_permutex2var_epi8(parts[0], some, parts[1]);
        __m512i high = _mm512_permutex2var_epi8(parts[2], some, parts[3]);
        _mm512_mask_storeu_epi8(out + done, lanes,
                                _mm512_mask_blend_epi8(_mm512_movepi8_mask(some), low, high));
    }
}
#endif

static void look_up_by_bytes(qdp_pq_dictionary dictionary, size_t size, const uint8_t *indices, int64_t count,
                             uint8_t *out) {
#ifdef __x86_64__
    if (size == 1 && qdp_isa_best() == QDP_ISA_AVX512 && __builtin_cpu_supports("avx512vbmi")) {
        permute_bytes(dictionary, indices, count, out);
        return;
    }
#endif
    look_up(dictionary.entries, size, indices, true, count, out);
}

/* Writers number values as they first meet them, so where few repeat, most of a page is the dictionary's own
 * entries in their order. Such a page starts each column of floats, and is the whole of a small file. */
static bool look_up_by_words(qdp_pq_dictionary dictionary, size_t size, const uint32_t *indices, bool all_fit,
                             int64_t count, uint8_t *out) {
    int64_t step = TOGETHER; /* grows while nothing is consecutive */
    for (int64_t done = 0, run; done < count; done += run) {
        uint8_t *to = out + (size_t)done * size;
        run = count_consecutive(indices + done, count - done);
        if (run) {
            if ((int64_t)indices[done] + run > dictionary.count) return false;
            memcpy(to, dictionary.entries + indices[done] * size, (size_t)run * size);
            step = TOGETHER;
        } else {
            run = qdp_min(step, count - done);
            if (!all_fit && !are_below(indices + done, run, dictionary.count)) return false;
            look_up(dictionary.entries, size, indices + done, false, run, to);
            step *= 4;
        }
    }
    return true;
}

bool qdp_pq_look_up(qdp_pq_dictionary dictionary, size_t size, const void *indices, uint32_t bits,
                    int64_t count, uint8_t *out) {
    bool all_fit = UINT64_C(1) << bits <= dictionary.count;
    if (bits > 8) return look_up_by_words(dictionary, size, indices, all_fit, count, out);
    if (!all_fit && !are_bytes_below(indices, count, dictionary.count)) return false;
    look_up_by_bytes(dictionary, size, indices, count, out);
    return true;
}
