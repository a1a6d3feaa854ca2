/* CSV files of many chunks, on four threads: counting, ranges of rows, labels, and failures on the way. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fault.h"
#include "sources/csv/table.h"
#include "sources/reading.h"
#include "support.h"

enum { SAMPLE_BYTES = 256, CHUNK_BYTES = 64, ROWS = 1500, WIDTH = 2 };

static qdp_workers *workers;
static const qdp_source_options with_labels = {.struct_size = sizeof with_labels, .labels = "t"};

/* As written and as read. Quoted lines that look like rows mislead a chunk that starts among them. */
static const struct {
    const char *field, *label;
} texts[] = {
    {"plain", "plain"},
    {"5\" disk", "5\" disk"},
    {"\"\"\"\"", "\""},
    {"\"a\n1,b,2\r\n\n# c\n\"", "a\n1,b,2\r\n\n# c\n"},
    {"\",\n,\"\"\n\"", ",\n,\"\n"},
    {" caf\xE9 ", "café"},
};

static size_t text_of_row(int64_t row) { return (size_t)(row * row / 7) % QDP_COUNTOF(texts); }

/* Row r holds r, a text and -r/4. With `wide`, the file is UTF-16. */
static temp_path write_table(uint64_t seed, int64_t rows, bool wide) {
    static const char *const endings[] = {"\n", "\r\n", "\r", "\n\n", "\n# \"aside\n", ",\r\n \n"};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    (void)fputs("Title\na,t,b\n", out);
    for (int64_t row = 0; row < rows; row++) {
        int padding = row > 50 && random_below(&seed, 100) == 0 ? 3000 : 1; /* a row of several chunks */
        (void)fprintf(out, "%*" PRId64 ",%s,%.2f%s", padding, row, texts[text_of_row(row)].field,
                      (double)row / -4, endings[random_below(&seed, QDP_COUNTOF(endings))]);
    }
    (void)fclose(out);
    char *units = calloc(size, 2);
    for (size_t i = 0; i < size; i++) units[2 * i] = text[i];
    temp_path path = write_temp_file("table.csv", wide ? units : text, size << wide);
    free(units);
    free(text);
    return path;
}

static qdp_status open_table(const char *path, const qdp_source_options *opt, qdp_source **source,
                             qdp_error *err) {
    qdp_file *file;
    QDP_TRY(qdp_file_open(path, &file, err));
    qdp_status rc = qdp_csv_open_sized(file, opt, SAMPLE_BYTES, CHUNK_BYTES, source, err);
    qdp_file_release(file);
    return rc ? rc : qdp_source_ensure_counted(*source, workers, NULL, err);
}

static qdp_source *must_open(const char *path, const qdp_source_options *opt) {
    qdp_error err;
    qdp_source *source = NULL;
    assert_ok(open_table(path, opt, &source, &err));
    if (!source) abort();
    return source;
}

static qdp_status check_text_label(void *arg, const qdp_label *label, qdp_error *err) {
    (void)err;
    const char *want = texts[text_of_row((*(int64_t *)arg)++)].label;
    assert_int_equal(label->kind, QDP_LABEL_TEXT);
    assert_int_equal(label->length, strlen(want));
    assert_memory_equal(label->text, want, label->length);
    return QDP_OK;
}

static qdp_status check_range(qdp_source *source, int64_t first, int64_t rows, qdp_error *err) {
    static double values[ROWS * WIDTH];
    QDP_TRY(qdp_read_rows(source, first, rows, workers, NULL, values, err));
    for (int64_t i = 0; i < rows; i++)
        assert_true(values[i * WIDTH] == (double)(first + i) &&
                    values[i * WIDTH + 1] == (double)(first + i) / -4);
    qdp_scratch scratch = {0};
    int64_t row = first;
    qdp_status rc = source->ops->read_labels(source, first, rows, &scratch, check_text_label, &row, err);
    qdp_scratch_trim(&scratch, 0);
    assert_true(rc || row == first + rows);
    return rc;
}

