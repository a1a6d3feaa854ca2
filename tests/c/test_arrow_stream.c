/* Arrow C streams, from a producer that counts what it has lent. */
#include <errno.h>
#include <stdlib.h>

#include "pattern.h"
#include "sources/arrow/abi.h"

enum { WIDTH = 8, HIDDEN_ROWS = 3 }; /* each batch is a slice that leaves out its first rows */

/* Makes a struct of "x", a list of floats, and "label", the row's number. Rows of 0 mean none. */
typedef struct {
    int64_t batches, batch_rows;
    int64_t ragged_row, null_row, failing_batch;
    int64_t pulled;
    atomic_int lent, most_lent;
    bool released;
} producer;

typedef struct {
    producer *owner;
    qdp_c_array list, values, labels, *columns[2], *list_child;
    const void *struct_buffers[1], *list_buffers[2], *value_buffers[2], *label_buffers[2];
} batch;

static void release_schema(qdp_c_schema *schema) { schema->release = NULL; }

static int get_schema(qdp_c_stream *stream, qdp_c_schema *out) {
    (void)stream;
    static qdp_c_schema item = {.format = "f"}, *items = &item, label = {.format = "l", .name = "label"};
    static qdp_c_schema x = {.format = "+l", .name = "x", .n_children = 1, .children = &items};
    static qdp_c_schema *columns[] = {&x, &label};
    *out = (qdp_c_schema){.format = "+s", .n_children = 2, .children = columns, .release = release_schema};
    return 0;
}

static void release_batch(qdp_c_array *array) {
    batch *b = array->private_data;
    b->owner->lent--;
    free((void *)b->struct_buffers[0]);
    free((void *)b->list_buffers[1]);
    free((void *)b->value_buffers[1]);
    free((void *)b->label_buffers[1]);
    free(b);
    array->release = NULL;
}

static void fill_batch(batch *b, int64_t first_row, int64_t rows) {
    uint8_t *valid = calloc((size_t)rows / 8 + 1, 1);
    int32_t *offsets = calloc((size_t)rows + 1, sizeof *offsets);
    float *values = calloc((size_t)rows * WIDTH, sizeof *values);
    int64_t *labels = calloc((size_t)rows, sizeof *labels);
    for (int64_t i = 0, row = first_row; i < rows; i++, row++) {
        valid[i / 8] |= (uint8_t)((!row || row != b->owner->null_row) << i % 8);
        offsets[i + 1] = offsets[i] + WIDTH - (row && row == b->owner->ragged_row);
        for (int k = 0; k < WIDTH; k++) values[offsets[i] + k] = (float)((row * WIDTH + k) % PATTERN_PERIOD);
        labels[i] = row;
    }
    b->struct_buffers[0] = valid;
    b->list_buffers[1] = offsets;
    b->value_buffers[1] = values;
    b->label_buffers[1] = labels;
    b->values = (qdp_c_array){.length = rows * WIDTH, .n_buffers = 2, .buffers = b->value_buffers};
    b->labels = (qdp_c_array){.length = rows, .n_buffers = 2, .buffers = b->label_buffers};
    b->list = (qdp_c_array){.length = rows,
                            .n_buffers = 2,
                            .buffers = b->list_buffers,
                            .n_children = 1,
                            .children = &b->list_child};
    b->list_child = &b->values;
    b->columns[0] = &b->list;
    b->columns[1] = &b->labels;
}

static int get_next(qdp_c_stream *stream, qdp_c_array *out) {
    producer *p = stream->private_data;
    *out = (qdp_c_array){0};
    if (p->pulled && p->pulled == p->failing_batch) return EIO;
    if (p->pulled == p->batches) return 0;
    batch *b = calloc(1, sizeof *b);
    b->owner = p;
    fill_batch(b, p->pulled++ * p->batch_rows - HIDDEN_ROWS, p->batch_rows + HIDDEN_ROWS);
    int lent = ++p->lent;
    if (lent > p->most_lent) p->most_lent = lent;
    *out = (qdp_c_array){.length = p->batch_rows,
                         .null_count = p->null_row ? -1 : 0,
                         .offset = HIDDEN_ROWS,
                         .n_buffers = 1,
                         .n_children = 2,
                         .buffers = b->struct_buffers,
                         .children = b->columns,
                         .release = release_batch,
                         .private_data = b};
    return 0;
}

static const char *get_last_error(qdp_c_stream *stream) {
    (void)stream;
    return "Traceback:\n  a frame\nthe disk fell off\n\n";
}

static void release_stream(qdp_c_stream *stream) {
    ((producer *)stream->private_data)->released = true;
    stream->release = NULL;
}

static qdp_status open_stream(producer *p, const char *labels, qdp_source **out, qdp_error *err) {
    qdp_c_stream stream = {get_schema, get_next, get_last_error, release_stream, p};
    qdp_status rc = qdp_open_arrow_stream((struct ArrowArrayStream *)&stream,
                                          &(qdp_source_options){.labels = labels}, out, err);
    assert_null(stream.release);
    return rc;
}

static void close_stream(producer *p, qdp_source *source) {
    qdp_source_destroy(source);
    assert_true(p->released);
    assert_int_equal(p->lent, 0);
}

