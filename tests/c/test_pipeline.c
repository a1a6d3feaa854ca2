/* Sources through slots and windows to states. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/plans.h"
#include "base/size.h"
#include "devices.h"
#include "pipeline/feed.h"

static qdp_status encode(qdp_engine *engine, qdp_source *source, qdp_states **states, qdp_error *err) {
    qdp_status rc = qdp_encode(engine, source, NULL, states, err);
    qdp_source_destroy(source);
    return rc;
}

static void assert_encodes(qdp_engine *engine, int64_t rows, int64_t width) {
    qdp_error err;
    qdp_states *states;
    float *values = random_matrix((uint64_t)width, rows, width);
    assert_ok(encode(engine, streamed_source(values, rows, width), &states, &err));
    assert_amplitudes(states, values, rows, width);
    qdp_states_destroy(states);
    free(values);
}

static void test_rows_straddle_slots_and_windows(void **state) {
    static const int64_t shapes[][2] = {{1, 1}, {3, 5}, {1700, 784}, {9, 32768}, {7, 32769}, {2, 400001}};
    qdp_engine *engine = open_engine(state, NULL);
    for (size_t i = 0; i < QDP_COUNTOF(shapes); i++) assert_encodes(engine, shapes[i][0], shapes[i][1]);
    qdp_engine_destroy(engine);
}

/* The CPU writes 32 MiB past its cache, here by launches that start and end inside a cache line. */
static void test_a_large_result_is_made_window_by_window(void **state) {
    qdp_engine *engine = open_engine(state, NULL);
    assert_encodes(engine, (1 << 20) + 1, 3);
    qdp_engine_destroy(engine);
}

static struct {
    qdp_backend_ops ops;
    const qdp_backend_ops *real;
    void *ballast;
    size_t bytes;
} slow;

static qdp_status launch_slowly(qdp_backend *backend, void *lane, const void *kernel, void *const memory[],
                                qdp_error *err) {
    QDP_TRY(slow.real->fill(backend, lane, slow.ballast, 1, slow.bytes, err));
    return slow.real->launch(backend, lane, kernel, memory, err);
}

static void test_a_slow_kernel_keeps_its_window(void **state) {
    qdp_engine *engine = open_engine(state, NULL);
    qdp_runtime *runtime = core_of(engine)->pipeline.runtime;
    qdp_backend *backend = qdp_runtime_backend(runtime);
    slow.bytes = backend->device >= 0 ? 2 * QDP_GIB : UNDER_TSAN ? QDP_MIB : 16 * QDP_MIB;
    qdp_buffer *ballast = new_buffer(runtime, QDP_MEM_DEVICE, (int64_t)slow.bytes);
    slow.ballast = qdp_buffer_data(ballast);
    slow.ops = *(slow.real = backend->ops);
    slow.ops.launch = launch_slowly;
    backend->ops = &slow.ops;
    backend->timed_bytes = 0;
    assert_encodes(engine, 3000, 1000); /* three times the staging memory */
    qdp_stats stats = stats_of(engine);
    assert_true(stats.lane_waits + stats.host_waits > 10);
    assert_true(stats.compute_seconds > 0 && stats.overlap_seconds <= stats.copy_seconds);
    qdp_buffer_release(ballast);
    qdp_engine_destroy(engine);
}

static void test_staging_is_bounded_and_reused(void **state) {
    enum { ROWS = 4096, WIDTH = 512 };
    qdp_error err;
    qdp_engine_options opt = small_engine_options();
    opt.pinned_bytes = 8 * QDP_MIB;
    qdp_engine *engine = open_engine(state, &opt);
    float *values = random_matrix(1, ROWS, WIDTH);
    qdp_stats first, last;
    for (int i = 0; i < 4; i++) {
        qdp_states *states;
        assert_ok(encode(engine, streamed_source(values, ROWS, WIDTH), &states, &err));
        qdp_states_destroy(states);
        *(i ? &last : &first) = stats_of(engine);
    }
    assert_int_equal(last.device.allocations, first.device.allocations);
    assert_int_equal(last.pinned.allocations, first.pinned.allocations);
    assert_in_range(last.device.peak_bytes, 8 * ROWS * WIDTH, 8 * ROWS * WIDTH + opt.staging_bytes);
    assert_true(last.pinned.peak_bytes <= opt.pinned_bytes);
    assert_int_equal(last.input_bytes, 4 * 4 * ROWS * WIDTH);
    free(values);
    qdp_engine_destroy(engine);
}

enum { ROWS = 2000, WIDTH = 1000, UNREADABLE = 1500 };

static qdp_status fail_late(void *owner, int64_t first_row, int64_t rows, void *buffer, qdp_error *err) {
    if (first_row + rows > UNREADABLE) return qdp_fail(err, QDP_ERR_IO, "the disk failed");
    memcpy(buffer, (float *)owner + first_row * WIDTH, (size_t)rows * WIDTH * sizeof(float));
    return QDP_OK;
}

