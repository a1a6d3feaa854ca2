/* The loader over rows that are stored in chunks, which a shuffle must not unpack again and again. */
#include <string.h>

#include "base/error.h"
#include "base/fault.h"
#include "base/size.h"
#include "loader_fixture.h"

enum { ROWS = 3000, WIDTH = 64, ROW_BYTES = WIDTH * sizeof(double), BATCH = 100 };

/* Row r is (1, r, 0, ...). */
typedef struct {
    int64_t chunk_rows;
    int64_t bad_row; /* 0: none */
    _Atomic int64_t unpacked_rows;
} chunked;

static qdp_engine *engine;

static qdp_status read_rows(void *owner, int64_t first_row, int64_t rows, void *buffer, qdp_error *err) {
    chunked *c = owner;
    double *values = buffer;
    c->unpacked_rows += qdp_min(ROWS, qdp_round_up(first_row + rows, c->chunk_rows)) -
                        (first_row - first_row % c->chunk_rows);
    if (c->bad_row && c->bad_row >= first_row && c->bad_row < first_row + rows)
        return qdp_fail_row(err, c->bad_row, "is bad");
    memset(values, 0, (size_t)rows * ROW_BYTES);
    for (int64_t i = 0; i < rows; i++) {
        values[i * WIDTH] = 1;
        values[i * WIDTH + 1] = (double)(first_row + i);
    }
    return QDP_OK;
}

static qdp_loader *open_loader(chunked *c, const qdp_loader_options *opt) {
    const qdp_row_reader reader = {.struct_size = sizeof reader,
                                   .rows = ROWS,
                                   .width = WIDTH,
                                   .dtype = QDP_FLOAT64,
                                   .read = read_rows,
                                   .owner = c,
                                   .chunk_rows = c->chunk_rows};
    qdp_error err;
    qdp_source *source;
    qdp_loader *loader;
    assert_ok(qdp_source_from_rows(&reader, &source, &err));
    assert_ok(create_loader(engine, source, opt, &loader, &err));
    qdp_source_destroy(source);
    return loader;
}

static qdp_loader_options shuffle_in(int64_t budget_rows) {
    qdp_loader_options opt = loader_options(BATCH);
    opt.shuffle = 1;
    opt.shuffle_bytes = (size_t)budget_rows * ROW_BYTES;
    return opt;
}

static void test_all_readers_together_unpack_it_at_most_three_times(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 40; round++) {
        bool seen[ROWS] = {0};
        chunked c = {.chunk_rows = INT64_C(2) << random_below(&seed, 11)};
        qdp_loader_options opt = shuffle_in(50 + random_below(&seed, round % 2 ? ROWS : 300));
        opt.seed = (uint64_t)round;
        opt.world_size = 1 + (int)random_below(&seed, 3);
        opt.worker_count = 1 + (int)random_below(&seed, 2);
        int64_t count = 0, readers = (int64_t)opt.world_size * opt.worker_count;
        for (int reader = 0; reader < readers; reader++) {
            qdp_error err;
            loader_trace trace = {0};
            opt.rank = reader / opt.worker_count;
            opt.worker = reader % opt.worker_count;
            qdp_loader *loader = open_loader(&c, &opt);
            assert_ok(trace_steps(loader, -1, &trace, &err));
            qdp_loader_destroy(loader);
            for (int64_t i = 0; i < trace.count; i++, count++) {
                assert_false(seen[trace.rows[i]]);
                seen[trace.rows[i]] = true;
            }
        }
        assert_int_equal(count, ROWS);
        bool has_enough_chunks = c.chunk_rows * readers * 2 <= 3 * ROWS;
        assert_in_range(c.unpacked_rows, ROWS, (has_enough_chunks ? 3 : readers + 1) * ROWS);
    }
}

static void test_version_1_keeps_the_finest_order(void **state) {
    (void)state;
    qdp_error err;
    loader_trace fine = {0}, pinned = {0};
    chunked c = {.chunk_rows = 1000};
    qdp_loader_options opt = shuffle_in(600);
    qdp_loader *loader = open_loader(&c, &opt);
    assert_non_null(strstr(loader_info(loader).warning, "parts of about 1000 rows"));
    qdp_loader_destroy(loader);

    opt.order_version = 1;
    loader = open_loader(&c, &opt);
    assert_null(loader_info(loader).warning);
    assert_ok(trace_steps(loader, -1, &pinned, &err));
    qdp_loader_destroy(loader);
    loader = open_loader(&(chunked){.chunk_rows = 1}, &opt);
    assert_ok(trace_steps(loader, -1, &fine, &err));
    qdp_loader_destroy(loader);
    assert_same_trace(&pinned, &fine);
}

static void test_a_bad_row_or_a_failed_allocation_loses_no_other(void **state) {
    (void)state;
    static const int64_t budgets[] = {2000, 1000, 300};
    for (size_t i = 0; i < QDP_COUNTOF(budgets); i++) {
        qdp_error err;
        loader_trace expected = {0}, trace = {0};
        chunked c = {.chunk_rows = 400};
        const qdp_loader_options opt = shuffle_in(budgets[i]);
        qdp_loader *loader = open_loader(&c, &opt);
        assert_ok(trace_steps(loader, -1, &expected, &err));
        for (int64_t skip = 0; skip < 40; skip += 3) {
            trace = (loader_trace){0};
            assert_ok(qdp_loader_set_epoch(loader, 0, &err));
            qdp_fault_arm(QDP_FAULT_ALLOC, skip);
            if (trace_steps(loader, -1, &trace, &err)) assert_ok(trace_steps(loader, -1, &trace, &err));
            qdp_fault_arm(QDP_FAULT_ALLOC, -1);
            assert_same_trace(&trace, &expected);
        }
        trace = (loader_trace){0};
        c.bad_row = expected.rows[17 * BATCH + 5];
        assert_ok(qdp_loader_set_epoch(loader, 0, &err));
        assert_fails(trace_steps(loader, -1, &trace, &err), QDP_ERR_DATA, "is bad");
        assert_int_equal(err.row, c.bad_row);
        assert_int_equal(trace.steps, 17);
        qdp_loader_destroy(loader);
    }
}

static void test_labels_become_a_source(void **state) {
    (void)state;
    qdp_error err;
    size_t length;
    int64_t values[6];
    qdp_source *labels, *source = open_numbered(&(numbered_table){.rows = 6, .labels = LABELS_TEXT});
    assert_ok(qdp_source_from_labels(engine, source, NULL, &labels, &err));
    qdp_source_destroy(source);
    assert_ok(qdp_source_read(engine, labels, NULL, values, sizeof values, &err));
    assert_memory_equal(values, ((int64_t[]){4, 3, 2, 1, 0, 4}), sizeof values);
    assert_memory_equal(qdp_source_borrow_class(labels, 4, &length), "c4", 2);
    assert_int_equal(length, 2);
    assert_null(qdp_source_borrow_class(labels, 5, &length));
    assert_fails(qdp_source_from_labels(engine, labels, NULL, &source, &err), QDP_ERR_ARGUMENT, "no labels");
    qdp_source_destroy(labels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_all_readers_together_unpack_it_at_most_three_times),
        cmocka_unit_test(test_version_1_keeps_the_finest_order),
        cmocka_unit_test(test_a_bad_row_or_a_failed_allocation_loses_no_other),
        cmocka_unit_test(test_labels_become_a_source),
    };
    engine = engine_with_threads(4);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    qdp_engine_destroy(engine);
    return failed;
}