static void test_one_scan_in_bounded_memory(void **state) {
    (void)state;
    qdp_error err;
    qdp_source *source;
    int64_t rows;
    producer p = {.batches = 12, .batch_rows = 17000};
    assert_ok(open_stream(&p, NULL, &source, &err));
    assert_int_equal(p.pulled, 1);
    assert_true(source->one_shot && source->rows == -1 && source->width == WIDTH);
    assert_ok(scan_pattern(source, &rows, &err));
    assert_int_equal(rows, 12 * 17000);
    assert_in_range(p.most_lent, 1, 5); /* one for each reader, and the one being pulled */
    assert_fails(scan_pattern(source, &rows, &err), QDP_ERR_ARGUMENT, "only once");
    assert_fails(count_source(source, &err), QDP_ERR_ARGUMENT, "only once");
    close_stream(&p, source);
}

static void test_counting_holds_the_batches(void **state) {
    (void)state;
    static const int64_t shapes[][2] = {{1, 100000}, {700, 1}, {9, 3000}};
    for (size_t i = 0; i < QDP_COUNTOF(shapes); i++) {
        qdp_error err;
        qdp_source *source;
        producer p = {.batches = shapes[i][0], .batch_rows = shapes[i][1]};
        assert_ok(open_stream(&p, NULL, &source, &err));
        assert_pattern(source, p.batches * p.batch_rows, WIDTH);
        assert_false(source->one_shot);
        close_stream(&p, source);
    }
}

static void test_labels_wait_to_be_read(void **state) {
    (void)state;
    qdp_error err;
    qdp_source *source;
    label_text labels;
    int64_t rows;
    producer p = {.batches = 4, .batch_rows = 2};
    assert_ok(open_stream(&p, "label", &source, &err));
    assert_ok(scan_pattern(source, &rows, &err));
    assert_ok(spell_labels(source, 0, 3, &labels, &err));
    assert_string_equal(labels.text, "0 1 2");
    assert_int_equal(p.lent, 3);
    assert_ok(spell_labels(source, 3, 5, &labels, &err));
    assert_string_equal(labels.text, "3 4 5 6 7");
    close_stream(&p, source);
}

static void test_rows_before_a_fault_are_delivered(void **state) {
    (void)state;
    static const struct {
        int64_t ragged_row, null_row, failing_batch, delivered;
        qdp_status status;
        const char *words;
    } cases[] = {
        {50017, 0, 0, 50017, QDP_ERR_DATA,
         "row 50017: column 'x' is ragged: this row has a list of 7 values where 8"},
        {70000, 4321, 0, 4321, QDP_ERR_DATA, "row 4321: column 'x' holds a null"},
        {0, 0, 7, 70000, QDP_ERR_IO, "Traceback: ... the disk fell off"},
    };
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_error err;
        qdp_source *source;
        int64_t rows;
        producer p = {.batches = 9,
                      .batch_rows = 10000,
                      .ragged_row = cases[i].ragged_row,
                      .null_row = cases[i].null_row,
                      .failing_batch = cases[i].failing_batch};
        assert_ok(open_stream(&p, NULL, &source, &err));
        assert_fails(scan_pattern(source, &rows, &err), cases[i].status, cases[i].words);
        assert_int_equal(rows, cases[i].delivered);
        close_stream(&p, source);
    }
}

static void test_streams_as_parts(void **state) {
    (void)state;
    qdp_error err;
    qdp_source *parts[3], *joined;
    label_text labels;
    int64_t rows;
    producer p[3] = {{.batches = 2, .batch_rows = PATTERN_PERIOD},
                     {.batches = 0},
                     {.batches = 3, .batch_rows = 5, .ragged_row = 12}};
    for (int i = 0; i < 3; i++) assert_ok(open_stream(&p[i], "label", &parts[i], &err));
    assert_ok(qdp_open_parts(parts, 3, &joined, &err));
    assert_true(joined->one_shot);
    assert_fails(scan_pattern(joined, &rows, &err), QDP_ERR_DATA, "row 206: column 'x' is ragged");
    assert_int_equal(rows, 206);
    assert_ok(spell_labels(joined, 192, 4, &labels, &err));
    assert_string_equal(labels.text, "192 193 0 1");
    qdp_source_destroy(joined);
    for (int i = 0; i < 3; i++) close_stream(&p[i], parts[i]);
}

static qdp_status attempt_scan(const void *arg, qdp_error *err) {
    (void)arg;
    qdp_source *source;
    int64_t rows;
    producer p = {.batches = 3, .batch_rows = 5, .null_row = 99};
    qdp_status rc = open_stream(&p, "label", &source, err);
    if (!rc && !(rc = scan_pattern(source, &rows, err))) assert_int_equal(rows, 15);
    close_stream(&p, source);
    return rc;
}

static void test_each_step_may_fail(void **state) {
    (void)state;
    fail_each_step(attempt_scan, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_one_scan_in_bounded_memory),
        cmocka_unit_test(test_counting_holds_the_batches),
        cmocka_unit_test(test_labels_wait_to_be_read),
        cmocka_unit_test(test_rows_before_a_fault_are_delivered),
        cmocka_unit_test(test_streams_as_parts),
        cmocka_unit_test(test_each_step_may_fail),
    };
    return cmocka_run_group_tests(tests, start_readers, stop_readers);
}
