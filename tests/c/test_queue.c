/* Hazards, commits, events and failures, one rule at a time. */
#include <string.h>

#include "base/fault.h"
#include "devices.h"

enum { BYTES = 64 };

typedef struct {
    qdp_runtime *runtime;
    qdp_queue *p, *q;
    qdp_range a, b, host;
} bench;

static bench open_bench(void **state, const qdp_runtime_options *opt) {
    bench t = {.runtime = open_runtime(state, opt)};
    t.p = new_queue(t.runtime);
    t.q = new_queue(t.runtime);
    t.a = qdp_buffer_whole(new_buffer(t.runtime, QDP_MEM_DEVICE, BYTES));
    t.b = qdp_buffer_whole(new_buffer(t.runtime, QDP_MEM_DEVICE, BYTES));
    t.host = qdp_buffer_whole(new_buffer(t.runtime, QDP_MEM_PINNED, BYTES));
    return t;
}

static void close_bench(bench *t) {
    qdp_queue_destroy(t->p);
    qdp_queue_destroy(t->q);
    qdp_buffer_release(t->a.buffer);
    qdp_buffer_release(t->b.buffer);
    qdp_buffer_release(t->host.buffer);
    qdp_runtime_stats stats = qdp_runtime_read_stats(t->runtime);
    assert_int_equal(stats.completions, stats.commits);
    assert_int_equal(stats.pools[QDP_MEM_DEVICE].active_bytes, 0);
    qdp_runtime_destroy(t->runtime);
}

static int last_byte(bench *t, qdp_range range) {
    qdp_error err;
    qdp_queue *queue = new_queue(t->runtime);
    submit_one(queue, qdp_copy_command(QDP_LANE_COPY, t->host, range));
    assert_ok(qdp_buffer_wait(t->host.buffer, QDP_READ, NULL, &err));
    qdp_queue_release(queue);
    return ((uint8_t *)qdp_buffer_data(t->host.buffer))[BYTES - 1];
}

/* Nothing is retired while one bundle is being issued, so its count of waits does not depend on timing. */
static uint64_t waits_for(bench *t, const qdp_command *commands, size_t count) {
    qdp_error err;
    uint64_t before = qdp_runtime_read_stats(t->runtime).lane_waits;
    assert_ok(qdp_queue_submit(t->p, commands, count, NULL, &err));
    assert_ok(qdp_queue_finish(t->p, &err));
    return qdp_runtime_read_stats(t->runtime).lane_waits - before;
}

#define WAITS(t, ...)                                                                                        \
    waits_for(t, (qdp_command[]){__VA_ARGS__}, sizeof((qdp_command[]){__VA_ARGS__}) / sizeof(qdp_command))
#define FILL(lane, to) qdp_fill_command(lane, to, 1)
#define COPY qdp_copy_command

static qdp_command in_scope(qdp_command command, qdp_scope scope) {
    command.bindings[0].scope = scope;
    return command;
}

static void test_one_wait_per_producer(void **state) {
    bench t = open_bench(state, NULL);
    qdp_range low = {t.a.buffer, 0, BYTES / 2}, high = {t.a.buffer, BYTES / 2, BYTES / 2};
    qdp_scope scope = qdp_scope_open(t.runtime), later = qdp_scope_open(t.runtime);
    assert_int_equal(WAITS(&t, FILL(0, t.a), FILL(1, t.b)), 0);
    assert_int_equal(WAITS(&t, FILL(0, t.a), COPY(0, t.b, t.a)), 0);
    assert_int_equal(WAITS(&t, COPY(0, t.b, t.a), COPY(1, t.host, t.a)), 0);
    assert_int_equal(WAITS(&t, FILL(0, t.a), COPY(1, t.b, t.a)), 1);
    assert_int_equal(WAITS(&t, FILL(0, t.a), FILL(1, t.a)), 1);
    assert_int_equal(WAITS(&t, COPY(0, t.b, t.a), FILL(1, t.a)), 1);
    assert_int_equal(WAITS(&t, FILL(0, t.a), FILL(0, t.b), COPY(1, t.b, t.a), COPY(1, t.host, t.a)), 1);
    assert_int_equal(WAITS(&t, in_scope(FILL(1, low), scope), in_scope(FILL(2, high), scope)), 0);
    assert_int_equal(
        WAITS(&t, in_scope(FILL(1, low), scope), in_scope(FILL(2, high), scope), COPY(0, t.b, t.a)), 2);
    assert_int_equal(WAITS(&t, in_scope(FILL(1, low), scope), in_scope(FILL(2, low), later)), 1);
    close_bench(&t);
}

