/* The public functions' contracts: structs, arrays, lifetimes and threads. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/dlpack.h"
#include "base/size.h"
#include "base/system.h"
#include "devices.h"

static qdp_encode_options default_options(void) {
    qdp_encode_options opt;
    qdp_encode_options_init(&opt, sizeof opt);
    return opt;
}

static void test_structs_of_other_sizes(void **state) {
    (void)state;
    qdp_error err;
    qdp_engine *engine;
    struct {
        qdp_engine_options known;
        size_t later;
    } newer;
    memset(&newer, 0xFF, sizeof newer);
    qdp_engine_options_init(&newer.known, offsetof(qdp_engine_options, commit_commands));
    assert_int_equal(newer.known.commit_commands, -1);
    newer.known.device = "cpu";
    assert_ok(qdp_engine_create(&newer.known, &engine, &err));
    qdp_engine_destroy(engine);

    qdp_engine_options_init(&newer.known, sizeof newer);
    newer.later = 1;
    assert_fails(qdp_engine_create(&newer.known, &engine, &err), QDP_ERR_UNSUPPORTED, "does not know");
    assert_fails(qdp_engine_create(&(qdp_engine_options){0}, &engine, &err), QDP_ERR_ARGUMENT, "struct_size");
}

static void test_bad_engine_options(void **state) {
    (void)state;
    qdp_error err;
    qdp_engine *engine;
    qdp_engine_options opt = small_engine_options();
    opt.device = "gpu";
    assert_fails(qdp_engine_create(&opt, &engine, &err), QDP_ERR_ARGUMENT, "'cpu', 'cuda' or 'cuda:N'");
    opt.device = "cuda:999";
    assert_int_not_equal(qdp_engine_create(&opt, &engine, &err), QDP_OK);
    opt.pinned_bytes = 0;
    assert_fails(qdp_engine_create(&opt, &engine, &err), QDP_ERR_ARGUMENT, "empty");
    assert_null(engine);
}

static void test_inputs_that_are_refused_before_reading(void **state) {
    qdp_error err;
    qdp_states *states;
    qdp_engine *engine = open_engine(state, NULL);
    static const struct {
        int64_t rows, width;
        int qubits;
        qdp_status status;
        const char *words;
    } cases[] = {
        {0, 4, 0, QDP_ERR_DATA, "empty: it has no rows"},
        {4, 0, 0, QDP_ERR_DATA, "empty: its rows have no values"},
        {1, 5, 2, QDP_ERR_DATA, "5"},
        {1 << 20, 4, 30, QDP_ERR_MEMORY, "9007199254740992 bytes (8388608.00 GiB) are needed and "},
        {1 << 20, 4, 30, QDP_ERR_MEMORY, "qdp.Loader"},
        {INT64_C(1) << 40, 4, 40, QDP_ERR_MEMORY, "over 2^63 bytes"},
        {1, 4, 50, QDP_ERR_MEMORY, "2^53 bytes"},
        {1, 4, INT32_MAX, QDP_ERR_MEMORY, "2^2147483650 bytes"},
    };
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_source *source = streamed_source(NULL, cases[i].rows, cases[i].width);
        qdp_encode_options opt = default_options();
        opt.qubits = cases[i].qubits;
        assert_fails(qdp_encode(engine, source, &opt, &states, &err), cases[i].status, cases[i].words);
        qdp_source_destroy(source);
    }
    qdp_engine_destroy(engine);
}

static void test_states_outlive_their_engine(void **state) {
    qdp_error err;
    qdp_states *states, *copy;
    qdp_engine *engine = open_engine(state, NULL);
    float *values = random_matrix(1, 300, 700);
    int releases = 0;
    qdp_array array = {sizeof array,
                       values,
                       QDP_FLOAT32,
                       .ndim = 2,
                       .shape = (int64_t[]){300, 700},
                       .release = count_release,
                       .owner = &releases};
    qdp_source *source;
    qdp_encode_options opt = default_options();
    opt.wait = 0;
    assert_ok(qdp_source_from_array(&array, &source, &err));
    assert_ok(qdp_encode(engine, source, &opt, &states, &err));
    qdp_source_destroy(source);
    qdp_engine_destroy(engine);
    assert_int_equal(releases, 1);

    qdp_states_info info = {.struct_size = sizeof info};
    qdp_states_describe(states, &info);
    for (qdp_place place = QDP_PLACE_HOST; place <= info.place; place++) {
        assert_ok(qdp_states_copy(states, place, NULL, &copy, &err));
        assert_amplitudes(copy, values, 300, 700);
        qdp_states_destroy(copy);
    }
    struct DLManagedTensorVersioned *exported;
    assert_ok(qdp_states_export(states, NULL, &exported, &err));
    qdp_dl_tensor *tensor = (qdp_dl_tensor *)exported;
    assert_ptr_equal(tensor->data, qdp_states_borrow_data(states));
    qdp_states_destroy(states);
    assert_true(tensor->shape[0] == 300 && tensor->shape[1] == 1024 && tensor->bits == 64);
    tensor->deleter(tensor);
    free(values);
}

static void test_a_bad_row_without_waiting(void **state) {
    qdp_error err;
    qdp_states *states;
    struct DLManagedTensorVersioned *exported;
    qdp_engine *engine = open_engine(state, NULL);
    float values[] = {1, 2, 0, 0, 3, NAN}, out[12];
    qdp_source *source = matrix_source(values, QDP_FLOAT32, 3, 2);
    qdp_encode_options opt = default_options();
    opt.wait = 0;
    assert_ok(qdp_encode(engine, source, &opt, &states, &err));
    assert_fails(qdp_states_wait(states, NULL, &err), QDP_ERR_DATA, "row 1: ");
    assert_fails(qdp_states_read(states, 0, 3, NULL, out, sizeof out, &err), QDP_ERR_DATA, "row 1: ");
    assert_fails(qdp_states_export(states, NULL, &exported, &err), QDP_ERR_DATA, "row 1: ");
    qdp_states_destroy(states);
    qdp_source_destroy(source);

    /* The next call takes the same verdict, and a later row must not hide behind the old one. */
    values[2] = 1;
    source = matrix_source(values, QDP_FLOAT32, 3, 2);
    assert_fails(qdp_encode(engine, source, NULL, &states, &err), QDP_ERR_DATA, "row 2: ");
    qdp_source_destroy(source);
    qdp_engine_destroy(engine);
}

