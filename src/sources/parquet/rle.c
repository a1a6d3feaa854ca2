#include "sources/parquet/rle.h"

#include "base/isa.h"
#include "base/size.h"

enum { WORD_BITS = 56 }; /* what one load gives, wherever in a byte it starts */

static inline uint64_t low_bits(uint64_t word, uint32_t bits) { return word & ((UINT64_C(1) << bits) - 1); }

static inline bool start_run(qdp_pq_rle *r) {
    qdp_bytes in = r->in;
    uint64_t header;
    if (!qdp_bytes_varint(&in, &header) || header > UINT32_MAX) return false;
    r->left = (int64_t)(header & 1 ? header / 2 * 8 : header / 2);
    r->is_packed = header & 1 && r->bits;
    if (!r->is_packed) {
        int64_t bytes = (r->bits + 7) / 8;
        r->value = (uint32_t)low_bits(qdp_load32(in.at), 8 * (uint32_t)bytes);
        if (bytes > qdp_bytes_left(&in) || (uint64_t)r->value >> r->bits) {
            r->left = 0;
            return false;
        }
        in.at += bytes;
    }
    r->in = in;
    return true;
}

/* How many values the current run can give, up to `most`. */
static inline int64_t ready(qdp_pq_rle *r, int64_t most) {
    while (r->left == 0)
        if (!start_run(r)) return 0;
    int64_t count = qdp_min(r->left, most);
    if (!r->is_packed) return count;
    int64_t bits = 8 * qdp_bytes_left(&r->in) - r->shift;
    return count * r->bits <= bits ? count : bits / r->bits;
}

static inline void advance(qdp_pq_rle *r, int64_t count) {
    r->left -= count;
    if (!r->is_packed) return;
    uint64_t bits = r->shift + (uint64_t)count * r->bits;
    r->in.at += bits / 8;
    r->shift = bits % 8;
}

static inline uint64_t packed_word(const qdp_pq_rle *r) { return qdp_load64(r->in.at) >> r->shift; }

bool qdp_pq_rle_peek(qdp_pq_rle *r, uint32_t *value) {
    if (!ready(r, 1)) return false;
    *value = r->is_packed ? (uint32_t)low_bits(packed_word(r), r->bits) : r->value;
    return true;
}

int64_t qdp_pq_rle_skip(qdp_pq_rle *state, int64_t most) {
    qdp_pq_rle r = *state;
    int64_t done = 0;
    for (int64_t count; done < most && (count = ready(&r, most - done)); done += count) advance(&r, count);
    *state = r;
    return done;
}

/* The length of the match between `count` packed values and `expected`. */
static inline int64_t match(const qdp_pq_rle *r, uint64_t expected, int64_t count) {
    uint64_t differences = low_bits(packed_word(r) ^ expected, (uint32_t)count * r->bits);
    return differences ? (uint32_t)__builtin_ctzll(differences) / r->bits : count;
}

/* `pattern`, and the same again after every `period` bits. */
static inline uint64_t repeat(uint64_t pattern, int64_t period) {
    for (; period < 64; period *= 2) pattern |= pattern << period;
    return pattern;
}

int64_t qdp_pq_rle_take_equal(qdp_pq_rle *r, uint32_t value, int64_t most) {
    int64_t done = 0;
    for (int64_t count; done < most && (count = ready(r, most - done));) {
        if (r->is_packed) count = qdp_min(count, WORD_BITS / r->bits);
        int64_t equal = r->is_packed        ? match(r, repeat(value, r->bits), count)
                        : r->value == value ? count
                                            : 0;
        advance(r, equal);
        done += equal;
        if (equal < count) break;
    }
    return done;
}

int64_t qdp_pq_rle_take_rows(qdp_pq_rle *r, int64_t width, int64_t phase, int64_t most) {
    if (width == 1) return qdp_pq_rle_take_equal(r, 0, most);
    uint64_t starts = repeat(1, width);
    int64_t done = 0;
    for (int64_t count; done < most && (count = ready(r, most - done));) {
        int64_t to_start = phase ? width - phase : 0, right;
        if (r->is_packed) {
            count = qdp_min(count, WORD_BITS);
            right = match(r, to_start < WORD_BITS ? ~(starts << to_start) : UINT64_MAX, count);
        } else {
            right = qdp_min(count, r->value == 1 ? to_start : r->value == 0 && phase == 0);
        }
        advance(r, right);
        done += right;
        if (right < count) break;
        phase += right;
        if (phase >= width) phase = phase == width ? 0 : phase % width;
    }
    return done;
}

