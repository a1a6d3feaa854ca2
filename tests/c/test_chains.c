/* One engine's unfinished states as another's input or `out`. */
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/lane.h"
#include "base/fault.h"
#include "base/size.h"
#include "devices.h"
#include "runtime/lane.h"

enum { ROWS = 8, WIDTH = 16, STATE_BYTES = ROWS * WIDTH * 8, NO_WAIT = 0, WAIT = 1 };

typedef struct {
    qdp_engine *engine;
    qdp_runtime *runtime;
    qdp_buffer *ballast;
    atomic_bool is_stalled;
} side;

typedef struct {
    side a, b;
    float *x_values, *y_values;
    qdp_states *x, *y; /* finished */
} pair;

static qdp_array lend(qdp_states *states) {
    qdp_error err;
    qdp_array array = {.struct_size = sizeof array};
    assert_ok(qdp_states_lend(states, &array, &err));
    return array;
}

/* On the engine's own stream, so that nothing but the chain orders two engines. `out` may be NULL. */
static qdp_status encode_array(side *on, qdp_array input, qdp_states *out, int wait, qdp_states **result,
                               qdp_error *err) {
    qdp_source *source;
    *result = NULL;
    QDP_TRY(qdp_source_from_array(&input, &source, err));
    qdp_encode_options opt;
    qdp_encode_options_init(&opt, sizeof opt);
    qdp_array target = out ? lend(out) : (qdp_array){0};
    opt.out = out ? &target : NULL;
    opt.stream = qdp_engine_borrow_stream(on->engine);
    opt.wait = wait;
    qdp_status rc = qdp_encode(on->engine, source, &opt, result, err);
    qdp_source_destroy(source);
    return rc;
}

static qdp_states *queue_up(side *on, qdp_states *input, qdp_states *out) {
    qdp_error err;
    qdp_states *result;
    assert_ok(encode_array(on, lend(input), out, NO_WAIT, &result, &err));
    return result;
}

static qdp_states *finished_states(side *on, const float *values) {
    qdp_error err;
    qdp_states *states;
    qdp_source *source = matrix_source(values, QDP_FLOAT32, ROWS, WIDTH);
    assert_ok(qdp_encode(on->engine, source, NULL, &states, &err));
    qdp_source_destroy(source);
    return states;
}

static void open_side(void **state, side *s) {
    s->engine = open_engine(state, NULL);
    s->runtime = core_of(s->engine)->pipeline.runtime;
    bool is_gpu = qdp_engine_device(s->engine) >= 0;
    s->ballast = is_gpu ? new_buffer(s->runtime, QDP_MEM_DEVICE, 128 * QDP_MIB) : NULL;
    s->is_stalled = false;
}

/* A first call loads kernels and allocates, which could order the work by accident. */
static void warm_up(side *s, qdp_states *input) {
    qdp_error err;
    qdp_states *results[3];
    for (int i = 0; i < 3; i++) assert_ok(encode_array(s, lend(input), NULL, WAIT, &results[i], &err));
    for (int i = 0; i < 3; i++) qdp_states_destroy(results[i]);
}

static void open_pair(void **state, pair *t) {
    open_side(state, &t->a);
    open_side(state, &t->b);
    t->x_values = random_matrix(1, ROWS, WIDTH);
    t->y_values = random_matrix(2, ROWS, WIDTH);
    t->x = finished_states(&t->a, t->x_values);
    t->y = finished_states(&t->b, t->y_values);
    warm_up(&t->a, t->y); /* which leaves y, and not x, in the memory that the pools hand out next */
    warm_up(&t->b, t->y);
}

static void close_side(side *s) {
    if (!s->engine) return;
    qdp_runtime_drain(s->runtime);
    qdp_buffer_release(s->ballast);
    qdp_engine_destroy(s->engine);
    s->engine = NULL;
}

static void close_pair(pair *t) {
    qdp_states_destroy(t->x);
    qdp_states_destroy(t->y);
    close_side(&t->a);
    close_side(&t->b);
    free(t->x_values);
    free(t->y_values);
}