static void test_out_is_checked_and_released_once(void **state) {
    qdp_error err;
    qdp_states *states;
    qdp_engine *engine = open_engine(state, NULL);
    qdp_core *core = core_of(engine);
    qdp_buffer *memory = new_buffer(core->pipeline.runtime, QDP_MEM_DEVICE, 1024);
    float *values = random_matrix(2, 3, 4);
    qdp_source *source = matrix_source(values, QDP_FLOAT32, 3, 4);
    int releases = 0;
    const qdp_array good = {
        sizeof good, qdp_buffer_data(memory), QDP_COMPLEX64, core->device >= 0, 0,
        2,           (int64_t[]){3, 4},       NULL,          count_release,     &releases};
    qdp_array bad[] = {good, good, good, good, good};
    const char *words[] = {"need complex64", "need (3, 4)", "contiguous", "null", "but the engine is on"};
    bad[0].dtype = QDP_COMPLEX128;
    bad[1].shape = (int64_t[]){4, 3};
    bad[2].strides = (int64_t[]){64, 8};
    bad[3].data = NULL;
    bad[4].place = !good.place;
    qdp_encode_options opt = default_options();
    for (int i = 0; i < 5; i++) {
        opt.out = &bad[i];
        assert_fails(qdp_encode(engine, source, &opt, &states, &err), QDP_ERR_ARGUMENT, words[i]);
        assert_int_equal(releases, i + 1);
    }
    opt.out = &good;
    assert_ok(qdp_encode(engine, source, &opt, &states, &err));
    assert_ptr_equal(qdp_states_borrow_data(states), good.data);
    assert_amplitudes(states, values, 3, 4);
    qdp_states_destroy(states);
    assert_int_equal(releases, 6);

    qdp_source_destroy(source);
    assert_ok(qdp_source_from_array(&good, &source, &err));
    assert_fails(qdp_encode(engine, source, &opt, &states, &err), QDP_ERR_ARGUMENT, "overlaps the input");
    qdp_source_destroy(source);
    qdp_buffer_release(memory);
    qdp_engine_destroy(engine);
    free(values);
}

