/* Pages that the device unpacks give the states, or the error, that the CPU's decoder gives. */
#include <stdio.h>
#include <stdlib.h>

#include "base/fault.h"
#include "devices.h"
#include "pages/tuning.h"
#include "parquet_file.h"
#include "sources/codec/bytes.h"
#include "sources/codec/crc32.h"

static const char *const seeds[] = {"snappy", "indices", "zstd",        "zstd_indices", "split",
                                    "nested", "table",   "zstd_blocks", "bool8"};

static temp_path seed_path(size_t index) {
    char name[64];
    (void)snprintf(name, sizeof name, "fuzz/seeds/pages/%s.parquet", seeds[index]);
    return tree_file(name);
}

static qdp_engine *engine_with(void **state, qdp_unpacking unpack) {
    qdp_engine_options opt = small_engine_options();
    opt.staging_bytes = QDP_LEAST_UNPACKING_BYTES;
    opt.unpack = unpack;
    return open_engine(state, &opt);
}

typedef struct {
    qdp_error err;     /* its status is QDP_OK if there are states */
    uint32_t checksum; /* of those */
} outcome;

static outcome encode(qdp_engine *engine, const char *path) {
    outcome got = {0};
    qdp_source *source = NULL;
    qdp_states *states = NULL;
    qdp_status rc = open_path(path, &default_options, &source, &got.err);
    if (!rc) rc = qdp_encode(engine, source, NULL, &states, &got.err);
    if (!rc) {
        qdp_states_info info = {.struct_size = sizeof info};
        qdp_states_describe(states, &info);
        size_t bytes = (size_t)info.rows * 8 << info.qubits;
        uint8_t *read = malloc(bytes);
        rc = qdp_states_read(states, 0, info.rows, NULL, read, bytes, &got.err);
        if (!rc) got.checksum = qdp_crc32(0, read, bytes);
        free(read);
    }
    qdp_states_destroy(states);
    qdp_source_destroy(source);
    got.err.status = rc;
    return got;
}

static void assert_same(const outcome *got, const outcome *want) {
    assert_string_equal(got->err.status ? got->err.message : "", want->err.status ? want->err.message : "");
    assert_int_equal(got->err.status, want->err.status);
    assert_int_equal(got->checksum, want->checksum);
    if (want->err.status) assert_int_equal(got->err.row, want->err.row);
}

/* Returns the engine's statistics, after a file that must be readable. */
static qdp_stats compare(void **state, qdp_unpacking unpack, const char *path) {
    qdp_engine *unpacking = engine_with(state, unpack), *decoding = engine_with(state, QDP_UNPACK_NEVER);
    outcome got = encode(unpacking, path), want = encode(decoding, path);
    assert_int_equal(want.err.status, QDP_OK);
    assert_same(&got, &want);
    assert_int_equal(stats_of(decoding).unpacked_pages, 0);
    qdp_stats stats = stats_of(unpacking);
    assert_true(stats.device.peak_bytes <= QDP_LEAST_UNPACKING_BYTES + stats.output_bytes * 9 / 8);
    qdp_engine_destroy(unpacking);
    qdp_engine_destroy(decoding);
    return stats;
}

static void test_every_kind_of_page(void **state) {
    for (size_t i = 0; i < QDP_COUNTOF(seeds); i++) {
        qdp_stats stats = compare(state, QDP_UNPACK_ALWAYS, seed_path(i).text);
        assert_true(stats.unpacked_pages > 0);
        assert_int_equal(stats.reread_pages, 0);
    }
}

static void test_layouts(void **state) {
    static const struct {
        parquet_layout layout;
        bool is_refused;
    } cases[] = {
        /* Pages that cut rows, in more loads than there are bays. */
        {{.rows = 20000, .columns = 1, .width = 100, .page_entries = 30011, .compression = SNAPPY_WINDOWS},
         false},
        /* Pages whose chains take leaps and several rounds. */
        {{.rows = 700000, .columns = 2, .page_entries = 700000, .has_dictionary = true}, false},
        /* One page whose distances take several rounds. */
        {{.rows = 20000, .columns = 1, .width = 100, .page_entries = 2000000, .compression = SNAPPY_WINDOWS},
         false},
        /* Literals that span tiles and leaps. */
        {{.rows = 3000, .columns = 1, .width = 100, .page_entries = 300000, .compression = SNAPPY_LITERALS},
         false},
        {{.rows = 3000, .columns = 20, .page_entries = 1000, .compression = SNAPPY_WINDOWS}, false},
        {{.rows = 1000, .columns = 1, .width = 100, .page_entries = 50000, .compression = SNAPPY_FAR_COPIES},
         true},
    };
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_stats stats =
            compare(state, QDP_UNPACK_ALWAYS, save_parquet("layout.parquet", cases[i].layout).text);
        assert_int_equal(stats.unpacked_pages == 0, cases[i].is_refused);
        assert_int_equal(stats.reread_pages > 0, cases[i].is_refused);
    }
}

