/* What a loader yields: every row once, with its label, in an order that only the settings decide. */
#include <stdlib.h>
#include <string.h>

#include "loader_fixture.h"

static qdp_engine *engine;

/* One epoch, with a new loader from a checkpoint after `pause_at` steps. */
static void trace_resumed(numbered_table *table, const qdp_loader_options *opt, int64_t epoch,
                          int64_t pause_at, loader_trace *trace) {
    qdp_error err;
    char text[QDP_CHECKPOINT_BYTES];
    qdp_loader *loader = loader_over(engine, table, opt);
    assert_ok(qdp_loader_set_epoch(loader, epoch, &err));
    assert_ok(trace_steps(loader, pause_at, trace, &err));
    assert_ok(qdp_loader_save(loader, text, sizeof text, &err));
    qdp_loader_destroy(loader);
    loader = loader_over(engine, table, opt);
    assert_ok(qdp_loader_restore(loader, text, &err));
    assert_ok(trace_steps(loader, -1, trace, &err));
    assert_int_equal(loader_info(loader).epoch, epoch + 1);
    qdp_loader_destroy(loader);
}

/* Returns the reader's steps. Its second epoch, straight through, must equal that epoch resumed. */
static int64_t check_reader(numbered_table *table, const qdp_loader_options *opt, uint64_t *seed, int *seen) {
    qdp_error err;
    loader_trace first = {0}, second = {0}, resumed = {0};
    qdp_loader *loader = loader_over(engine, table, opt);
    assert_ok(trace_steps(loader, -1, &first, &err));
    assert_ok(trace_steps(loader, -1, &second, &err));
    assert_int_equal(second.steps, loader_info(loader).steps);
    qdp_loader_destroy(loader);
    trace_resumed(table, opt, 1, random_below(seed, second.steps + 1), &resumed);
    assert_same_trace(&second, &resumed);
    assert_true(second.largest <= opt->batch_size);
    for (int64_t i = 0; i < second.count; i++) {
        assert_true(second.labels[i] == 3.0 * (double)second.rows[i]);
        if (!opt->shuffle && i) assert_int_equal(second.rows[i], second.rows[i - 1] + 1);
        seen[second.rows[i]]++;
    }
    return second.steps;
}

static void check_exactly_once(numbered_table *table, qdp_loader_options opt, uint64_t *seed) {
    int seen[TRACE_ROWS] = {0};
    int64_t first_steps = 0, total = 0;
    for (opt.rank = 0; opt.rank < opt.world_size; opt.rank++) {
        int64_t steps = 0;
        for (opt.worker = 0; opt.worker < opt.worker_count; opt.worker++)
            steps += check_reader(table, &opt, seed, seen);
        if (opt.rank == 0) first_steps = steps;
        assert_int_equal(steps, first_steps);
    }
    for (int64_t row = 0; row < table->rows; row++) {
        assert_in_range(seen[row], 0, 1);
        total += seen[row];
    }
    int64_t step_rows = opt.batch_size * opt.world_size;
    assert_int_equal(total, opt.drop_last ? table->rows / step_rows * step_rows : table->rows);
}

static void test_each_row_comes_once_with_its_label(void **state) {
    (void)state;
    int64_t labels[200];
    for (int64_t i = 0; i < 200; i++) labels[i] = 3 * i;
    for (uint64_t round = 0; round < 90; round++) {
        uint64_t seed = round;
        numbered_table table = {.rows = 4 + random_below(&seed, 196), .in_memory = round % 3 == 0};
        qdp_array array = {sizeof array, labels, QDP_INT64, .ndim = 1, .shape = &table.rows};
        qdp_loader_options opt = loader_options(2 + random_below(&seed, 30));
        opt.seed = random_bits(&seed);
        opt.shuffle = round % 5 != 0;
        opt.drop_last = random_below(&seed, 3) == 0;
        opt.world_size = 1 + (int)random_below(&seed, 4);
        opt.worker_count = 1 + (int)random_below(&seed, 2);
        opt.prefetch = (int)random_below(&seed, 4) - 1;
        if (round % 3 == 1) opt.shuffle_bytes = (size_t)random_below(&seed, 16 * table.rows / opt.world_size);
        if (table.in_memory || round % 4 == 0)
            opt.labels = &array;
        else
            table.labels = LABELS_INTEGER;
        check_exactly_once(&table, opt, &seed);
    }
}

