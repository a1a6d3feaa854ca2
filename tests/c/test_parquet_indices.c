/* Dictionary indices, above all those that fit a byte: from their runs to values, and on into rows. */
#include <string.h>

#include "base/copy.h"
#include "base/narrow.h"
#include "kernel_fixture.h"
#include "sources/parquet/lookup.h"
#include "sources/parquet/rle.h"
#include "sources/parquet/stream.h"
#include "sources/transpose.h"

static uint8_t *random_bytes(size_t count, int64_t bound, uint64_t *seed) {
    uint8_t *bytes = test_memory(count);
    for (size_t i = 0; i < count; i++) bytes[i] = (uint8_t)random_below(seed, bound);
    return bytes;
}

static void test_packed_bytes_from_any_place_in_a_run(void **state) {
    (void)state;
    enum { COUNT = 400 };
    uint64_t seed = 1;
    for (uint32_t bits = 1; bits <= 8; bits++) {
        const uint8_t *packed = random_bytes(COUNT / 8 * bits + QDP_PQ_SLACK, 256, &seed);
        qdp_pq_rle r = qdp_pq_rle_packed((qdp_bytes){packed, packed + COUNT / 8 * bits}, bits, COUNT);
        uint8_t got[COUNT + QDP_PQ_RLE_EXCESS];
        for (int64_t done = 0, step = 1; done < COUNT; done += step++)
            assert_int_equal(qdp_pq_rle_read_bytes(&r, step, got + done), qdp_min(step, COUNT - done));
        for (uint32_t bit = 0; bit < COUNT * bits; bit++)
            assert_int_equal(got[bit / bits] >> bit % bits & 1, packed[bit / 8] >> bit % 8 & 1);
        for (int i = 0; i < COUNT; i++) assert_int_equal(got[i] >> bits, 0);
    }
}

static void test_packed_words_from_any_place_in_a_run(void **state) {
    (void)state;
    enum { COUNT = 400 };
    uint64_t seed = 6;
    test_engine(); /* skips where the processor lacks the instructions */
    for (uint32_t bits = 9; bits <= 32; bits++) {
        const uint8_t *packed = random_bytes(COUNT / 8 * bits + QDP_PQ_SLACK, 256, &seed);
        qdp_pq_rle r = qdp_pq_rle_packed((qdp_bytes){packed, packed + COUNT / 8 * bits}, bits, COUNT);
        uint32_t got[COUNT + QDP_PQ_RLE_EXCESS / sizeof(uint32_t)];
        for (int64_t done = 0, step = 1; done < COUNT; done += step++)
            assert_int_equal(qdp_pq_rle_read(&r, step, got + done), qdp_min(step, COUNT - done));
        for (uint32_t bit = 0; bit < COUNT * bits; bit++)
            assert_int_equal(got[bit / bits] >> bit % bits & 1, packed[bit / 8] >> bit % 8 & 1);
        for (int i = 0; i < COUNT; i++) assert_int_equal((uint64_t)got[i] >> bits, 0);
    }
}

static void test_look_up_by_bytes(void **state) {
    (void)state;
    uint64_t seed = 2;
    test_engine(); /* skips where the processor lacks the instructions */
    for (size_t size = 1; size <= 8; size *= 2)
        for (uint32_t entries = 1; entries <= 256; entries += 15) {
            size_t count = 1 + (size_t)random_below(&seed, 300);
            qdp_pq_dictionary dictionary = {random_bytes(entries * size, 256, &seed), entries};
            uint8_t *indices = random_bytes(count, entries, &seed), *got = test_memory(count * size + 1);
            got[count * size] = 0x5A;
            assert_true(qdp_pq_look_up(dictionary, size, indices, 8, (int64_t)count, got));
            for (size_t i = 0; i < count; i++)
                assert_memory_equal(got + i * size, dictionary.entries + indices[i] * size, size);
            assert_int_equal(got[count * size], 0x5A);
            indices[count - 1] = (uint8_t)entries;
            assert_int_equal(qdp_pq_look_up(dictionary, size, indices, 8, (int64_t)count, got),
                             entries == 256);
        }
}

