#include "kernel_fixture.h"

#include <math.h>
#include <stdlib.h>

#include "base/dtype.h"
#include "base/isa.h"
#include "base/library.h"
#include "reference.h"

const recipe recipes[] = {
    {"amplitude", {{0}}},
    {"amplitude", {{"pad_with", "0.25-1.5j"}, {"scale", "-3"}}},
    {"basis", {{0}}},
    {"basis", {{"bits", "true"}}},
    {"basis", {{"bits", "true"}, {"bit_order", "big"}}},
    {"angle", {{0}}},
    {"angle", {{"bit_order", "big"}, {"scale", "0.5"}}},
    {"phase", {{0}}},
    {"iqp-z", {{0}}},
    {"z-feature-map", {{0}}},
    {"z-feature-map", {{"reps", "3"}, {"alpha", "-0.7"}}},
    {"angle-embedding", {{0}}},
    {"angle-embedding", {{"rotation", "Y"}, {"bit_order", "little"}}},
    {"angle-embedding", {{"rotation", "Z"}}},
    {"iqp", {{0}}},
    {"iqp", {{"bit_order", "big"}, {"scale", "-0.5"}}},
    {"zz-feature-map", {{0}}},
    {"zz-feature-map", {{"reps", "1"}, {"entanglement", "linear"}, {"bit_order", "big"}}},
    {"zz-feature-map", {{"reps", "3"}, {"entanglement", "circular"}, {"alpha", "1.3"}, {"scale", "0.5"}}},
    {"iqp-embedding", {{0}}},
    {"iqp-embedding", {{"reps", "2"}, {"pattern", "0-1,2-0,1-0"}}},
};
const size_t recipe_count = QDP_COUNTOF(recipes);
const qdp_dtype precisions[2] = {QDP_COMPLEX64, QDP_COMPLEX128};

/* ---- Back ends and memory ---- */

typedef struct {
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*allocate)(void **memory, size_t bytes);
    int (*release)(void *memory);
    int (*copy)(void *to, const void *from, size_t bytes);
    int (*synchronize)(void);
} cuda_driver;

typedef struct held {
    struct held *next;
    void *host, *device;
} held;

static cuda_driver cuda;
static const char *device;
static qdp_engine *shared_engine;
static held *holdings;

static bool on_gpu(void) { return qdp_engine_device(test_engine()) >= 0; }

static void open_cuda(void) {
    static const qdp_symbol symbols[] = {
        {"cuDevicePrimaryCtxRetain", offsetof(cuda_driver, retain_context), false},
        {"cuCtxSetCurrent", offsetof(cuda_driver, set_context), false},
        {"cuMemAlloc_v2", offsetof(cuda_driver, allocate), false},
        {"cuMemFree_v2", offsetof(cuda_driver, release), false},
        {"cuMemcpy", offsetof(cuda_driver, copy), false},
        {"cuCtxSynchronize", offsetof(cuda_driver, synchronize), false},
    };
    void *context;
    assert_null(qdp_library_open("libcuda.so.1", symbols, QDP_COUNTOF(symbols), &cuda));
    assert_int_equal(cuda.retain_context(&context, 0), 0);
    assert_int_equal(cuda.set_context(context), 0);
}

qdp_engine *other_engine(int threads, size_t staging_bytes) {
    qdp_error err;
    qdp_engine *engine;
    qdp_engine_options opt;
    qdp_engine_options_init(&opt, sizeof opt);
    opt.device = device;
    opt.threads = threads;
    if (staging_bytes) opt.staging_bytes = staging_bytes;
    assert_ok(qdp_engine_create(&opt, &engine, &err));
    return engine;
}

qdp_engine *test_engine(void) {
    if (!shared_engine) shared_engine = other_engine(3, 0);
    return shared_engine;
}

static held *hold(size_t host_bytes) {
    held *item = calloc(1, sizeof *item);
    if (!item || !(item->host = calloc(1, host_bytes ? host_bytes : 1))) abort();
    item->next = holdings;
    return holdings = item;
}