static qdp_source *failing_source(float *values) {
    qdp_error err;
    qdp_source *source;
    qdp_row_reader reader = {sizeof reader, "disk",    ROWS, WIDTH,
                             QDP_FLOAT32,   fail_late, NULL, .owner = values};
    assert_ok(qdp_source_from_rows(&reader, &source, &err));
    return source;
}

static void test_the_first_fault_is_the_one_reported(void **state) {
    qdp_error err;
    qdp_states *states;
    qdp_engine *engine = open_engine(state, NULL);
    float *values = random_matrix(2, ROWS, WIDTH);
    assert_fails(encode(engine, failing_source(values), &states, &err), QDP_ERR_IO, "disk: the disk failed");
    values[1900 * WIDTH] = INFINITY;
    memset(values + 1201 * WIDTH, 0, WIDTH * sizeof *values);
    assert_fails(encode(engine, streamed_source(values, ROWS, WIDTH), &states, &err), QDP_ERR_DATA,
                 "matrix: row 1201: ");
    assert_fails(encode(engine, failing_source(values), &states, &err), QDP_ERR_DATA, "disk: row 1201: ");
    assert_int_equal(err.row, 1201);
    assert_null(states);
    assert_encodes(engine, 100, 100);
    free(values);
    qdp_engine_destroy(engine);
}

static int64_t seventy_rows(void *arg, int64_t step) {
    (void)arg, (void)step;
    return 70;
}

static qdp_feed *open_feed(qdp_core *core, qdp_source *source) {
    qdp_error err;
    qdp_job job;
    qdp_feed *feed;
    assert_ok(qdp_job_prepare(core, source, NULL, 0, &job, &err));
    qdp_plan *plan;
    assert_ok(qdp_plan_encoding(core, &job, &plan, &err));
    assert_ok(qdp_feed_open(&core->pipeline, source, plan, &(qdp_feed_options){seventy_rows, .prefetch = 2},
                            &feed, &err));
    qdp_plan_release(plan);
    qdp_job_clear(&job);
    qdp_source_destroy(source);
    return feed;
}

/* Returns the rows that came before the end or the error. */
static int64_t check_batches(qdp_core *core, qdp_feed *feed, const float *values, qdp_status ending) {
    qdp_error err;
    qdp_result result;
    qdp_status rc;
    int64_t row = 0;
    while (!(rc = qdp_feed_next(feed, NULL, &result, &err)) && result.rows) {
        qdp_states *states;
        int64_t rows = result.rows;
        assert_ok(qdp_states_adopt(core, &result, &states, &err));
        assert_amplitudes(states, values + row * WIDTH, rows, WIDTH);
        qdp_states_destroy(states);
        row += rows;
    }
    assert_int_equal(rc, ending);
    return row;
}

static void test_idle_feeds_starve_nobody(void **state) {
    qdp_error err;
    qdp_engine *engine = open_engine(state, NULL);
    qdp_core *core = core_of(engine);
    float *values = random_matrix(3, ROWS, WIDTH);
    qdp_feed *idle[5], *feed = open_feed(core, streamed_source(values, ROWS, WIDTH));
    for (size_t i = 0; i < QDP_COUNTOF(idle); i++) {
        qdp_result result;
        idle[i] = open_feed(core, streamed_source(values, ROWS, WIDTH));
        assert_ok(qdp_feed_next(idle[i], NULL, &result, &err));
        qdp_result_clear(&result);
    }
    assert_int_equal(check_batches(core, feed, values, QDP_OK), ROWS);
    qdp_feed_close(feed);
    for (size_t i = 0; i < QDP_COUNTOF(idle); i++) qdp_feed_close(idle[i]);
    qdp_runtime_drain(core->pipeline.runtime);
    assert_true(stats_of(engine).device.active_bytes <= 4096); /* the verdicts' words */
    free(values);
    qdp_engine_destroy(engine);
}

static void test_batches_before_a_read_error_arrive(void **state) {
    qdp_engine *engine = open_engine(state, NULL);
    float *values = random_matrix(4, ROWS, WIDTH);
    qdp_feed *feed = open_feed(core_of(engine), failing_source(values));
    int64_t piece_rows = QDP_MIB / (WIDTH * sizeof(float));
    assert_in_range(check_batches(core_of(engine), feed, values, QDP_ERR_IO), UNREADABLE - piece_rows - 70,
                    UNREADABLE);
    qdp_feed_close(feed);
    free(values);
    qdp_engine_destroy(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_PATH(test_rows_straddle_slots_and_windows),
        ON_EVERY_PATH(test_a_large_result_is_made_window_by_window),
        ON_EVERY_PATH(test_a_slow_kernel_keeps_its_window),
        ON_EVERY_PATH(test_staging_is_bounded_and_reused),
        ON_EVERY_PATH(test_the_first_fault_is_the_one_reported),
        ON_EVERY_PATH(test_idle_feeds_starve_nobody),
        ON_EVERY_PATH(test_batches_before_a_read_error_arrive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
