#include "devices.h"

#include <stdlib.h>
#include <string.h>

#include "backends/backends.h"
#include "base/fault.h"
#include "base/size.h"
#include "pipeline/slots.h"
#include "reference.h"

static bool wants_gpu(void **state) {
    qdp_error why;
    if (strcmp(*state, "cuda") != 0) return false;
    if (qdp_device_count(&why) == 0) {
        print_message("%s\n", why.message);
        skip();
    }
    return true;
}

qdp_engine_options small_engine_options(void) {
    qdp_engine_options opt;
    qdp_engine_options_init(&opt, sizeof opt);
    opt.threads = 4;
    opt.staging_bytes = 4 * QDP_MIB;
    return opt;
}

qdp_core *core_of(qdp_engine *engine) {
    qdp_error err;
    qdp_core *core;
    assert_ok(qdp_engine_enter(engine, &core, &err));
    return core;
}

qdp_stats stats_of(qdp_engine *engine) {
    qdp_stats stats = {.struct_size = sizeof stats};
    qdp_engine_stats(engine, &stats);
    return stats;
}

qdp_engine *open_engine(void **state, qdp_engine_options *opt) {
    qdp_error err;
    qdp_engine *engine;
    qdp_engine_options full = opt ? *opt : small_engine_options();
    full.device = wants_gpu(state) ? "cuda" : "cpu";
    assert_ok(qdp_engine_create(&full, &engine, &err));
    qdp_pipeline *pipeline = &core_of(engine)->pipeline;
    if (strcmp(*state, "slots") == 0)
        assert_ok(qdp_slots_create(pipeline->runtime, 6, &pipeline->slots, &err));
    return engine;
}

qdp_runtime_options roomy_runtime_options(void) {
    return (qdp_runtime_options){1000,
                                 INT64_MAX / 8,
                                 1000,
                                 INT64_MAX,
                                 {INT64_MAX, INT64_MAX, INT64_MAX},
                                 {INT64_MAX, INT64_MAX, INT64_MAX}};
}

qdp_runtime *open_runtime(void **state, const qdp_runtime_options *opt) {
    qdp_error err;
    qdp_backend *backend;
    qdp_runtime *runtime;
    qdp_runtime_options full = opt ? *opt : roomy_runtime_options();
    assert_ok(wants_gpu(state) ? qdp_cuda_backend_create(0, &backend, &err)
                               : qdp_cpu_backend_create(2, &backend, &err));
    assert_ok(qdp_runtime_create(backend, &full, &runtime, &err));
    return runtime;
}

qdp_buffer *new_buffer(qdp_runtime *runtime, qdp_mem kind, int64_t bytes) {
    qdp_error err;
    qdp_buffer *buffer;
    assert_ok(qdp_buffer_create(runtime, kind, bytes, &buffer, &err));
    return buffer;
}

qdp_queue *new_queue(qdp_runtime *runtime) {
    qdp_error err;
    qdp_queue *queue;
    assert_ok(qdp_queue_acquire(runtime, NULL, &queue, &err));
    return queue;
}

void submit_one(qdp_queue *queue, qdp_command command) {
    qdp_error err;
    assert_ok(qdp_queue_submit(queue, &command, 1, NULL, &err));
}

void delay_lane(qdp_runtime *runtime, qdp_queue *queue, qdp_lane_id lane, int microseconds) {
    bool is_gpu = qdp_runtime_backend(runtime)->device >= 0;
    int64_t size = is_gpu ? 128 * QDP_MIB : 4 * QDP_MIB,
            left = (int64_t)microseconds * (is_gpu       ? 3000000
                                            : UNDER_TSAN ? 1000
                                                         : 30000);
    qdp_buffer *ballast = new_buffer(runtime, QDP_MEM_DEVICE, size);
    for (; left > 0; left -= size)
        submit_one(queue, qdp_fill_command(lane, (qdp_range){ballast, 0, qdp_min(left, size)}, 1));
    qdp_buffer_release(ballast);
}

static const qdp_backend_ops *real_ops;
static qdp_backend_ops held_ops;

static bool never_reached(qdp_backend *backend, void *fence, int64_t deadline, bool eager) {
    (void)backend, (void)fence, (void)eager;
    if (deadline == INT64_MAX) fail_msg("the host waited for a fence that is held");
    return false;
}

void hold_fences(qdp_runtime *runtime) {
    qdp_backend *backend = qdp_runtime_backend(runtime);
    real_ops = backend->ops;
    held_ops = *real_ops;
    held_ops.fence_wait = never_reached;
    backend->ops = &held_ops;
}

void release_fences(qdp_runtime *runtime) {
    qdp_backend *backend = qdp_runtime_backend(runtime);
    if (backend->ops == &held_ops) backend->ops = real_ops;
}

qdp_source *matrix_source(const void *values, qdp_dtype dtype, int64_t rows, int64_t width) {
    qdp_error err;
    qdp_source *source;
    qdp_array array = {sizeof array, (void *)values, dtype, .ndim = 2, .shape = (int64_t[]){rows, width}};
    assert_ok(qdp_source_from_array(&array, &source, &err));
    return source;
}

typedef struct {
    const float *values;
    int64_t width;
} matrix;

static qdp_status read_rows(void *owner, int64_t first_row, int64_t rows, void *buffer, qdp_error *err) {
    const matrix *m = owner;
    if (qdp_fault_due(QDP_FAULT_READ)) return qdp_fail(err, QDP_ERR_IO, "the disk failed");
    memcpy(buffer, m->values + first_row * m->width, (size_t)(rows * m->width) * sizeof(float));
    return QDP_OK;
}

qdp_source *streamed_source(const float *values, int64_t rows, int64_t width) {
    qdp_error err;
    qdp_source *source;
    matrix *m = malloc(sizeof *m);
    *m = (matrix){values, width};
    qdp_row_reader reader = {sizeof reader, "matrix", rows, width, QDP_FLOAT32, read_rows, free, .owner = m};
    assert_ok(qdp_source_from_rows(&reader, &source, &err));
    return source;
}

float *random_matrix(uint64_t seed, int64_t rows, int64_t width) {
    float *values = malloc((size_t)(rows * width) * sizeof *values);
    for (int64_t i = 0; i < rows * width; i++) values[i] = (float)random_between(&seed, 0.5, 1.5);
    return values;
}

void assert_amplitudes(qdp_states *states, const float *values, int64_t rows, int64_t width) {
    qdp_error err;
    qdp_states_info info = {.struct_size = sizeof info};
    qdp_states_describe(states, &info);
    assert_int_equal(info.rows, rows);
    qdp_encode_options opt;
    qdp_encode_options_init(&opt, sizeof opt);
    opt.qubits = info.qubits;
    int64_t count = INT64_C(1) << info.qubits;
    size_t bytes = (size_t)(rows * count) * 2 * sizeof(float);
    float *got = malloc(bytes);
    double *x = malloc((size_t)width * sizeof *x), *want = malloc((size_t)count * 2 * sizeof *want);
    assert_ok(qdp_states_read(states, 0, rows, NULL, got, bytes, &err));
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0; i < width; i++) x[i] = values[row * width + i];
        reference_state(&opt, x, NULL, width, want);
        if (!(reference_distance(got + 2 * row * count, QDP_COMPLEX64, want, count) <=
              reference_bound(QDP_COMPLEX64)))
            fail_msg("row %" PRId64 " is wrong", row);
    }
    free(got);
    free(x);
    free(want);
}