static int release_holdings(void **state) {
    (void)state;
    for (held *item; (item = holdings); free(item)) {
        holdings = item->next;
        free(item->host);
        if (item->device) cuda.release(item->device);
    }
    return 0;
}

void *test_memory(size_t bytes) { return hold(bytes)->host; }

void *to_device(const void *host, size_t bytes) {
    if (!on_gpu()) return memcpy(test_memory(bytes), host, bytes);
    held *item = hold(0);
    assert_int_equal(cuda.allocate(&item->device, bytes ? bytes : 1), 0);
    assert_int_equal(cuda.copy(item->device, host, bytes), 0);
    assert_int_equal(cuda.synchronize(), 0);
    return item->device;
}

void from_device(void *host, const void *memory, size_t bytes) {
    if (on_gpu())
        assert_int_equal(cuda.synchronize() || cuda.copy(host, memory, bytes), 0);
    else
        memcpy(host, memory, bytes);
}

/* In place of a test, since a skip from within one would leak what it had made. */
static void skip_back_end(void **state) {
    (void)state;
    print_message("this machine lacks the back end\n");
    skip();
}

static int run_group(const char *name, const char *on_device, const struct CMUnitTest *tests, size_t count) {
    struct CMUnitTest *group = calloc(count, sizeof *group);
    if (!group) abort();
    for (size_t i = 0; i < count; i++) {
        group[i] = tests[i];
        if (!on_device) group[i].test_func = skip_back_end;
        group[i].teardown_func = release_holdings;
    }
    device = on_device;
    print_message("On %s:\n", name);
    int failed = _cmocka_run_group_tests(name, group, count, NULL, NULL);
    qdp_engine_destroy(shared_engine);
    shared_engine = NULL;
    free(group);
    return failed;
}

int run_on_each_instruction_set(const struct CMUnitTest *tests, size_t count) {
    static const char *const sets[] = {
        [QDP_ISA_PORTABLE] = "portable", [QDP_ISA_AVX2] = "avx2", [QDP_ISA_AVX512] = "avx512"};
    int failed = 0;
#ifdef __SANITIZE_THREAD__
    /* Threads share the work alike on every instruction set, and the narrow ones are slow here. */
    size_t first = qdp_isa_best();
#else
    size_t first = 0;
#endif
    for (size_t isa = first; isa < QDP_COUNTOF(sets); isa++) {
        setenv("QDP_CPU", sets[isa], 1);
        qdp_isa_refresh();
        failed += run_group(sets[isa], qdp_isa_best() == isa ? "cpu" : NULL, tests, count);
    }
    return failed;
}

int run_on_each_back_end(const struct CMUnitTest *tests, size_t count) {
    int failed = run_on_each_instruction_set(tests, count);
    bool has_gpu = qdp_device_count(NULL) > 0;
    if (has_gpu) open_cuda();
    return failed + run_group("cuda", has_gpu ? "cuda" : NULL, tests, count);
}

/* ---- Inputs ---- */

static bool is_named(const recipe *r, const char *encoding) { return strcmp(r->encoding, encoding) == 0; }

qdp_encode_options options_for(const recipe *r, int qubits, qdp_dtype dtype) {
    qdp_encode_options opt;
    qdp_encode_options_init(&opt, sizeof opt);
    opt.encoding = r->encoding;
    opt.options = r->options;
    while (opt.option_count < QDP_COUNTOF(r->options) && r->options[opt.option_count].name)
        opt.option_count++;
    opt.qubits = qubits;
    opt.dtype = dtype;
    return opt;
}

int fewest_qubits_for(const recipe *r) {
    for (size_t i = 0; i < QDP_COUNTOF(r->options) && r->options[i].name; i++)
        if (strcmp(r->options[i].name, "pattern") == 0) return 3;
    return 1;
}

size_t matrix_bytes(matrix m) { return (size_t)(m.rows * m.width) * qdp_dtype_size(m.dtype); }

