/* Lots, and shuffling on the device, give what the host gives one batch at a time. */
#include <stdlib.h>
#include <string.h>

#include "base/fault.h"
#include "base/size.h"
#include "devices.h"
#include "loader_fixture.h"

enum { ROW_BYTES = 2 * sizeof(double) };

static qdp_engine *plain_engine;

/* Two epochs, one of them paused, and the same call again after an error. Returns whether there was one. */
static bool check_against_plain(qdp_engine *engine, numbered_table *table, const qdp_loader_options *opt) {
    qdp_loader_options singly = *opt;
    singly.prefetch = 0;
    qdp_loader *plain = loader_over(plain_engine, table, &singly), *loader = loader_over(engine, table, opt);
    bool has_failed = false;
    for (int64_t epoch = 0; epoch < 2; epoch++) {
        qdp_error err, wanted;
        loader_trace expected = {0}, trace = {0};
        assert_ok(qdp_loader_set_epoch(plain, epoch, &err));
        assert_ok(qdp_loader_set_epoch(loader, epoch, &err));
        qdp_status status = trace_steps(plain, -1, &expected, &wanted);
        if (epoch == 0 && expected.steps > 1) {
            assert_ok(trace_steps(loader, 1, &trace, &err));
            qdp_loader_pause(loader);
        }
        for (int attempt = 0; attempt < (status ? 2 : 1); attempt++) {
            assert_int_equal(trace_steps(loader, -1, &trace, &err), status);
            assert_same_trace(&trace, &expected);
            if (status) assert_string_equal(err.message, wanted.message);
        }
        has_failed |= status != QDP_OK;
    }
    qdp_loader_destroy(plain);
    qdp_loader_destroy(loader);
    return has_failed;
}

static void test_batches_and_errors_are_those_of_the_plain_path(void **state) {
    qdp_engine *engine = open_engine(state, NULL);
    int failures = 0;
    for (uint64_t round = 0; round < 60; round++) {
        uint64_t seed = round;
        numbered_table table = {.rows = 30 + random_below(&seed, 300), .labels = LABELS_INTEGER};
        if (random_below(&seed, 3) == 0) table.nan_row = random_below(&seed, table.rows);
        if (random_below(&seed, 3) == 0) table.null_row = random_below(&seed, table.rows);
        if (random_below(&seed, 5) == 0) table.null_label_row = random_below(&seed, table.rows);
        qdp_loader_options opt = loader_options(8 * (1 + random_below(&seed, 2)));
        opt.seed = round;
        opt.shuffle = round % 3 != 0;
        opt.drop_last = random_below(&seed, 3) == 0;
        opt.world_size = 1 + (int)random_below(&seed, 2);
        opt.rank = (int)random_below(&seed, opt.world_size);
        opt.worker_count = 1 + (int)random_below(&seed, 2);
        opt.worker = (int)random_below(&seed, opt.worker_count);
        if (round % 4 == 0) opt.prefetch = (int)random_below(&seed, 12);
        if (round % 3 == 1) opt.shuffle_bytes = (size_t)(table.rows / 3 * ROW_BYTES);
        failures += check_against_plain(engine, &table, &opt);
    }
    assert_in_range(failures, 15, 45);
    qdp_engine_destroy(engine);
}

static void test_a_kept_batch_holds_one_lot(void **state) {
    enum { BATCH = 8, BATCH_BYTES = BATCH * 2 * ROW_BYTES };
    qdp_error err;
    qdp_states *kept;
    loader_trace trace = {0};
    numbered_table table = {.rows = 161 * BATCH};
    qdp_engine *engine = open_engine(state, NULL);
    qdp_loader_options opt = loader_options(BATCH);
    qdp_loader *loader = loader_over(engine, &table, &opt);
    assert_ok(trace_steps(loader, 3, &trace, &err));
    assert_ok(qdp_loader_next(loader, &kept, NULL, &err));
    for (qdp_states *states = kept; states;) {
        assert_ok(qdp_loader_next(loader, &states, NULL, &err));
        qdp_states_destroy(states);
    }
    qdp_loader_destroy(loader);
    qdp_engine_trim(engine);
    qdp_stats with = stats_of(engine);
    assert_int_equal(with.calls, 161);
    assert_true(with.commands < 40);

    double psi[4];
    assert_ok(qdp_states_read(kept, 0, 1, NULL, psi, sizeof psi, &err));
    assert_float_equal(psi[2] / psi[0], 3 * BATCH, 1e-6);
    qdp_states_destroy(kept);
    assert_int_equal(with.device.active_bytes - stats_of(engine).device.active_bytes, 16 * BATCH_BYTES);
    qdp_engine_destroy(engine);
}