/* Most are new, and so follow the one before, until the dictionary runs out. */
static void test_look_up_of_values_that_seldom_repeat(void **state) {
    (void)state;
    enum { COUNT = 700 };
    uint64_t seed = 5;
    uint32_t indices[COUNT];
    for (size_t size = 1; size <= 8; size *= 2)
        for (int64_t rarity = 2; rarity < 5000; rarity *= 3) {
            uint32_t entries = 1;
            for (int i = 0; i < COUNT; i++)
                indices[i] = random_below(&seed, rarity) ? entries++ : (uint32_t)random_below(&seed, entries);
            qdp_pq_dictionary dictionary = {random_bytes(entries * size, 256, &seed), entries};
            uint8_t *got = test_memory(COUNT * size);
            assert_true(qdp_pq_look_up(dictionary, size, indices, 10, COUNT, got));
            for (size_t i = 0; i < COUNT; i++)
                assert_memory_equal(got + i * size, dictionary.entries + indices[i] * size, size);
            for (dictionary.count = entries - 1; dictionary.count > entries - 90; dictionary.count--)
                assert_false(qdp_pq_look_up(dictionary, size, indices, 10, COUNT, got));
        }
}

static void test_narrow_and_wide_columns_make_the_same_rows(void **state) {
    (void)state;
    enum { COLUMNS = 500, ROWS = 270, FIRST = 3 };
    uint64_t seed = 3;
    const uint8_t *bytes = random_bytes(COLUMNS * ROWS, 256, &seed);
    double *wide = test_memory(sizeof(double[COLUMNS][ROWS])),
           *got = test_memory(sizeof(double[ROWS][COLUMNS]));
    for (int period = 1; period <= 1000; period *= 3) {
        const void *columns[COLUMNS];
        bool is_narrow[COLUMNS];
        for (int c = 0; c < COLUMNS; c++) {
            columns[c] = memcpy(wide + c * ROWS, bytes + c * ROWS, ROWS);
            if (!(is_narrow[c] = c / period % 2 == 0)) qdp_widen_in_place(QDP_FLOAT64, wide + c * ROWS, ROWS);
        }
        memset(got, 0xFF, sizeof(double[ROWS][COLUMNS]));
        qdp_transpose_narrow(QDP_FLOAT64, columns, is_narrow, COLUMNS, FIRST, ROWS - FIRST, got,
                             sizeof(double[COLUMNS]));
        for (int r = FIRST; r < ROWS; r++)
            for (int c = 0; c < COLUMNS; c++)
                assert_true(got[(r - FIRST) * COLUMNS + c] == bytes[c * ROWS + r]);
    }
}

static void test_streamed_values_start_and_end_anywhere(void **state) {
    (void)state;
    enum { MOST = 70, ROOM = 2 * QDP_CACHE_LINE + MOST * sizeof(double) };
    const qdp_dtype dtypes[] = {QDP_FLOAT32, QDP_FLOAT64, QDP_INT32, QDP_UINT32, QDP_INT64, QDP_UINT64};
    uint64_t seed = 4;
    const uint8_t *bytes = random_bytes(MOST, 256, &seed);
    for (size_t d = 0; d < QDP_COUNTOF(dtypes); d++)
        for (int offset = 0; offset <= QDP_CACHE_LINE; offset++)
            for (int count = 0; count <= MOST; count++) {
                _Alignas(QDP_CACHE_LINE) char got[ROOM], expected[ROOM];
                memset(got, 0xFF, ROOM);
                memset(expected, 0xFF, ROOM);
                qdp_widen(dtypes[d], bytes, count, expected + offset);
                qdp_widen_streaming(dtypes[d], bytes, count, got + offset);
                qdp_lines_finish();
                assert_memory_equal(got, expected, ROOM);
            }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_packed_bytes_from_any_place_in_a_run),
        cmocka_unit_test(test_packed_words_from_any_place_in_a_run),
        cmocka_unit_test(test_look_up_by_bytes),
        cmocka_unit_test(test_look_up_of_values_that_seldom_repeat),
        cmocka_unit_test(test_narrow_and_wide_columns_make_the_same_rows),
        cmocka_unit_test(test_streamed_values_start_and_end_anywhere),
    };
    return run_on_each_instruction_set(tests, QDP_COUNTOF(tests));
}