/* A back end may run copies that it gets together in any order. */
static void test_copies_on_one_lane_keep_the_order_that_they_need(void **state) {
    bench t = open_bench(state, NULL);
    uint8_t *host = qdp_buffer_data(t.host.buffer);
    for (qdp_lane_id lane = 0; lane < QDP_LANES; lane++) {
        memset(host, 7, BYTES);
        WAITS(&t, FILL(lane, t.a), COPY(lane, t.a, t.host), COPY(lane, t.b, t.a));
        assert_int_equal(last_byte(&t, t.b), 7);
        WAITS(&t, FILL(lane, t.a), COPY(lane, t.b, t.a), COPY(lane, t.a, t.host));
        assert_int_equal(last_byte(&t, t.b), 1);
        memset(host, 9, BYTES);
        WAITS(&t, COPY(lane, t.b, t.a), COPY(lane, t.b, t.host));
        assert_int_equal(last_byte(&t, t.b), 9);
        WAITS(&t, COPY(lane, t.b, t.a), FILL(lane, t.a));
        assert_int_equal(last_byte(&t, t.b), 7);
    }
    close_bench(&t);
}

static void test_more_copies_than_a_back_end_takes_at_once(void **state) {
    _Static_assert(+BYTES > QDP_MAX_TRANSFERS, "a copy for each byte is too many");
    bench t = open_bench(state, NULL);
    uint8_t *host = qdp_buffer_data(t.host.buffer);
    qdp_scope scope = qdp_scope_open(t.runtime);
    qdp_command reversal[BYTES];
    for (int i = 0; i < BYTES; i++) {
        host[i] = (uint8_t)i;
        qdp_range to = {t.a.buffer, BYTES - 1 - i, 1}, from = {t.host.buffer, i, 1};
        reversal[i] = in_scope(COPY(QDP_LANE_COPY, to, from), scope);
    }
    assert_int_equal(waits_for(&t, reversal, BYTES), 0);
    assert_int_equal(last_byte(&t, t.a), 0);
    for (int i = 0; i < BYTES; i++) assert_int_equal(host[i], BYTES - 1 - i);
    close_bench(&t);
}

static void test_foreign_memory_counts_as_read_and_written(void **state) {
    qdp_error err;
    bench t = open_bench(state, NULL);
    qdp_buffer *first, *second;
    qdp_loan loan = {qdp_buffer_data(t.a.buffer), BYTES, .foreign = true};
    assert_ok(qdp_buffer_wrap(t.runtime, &loan, &first, &err));
    assert_ok(qdp_buffer_wrap(t.runtime, &loan, &second, &err));
    assert_int_equal(
        WAITS(&t, COPY(0, t.b, qdp_buffer_whole(first)), COPY(1, t.host, qdp_buffer_whole(first))), 1);
    delay_lane(t.runtime, t.p, 0, 2000);
    submit_one(t.p, qdp_fill_command(0, qdp_buffer_whole(first), 5));
    submit_one(t.q, qdp_fill_command(0, qdp_buffer_whole(second), 6));
    assert_int_equal(last_byte(&t, qdp_buffer_whole(first)), 6);
    qdp_buffer_release(first);
    qdp_buffer_release(second);
    close_bench(&t);
}

static void test_malformed_commands_are_refused(void **state) {
    qdp_error err;
    bench t = open_bench(state, NULL);
    qdp_command command = COPY(0, t.b, t.a);
    command.bindings[1].role = 0;
    assert_fails(qdp_queue_submit(t.p, &command, 1, NULL, &err), QDP_ERR_ARGUMENT, "no declared role");
    command = FILL(0, ((qdp_range){t.a.buffer, 1, BYTES}));
    assert_fails(qdp_queue_submit(t.p, &command, 1, NULL, &err), QDP_ERR_ARGUMENT, "outside its buffer");
    command = FILL(0, t.a);
    command.bindings[0].role = QDP_READ;
    assert_fails(qdp_queue_submit(t.p, &command, 1, NULL, &err), QDP_ERR_ARGUMENT, "lacks");
    assert_int_equal(qdp_runtime_read_stats(t.runtime).commands, 0);
    close_bench(&t);
}

static void test_a_finished_writer_leaves_the_newer_record(void **state) {
    qdp_error err;
    bench t = open_bench(state, NULL);
    submit_one(t.p, qdp_fill_command(0, t.a, 1));
    delay_lane(t.runtime, t.q, 0, 5000);
    submit_one(t.q, qdp_fill_command(0, t.a, 2));
    assert_ok(qdp_queue_commit(t.q, &err));
    assert_ok(qdp_queue_finish(t.p, &err));
    assert_int_equal(last_byte(&t, t.a), 2);
    close_bench(&t);
}