static void test_any_range_of_rows(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < 12; trial++) {
        qdp_error err;
        qdp_source *source = must_open(write_table(trial, ROWS, trial % 3 == 0).text, &with_labels);
        assert_int_equal(source->rows, ROWS);
        assert_int_equal(source->width, WIDTH);
        assert_ok(check_range(source, 0, ROWS, &err));
        uint64_t seed = trial;
        for (int i = 0; i < 10; i++) {
            int64_t first = random_below(&seed, ROWS);
            assert_ok(check_range(source, first, 1 + random_below(&seed, qdp_min(ROWS - first, 200)), &err));
        }
        qdp_source_destroy(source);
    }
}

static void test_each_allocation_and_read_may_fail(void **state) {
    (void)state;
    enum { FEW_ROWS = 100 };
    for (int trial = 0; trial < 4; trial++) {
        temp_path path = write_table(1, FEW_ROWS, trial / 2);
        qdp_fault kind = trial % 2 ? QDP_FAULT_READ : QDP_FAULT_ALLOC;
        for (int64_t skip = 0, failed = true; failed; skip++) {
            qdp_error err;
            qdp_source *source = NULL;
            qdp_workers_trim(workers);
            qdp_fault_arm(kind, skip);
            qdp_status rc = open_table(path.text, &with_labels, &source, &err);
            if (!rc) rc = check_range(source, 0, FEW_ROWS, &err);
            failed = !qdp_fault_armed(kind);
            qdp_fault_arm(kind, -1);
            /* A thread that cannot be allocated is done without. */
            if (kind == QDP_FAULT_READ) assert_int_equal(rc, failed ? QDP_ERR_IO : QDP_OK);
            if (kind == QDP_FAULT_ALLOC) assert_true(rc == QDP_OK || (failed && rc == QDP_ERR_MEMORY));
            qdp_source_destroy(source);
        }
    }
}

/* The header, then `before` up to row `turn`, `odd` once, and `after`. */
static temp_path write_turning(const char *header, const char *before, int turn, const char *odd,
                               const char *after) {
    temp_path path = temp_file("turning.csv");
    FILE *out = fopen(path.text, "w");
    assert_non_null(out);
    (void)fprintf(out, "%s\n", header);
    for (int row = 0; row < ROWS; row++)
        (void)fprintf(out, "%s\n", row < turn ? before : row == turn ? odd : after);
    assert_int_equal(fclose(out), 0);
    return path;
}

static void test_what_comes_after_the_sample(void **state) {
    (void)state;
    static const struct {
        const char *header, *before, *odd, *after, *error;
        int turn, bad_row;
        double odd_value;
    } cases[] = {
        {"a,b", "1,2", "1,oops", "1,worse", "line 1202, column 'b': 'oops'", 1200, 1200, 0},
        {"a,b", "1,2", "1", "1,2", "line 902 has 1 field", 900, 900, 0},
        {"a,b,", "1,2,", "1,2,3", "1,2,", "has 3 fields", 900, 900, 0},
        {"a,b", "1,wait", "1,2", "1,2", "line 2, column 'b': 'wait'", 300, 0, 0},
        {"a;b", "1;2", "1;1.234", "1;2", "ambiguous", 900, 900, 0},
        {"a;b", "1;2", "1;2,5", "1;2", NULL, 900, 0, 2.5},
        {"a;b", "1;2", "1;2.5", "1;2", NULL, 900, 0, 2.5},
        {"a,t,b", "1,,2", "1,text,2.5", "1,text,2", NULL, 300, 0, 2.5},
    };
    static double values[ROWS * WIDTH];
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_error err;
        qdp_source_options opt = {.struct_size = sizeof opt};
        temp_path path =
            write_turning(cases[i].header, cases[i].before, cases[i].turn, cases[i].odd, cases[i].after);
        qdp_source *source = must_open(path.text, &opt);
        assert_int_equal(source->width, WIDTH);
        memset(values, 0, sizeof values);
        qdp_status rc = qdp_read_rows(source, 0, ROWS, workers, NULL, values, &err);
        assert_fails(rc, cases[i].error ? QDP_ERR_DATA : QDP_OK, cases[i].error ? cases[i].error : "");
        if (rc) assert_int_equal(err.row, cases[i].bad_row);
        if (!rc) assert_true(values[cases[i].turn * WIDTH + 1] == cases[i].odd_value);
        for (int row = 0; row < cases[i].bad_row; row++) assert_true(values[row * WIDTH + 1] == 2);
        qdp_source_destroy(source);
    }
}

