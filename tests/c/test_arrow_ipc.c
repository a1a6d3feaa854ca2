/* Arrow IPC files, as fuzz/make_arrow_seeds.py wrote them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pattern.h"

#define TEXT_LABELS "'a' 'bb' 'a text too long for a view' 'a' 'bb' 'a text too long for a view'"

static const struct {
    const char *name;
    int64_t rows, width;
    qdp_dtype dtype;
    const char *labels;
} small_files[] = {
    {"list.arrow", 6, 4, QDP_FLOAT32, TEXT_LABELS},  {"views_lz4.arrows", 6, 4, QDP_FLOAT64, TEXT_LABELS},
    {"nested_null.arrows", 6, 4, QDP_INT16, NULL},   {"tensor.arrow", 4, 6, QDP_FLOAT32, NULL},
    {"mixed.arrow", 6, 4, QDP_FLOAT64, TEXT_LABELS}, {"deltas.arrows", 3, 2, QDP_FLOAT32, "0 1 2"},
    {"structs.arrow", 6, 4, QDP_INT64, TEXT_LABELS},
};

static temp_path seed(const char *name) {
    char relative[64];
    (void)snprintf(relative, sizeof relative, "fuzz/seeds/ipc/%s", name);
    return tree_file(relative);
}

static qdp_source_options options_of(size_t file) {
    return (qdp_source_options){.labels = small_files[file].labels ? "label" : NULL, .nulls = QDP_NULLS_ZERO};
}

static void test_values_and_labels(void **state) {
    (void)state;
    for (size_t i = 0; i < QDP_COUNTOF(small_files); i++) {
        qdp_error err;
        qdp_source *source;
        label_text labels;
        qdp_source_options opt = options_of(i);
        assert_ok(open_path(seed(small_files[i].name).text, &opt, &source, &err));
        assert_int_equal(source->dtype, small_files[i].dtype);
        assert_pattern(source, small_files[i].rows, small_files[i].width);
        if (opt.labels) {
            assert_ok(spell_labels(source, 0, source->rows, &labels, &err));
            assert_string_equal(labels.text, small_files[i].labels);
        }
        qdp_source_destroy(source);
    }
}

static void test_each_step_may_fail(void **state) {
    (void)state;
    for (size_t i = 0; i < QDP_COUNTOF(small_files); i++) {
        qdp_source_options opt = options_of(i);
        fail_each_step_of_path(seed(small_files[i].name).text, &opt);
    }
    fail_each_step_of_path(seed("large_zstd.arrows").text, &default_options);
}

static void test_truncation(void **state) {
    (void)state;
    assert_truncations_fail(seed("list.arrow").text);
    assert_truncations_fail(seed("deltas.arrows").text);
}

enum { END_MARK_BYTES = 8 };

/* A stream with the seed's one batch `copies` times over, which continues the pattern. */
static temp_path repeat_batch(const char *name, size_t copies, size_t *size) {
    char *bytes = load_file(seed(name).text, size);
    uint32_t schema_bytes;
    memcpy(&schema_bytes, bytes + 4, sizeof schema_bytes);
    size_t start = 8 + schema_bytes, batch = *size - start - END_MARK_BYTES;
    char *repeated = malloc(*size += (copies - 1) * batch);
    memcpy(repeated, bytes, start);
    for (size_t i = 0; i < copies; i++)
        memcpy(repeated + start + i * batch, bytes + start, batch + END_MARK_BYTES);
    temp_path path = write_temp_file("repeated", repeated, *size);
    free(bytes);
    free(repeated);
    return path;
}

static void test_readers_share_compressed_batches(void **state) {
    (void)state;
    static const struct {
        const char *name;
        int64_t width;
    } files[] = {{"large_zstd.arrows", 16}, {"large_wide_lz4.arrows", 10}};
    for (size_t i = 0; i < QDP_COUNTOF(files); i++) {
        qdp_error err;
        qdp_source *source;
        size_t size;
        assert_ok(open_path(repeat_batch(files[i].name, 5, &size).text, &default_options, &source, &err));
        assert_pattern(source, 5 * 9700, files[i].width);
        qdp_source_destroy(source);
    }
}

static void test_changed_while_read(void **state) {
    (void)state;
    for (off_t change = -1000; change <= 1000; change += 2000) {
        qdp_error err;
        qdp_source *source;
        size_t size;
        temp_path path = repeat_batch("large_zstd.arrows", 8, &size);
        assert_ok(open_path(path.text, &default_options, &source, &err));
        assert_int_equal(truncate(path.text, (off_t)size + change), 0);
        assert_fails(read_pattern(source, 0, source->rows, &err), QDP_ERR_IO, "changed");
        qdp_source_destroy(source);
    }
}

static void test_null_is_refused_by_row(void **state) {
    (void)state;
    qdp_error err;
    assert_fails(read_path(seed("nested_null.arrows").text, &default_options, &err), QDP_ERR_DATA,
                 "nested_null.arrows: row 0: column 'x' holds a null");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_values_and_labels),  cmocka_unit_test(test_each_step_may_fail),
        cmocka_unit_test(test_truncation),         cmocka_unit_test(test_readers_share_compressed_batches),
        cmocka_unit_test(test_changed_while_read), cmocka_unit_test(test_null_is_refused_by_row),
    };
    return cmocka_run_group_tests(tests, start_readers, stop_readers);
}