static void test_many_readers_all_precede_a_writer(void **state) {
    enum { READERS = QDP_HISTORY + 4 };
    qdp_error err;
    bench t = open_bench(state, NULL);
    qdp_queue *queues[READERS];
    qdp_buffer *copies[READERS];
    submit_one(t.p, qdp_fill_command(0, t.a, 1));
    for (int i = 0; i < READERS; i++) copies[i] = new_buffer(t.runtime, QDP_MEM_DEVICE, BYTES);
    for (int i = 0; i < READERS; i++) {
        queues[i] = new_queue(t.runtime);
        if (i == 1) delay_lane(t.runtime, queues[i], 0, 20000);
        submit_one(queues[i], COPY(0, qdp_buffer_whole(copies[i]), t.a));
    }
    submit_one(t.q, qdp_fill_command(0, t.a, 2));
    assert_ok(qdp_queue_finish(t.q, &err));
    for (int i = 0; i < READERS; i++) {
        assert_int_equal(last_byte(&t, qdp_buffer_whole(copies[i])), 1);
        qdp_queue_destroy(queues[i]);
        qdp_buffer_release(copies[i]);
    }
    close_bench(&t);
}

static void test_commits_by_count_and_bytes_between_operations(void **state) {
    qdp_error err;
    qdp_runtime_options opt = roomy_runtime_options();
    opt.commit_commands = 3;
    opt.commit_bytes = 4 * BYTES;
    bench t = open_bench(state, &opt);
    qdp_command fills[] = {FILL(0, t.a), FILL(0, t.a), FILL(0, t.a), FILL(0, t.a), FILL(0, t.a)};
    static const struct {
        int copies, fills;
        uint64_t commits, commands;
    } steps[] = {{0, 1, 0, 0}, {0, 1, 0, 0}, {0, 1, 1, 3}, {1, 0, 1, 3}, {1, 0, 2, 5}, {0, 5, 3, 10}};
    for (size_t i = 0; i < QDP_COUNTOF(steps); i++) {
        if (steps[i].copies) submit_one(t.p, COPY(0, t.b, t.a));
        assert_ok(qdp_queue_submit(t.p, fills, (size_t)steps[i].fills, NULL, &err));
        assert_int_equal(qdp_runtime_read_stats(t.runtime).commits, steps[i].commits);
        assert_int_equal(qdp_runtime_read_stats(t.runtime).commands, steps[i].commands);
    }
    close_bench(&t);
}

static void test_a_bundle_keeps_its_buffers(void **state) {
    qdp_error err;
    bench t = open_bench(state, NULL);
    int releases = 0;
    qdp_buffer *lent;
    qdp_loan loan = {qdp_buffer_data(t.a.buffer), BYTES, true, count_release, &releases};
    assert_ok(qdp_buffer_wrap(t.runtime, &loan, &lent, &err));
    hold_fences(t.runtime);
    submit_one(t.p, FILL(0, qdp_buffer_whole(lent)));
    qdp_buffer_release(lent);
    qdp_runtime_collect(t.runtime);
    assert_int_equal(releases, 0);
    release_fences(t.runtime);
    assert_ok(qdp_queue_finish(t.p, &err));
    qdp_runtime_collect(t.runtime);
    qdp_runtime_collect(t.runtime);
    assert_int_equal(releases, 1);
    close_bench(&t);
}

static int release_when_polled(void *arg, int64_t done, int64_t total) {
    (void)done, (void)total;
    release_fences(((bench *)arg)->runtime);
    return 0;
}

static void test_too_much_in_flight_blocks_the_submitter(void **state) {
    for (int by_bytes = 0; by_bytes < 2; by_bytes++) {
        qdp_error err;
        qdp_runtime_options opt = roomy_runtime_options();
        opt.commit_commands = 1;
        opt.flight_bundles = by_bytes ? 1000 : 2;
        opt.flight_bytes = by_bytes ? 2 * BYTES : INT64_MAX;
        bench t = open_bench(state, &opt);
        qdp_command fill = FILL(0, t.a);
        hold_fences(t.runtime);
        submit_one(t.p, fill);
        submit_one(t.p, fill);
        assert_fails(qdp_queue_submit(t.p, &fill, 1, &(qdp_progress){.fn = stop_when_polled}, &err),
                     QDP_ERR_INTERRUPTED, "");
        assert_ok(qdp_queue_submit(t.p, &fill, 1, &(qdp_progress){release_when_polled, .arg = &t}, &err));
        assert_int_equal(qdp_runtime_read_stats(t.runtime).commands, 3);
        close_bench(&t);
    }
}