/* Eight values fill whole bytes. With constant `bits`, each is a load, a shift and a mask. */
__attribute__((always_inline)) static inline void unpack_as(const uint8_t *restrict in, uint32_t bits,
                                                            int64_t count, uint32_t *restrict out) {
    for (int64_t done = 0; done < count; done += 8, in += bits)
#pragma GCC unroll 8
        for (uint32_t i = 0; i < 8; i++)
            out[done + i] = (uint32_t)low_bits(qdp_load64(in + i * bits / 8) >> i * bits % 8, bits);
}

#define UNPACK(n)                                                                                            \
    case n:                                                                                                  \
        unpack_as(in, n, count, out);                                                                        \
        break;
#define UNPACK_4(n) UNPACK(n) UNPACK((n) + 1) UNPACK((n) + 2) UNPACK((n) + 3)

#ifdef __x86_64__
#include <immintrin.h>

enum { MOST_SHUFFLED_BITS = 25 }; /* such a value lies within four bytes, wherever it starts */

/* Each half of a vector gets the bytes of four values, and each lane picks its own from those. */
QDP_TARGET_AVX2 static void unpack_by_shuffles(const uint8_t *in, int bits, int64_t count, uint32_t *out) {
    const int half = bits / 2, late = bits % 2 * 4; /* the byte and the bit at which the fifth value starts */
    __m256i starts =
        _mm256_setr_epi32(0, bits, 2 * bits, 3 * bits, late, late + bits, late + 2 * bits, late + 3 * bits);
    __m256i first_bytes = _mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101));
    __m256i picks = _mm256_add_epi32(first_bytes, _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7)),
            mask = _mm256_set1_epi32((1 << bits) - 1);
    for (int64_t done = 0; done < count; done += 8, in += bits) {
        __m256i bytes =
            _mm256_set_m128i(_mm_loadu_si128((const void *)(in + half)), _mm_loadu_si128((const void *)in));
        __m256i values = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, picks), shifts);
        _mm256_storeu_si256((void *)(out + done), _mm256_and_si256(values, mask));
    }
}
#endif

static void unpack(const uint8_t *in, uint32_t bits, int64_t count, uint32_t *out) {
#ifdef __x86_64__
    if (bits <= MOST_SHUFFLED_BITS && qdp_isa_best() >= QDP_ISA_AVX2) {
        unpack_by_shuffles(in, (int)bits, count, out);
        return;
    }
#endif
    switch (bits) { UNPACK_4(9) UNPACK_4(13) UNPACK_4(17) default : unpack_as(in, bits, count, out); }
}

int64_t qdp_pq_rle_read(qdp_pq_rle *state, int64_t most, uint32_t *out) {
    qdp_pq_rle r = *state;
    int64_t done = 0;
    for (int64_t count; done < most && (count = ready(&r, most - done)); done += count) {
        if (!r.is_packed) {
            enum { STEP = QDP_PQ_RLE_EXCESS / sizeof *out };
            for (int64_t at = done; at < done + count; at += STEP)
                for (int i = 0; i < STEP; i++) out[at + i] = r.value;
        } else if (r.shift == 0) {
            unpack(r.in.at, r.bits, count, out + done);
        } else {
            out[done] = (uint32_t)low_bits(packed_word(&r), r.bits);
            count = 1;
        }
        advance(&r, count);
    }
    *state = r;
    return done;
}

/* Gives each of eight packed values a byte, by halving: two fours, four twos, eight ones. */
static inline uint64_t spread(uint64_t word, uint32_t bits) {
    uint64_t twos = low_bits(UINT64_MAX, 2 * bits) * UINT64_C(0x0000000100000001),
             ones = low_bits(UINT64_MAX, bits) * UINT64_C(0x0001000100010001);
    word = low_bits(word, 4 * bits) | low_bits(word >> 4 * bits, 4 * bits) << 32;
    word = (word & twos) | (word >> 2 * bits & twos) << 16;
    return (word & ones) | (word >> bits & ones) << 8;
}

/* Most runs fit one step, so their lengths cause few mispredictions. */
int64_t qdp_pq_rle_read_bytes(qdp_pq_rle *state, int64_t most, uint8_t *out) {
    enum { STEP = QDP_PQ_RLE_EXCESS };
    qdp_pq_rle r = *state;
    int64_t done = 0;
    for (int64_t count; done < most && (count = ready(&r, most - done)); done += count) {
        if (!r.is_packed) {
            for (int64_t at = 0; at < count; at += STEP) memset(out + done + at, (int)r.value, STEP);
        } else if (r.bits == 8) {
            for (int64_t at = 0; at < count; at += STEP) memcpy(out + done + at, r.in.at + at, STEP);
        } else {
            for (int64_t group = 0; group * 8 < count; group++) {
                uint64_t values = spread(qdp_load64(r.in.at + group * r.bits) >> r.shift, r.bits);
                memcpy(out + done + group * 8, &values, sizeof values);
            }
        }
        advance(&r, count);
    }
    *state = r;
    return done;
}