static qdp_status keep_label(void *arg, const qdp_label *label, qdp_error *err) {
    (void)err;
    *(*(qdp_label **)arg)++ = *label;
    return QDP_OK;
}

static void test_numeric_labels(void **state) {
    (void)state;
    qdp_error err;
    qdp_scratch scratch = {0};
    qdp_label labels[3], *next = labels;
    temp_path path = write_turning("a,t", "1,-9007199254740993", 900, "1,NA", "1,0.5");
    qdp_source *source = must_open(path.text, &with_labels);
    assert_int_equal(source->width, 1);
    assert_int_equal(source->columns.labels->dtype, QDP_FLOAT64); /* the sample does not reach the end */
    assert_ok(source->ops->read_labels(source, 899, 3, &scratch, keep_label, &next, &err));
    assert_true(labels[0].kind == QDP_LABEL_INTEGER && labels[0].integer == -9007199254740993);
    assert_int_equal(labels[1].kind, QDP_LABEL_NULL);
    assert_true(labels[2].kind == QDP_LABEL_REAL && labels[2].real == 0.5);
    qdp_scratch_trim(&scratch, 0);
    qdp_source_destroy(source);
}

/* Plain rows are counted by the block, so a line that is not plain must show at any place in one. */
static void test_odd_line_among_plain_rows(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int rows;
    } lines[] = {{"", 0}, {"\r", 0}, {" ", 0}, {"# c", 0}, {"1,x\r1,x", 2}, {"1,\"\n1,x\"", 1}};
    for (int turn = 10; turn < 130; turn++) {
        qdp_error err;
        qdp_file *file;
        qdp_source *source;
        size_t kind = (size_t)turn % QDP_COUNTOF(lines);
        temp_path path = write_turning("a,t", "12,xyz", turn, lines[kind].text, "1,x\r");
        assert_ok(qdp_file_open(path.text, &file, &err));
        assert_ok(qdp_csv_open_sized(file, &with_labels, SAMPLE_BYTES, 2000, &source, &err));
        assert_ok(qdp_source_ensure_counted(source, workers, NULL, &err));
        assert_int_equal(source->rows, ROWS - 1 + lines[kind].rows);
        qdp_source_destroy(source);
        qdp_file_release(file);
    }
}

static void test_file_cut_while_open(void **state) {
    (void)state;
    qdp_error err;
    temp_path path = write_table(0, ROWS, false);
    qdp_source *source = must_open(path.text, &with_labels);
    assert_int_equal(truncate(path.text, 5000), 0);
    assert_int_not_equal(check_range(source, 0, ROWS, &err), QDP_OK);
    assert_true(strstr(err.message, "changed") || strstr(err.message, "truncated"));
    qdp_source_destroy(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_range_of_rows),
        cmocka_unit_test(test_each_allocation_and_read_may_fail),
        cmocka_unit_test(test_what_comes_after_the_sample),
        cmocka_unit_test(test_numeric_labels),
        cmocka_unit_test(test_odd_line_among_plain_rows),
        cmocka_unit_test(test_file_cut_while_open),
    };
    if (qdp_workers_create(4, &workers, NULL)) return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    qdp_workers_destroy(workers);
    return failures;
}
