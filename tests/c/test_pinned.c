/* Input in pinned memory is uploaded from where it lies. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "devices.h"

static bool takes_all_for_pinned(qdp_backend *backend, const void *start, size_t bytes) {
    (void)backend, (void)start, (void)bytes;
    return true;
}

static qdp_engine *open_pinning_engine(void **state) {
    static qdp_backend_ops ops;
    qdp_engine *engine = open_engine(state, NULL);
    qdp_backend *backend = qdp_runtime_backend(core_of(engine)->pipeline.runtime);
    if (backend->ops->is_pinned) return engine;
    ops = *backend->ops;
    ops.is_pinned = takes_all_for_pinned;
    backend->ops = &ops;
    return engine;
}

static qdp_buffer *pinned_copy(qdp_engine *engine, const float *values, int64_t count) {
    int64_t bytes = count * (int64_t)sizeof *values;
    qdp_buffer *pinned = new_buffer(core_of(engine)->pipeline.runtime, QDP_MEM_PINNED, bytes);
    memcpy(qdp_buffer_data(pinned), values, (size_t)bytes);
    return pinned;
}

/* The first has more windows than there are turns, and the second rows wider than a window. */
static void test_no_reader_runs_and_the_input_is_free_on_return(void **state) {
    static const int64_t shapes[][2] = {{1100, 784}, {2, 250001}};
    for (size_t i = 0; i < QDP_COUNTOF(shapes); i++) {
        qdp_error err;
        qdp_states *states;
        qdp_engine *engine = open_pinning_engine(state);
        int64_t rows = shapes[i][0], width = shapes[i][1];
        float *values = random_matrix(i, rows, width);
        qdp_buffer *pinned = pinned_copy(engine, values, rows * width);
        qdp_source *source = matrix_source(qdp_buffer_data(pinned), QDP_FLOAT32, rows, width);
        qdp_encode_options opt;
        qdp_encode_options_init(&opt, sizeof opt);
        opt.wait = 0;
        assert_ok(qdp_encode(engine, source, &opt, &states, &err));
        memset(qdp_buffer_data(pinned), 0, (size_t)(rows * width) * sizeof *values);
        assert_amplitudes(states, values, rows, width);
        assert_int_equal(core_of(engine)->pipeline.meter.read_time, 0);
        assert_int_equal(core_of(engine)->pipeline.meter.uploaded_bytes, rows * width * sizeof *values);
        qdp_states_destroy(states);
        qdp_source_destroy(source);
        qdp_buffer_release(pinned);
        free(values);
        qdp_engine_destroy(engine);
    }
}

static void test_a_bad_row_is_named(void **state) {
    enum { ROWS = 300, WIDTH = 500 };
    qdp_error err;
    qdp_states *states;
    qdp_engine *engine = open_pinning_engine(state);
    float *values = random_matrix(3, ROWS, WIDTH);
    values[271 * WIDTH + 9] = NAN;
    qdp_buffer *pinned = pinned_copy(engine, values, ROWS * WIDTH);
    qdp_source *source = matrix_source(qdp_buffer_data(pinned), QDP_FLOAT32, ROWS, WIDTH);
    assert_fails(qdp_encode(engine, source, NULL, &states, &err), QDP_ERR_DATA, "row 271: ");
    qdp_source_destroy(source);
    qdp_buffer_release(pinned);
    free(values);
    qdp_engine_destroy(engine);
}

static void test_only_a_range_that_is_all_pinned_counts(void **state) {
    static char pageable[64];
    qdp_engine *engine = open_engine(state, NULL);
    qdp_runtime *runtime = core_of(engine)->pipeline.runtime;
    qdp_backend *backend = qdp_runtime_backend(runtime);
    qdp_buffer *pinned = new_buffer(runtime, QDP_MEM_PINNED, 4 * QDP_MIB);
    const char *start = qdp_buffer_data(pinned);
    assert_true(backend->ops->is_pinned(backend, start + 100, 4 * QDP_MIB - 100));
    assert_false(backend->ops->is_pinned(backend, start + 100, 4 * QDP_MIB));
    assert_false(backend->ops->is_pinned(backend, pageable, sizeof pageable));
    qdp_buffer_release(pinned);
    qdp_engine_destroy(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_DEVICE(test_no_reader_runs_and_the_input_is_free_on_return, "slots"),
        ON_DEVICE(test_no_reader_runs_and_the_input_is_free_on_return, "cuda"),
        ON_DEVICE(test_a_bad_row_is_named, "slots"),
        ON_DEVICE(test_a_bad_row_is_named, "cuda"),
        ON_DEVICE(test_only_a_range_that_is_all_pinned_counts, "cuda"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
