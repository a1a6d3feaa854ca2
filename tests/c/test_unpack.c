/* Narrow blocks cross the link as bytes, and the stages still see the source's values. */
#include <stdlib.h>

#include "base/fault.h"
#include "base/narrow.h"
#include "base/size.h"
#include "devices.h"
#include "parquet_file.h"
#include "pipeline/download.h"
#include "pipeline/feed.h"
#include "pipeline/stages.h"

/* The pattern, in pieces of seeded sizes that ignore rows. Three in four are narrow if the sink takes that.
 */
typedef struct {
    qdp_source base;
    int64_t longest_piece, bad_row;
    int64_t position, end; /* of its one scan */
    uint64_t seed;
} mixed_source;

static qdp_status begin(qdp_source *source, const qdp_scan_request *request, void **scan, qdp_error *err) {
    (void)err;
    mixed_source *self = *scan = source;
    self->position = request->first_row * source->width;
    self->end = self->position + request->rows * source->width;
    return QDP_OK;
}

static qdp_status next(void *scan, qdp_piece *piece, bool *done, qdp_error *err) {
    mixed_source *self = scan;
    int64_t end = qdp_min(self->end, self->bad_row * self->base.width);
    piece->position = self->position;
    if (self->position == end && end < self->end) return qdp_fail_row(err, self->bad_row, "it is torn");
    *done = self->position == end;
    piece->words[0] = qdp_min(1 + random_below(&self->seed, self->longest_piece), end - self->position);
    piece->words[1] = random_below(&self->seed, 4);
    self->position += piece->words[0];
    return QDP_OK;
}

static qdp_status read_piece(void *scan, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                             qdp_error *err) {
    (void)scratch;
    const qdp_source *source = scan;
    int64_t count = piece->words[0];
    bool is_narrow = piece->words[1] && qdp_sink_takes(sink, QDP_BLOCK_NARROW);
    void *memory;
    QDP_TRY(qdp_sink_reserve_as(sink, is_narrow ? QDP_BLOCK_NARROW : QDP_BLOCK_PLAIN, piece->position, count,
                                &memory, err));
    for (int64_t i = 0; i < count; i++)
        ((uint8_t *)memory)[i] = (uint8_t)((piece->position + i) % PATTERN_PERIOD);
    if (!is_narrow) qdp_widen_in_place(source->dtype, memory, count);
    return qdp_sink_commit(sink, memory, count, err);
}

static void end(void *scan) { (void)scan; }
static void destroy(qdp_source *source) { (void)source; }

static qdp_source *open_mixed(qdp_dtype dtype, int64_t rows, int64_t width, int64_t longest_piece,
                              int64_t bad_row) {
    static const qdp_source_ops ops = {
        .scan_begin = begin, .scan_next = next, .scan_read = read_piece, .scan_end = end, .destroy = destroy};
    qdp_error err;
    qdp_source *source;
    assert_ok(qdp_source_create(&ops, sizeof(mixed_source), "mixed", NULL, &source, &err));
    source->rows = rows;
    source->width = width;
    source->dtype = dtype;
    ((mixed_source *)source)->longest_piece = longest_piece;
    ((mixed_source *)source)->bad_row = bad_row;
    return source;
}

enum { BATCH_ROWS = 70 };

static int64_t batch_rows(void *arg, int64_t step) {
    (void)arg, (void)step;
    return BATCH_ROWS;
}

static qdp_status check_batch(qdp_pipeline *pipeline, qdp_result *result, int64_t first_value,
                              qdp_error *err) {
    double *got = malloc((size_t)(result->rows * qdp_result_row_bytes(result)));
    qdp_status rc = qdp_result_wait(result, NULL, err);
    if (!rc)
        rc = qdp_download(pipeline,
                          (qdp_range){result->values, 0, result->rows * qdp_result_row_bytes(result)}, NULL,
                          got, NULL, err);
    first_value += result->first_row * result->width;
    for (int64_t i = 0; !rc && i < result->rows * result->width; i++)
        if (got[i] != (double)((first_value + i) % PATTERN_PERIOD))
            fail_msg("value %" PRId64 " is %g", first_value + i, got[i]);
    free(got);
    return rc;
}