static void stand_still(const qdp_cpu_task *task) {
    const side *s = task->context;
    int64_t deadline = qdp_now() + 10000 * QDP_MILLISECOND;
    while (s->is_stalled && qdp_now() < deadline) qdp_sleep(100 * QDP_MICROSECOND);
}

/* Holds up the engine's next calls: on the CPU until `resume`, and on a GPU for some milliseconds. */
static void stall(side *s) {
    qdp_error err;
    qdp_backend *backend = qdp_runtime_backend(s->runtime);
    s->is_stalled = true;
    if (s->ballast) {
        for (int i = 0; i < 200; i++)
            assert_ok(backend->ops->fill(backend, qdp_engine_borrow_stream(s->engine),
                                         qdp_buffer_data(s->ballast), 1, 128 * QDP_MIB, &err));
        return;
    }
    qdp_queue *queue;
    qdp_lane *lane;
    assert_ok(qdp_queue_acquire_any(s->runtime, NULL, &queue, &err));
    assert_ok(qdp_lane_of_queue(queue, QDP_LANE_COMPUTE, &lane, &err));
    assert_ok(qdp_cpu_lane_push(lane->handle, &(qdp_cpu_task){stand_still, .context = s}, &err));
    qdp_queue_release(queue);
}

/* With its fences held too, any wait for it on the host fails the test. */
static void stall_and_hold(side *s) {
    stall(s);
    hold_fences(s->runtime);
}

static void resume(side *s) {
    qdp_sleep(2 * QDP_MILLISECOND); /* for work that wrongly runs ahead */
    s->is_stalled = false;
    release_fences(s->runtime);
}

static uint64_t lane_waits(side *s) { return qdp_runtime_read_stats(s->runtime).lane_waits; }

static void check_and_destroy(qdp_states *states, const float *values) {
    assert_amplitudes(states, values, ROWS, WIDTH);
    qdp_states_destroy(states);
}

static void test_a_reader_follows_the_writer(void **state) {
    pair t;
    open_pair(state, &t);
    uint64_t before = lane_waits(&t.b);
    stall_and_hold(&t.a);
    qdp_states *produced = queue_up(&t.a, t.x, NULL);
    qdp_states *by_other = queue_up(&t.b, produced, NULL);
    qdp_states *by_same = queue_up(&t.a, produced, NULL);
    qdp_states_destroy(produced); /* which must not stop its work */
    assert_int_equal(lane_waits(&t.b) - before, 1);
    resume(&t.a);
    check_and_destroy(by_other, t.x_values);
    check_and_destroy(by_same, t.x_values);
    close_pair(&t);
}

static void test_a_writer_follows_the_writer(void **state) {
    qdp_error err;
    pair t;
    open_pair(state, &t);
    stall_and_hold(&t.a);
    qdp_states *first = queue_up(&t.a, t.y, NULL);
    qdp_states *second = queue_up(&t.b, t.x, first);
    resume(&t.a);
    assert_ok(qdp_states_wait(first, NULL, &err));
    assert_ptr_equal(qdp_states_borrow_data(first), qdp_states_borrow_data(second));
    qdp_states_destroy(first);
    check_and_destroy(second, t.x_values);
    close_pair(&t);
}

static void test_a_writer_follows_the_readers(void **state) {
    pair t;
    open_pair(state, &t);
    stall_and_hold(&t.b);
    qdp_states *read = queue_up(&t.b, t.x, NULL);
    qdp_states *overwritten = queue_up(&t.a, t.y, t.x);
    resume(&t.b);
    check_and_destroy(read, t.x_values);
    check_and_destroy(overwritten, t.y_values);
    close_pair(&t);
}

