/* Snappy streams made here element by element, and the checksum. */
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "sources/codec/codec.h"
#include "sources/codec/crc32.h"
#include "sources/codec/snappy.h"
#include "support.h"

enum { MOST = 100000 };

typedef struct {
    uint8_t in[6 * MOST], out[MOST];
    size_t in_bytes, out_bytes;
} stream;

static void put(stream *s, size_t value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) s->in[s->in_bytes++] = (uint8_t)(value >> 8 * i);
}

static void add_literal(stream *s, size_t length, uint64_t *seed) {
    size_t extra =
        length <= 60 && random_below(seed, 8) ? 0 : 2 + (size_t)random_below(seed, 3) - (length <= 256);
    put(s, (extra ? 59 + extra : length - 1) << 2, 1);
    put(s, length - 1, extra);
    while (length--) put(s, s->out[s->out_bytes++] = (uint8_t)random_bits(seed), 1);
}

static void add_copy(stream *s, size_t length, size_t offset, uint64_t *seed) {
    if (length >= 4 && length <= 11 && offset < 2048) {
        put(s, 1 | (length - 4) << 2 | offset >> 8 << 5, 1);
        put(s, offset, 1);
    } else {
        bool is_long = offset > 0xFFFF || random_below(seed, 8) == 0;
        put(s, (is_long ? 3 : 2) | (length - 1) << 2, 1);
        put(s, offset, is_long ? 4 : 2);
    }
    for (; length--; s->out_bytes++) s->out[s->out_bytes] = s->out[s->out_bytes - offset];
}

static size_t random_size(uint64_t *seed, size_t most) {
    return 1 + (size_t)random_below(seed, qdp_min((int64_t)most, INT64_C(1) << random_below(seed, 18)));
}

static stream *random_stream(size_t size, uint64_t seed) {
    stream *s = calloc(1, sizeof *s);
    while (s->out_bytes < size) {
        int64_t left = (int64_t)(size - s->out_bytes);
        if (s->out_bytes == 0 || random_below(&seed, 3) == 0)
            add_literal(s, random_size(&seed, (size_t)qdp_min(left, 400)), &seed);
        else
            add_copy(s, random_size(&seed, (size_t)qdp_min(left, 64)), random_size(&seed, s->out_bytes),
                     &seed);
    }
    return s;
}

/* Both buffers are exact, so that a sanitizer sees any step outside. */
static size_t decode(const stream *s, size_t in_bytes, size_t out_bytes) {
    uint8_t *in = memcpy(malloc(in_bytes), s->in, in_bytes), *out = malloc(out_bytes);
    size_t used = qdp_snappy_decode(in, in_bytes, out, out_bytes);
    if (used) assert_memory_equal(out, s->out, out_bytes);
    free(in);
    free(out);
    return used;
}

static void test_every_kind_of_element(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 200; seed++) {
        stream *s = random_stream(seed % 20 ? seed * 7 : MOST, seed);
        assert_int_equal(decode(s, s->in_bytes, s->out_bytes), s->in_bytes);
        assert_int_equal(decode(s, s->in_bytes, s->out_bytes + 1), 0);
        assert_int_equal(decode(s, s->in_bytes - 1, s->out_bytes), 0);
        free(s);
    }
}

static void test_skipping_a_fragment(void **state) {
    (void)state;
    for (size_t size = QDP_SNAPPY_FRAGMENT - 1; size <= QDP_SNAPPY_FRAGMENT; size++) {
        uint64_t seed = size;
        stream *s = random_stream(size, seed);
        size_t fragment_input = s->in_bytes;
        add_literal(s, 10, &seed);
        assert_int_equal(qdp_snappy_skip_fragment(s->in, s->in_bytes),
                         size == QDP_SNAPPY_FRAGMENT ? fragment_input : 0);
        free(s);
    }
}

static void test_bad_streams(void **state) {
    (void)state;
    static const struct {
        uint8_t in[8];
        size_t bytes;
    } cases[] = {
        {{5, 0, 'a', 1, 2}, 5},            /* a copy from before the start */
        {{5, 0, 'a', 1, 0}, 5},            /* an offset of 0 */
        {{6, 0, 'a', 1, 1}, 5},            /* another size */
        {{5, 0, 'a', 5, 1}, 5},            /* a copy past the end */
        {{5, 0, 'a', 1, 1, 0}, 6},         /* more after the end */
        {{5, 252, 255, 255, 255, 255}, 6}, /* a literal of 4 GiB */
        {{5}, 1},
    };
    qdp_error err;
    char out[5];
    assert_ok(qdp_decompress(QDP_CODEC_SNAPPY, (uint8_t[]){5, 0, 'a', 1, 1}, 5, out, sizeof out, NULL, &err));
    assert_memory_equal(out, "aaaaa", sizeof out);
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++)
        assert_fails(
            qdp_decompress(QDP_CODEC_SNAPPY, cases[i].in, cases[i].bytes, out, sizeof out, NULL, &err),
            QDP_ERR_DATA, "Snappy");
    assert_fails(qdp_codec_check_size(QDP_CODEC_SNAPPY, 100, 10000, &err), QDP_ERR_DATA, "cannot hold");
    assert_fails(qdp_codec_check_size(QDP_CODEC_ZSTD, QDP_GIB, 5 * QDP_GIB, &err), QDP_ERR_DATA, "limit");
}

static void test_checksum(void **state) {
    (void)state;
    assert_int_equal(qdp_crc32(0, (const uint8_t *)"123456789", 9), 0xCBF43926);
    uint8_t bytes[300];
    uint64_t seed = 1;
    uint32_t singly = 0;
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (uint8_t)random_bits(&seed);
        singly = qdp_crc32(singly, bytes + i, 1);
        assert_int_equal(qdp_crc32(qdp_crc32(0, bytes, 1), bytes + 1, i), singly);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_kind_of_element),
        cmocka_unit_test(test_skipping_a_fragment),
        cmocka_unit_test(test_bad_streams),
        cmocka_unit_test(test_checksum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