static void test_bays_take_only_the_room_that_helps(void **state) {
    static const struct {
        int64_t rows, page_entries, bays;
    } cases[] = {{2000, 200000, 1}, {50000, 30000, 3}};
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_engine_options opt = small_engine_options();
        opt.staging_bytes = QDP_GIB;
        opt.unpack = QDP_UNPACK_ALWAYS;
        qdp_engine *engine = open_engine(state, &opt);
        parquet_layout layout = {.rows = cases[i].rows,
                                 .columns = 1,
                                 .width = 100,
                                 .page_entries = cases[i].page_entries,
                                 .compression = SNAPPY_WINDOWS};
        assert_int_equal(encode(engine, save_parquet("roomy.parquet", layout).text).err.status, QDP_OK);
        qdp_stats stats = stats_of(engine);
        assert_true(stats.unpacked_pages > 0);
        /* The windows and the large one each hold the input at most. */
        assert_in_range(stats.device.peak_bytes, QDP_USUAL_BAY_BYTES,
                        cases[i].bays * QDP_USUAL_BAY_BYTES + 3 * stats.input_bytes +
                            stats.output_bytes * 9 / 8 + 4 * QDP_MIB);
        qdp_engine_destroy(engine);
    }
}

static void test_damaged_pages(void **state) {
    qdp_engine *unpacking = engine_with(state, QDP_UNPACK_ALWAYS),
               *decoding = engine_with(state, QDP_UNPACK_NEVER);
    uint64_t random = 1;
    int errors = 0;
    for (size_t i = 0; i < QDP_COUNTOF(seeds); i++) {
        size_t size;
        char *bytes = load_file(seed_path(i).text, &size);
        int64_t data_bytes = (int64_t)size - 12 - qdp_load32(bytes + size - 8);
        for (int k = 0; k < (UNDER_TSAN ? 4 : 25); k++) {
            char *place = bytes + 4 + random_below(&random, data_bytes), was = *place;
            *place = (char)(was ^ 1 << random_below(&random, 8));
            temp_path path = write_temp_file("damaged.parquet", bytes, size);
            outcome got = encode(unpacking, path.text), want = encode(decoding, path.text);
            assert_same(&got, &want);
            errors += want.err.status != QDP_OK;
            *place = was;
        }
        free(bytes);
    }
    assert_true(errors > 5 && stats_of(unpacking).reread_pages > 0);
    qdp_engine_destroy(unpacking);
    qdp_engine_destroy(decoding);
}

/* Where the stage cannot go on, the ordinary scan may still succeed. */
static void test_each_failure(void **state) {
    temp_path path = seed_path(1);
    qdp_engine *engine = engine_with(state, QDP_UNPACK_ALWAYS);
    outcome want = encode(engine, path.text);
    for (qdp_fault kind = QDP_FAULT_ALLOC; kind <= QDP_FAULT_LAUNCH; kind++) {
        for (int skip = 0, happened = 1; happened; skip++) {
            qdp_engine_trim(engine);
            qdp_fault_arm(kind, skip);
            outcome got = encode(engine, path.text);
            happened = !qdp_fault_armed(kind);
            qdp_fault_arm(kind, -1);
            assert_int_not_equal(got.err.status, QDP_ERR_DATA);
            if (got.err.status && happened) got = encode(engine, path.text);
            assert_same(&got, &want);
        }
    }
    qdp_engine_destroy(engine);
}

static void test_checksums_of_parts(void **state) {
    (void)state;
    const uint8_t text[] = "The checksum of a page that several readers fetch.";
    for (size_t cut = 0; cut <= sizeof text; cut++)
        assert_int_equal(qdp_crc32_share(qdp_crc32(0, text, cut), sizeof text - cut) ^
                             qdp_crc32(0, text + cut, sizeof text - cut),
                         qdp_crc32(0, text, sizeof text));
}

#define WITH_SLOTS(test) ON_DEVICE(test, "slots"), ON_DEVICE(test, "cuda")

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_SLOTS(test_every_kind_of_page),
        WITH_SLOTS(test_layouts),
        WITH_SLOTS(test_bays_take_only_the_room_that_helps),
        WITH_SLOTS(test_damaged_pages),
        WITH_SLOTS(test_each_failure),
        cmocka_unit_test(test_checksums_of_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
