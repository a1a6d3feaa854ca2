#include "sources/codec/crc32.h"

#include <pthread.h>

#include "sources/codec/bytes.h"

/* tables[k][b] is the remainder of byte b followed by k zero bytes. */
static uint32_t tables[8][256];

/* A remainder's highest bit is its constant term. */
static uint32_t times_x(uint32_t remainder) { return remainder >> 1 ^ (remainder & 1 ? 0xEDB88320U : 0); }

static void fill_tables(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int k = 0; k < 8; k++) {
            for (int bit = 0; bit < 8; bit++) remainder = times_x(remainder);
            tables[k][byte] = remainder;
        }
    }
}

static uint32_t divide(uint32_t remainder, const uint8_t *bytes, size_t count) {
    for (; count >= 8; bytes += 8, count -= 8) {
        uint64_t word = qdp_load64(bytes) ^ remainder;
        remainder = 0;
        for (int k = 0; k < 8; k++) remainder ^= tables[7 - k][word >> 8 * k & 0xFF];
    }
    for (size_t i = 0; i < count; i++) remainder = remainder >> 8 ^ tables[0][(remainder ^ bytes[i]) & 0xFF];
    return remainder;
}

#if defined(__x86_64__)
#include <immintrin.h>

enum { LANES = 4, STRIDE = LANES * sizeof(__m128i) };

/* Carry-less multiplication moves 64 bytes at a time onto the next 64, keeping the remainder the same.
 * `count` is a multiple of STRIDE. */
__attribute__((target("pclmul"))) static uint32_t fold(uint32_t remainder, const uint8_t *bytes,
                                                       size_t count) {
    const __m128i powers = _mm_set_epi64x(0x1C6E41596, 0x154442BD4); /* x^480 and x^544, reflected */
    __m128i lanes[LANES];
    memcpy(lanes, bytes, STRIDE);
    lanes[0] = _mm_xor_si128(lanes[0], _mm_cvtsi32_si128((int)remainder));
    for (size_t at = STRIDE; at < count; at += STRIDE) {
        for (int i = 0; i < LANES; i++) {
            __m128i moved = _mm_xor_si128(_mm_clmulepi64_si128(lanes[i], powers, 0x00),
                                          _mm_clmulepi64_si128(lanes[i], powers, 0x11));
            lanes[i] = _mm_xor_si128(moved, _mm_loadu_si128((const __m128i *)(bytes + at) + i));
        }
    }
    return divide(0, (const uint8_t *)lanes, STRIDE);
}
#endif

uint32_t qdp_crc32(uint32_t crc, const uint8_t *bytes, size_t count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    uint32_t remainder = ~crc;
    size_t folded = 0;
#if defined(__x86_64__)
    if (count >= STRIDE && __builtin_cpu_supports("pclmul")) {
        folded = count - count % STRIDE;
        remainder = fold(remainder, bytes, folded);
    }
#endif
    return ~divide(remainder, bytes + folded, count - folded);
}

static uint32_t multiply(uint32_t a, uint32_t b) {
    uint32_t product = 0;
    for (; a; a <<= 1, b = times_x(b))
        if (a >> 31) product ^= b;
    return product;
}

uint32_t qdp_crc32_share(uint32_t crc, size_t bytes_after) {
    for (uint32_t power = 1U << (31 - 8); bytes_after; bytes_after /= 2, power = multiply(power, power))
        if (bytes_after % 2) crc = multiply(crc, power);
    return crc;
}