static void test_device_pointers_are_checked(void **state) {
    qdp_error err;
    qdp_states *states;
    qdp_source *source;
    qdp_engine *engine = open_engine(state, NULL);
    qdp_runtime *runtime = core_of(engine)->pipeline.runtime;
    qdp_buffer *device = new_buffer(runtime, QDP_MEM_DEVICE, 4 * QDP_MIB);
    qdp_buffer *pinned = new_buffer(runtime, QDP_MEM_PINNED, 4096);
    float host[4];
    const struct {
        void *data;
        int device;
        int64_t values;
        const char *words;
    } cases[] = {
        {host, 0, 4, "not to device or managed memory"},
        {qdp_buffer_data(pinned), 0, 4, "not to device or managed memory"},
        {qdp_buffer_data(device), 1, 4, "is on cuda:1"},
        {qdp_buffer_data(device), 0, QDP_MIB + 1, "its allocation ends after 4194304 bytes"},
    };
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_array array = {sizeof array,
                           cases[i].data,
                           QDP_FLOAT32,
                           QDP_PLACE_CUDA,
                           cases[i].device,
                           1,
                           .shape = &cases[i].values};
        assert_ok(qdp_source_from_array(&array, &source, &err));
        assert_fails(qdp_encode(engine, source, NULL, &states, &err), QDP_ERR_ARGUMENT, cases[i].words);
        qdp_source_destroy(source);
    }
    qdp_buffer_release(device);
    qdp_buffer_release(pinned);
    qdp_engine_destroy(engine);
}

static qdp_status read_slowly(void *owner, int64_t first_row, int64_t rows, void *buffer, qdp_error *err) {
    (void)first_row, (void)err;
    qdp_sleep(20 * QDP_MILLISECOND);
    *(_Atomic int64_t *)owner += rows;
    memset(buffer, 1, (size_t)rows * 1024 * sizeof(double));
    return QDP_OK;
}

static int interrupt(void *arg, int64_t done, int64_t total) {
    (void)arg;
    return done <= total;
}

static void test_progress_can_stop_a_call(void **state) {
    qdp_error err;
    qdp_states *states;
    qdp_source *source;
    qdp_engine *engine = open_engine(state, NULL);
    _Atomic int64_t rows_read = 0;
    qdp_row_reader reader = {sizeof reader, NULL,        65536, 1024,
                             QDP_FLOAT64,   read_slowly, NULL,  .owner = &rows_read};
    qdp_encode_options opt = default_options();
    opt.progress = interrupt;
    assert_ok(qdp_source_from_rows(&reader, &source, &err));
    assert_fails(qdp_encode(engine, source, &opt, &states, &err), QDP_ERR_INTERRUPTED, "interrupted");
    assert_true(rows_read < reader.rows);
    qdp_source_destroy(source);
    qdp_engine_destroy(engine);
}

enum { THREADS = 4, CALLS = 6, WIDTH = 500 };

typedef struct {
    pthread_t thread;
    qdp_engine *engine;
    qdp_source *sources[CALLS];
    qdp_states *states[CALLS];
} caller;

static void *call_repeatedly(void *arg) {
    caller *self = arg;
    qdp_encode_options opt = default_options();
    for (int i = 0; i < CALLS; i++) {
        opt.wait = i % 2;
        (void)qdp_encode(self->engine, self->sources[i], &opt, &self->states[i], NULL);
        if (i == 3) qdp_engine_trim(self->engine);
    }
    return NULL;
}

static void test_threads_share_an_engine(void **state) {
    qdp_engine *engine = open_engine(state, NULL);
    float *values = random_matrix(3, 600 + THREADS, WIDTH);
    caller callers[THREADS];
    for (int t = 0; t < THREADS; t++) {
        callers[t].engine = engine;
        for (int i = 0; i < CALLS; i++)
            callers[t].sources[i] = i % 3
                                        ? streamed_source(values + t * WIDTH, 1 + 100 * i, WIDTH)
                                        : matrix_source(values + t * WIDTH, QDP_FLOAT32, 1 + 100 * i, WIDTH);
        assert_int_equal(pthread_create(&callers[t].thread, NULL, call_repeatedly, &callers[t]), 0);
    }
    for (int t = 0; t < THREADS; t++) {
        assert_int_equal(pthread_join(callers[t].thread, NULL), 0);
        for (int i = 0; i < CALLS; i++) {
            assert_non_null(callers[t].states[i]);
            assert_amplitudes(callers[t].states[i], values + t * WIDTH, 1 + 100 * i, WIDTH);
            qdp_states_destroy(callers[t].states[i]);
            qdp_source_destroy(callers[t].sources[i]);
        }
    }
    free(values);
    qdp_engine_destroy(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_structs_of_other_sizes),
        cmocka_unit_test(test_bad_engine_options),
        ON_BOTH(test_inputs_that_are_refused_before_reading),
        ON_EVERY_PATH(test_states_outlive_their_engine),
        ON_BOTH(test_a_bad_row_without_waiting),
        ON_BOTH(test_out_is_checked_and_released_once),
        ON_DEVICE(test_device_pointers_are_checked, "cuda"),
        ON_EVERY_PATH(test_progress_can_stop_a_call),
        ON_EVERY_PATH(test_threads_share_an_engine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