static int64_t uploaded_by_epoch(qdp_engine *engine, qdp_loader *loader) {
    qdp_error err;
    loader_trace trace = {0};
    int64_t before = core_of(engine)->pipeline.meter.uploaded_bytes;
    assert_ok(trace_steps(loader, -1, &trace, &err));
    return core_of(engine)->pipeline.meter.uploaded_bytes - before;
}

static void test_kept_rows_cross_the_link_once_if_there_is_room(void **state) {
    for (int has_room = 0; has_room < 2; has_room++) {
        numbered_table table = {.rows = 512, .width = 256};
        int64_t bytes = table.rows * table.width * (int64_t)sizeof(double);
        qdp_engine_options limits = small_engine_options();
        limits.memory_limit = has_room ? 0 : (size_t)(7 * bytes);
        qdp_engine *engine = open_engine(state, &limits);
        qdp_loader_options opt = loader_options(64);
        opt.shuffle = 1;
        qdp_loader *loader = loader_over(engine, &table, &opt);
        assert_int_equal(uploaded_by_epoch(engine, loader), bytes);
        assert_int_equal(uploaded_by_epoch(engine, loader), has_room ? 0 : bytes);
        qdp_loader_destroy(loader);
        qdp_engine_destroy(engine);
    }
}

/* A call that the fault fails is made once more, and nothing may be lost or repeated. */
static void test_each_step_of_a_shuffle_may_fail(void **state) {
    static const qdp_fault kinds[] = {QDP_FAULT_ALLOC, QDP_FAULT_READ, QDP_FAULT_COPY, QDP_FAULT_LAUNCH};
    qdp_error err;
    qdp_engine *engine = open_engine(state, NULL);
    numbered_table table = {.rows = 24};
    qdp_loader_options opt = loader_options(8);
    opt.shuffle = 1;
    opt.shuffle_bytes = 20 * ROW_BYTES;
    loader_trace expected = {0};
    qdp_loader *loader = loader_over(engine, &table, &opt);
    assert_ok(trace_steps(loader, -1, &expected, &err));
    for (size_t i = 0; i < QDP_COUNTOF(kinds); i++) {
        bool reached = true;
        for (int64_t skip = 0; reached; skip++) {
            loader_trace trace = {0};
            qdp_loader_pause(loader);
            assert_ok(qdp_loader_set_epoch(loader, 0, &err));
            qdp_fault_arm(kinds[i], skip);
            if (trace_steps(loader, -1, &trace, &err)) assert_ok(trace_steps(loader, -1, &trace, &err));
            reached = !qdp_fault_armed(kinds[i]);
            qdp_fault_arm(kinds[i], -1);
            assert_same_trace(&trace, &expected);
        }
    }
    qdp_loader_destroy(loader);
    qdp_engine_destroy(engine);
}