matrix zero_matrix(qdp_dtype dtype, int64_t rows, int64_t width) {
    matrix m = {dtype, rows, width, NULL};
    m.data = test_memory(matrix_bytes(m));
    return m;
}

void *matrix_row(matrix m, int64_t row) {
    return (char *)m.data + (size_t)(row * m.width) * qdp_dtype_size(m.dtype);
}

matrix uniform_matrix(qdp_dtype dtype, int64_t rows, int64_t width, uint64_t *seed) {
    matrix m = zero_matrix(dtype, rows, width);
    if (dtype == QDP_FLOAT32 || dtype == QDP_COMPLEX64)
        for (size_t i = 0; i < matrix_bytes(m) / 4; i++)
            ((float *)m.data)[i] = (float)random_between(seed, -1, 1);
    else
        for (size_t i = 0; i < matrix_bytes(m) / 8; i++) ((double *)m.data)[i] = random_between(seed, -1, 1);
    return m;
}

matrix random_features(const recipe *r, int qubits, int64_t rows, uint64_t *seed) {
    bool is_basis = is_named(r, "basis"), takes_bits = is_basis && r->options[0].name;
    int64_t amplitudes = INT64_C(1) << qubits, width = qubits;
    if (is_named(r, "amplitude")) width = amplitudes - amplitudes / 3;
    if (is_named(r, "iqp")) width = qubits * (qubits + 1) / 2;
    if (is_basis || is_named(r, "angle-embedding"))
        width = is_basis && !takes_bits ? 1 : qubits - qubits % 3 / 2;
    matrix m = zero_matrix(QDP_FLOAT64, rows, width);
    for (int64_t i = 0; i < rows * width; i++)
        ((double *)m.data)[i] = is_basis ? (double)random_below(seed, takes_bits ? 2 : amplitudes)
                                         : (double)(float)random_between(seed, -2 * M_PI, 2 * M_PI);
    return m;
}

void read_row(matrix m, int64_t row, double *real, double *imag) {
    const char *values = matrix_row(m, row);
    int64_t size = (int64_t)qdp_dtype_size(m.dtype);
    if (!qdp_dtype_is_complex(m.dtype)) {
        qdp_convert(m.dtype, values, size, m.width, QDP_FLOAT64, real);
        return;
    }
    qdp_dtype part = m.dtype == QDP_COMPLEX64 ? QDP_FLOAT32 : QDP_FLOAT64;
    qdp_convert(part, values, size, m.width, QDP_FLOAT64, real);
    qdp_convert(part, values + size / 2, size, m.width, QDP_FLOAT64, imag);
}

qdp_array device_array(void *data, qdp_dtype dtype, int ndim, const int64_t *shape, const int64_t *strides) {
    return (qdp_array){.struct_size = sizeof(qdp_array),
                       .data = data,
                       .dtype = dtype,
                       .place = on_gpu() ? QDP_PLACE_CUDA : QDP_PLACE_HOST,
                       .ndim = ndim,
                       .shape = shape,
                       .strides = strides};
}

qdp_array device_matrix(matrix m) {
    int64_t *shape = test_memory(2 * sizeof *shape);
    shape[0] = m.rows;
    shape[1] = m.width;
    return device_array(to_device(m.data, matrix_bytes(m)), m.dtype, 2, shape, NULL);
}

qdp_source *source_of_array(qdp_array array) {
    qdp_error err;
    qdp_source *source;
    assert_ok(qdp_source_from_array(&array, &source, &err));
    return source;
}

static qdp_status copy_rows(void *owner, int64_t first_row, int64_t rows, void *buffer, qdp_error *err) {
    (void)err;
    const matrix *m = owner;
    memcpy(buffer, matrix_row(*m, first_row), matrix_bytes((matrix){m->dtype, rows, m->width, NULL}));
    return QDP_OK;
}

qdp_source *source_of_rows(matrix m) {
    qdp_error err;
    qdp_source *source;
    qdp_row_reader reader = {.struct_size = sizeof reader,
                             .name = "rows",
                             .rows = m.rows,
                             .width = m.width,
                             .dtype = m.dtype,
                             .read = copy_rows,
                             .owner = memcpy(test_memory(sizeof m), &m, sizeof m)};
    assert_ok(qdp_source_from_rows(&reader, &source, &err));
    return source;
}