static void test_two_engines_take_turns(void **state) {
    pair t;
    open_pair(state, &t);
    qdp_states *shared = queue_up(&t.a, t.y, NULL), *latest = queue_up(&t.b, t.x, NULL);
    for (int i = 0; i < 100; i++) {
        qdp_states *written = queue_up(&t.a, i % 2 ? t.x : t.y, shared);
        qdp_states *read = queue_up(&t.b, written, NULL);
        qdp_states_destroy(shared);
        qdp_states_destroy(latest);
        shared = written;
        latest = read;
    }
    check_and_destroy(shared, t.x_values);
    check_and_destroy(latest, t.x_values);
    close_pair(&t);
}

static void test_a_result_does_not_keep_its_producers_values(void **state) {
    pair t;
    open_pair(state, &t);
    uint64_t before = qdp_runtime_read_stats(t.a.runtime).pools[QDP_MEM_DEVICE].active_bytes;
    stall_and_hold(&t.a);
    qdp_states *produced = queue_up(&t.a, t.x, NULL);
    qdp_states *result = queue_up(&t.b, produced, NULL);
    qdp_states_destroy(produced);
    resume(&t.a);
    assert_amplitudes(result, t.x_values, ROWS, WIDTH);
    assert_int_equal(qdp_runtime_read_stats(t.a.runtime).pools[QDP_MEM_DEVICE].active_bytes, before);
    qdp_states_destroy(result);
    close_pair(&t);
}

static void test_the_producers_engine_may_go_first(void **state) {
    pair t;
    open_pair(state, &t);
    stall(&t.b);
    stall_and_hold(&t.a);
    qdp_states *produced = queue_up(&t.a, t.x, NULL);
    qdp_states *result = queue_up(&t.b, produced, NULL);
    qdp_states_destroy(produced);
    resume(&t.a);
    close_side(&t.a);
    resume(&t.b);
    check_and_destroy(result, t.x_values);
    close_pair(&t);
}

/* Makes a row of finished states zero, which the next encoding refuses. */
static void spoil_row(side *on, qdp_states *states, int row) {
    qdp_error err;
    qdp_buffer *buffer;
    qdp_loan loan = {(void *)qdp_states_borrow_data(states), STATE_BYTES, .foreign = true};
    assert_ok(qdp_buffer_wrap(on->runtime, &loan, &buffer, &err));
    qdp_queue *queue = new_queue(on->runtime);
    submit_one(queue, qdp_fill_command(QDP_LANE_COMPUTE, (qdp_range){buffer, row * WIDTH * 8, WIDTH * 8}, 0));
    qdp_queue_destroy(queue);
    qdp_buffer_release(buffer);
}

static void test_a_bad_row_travels_down_the_chain(void **state) {
    qdp_error err, cause;
    qdp_states *refused;
    struct DLManagedTensorVersioned *tensor;
    pair t;
    open_pair(state, &t);
    spoil_row(&t.a, t.x, 5);
    assert_int_equal(encode_array(&t.a, lend(t.x), NULL, WAIT, &refused, &cause), QDP_ERR_DATA);

    stall_and_hold(&t.a);
    qdp_states *first = queue_up(&t.a, t.x, NULL);
    qdp_states *second = queue_up(&t.b, first, NULL);
    qdp_states *third = queue_up(&t.a, second, NULL);
    qdp_states_destroy(first);
    qdp_states_destroy(second);
    resume(&t.a);
    assert_fails(qdp_states_wait(third, NULL, &err), QDP_ERR_DATA, cause.message);
    assert_int_equal(err.row, 5);
    assert_fails(qdp_states_export(third, NULL, &tensor, &err), QDP_ERR_DATA, cause.message);
    assert_fails(encode_array(&t.b, lend(third), NULL, NO_WAIT, &refused, &err), QDP_ERR_DATA, cause.message);

    /* Overwritten, they are good again; and the old handle keeps its own verdict. */
    check_and_destroy(queue_up(&t.b, t.y, third), t.y_values);
    assert_fails(qdp_states_wait(third, NULL, &err), QDP_ERR_DATA, cause.message);
    qdp_states_destroy(third);

    /* The CPU waits for the producer first, and a GPU for both at the end. */
    if (t.a.ballast) stall(&t.a);
    first = queue_up(&t.a, t.x, NULL);
    assert_fails(encode_array(&t.b, lend(first), NULL, WAIT, &refused, &err), QDP_ERR_DATA, cause.message);
    qdp_states_destroy(first);
    close_pair(&t);
}