/* The two buffers hide from the runtimes that they are the same memory, so only the event orders them. */
static void test_an_event_orders_what_hazards_do_not(void **state) {
    for (int is_other = 0; is_other < 2; is_other++) {
        qdp_error err;
        qdp_event event;
        qdp_buffer *alias;
        bench t = open_bench(state, NULL), other = open_bench(state, NULL);
        bench *reader = is_other ? &other : &t;
        assert_ok(qdp_buffer_wrap(reader->runtime, &(qdp_loan){qdp_buffer_data(t.a.buffer), .bytes = BYTES},
                                  &alias, &err));
        WAITS(&t, FILL(0, t.a));
        delay_lane(t.runtime, t.p, QDP_LANE_COPY, 5000);
        submit_one(t.p, qdp_fill_command(QDP_LANE_COPY, t.a, 7));
        qdp_event_record(t.a.buffer, &event);
        assert_ok(qdp_queue_follow(reader->q, &event, &err));
        submit_one(reader->q, COPY(QDP_LANE_COMPUTE, reader->b, qdp_buffer_whole(alias)));
        assert_int_equal(last_byte(reader, reader->b), 7);
        assert_true(qdp_event_is_reached(&event));
        qdp_buffer_release(alias);
        close_bench(&other);
        close_bench(&t);
    }
}

static void test_an_event_stands_for_the_work_before_it(void **state) {
    qdp_error err;
    qdp_event idle, first, second;
    bench t = open_bench(state, NULL);
    hold_fences(t.runtime);
    qdp_event_record(t.a.buffer, &idle);
    submit_one(t.p, FILL(0, t.a));
    qdp_event_record(t.a.buffer, &first);
    submit_one(t.p, FILL(0, t.a));
    qdp_event_record(t.a.buffer, &second);
    assert_true(qdp_event_is_reached(&idle));
    assert_false(qdp_event_is_reached(&first));
    assert_true(qdp_event_implies(&second, &first));
    assert_false(qdp_event_implies(&first, &second));
    assert_fails(qdp_event_wait(&second, &(qdp_progress){.fn = stop_when_polled}, &err), QDP_ERR_INTERRUPTED,
                 "");
    release_fences(t.runtime);
    assert_ok(qdp_event_wait(&second, NULL, &err));
    assert_true(qdp_event_is_reached(&first));
    close_bench(&t);
}

static void test_a_failed_queue_drops_commands_until_it_reports(void **state) {
    qdp_error err;
    bench t = open_bench(state, NULL);
    WAITS(&t, FILL(0, t.b));
    qdp_fault_arm(QDP_FAULT_COPY, 0);
    submit_one(t.p, COPY(QDP_LANE_COPY, t.a, t.host));
    submit_one(t.p, qdp_fill_command(QDP_LANE_COPY, t.b, 2));
    assert_fails(qdp_queue_finish(t.p, &err), QDP_ERR_DEVICE, "cannot queue a copy");
    assert_ok(qdp_queue_finish(t.p, &err));
    assert_int_equal(last_byte(&t, t.b), 1);
    submit_one(t.p, qdp_fill_command(0, t.b, 3));
    assert_int_equal(last_byte(&t, t.b), 3);
    close_bench(&t);
}

static void test_destroying_a_queue_drains_it(void **state) {
    bench t = open_bench(state, NULL);
    submit_one(t.p, qdp_fill_command(0, t.a, 9));
    delay_lane(t.runtime, t.p, 0, 5000);
    submit_one(t.p, COPY(0, t.host, t.a));
    qdp_queue_destroy(t.p);
    t.p = NULL;
    assert_int_equal(*(uint8_t *)qdp_buffer_data(t.host.buffer), 9);
    close_bench(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_one_wait_per_producer),
        ON_BOTH(test_copies_on_one_lane_keep_the_order_that_they_need),
        ON_BOTH(test_more_copies_than_a_back_end_takes_at_once),
        ON_BOTH(test_foreign_memory_counts_as_read_and_written),
        ON_BOTH(test_malformed_commands_are_refused),
        ON_BOTH(test_a_finished_writer_leaves_the_newer_record),
        ON_BOTH(test_many_readers_all_precede_a_writer),
        ON_BOTH(test_commits_by_count_and_bytes_between_operations),
        ON_BOTH(test_a_bundle_keeps_its_buffers),
        ON_BOTH(test_too_much_in_flight_blocks_the_submitter),
        ON_BOTH(test_an_event_stands_for_the_work_before_it),
        ON_BOTH(test_an_event_orders_what_hazards_do_not),
        ON_BOTH(test_a_failed_queue_drops_commands_until_it_reports),
        ON_BOTH(test_destroying_a_queue_drains_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