/* Feeds the source through a plan that only converts it, and destroys it. *rows came before any error. */
static qdp_status check_values(qdp_engine *engine, qdp_source *source, int64_t first_value, int64_t *rows,
                               qdp_error *err) {
    qdp_pipeline *pipeline = &core_of(engine)->pipeline;
    qdp_encoder encoder = {.qubits = 1, .dtype = QDP_COMPLEX64};
    qdp_plan *plan;
    qdp_feed *feed = NULL;
    qdp_status rc = qdp_plan_create(&encoder, (qdp_row_type){source->dtype, source->width},
                                    (qdp_row_type){QDP_FLOAT64, source->width}, &plan, err);
    if (!rc) qdp_stage_convert(plan, QDP_INPUT, QDP_NO_OPERAND, QDP_RESULT);
    if (!rc)
        rc =
            qdp_feed_open(pipeline, source, plan, &(qdp_feed_options){batch_rows, .prefetch = 1}, &feed, err);
    for (*rows = 0; !rc && *rows < source->rows;) {
        qdp_result result;
        rc = qdp_feed_next(feed, NULL, &result, err);
        if (!rc) rc = check_batch(pipeline, &result, first_value, err);
        if (!rc) *rows += result.rows;
        qdp_result_clear(&result);
    }
    qdp_feed_close(feed);
    qdp_plan_release(plan);
    qdp_source_destroy(source);
    return rc;
}

static void test_narrow_and_plain_blocks_in_one_window(void **state) {
    const struct {
        qdp_dtype dtype;
        int64_t rows, width, longest_piece;
    } cases[] = {
        {QDP_FLOAT32, 3000, 333, 100000}, /* blocks across windows */
        {QDP_FLOAT64, 900, 50, 300},      /* more runs in a window than one launch takes */
        {QDP_INT32, 5, 3, 4},
        {QDP_UINT64, 9, 40000, 30000}, /* rows wider than a window */
    };
    qdp_error err;
    qdp_engine *engine = open_engine(state, NULL);
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        int64_t rows;
        qdp_source *source =
            open_mixed(cases[i].dtype, cases[i].rows, cases[i].width, cases[i].longest_piece, cases[i].rows);
        assert_ok(check_values(engine, source, 0, &rows, &err));
    }
    qdp_engine_destroy(engine);
}

static void test_the_batches_before_a_bad_row_arrive(void **state) {
    qdp_error err;
    int64_t rows;
    qdp_engine *engine = open_engine(state, NULL);
    qdp_source *source = open_mixed(QDP_FLOAT32, 1000, 10, 200, 3 * BATCH_ROWS + 5);
    assert_fails(check_values(engine, source, 0, &rows, &err), QDP_ERR_DATA, "row 215: it is torn");
    assert_int_equal(rows, 3 * BATCH_ROWS);
    qdp_engine_destroy(engine);
}

static void test_a_failure_at_each_step(void **state) {
    const qdp_fault kinds[] = {QDP_FAULT_ALLOC, QDP_FAULT_COPY, QDP_FAULT_LAUNCH};
    qdp_error err;
    int64_t rows;
    for (size_t i = 0; i < QDP_COUNTOF(kinds); i++) {
        int failures = 0;
        for (int skip = 0, happened = 1; happened; skip++) {
            qdp_engine *engine = open_engine(state, NULL);
            qdp_source *source = open_mixed(QDP_FLOAT32, 4, 5, 8, 4);
            qdp_fault_arm(kinds[i], skip);
            qdp_status rc = check_values(engine, source, 0, &rows, &err);
            happened = !qdp_fault_armed(kinds[i]);
            qdp_fault_arm(kinds[i], -1);
            assert_true(rc || !happened || kinds[i] == QDP_FAULT_ALLOC); /* a pool tries again */
            failures += rc != QDP_OK;
            qdp_engine_destroy(engine);
        }
        assert_true(failures > 1);
    }
}

static void test_a_table_of_small_numbers_crosses_as_bytes(void **state) {
    enum { COLUMNS = 20, ROWS = 30 * PATTERN_PERIOD, SKIPPED = 11 };
    qdp_error err;
    int64_t rows;
    qdp_engine *engine = open_engine(state, NULL);
    temp_path path = save_parquet(
        "bytes.parquet",
        (parquet_layout){.rows = ROWS, .columns = COLUMNS, .page_entries = 1000, .has_dictionary = true});
    qdp_source *file, *twice, *slice;
    assert_ok(open_path(path.text, &default_options, &file, &err));
    assert_ok(qdp_source_from_parts((qdp_source *[]){file, file}, 2, &twice, &err));
    assert_ok(qdp_source_from_slice(twice, SKIPPED, 2 * ROWS - SKIPPED, &slice, &err));
    assert_ok(check_values(engine, slice, SKIPPED * COLUMNS, &rows, &err));
    assert_int_equal(core_of(engine)->pipeline.meter.uploaded_bytes, rows * COLUMNS);
    qdp_source_destroy(twice);
    qdp_source_destroy(file);
    qdp_engine_destroy(engine);
}

#define OVER_A_LINK(test) ON_DEVICE(test, "cuda"), ON_DEVICE(test, "slots")

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_PATH(test_narrow_and_plain_blocks_in_one_window),
        ON_EVERY_PATH(test_the_batches_before_a_bad_row_arrive),
        OVER_A_LINK(test_a_failure_at_each_step),
        OVER_A_LINK(test_a_table_of_small_numbers_crosses_as_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