static void test_a_producers_fault_is_reported(void **state) {
    qdp_error err;
    pair t;
    open_pair(state, &t);
    stall_and_hold(&t.a);
    qdp_states *produced = queue_up(&t.a, t.x, NULL);
    qdp_states *result = queue_up(&t.b, produced, NULL);
    qdp_fault_arm(QDP_FAULT_DEVICE, 0);
    resume(&t.a);
    assert_fails(qdp_states_wait(result, NULL, &err), QDP_ERR_DEVICE, "has faulted");
    qdp_states_destroy(result);
    assert_fails(encode_array(&t.b, lend(produced), NULL, NO_WAIT, &result, &err), QDP_ERR_DEVICE,
                 "has faulted");
    qdp_states_destroy(produced);
    close_pair(&t);
}

static int resume_when_polled(void *arg, int64_t done, int64_t total) {
    (void)done, (void)total;
    resume(arg);
    return 0;
}

static void test_reading_on_the_host_waits(void **state) {
    qdp_error err;
    qdp_source *source;
    float got[2 * ROWS * WIDTH], want[2 * ROWS * WIDTH];
    pair t;
    open_pair(state, &t);
    stall_and_hold(&t.a);
    qdp_states *produced = queue_up(&t.a, t.x, NULL);
    qdp_array array = lend(produced);
    assert_ok(qdp_source_from_array(&array, &source, &err));
    qdp_read_options opt = {sizeof opt, resume_when_polled, .progress_arg = &t.a};
    assert_ok(qdp_source_read(t.b.engine, source, &opt, got, sizeof got, &err));
    assert_false(t.a.is_stalled);
    assert_ok(qdp_states_read(produced, 0, ROWS, NULL, want, sizeof want, &err));
    assert_memory_equal(got, want, sizeof got);
    qdp_source_destroy(source);
    assert_fails(qdp_states_lend(produced, &(qdp_array){0}, &err), QDP_ERR_ARGUMENT, "struct_size");
    qdp_states_destroy(produced);
    close_pair(&t);
}

static void test_each_allocation_may_fail(void **state) {
    qdp_error err;
    pair t;
    open_pair(state, &t);
    int failures = 0;
    for (int skip = 0, happened = 1; happened; skip++) {
        qdp_states *produced = queue_up(&t.a, t.x, NULL), *out = queue_up(&t.a, t.y, NULL), *result;
        qdp_fault_arm(QDP_FAULT_ALLOC, skip);
        qdp_status rc = encode_array(&t.b, lend(produced), out, NO_WAIT, &result, &err);
        happened = !qdp_fault_armed(QDP_FAULT_ALLOC);
        qdp_fault_arm(QDP_FAULT_ALLOC, -1);
        if (rc) {
            assert_fails(rc, QDP_ERR_MEMORY, "");
            result = queue_up(&t.b, produced, out);
            failures++;
        }
        qdp_states_destroy(produced);
        qdp_states_destroy(out);
        check_and_destroy(result, t.x_values);
    }
    assert_true(failures > 5);
    close_pair(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_a_reader_follows_the_writer),
        ON_BOTH(test_a_writer_follows_the_writer),
        ON_BOTH(test_a_writer_follows_the_readers),
        ON_BOTH(test_two_engines_take_turns),
        ON_BOTH(test_a_result_does_not_keep_its_producers_values),
        ON_BOTH(test_the_producers_engine_may_go_first),
        ON_BOTH(test_a_bad_row_travels_down_the_chain),
        ON_DEVICE(test_a_producers_fault_is_reported, "cpu"),
        ON_BOTH(test_reading_on_the_host_waits),
        ON_BOTH(test_each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
