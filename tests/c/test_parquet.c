/* Parquet files: small ones as fuzz/make_parquet_seeds.py wrote them, and large ones for several readers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "parquet_file.h"
#include "sources/reading.h"

#define TEXT_LABELS "'cattle' null 'dog' 'cat' ''"

static const struct {
    const char *name;
    qdp_dtype dtype;
    const char *labels; /* from row 1 on */
} small_files[] = {
    {"dictionary", QDP_FLOAT32, TEXT_LABELS}, {"pages", QDP_FLOAT64, TEXT_LABELS},
    {"delta", QDP_INT64, TEXT_LABELS},        {"split", QDP_FLOAT32, TEXT_LABELS},
    {"nested", QDP_INT64, "0 null 3 4 5"},    {"table", QDP_FLOAT64, "0 null 1 1 0"},
    {"vectors", QDP_FLOAT64, TEXT_LABELS},    {"null_pages", QDP_INT64, TEXT_LABELS},
};

static void test_small_files(void **state) {
    (void)state;
    const qdp_source_options opt = {.labels = "label", .nulls = QDP_NULLS_ZERO};
    for (size_t i = 0; i < QDP_COUNTOF(small_files); i++) {
        qdp_error err;
        qdp_source *source;
        label_text labels;
        char relative[64];
        (void)snprintf(relative, sizeof relative, "fuzz/seeds/parquet/%s.parquet", small_files[i].name);
        temp_path path = tree_file(relative);
        assert_ok(open_path(path.text, &opt, &source, &err));
        assert_int_equal(source->dtype, small_files[i].dtype);
        assert_pattern(source, 6, 4);
        assert_ok(spell_labels(source, 1, 5, &labels, &err));
        assert_string_equal(labels.text, small_files[i].labels);
        qdp_source_destroy(source);
        fail_each_step_of_path(path.text, &opt);
        if (i == 0) assert_truncations_fail(path.text);
    }
}

static void assert_layout(parquet_layout layout) {
    qdp_error err;
    qdp_source *source;
    assert_ok(open_path(save_parquet("large.parquet", layout).text, &default_options, &source, &err));
    assert_pattern(source, layout.rows, layout.columns * (layout.width ? layout.width : 1));
    qdp_source_destroy(source);
}

static void test_pages_that_split_rows(void **state) {
    (void)state;
    for (page_compression how = NOT_COMPRESSED; how <= SNAPPY_FAR_COPIES; how++)
        assert_layout((parquet_layout){500, 1, 1000, 70001, .compression = how});
}

static void test_a_page_is_shared_between_readers(void **state) {
    (void)state;
    for (page_compression how = NOT_COMPRESSED; how <= SNAPPY_FAR_COPIES; how++)
        assert_layout(
            (parquet_layout){how == SNAPPY_WINDOWS ? 4300 : 2200, 1, 1000, INT32_MAX, .compression = how});
}

static void test_tables(void **state) {
    (void)state;
    assert_layout((parquet_layout){100000, 25, 0, 30000, .compression = SNAPPY_WINDOWS});
    assert_layout((parquet_layout){1100000, 2, 0, 200000, .compression = NOT_COMPRESSED});
}

static void test_the_first_bad_row_across_columns(void **state) {
    (void)state;
    qdp_error err;
    temp_path path = save_parquet("nulls.parquet", (parquet_layout){40000, 8, 0, 3000, .null_row = 30003});
    assert_fails(read_path(path.text, &default_options, &err), QDP_ERR_DATA,
                 "row 29996: column 'h' holds a null");
}

static qdp_status read_last_row(const void *path, qdp_error *err) {
    qdp_source *source;
    QDP_TRY(open_path(path, &default_options, &source, err));
    if (read_pattern(source, source->rows - 1, 1, err))
        assert_int_equal(read_pattern(source, source->rows - 1, 1, NULL), QDP_OK);
    qdp_source_destroy(source);
    return QDP_OK;
}

static void test_a_survey_recovers_from_any_failure(void **state) {
    (void)state;
    fail_each_step(read_last_row,
                   save_parquet("page.parquet",
                                (parquet_layout){2200, 1, 1000, INT32_MAX, .compression = SNAPPY_WINDOWS})
                       .text);
}

static void test_a_file_cut_short_after_opening(void **state) {
    (void)state;
    for (int columns = 1; columns <= 2; columns++) {
        qdp_error err;
        qdp_source *source;
        temp_path path =
            save_parquet("cut.parquet", (parquet_layout){200000, columns, .page_entries = 10000});
        assert_ok(open_path(path.text, &default_options, &source, &err));
        assert_int_equal(truncate(path.text, 400000), 0);
        assert_int_not_equal(read_pattern(source, 0, source->rows, &err), QDP_OK);
        assert_true(strstr(err.message, "changed") || strstr(err.message, "truncated"));
        qdp_source_destroy(source);
    }
}

typedef struct {
    char *bytes;
    size_t size;
    _Atomic size_t requests, fetched;
} server;

static qdp_status serve(void *owner, int64_t offset, size_t bytes, void *buffer, qdp_error *err) {
    (void)err;
    server *s = owner;
    s->requests++;
    s->fetched += bytes;
    memcpy(buffer, s->bytes + offset, bytes);
    return QDP_OK;
}

static void test_remote_files_take_few_requests(void **state) {
    (void)state;
    server s = {0};
    s.bytes = load_file(
        save_parquet("remote.parquet", (parquet_layout){1200, 2, 1000, .page_entries = 5000}).text, &s.size);
    qdp_error err;
    qdp_file *file;
    qdp_source *source;
    qdp_workers *workers;
    qdp_byte_reader reader = {sizeof reader, "remote", (int64_t)s.size, serve, NULL, &s};
    qdp_source_options opt = {.columns = (const char *[]){"b"}, .column_count = 1};
    float *values = malloc(1200 * 1000 * sizeof *values);
    assert_ok(qdp_workers_create(4, &workers, &err));
    assert_ok(qdp_file_from_reader(&reader, &file, &err));
    assert_ok(qdp_parquet_open(file, &opt, &source, &err));
    assert_ok(qdp_read_rows(source, 0, 1200, workers, NULL, values, &err));
    for (int i = 0; i < 1200 * 1000; i += 7)
        assert_true(values[i] == (float)((i / 1000 * 2000 + 1000 + i % 1000) % PATTERN_PERIOD));
    assert_int_equal(s.requests, 3); /* the footer, and two extents */
    assert_in_range(s.fetched, 0, s.size / 2 + 5000);
    qdp_source_destroy(source);
    qdp_file_release(file);
    qdp_workers_destroy(workers);
    free(values);
    free(s.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_small_files),
        cmocka_unit_test(test_pages_that_split_rows),
        cmocka_unit_test(test_a_page_is_shared_between_readers),
        cmocka_unit_test(test_tables),
        cmocka_unit_test(test_the_first_bad_row_across_columns),
        cmocka_unit_test(test_a_survey_recovers_from_any_failure),
        cmocka_unit_test(test_a_file_cut_short_after_opening),
        cmocka_unit_test(test_remote_files_take_few_requests),
    };
    return cmocka_run_group_tests(tests, start_readers, stop_readers);
}