/* The rows are wide enough for many readers, and the last ones are wider than a block. */
static void test_the_order_does_not_depend_on_threads(void **state) {
    (void)state;
    static const struct {
        int64_t rows, width, budget_rows;
        bool in_memory;
    } cases[] = {{500, 500, 500, false}, {500, 500, 90, false}, {500, 500, 0, true}, {5, 200000, 4, false}};
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        loader_trace traces[2] = {0};
        for (int k = 0; k < 2; k++) {
            qdp_error err;
            numbered_table table = {cases[i].rows, cases[i].width, .in_memory = cases[i].in_memory};
            qdp_engine *own = engine_with_threads(k ? 6 : 1);
            qdp_loader_options opt = loader_options(cases[i].rows / 10 + 2);
            opt.shuffle = 1;
            opt.shuffle_bytes = (size_t)(cases[i].budget_rows * cases[i].width) * sizeof(double);
            qdp_loader *loader = loader_over(own, &table, &opt);
            qdp_engine_destroy(own); /* the loader outlives it */
            assert_ok(trace_steps(loader, -1, &traces[k], &err));
            qdp_loader_destroy(loader);
        }
        assert_int_equal(traces[0].count, cases[i].rows);
        assert_same_trace(&traces[0], &traces[1]);
    }
}

static int64_t count_shared(const loader_trace *a, const loader_trace *b, bool at_same_place) {
    int64_t shared = 0;
    for (int64_t i = 0; i < a->count; i++)
        for (int64_t k = 0; k < b->count; k++)
            shared += a->rows[i] == b->rows[k] && (i == k || !at_same_place);
    return shared;
}

static void test_a_rank_reads_only_its_part_and_kept_rows_once(void **state) {
    (void)state;
    static const struct {
        bool shuffle, in_memory;
        size_t budget;
        int64_t rows_read;
        bool same_rows;
    } cases[] = {{false, false, 0, 500, true},
                 {true, false, 4000, 250, true},
                 {true, false, 3999, 500, false},
                 {true, true, 0, 0, false}};
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_error err;
        loader_trace first = {0}, second = {0};
        numbered_table table = {.rows = 1000, .in_memory = cases[i].in_memory};
        qdp_loader_options opt = loader_options(32);
        opt.rank = 1, opt.world_size = 4;
        opt.shuffle = cases[i].shuffle, opt.shuffle_bytes = cases[i].budget;
        qdp_loader *loader = loader_over(engine, &table, &opt);
        assert_ok(trace_steps(loader, -1, &first, &err));
        assert_ok(trace_steps(loader, -1, &second, &err));
        qdp_loader_destroy(loader);
        assert_int_equal(table.rows_read, cases[i].rows_read);
        assert_int_equal(count_shared(&first, &second, false) == 250, cases[i].same_rows);
        assert_int_equal(count_shared(&first, &second, true) < 10, cases[i].shuffle);
    }
}

static void test_resuming_skips_what_is_done(void **state) {
    (void)state;
    for (int shuffle = 0; shuffle < 2; shuffle++) {
        qdp_error err;
        char text[QDP_CHECKPOINT_BYTES];
        loader_trace trace = {0};
        numbered_table table = {.rows = 1000};
        qdp_loader_options opt = loader_options(50);
        opt.shuffle = shuffle, opt.shuffle_bytes = 200 * 16;
        qdp_loader *loader = loader_over(engine, &table, &opt);
        assert_ok(trace_steps(loader, 17, &trace, &err));
        assert_ok(qdp_loader_save(loader, text, sizeof text, &err));
        assert_ok(qdp_loader_restore(loader, text, &err));
        table.rows_read = 0;
        assert_ok(trace_steps(loader, -1, &trace, &err));
        assert_int_equal(table.rows_read, shuffle ? 200 : 150); /* whole tranches of 100 */
        qdp_loader_destroy(loader);
    }
}

static uint64_t active_bytes(qdp_engine *own) {
    qdp_stats stats = {.struct_size = sizeof stats};
    qdp_engine_trim(own);
    qdp_engine_stats(own, &stats);
    return stats.device.active_bytes + stats.host.active_bytes;
}