/* All the states of a shuffled epoch, in `values`. */
static void read_epoch(qdp_engine *engine, const qdp_array *array, char *values) {
    qdp_error err;
    qdp_source *source;
    qdp_loader *loader;
    qdp_loader_options opt = loader_options(16);
    opt.shuffle = 1;
    assert_ok(qdp_source_from_array(array, &source, &err));
    assert_ok(qdp_loader_create(engine, source, NULL, &opt, &loader, &err));
    qdp_source_destroy(source);
    for (;;) {
        qdp_states *states;
        assert_ok(qdp_loader_next(loader, &states, NULL, &err));
        if (!states) break;
        qdp_states_info info = {.struct_size = sizeof info};
        qdp_states_describe(states, &info);
        size_t bytes = (size_t)(info.rows * info.width) * qdp_dtype_size(info.dtype);
        assert_ok(qdp_states_read(states, 0, info.rows, NULL, values, bytes, &err));
        values += bytes;
        qdp_states_destroy(states);
    }
    qdp_loader_destroy(loader);
}

static void test_an_array_on_the_gpu_is_gathered_where_it_lies(void **state) {
    enum { ROWS = 70, BYTES = 16384, STATE_BYTES = ROWS * 32 * 8 };
    static const struct {
        qdp_dtype dtype;
        int64_t offset, shape[3], strides[3];
    } cases[] = {
        {QDP_FLOAT32, 0, {ROWS, 1, 20}, {80, 80, 4}},   {QDP_FLOAT32, 4, {ROWS, 1, 20}, {80, 80, 4}},
        {QDP_UINT8, 0, {ROWS, 1, 19}, {19, 19, 1}},     {QDP_FLOAT16, 0, {ROWS, 1, 3}, {2, 2, 2 * ROWS}},
        {QDP_FLOAT64, 8000, {ROWS, 1, 5}, {-48, 8, 8}}, {QDP_COMPLEX128, 0, {ROWS, 2, 3}, {112, 16, 32}}};
    static uint8_t bytes[BYTES];
    static char expected[STATE_BYTES], got[STATE_BYTES];
    qdp_error err;
    uint64_t seed = 1;
    qdp_engine *engine = open_engine(state, NULL);
    qdp_pipeline *pipeline = &core_of(engine)->pipeline;
    for (size_t i = 0; i < BYTES; i++) bytes[i] = (uint8_t)(0x3C + random_below(&seed, 4));
    qdp_buffer *from = new_buffer(pipeline->runtime, QDP_MEM_PINNED, BYTES);
    qdp_buffer *on_gpu = new_buffer(pipeline->runtime, QDP_MEM_DEVICE, BYTES);
    qdp_queue *queue = new_queue(pipeline->runtime);
    memcpy(qdp_buffer_data(from), bytes, BYTES);
    submit_one(queue, qdp_copy_command(QDP_LANE_COPY, qdp_buffer_whole(on_gpu), qdp_buffer_whole(from)));
    assert_ok(qdp_queue_finish(queue, &err));
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_array array = {sizeof array, bytes + cases[i].offset, cases[i].dtype,
                           .ndim = 3,    .shape = cases[i].shape, .strides = cases[i].strides};
        read_epoch(engine, &array, expected);
        array.data = (char *)qdp_buffer_data(on_gpu) + cases[i].offset;
        array.place = QDP_PLACE_CUDA;
        int64_t uploaded = pipeline->meter.uploaded_bytes;
        read_epoch(engine, &array, got);
        assert_memory_equal(got, expected, STATE_BYTES);
        assert_int_equal(pipeline->meter.uploaded_bytes, uploaded);
    }
    qdp_queue_release(queue);
    qdp_buffer_release(from);
    qdp_buffer_release(on_gpu);
    qdp_engine_destroy(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_PATH(test_batches_and_errors_are_those_of_the_plain_path),
        ON_EVERY_PATH(test_a_kept_batch_holds_one_lot),
        ON_DEVICE(test_kept_rows_cross_the_link_once_if_there_is_room, "slots"),
        ON_DEVICE(test_kept_rows_cross_the_link_once_if_there_is_room, "cuda"),
        ON_DEVICE(test_each_step_of_a_shuffle_may_fail, "slots"),
        ON_DEVICE(test_an_array_on_the_gpu_is_gathered_where_it_lies, "cuda"),
    };
    plain_engine = engine_with_threads(2);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    qdp_engine_destroy(plain_engine);
    return failed;
}