/* ---- States ---- */

matrix try_encode(qdp_engine *engine, qdp_source *source, qdp_encode_options opt, qdp_error *err) {
    enum { GUARD = 0x5A };
    qdp_source_info info = {.struct_size = sizeof info};
    qdp_source_describe(source, &info);
    matrix states = {opt.dtype, info.rows, INT64_C(1) << opt.qubits, NULL};
    /* Alternate calls leave the states aligned to nothing more than their element. */
    static size_t calls;
    size_t margin = 256 + calls++ % 2 * qdp_dtype_size(opt.dtype), bytes = matrix_bytes(states) + 2 * margin;
    unsigned char *host = memset(test_memory(bytes), GUARD, bytes),
                  *memory = on_gpu() ? to_device(host, bytes) : host;
    const int64_t shape[] = {states.rows, states.width};
    qdp_array out = device_array(memory + margin, opt.dtype, 2, shape, NULL);
    opt.out = &out;
    opt.wait = 0;

    qdp_states *queued;
    qdp_status status = qdp_encode(engine, source, &opt, &queued, err);
    if (status == QDP_OK) status = qdp_states_wait(queued, NULL, err);
    err->status = status;
    qdp_states_destroy(queued);
    qdp_source_destroy(source);
    if (memory != host) from_device(host, memory, bytes);
    for (size_t i = 0; i < margin; i++) assert_true(host[i] == GUARD && host[bytes - 1 - i] == GUARD);
    states.data = host + margin;
    return states;
}

matrix encode_source(qdp_engine *engine, qdp_source *source, qdp_encode_options opt) {
    qdp_error err;
    matrix states = try_encode(engine, source, opt, &err);
    assert_ok(err.status);
    return states;
}

matrix encode_matrix(matrix input, qdp_encode_options opt) {
    qdp_engine *engine = test_engine();
    return encode_source(engine, source_of_array(device_matrix(input)), opt);
}

void check_row(const qdp_encode_options *opt, matrix input, matrix states, int64_t row) {
    double *real = calloc((size_t)(2 * input.width + 2 * states.width), sizeof *real);
    if (!real) abort();
    double *imag = real + input.width, *want = imag + input.width;
    read_row(input, row, real, imag);
    reference_state(opt, real, imag, input.width, want);
    double distance = reference_distance(matrix_row(states, row), states.dtype, want, states.width);
    free(real);
    if (distance <= reference_bound(states.dtype)) return;
    for (size_t i = 0; i < opt->option_count; i++)
        print_error("%s=%s\n", opt->options[i].name, opt->options[i].value);
    fail_msg("%s, %d qubits, %s of width %" PRId64 " to %s: row %" PRId64 " is off by %g", opt->encoding,
             opt->qubits, qdp_dtype_name(input.dtype), input.width, qdp_dtype_name(states.dtype), row,
             distance);
}

void check_rows(const qdp_encode_options *opt, matrix input, matrix states) {
    for (int64_t row = 0; row < input.rows; row++) check_row(opt, input, states, row);
}

void check_same_bits(matrix a, matrix b) {
    assert_int_equal(matrix_bytes(a), matrix_bytes(b));
    if (memcmp(a.data, b.data, matrix_bytes(a)) != 0)
        fail_msg("two results of %" PRId64 " x %" PRId64 " %s differ", a.rows, a.width,
                 qdp_dtype_name(a.dtype));
}

bool row_is_nan(matrix m, int64_t row) {
    double *real = test_memory(2 * sizeof *real * (size_t)m.width), *imag = real + m.width;
    read_row(m, row, real, imag);
    for (int64_t i = 0; i < m.width; i++)
        if (!isnan(real[i]) || (qdp_dtype_is_complex(m.dtype) && !isnan(imag[i]))) return false;
    return true;
}