static void test_pausing_frees_memory_and_keeps_the_position(void **state) {
    (void)state;
    qdp_error err;
    loader_trace paused = {0}, straight = {0};
    numbered_table table = {.rows = 300, .labels = LABELS_TEXT};
    qdp_loader_options opt = loader_options(7);
    opt.shuffle = 1;
    qdp_engine *own = engine_with_threads(2);
    qdp_loader *loader = loader_over(own, &table, &opt);
    assert_ok(trace_steps(loader, -1, &straight, &err));
    uint64_t idle_bytes = active_bytes(own);
    assert_ok(qdp_loader_set_epoch(loader, 0, &err));
    assert_ok(trace_steps(loader, 3, &paused, &err));
    assert_true(active_bytes(own) > idle_bytes);
    qdp_loader_pause(loader);
    assert_int_equal(active_bytes(own), idle_bytes);
    assert_ok(trace_steps(loader, -1, &paused, &err));
    assert_same_trace(&paused, &straight);
    qdp_loader_destroy(loader);
    qdp_engine_destroy(own);
}

static void test_labels_keep_their_kind(void **state) {
    (void)state;
    static const struct {
        label_kind kind;
        bool one_shot;
        qdp_dtype dtype;
        double of_row_1;
        const char *first_class;
    } cases[] = {{LABELS_INTEGER, false, QDP_INT64, 3, NULL},  {LABELS_UNTYPED, false, QDP_INT64, 3, NULL},
                 {LABELS_UNTYPED, true, QDP_FLOAT64, 3, NULL}, {LABELS_REAL, false, QDP_FLOAT32, 3.5, NULL},
                 {LABELS_TEXT, false, QDP_INT64, 3, "c0"},     {LABELS_TEXT, true, QDP_INT64, 1, "c4"},
                 {LABELS_NONE, false, (qdp_dtype)0, 0, NULL}};
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_error err;
        size_t length;
        loader_trace trace = {0};
        numbered_table table = {.rows = 23, .labels = cases[i].kind, .one_shot = cases[i].one_shot};
        qdp_loader_options opt = loader_options(4);
        qdp_loader *loader = loader_over(engine, &table, &opt);
        assert_int_equal(loader_info(loader).label_dtype, cases[i].dtype);
        assert_ok(trace_steps(loader, -1, &trace, &err));
        assert_int_equal(trace.count, 23);
        assert_true(trace.labels[1] == cases[i].of_row_1);
        assert_int_equal(loader_info(loader).class_count, cases[i].first_class ? 5 : 0);
        assert_null(qdp_loader_borrow_class(loader, 5, &length));
        if (cases[i].first_class)
            assert_memory_equal(qdp_loader_borrow_class(loader, 0, &length), cases[i].first_class, 2);
        qdp_loader_destroy(loader);
    }
}

static void test_a_stream_gives_one_plain_epoch(void **state) {
    (void)state;
    for (int drop_last = 0; drop_last < 2; drop_last++) {
        qdp_error err;
        char text[QDP_CHECKPOINT_BYTES];
        loader_trace trace = {0};
        numbered_table table = {.rows = 23, .one_shot = true};
        qdp_loader_options opt = loader_options(5);
        opt.drop_last = drop_last;
        qdp_loader *loader = loader_over(engine, &table, &opt);
        assert_int_equal(loader_info(loader).steps, -1);
        assert_fails(qdp_loader_save(loader, text, sizeof text, &err), QDP_ERR_ARGUMENT, "one-shot");
        assert_ok(trace_steps(loader, -1, &trace, &err));
        assert_int_equal(trace.count, drop_last ? 20 : 23);
        for (int64_t i = 0; i < trace.count; i++) assert_int_equal(trace.rows[i], i);
        assert_fails(trace_steps(loader, -1, &trace, &err), QDP_ERR_ARGUMENT, "second pass");
        assert_fails(qdp_loader_set_epoch(loader, 0, &err), QDP_ERR_ARGUMENT, "second pass");
        qdp_loader_destroy(loader);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_row_comes_once_with_its_label),
        cmocka_unit_test(test_the_order_does_not_depend_on_threads),
        cmocka_unit_test(test_a_rank_reads_only_its_part_and_kept_rows_once),
        cmocka_unit_test(test_resuming_skips_what_is_done),
        cmocka_unit_test(test_pausing_frees_memory_and_keeps_the_position),
        cmocka_unit_test(test_labels_keep_their_kind),
        cmocka_unit_test(test_a_stream_gives_one_plain_epoch),
    };
    engine = engine_with_threads(3);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    qdp_engine_destroy(engine);
    return failed;
}
