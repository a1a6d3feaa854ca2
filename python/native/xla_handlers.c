/* XLA's buffers are ours only in the order of its stream, and on the CPU only until we return. So on a GPU
 * the work is queued on that stream, and on the CPU it is waited for. Neither the stream nor a buffer is used
 * by a later call. */
#include "xla_handlers.h"

#include <fenv.h>
#include <stdbool.h>
#include <stdio.h>

#include "xla_options.h"

enum { INPUT, WEIGHTS, SEED, COTANGENT = SEED, ARGUMENTS };
enum { BY_INPUT, BY_WEIGHTS, GRADIENTS };
enum { HOST = -1 };

typedef struct {
    int device;
    void *stream;
    qdp_engine *engine;
    qdp_encode_options opt;
    qdp_array arguments[ARGUMENTS], results[GRADIENTS];
} call;

static qdp_status create_engine(const char *device, size_t length, void **value, qdp_error *err) {
    (void)length;
    qdp_engine_options opt;
    qdp_engine_options_init(&opt, sizeof opt);
    opt.device = device;
    qdp_engine *engine;
    qdp_status rc = qdp_engine_create(&opt, &engine, err);
    *value = engine;
    return rc;
}

static void destroy_engine(void *engine) { qdp_engine_destroy(engine); }

static qdp_status take_engine(int device, void **engine, qdp_error *err) {
    static const qdp_xla_kind kind = {.create = create_engine, .destroy = destroy_engine};
    char name[32];
    int length =
        device == HOST ? snprintf(name, sizeof name, "cpu") : snprintf(name, sizeof name, "cuda:%d", device);
    return qdp_xla_take(&kind, name, (size_t)length, engine, err);
}

/* 0, which the library refuses, for a type that it lacks. */
static qdp_dtype dtype_of(int xla_dtype) {
#define CASE(ours, theirs, value)                                                                            \
    case value: return ours;
    switch (xla_dtype) {
        QDP_XLA_DTYPES(CASE)
    default: return 0;
    }
#undef CASE
}

static bool read_matrices(const qdp_xla_buffers *list, int device, qdp_array *arrays) {
    for (int64_t i = 0; i < list->size; i++) {
        const qdp_xla_buffer *buffer = list->buffers[i];
        if (buffer->rank != 2) return false;
        arrays[i] = (qdp_array){.struct_size = sizeof(qdp_array),
                                .data = buffer->data,
                                .dtype = dtype_of(buffer->dtype),
                                .place = device == HOST ? QDP_PLACE_HOST : QDP_PLACE_CUDA,
                                .device = device,
                                .ndim = 2,
                                .shape = buffer->dims};
    }
    return true;
}

static bool read_frame(const qdp_xla_frame *frame, call *c) {
    return frame->attrs.size == 1 && frame->attrs.types[0] == QDP_XLA_STRING_ATTRIBUTE &&
           frame->args.size == ARGUMENTS && frame->rets.size >= 1 && frame->rets.size <= GRADIENTS &&
           read_matrices(&frame->args, c->device, c->arguments) &&
           read_matrices(&frame->rets, c->device, c->results);
}

static const qdp_array *if_present(const qdp_array *matrix) {
    return matrix->shape[0] && matrix->shape[1] ? matrix : NULL;
}

/* The library takes a seed on the host, so this waits for a GPU's stream. */
static qdp_status read_seed(call *c, qdp_error *err) {
    qdp_read_options opt;
    qdp_read_options_init(&opt, sizeof opt);
    opt.stream = c->stream;
    uint32_t halves[2] = {0};
    qdp_source *source;
    qdp_status rc = qdp_source_from_array(&c->arguments[SEED], &source, err);
    if (!rc) rc = qdp_source_read(c->engine, source, &opt, halves, sizeof halves, err);
    qdp_source_destroy(source);
    c->opt.seed = (uint64_t)halves[0] << 32 | halves[1];
    return rc;
}

static qdp_status run_forwards(call *c, qdp_error *err) {
    qdp_source *source = NULL;
    qdp_states *states = NULL;
    c->opt.out = &c->results[0];
    qdp_status rc = c->opt.shots ? read_seed(c, err) : QDP_OK;
    if (!rc) rc = qdp_source_from_array(&c->arguments[INPUT], &source, err);
    if (!rc) rc = qdp_encode(c->engine, source, &c->opt, &states, err);
    if (!rc && c->device == HOST) rc = qdp_states_wait(states, NULL, err);
    bool is_written = states && rc == QDP_ERR_DATA;
    qdp_states_destroy(states);
    qdp_source_destroy(source);
    return is_written ? QDP_OK : rc;
}

/* On the CPU the library always waits for gradients, and then reports the rows that it made NaN. */
static qdp_status run_backwards(call *c, qdp_error *err) {
    qdp_status rc =
        qdp_encode_gradients(c->engine, &c->arguments[INPUT], &c->opt, &c->arguments[COTANGENT],
                             if_present(&c->results[BY_INPUT]), if_present(&c->results[BY_WEIGHTS]), err);
    return rc == QDP_ERR_DATA && err->row >= 0 ? QDP_OK : rc;
}

static qdp_status run(const qdp_xla_frame *frame, int device, void *stream, qdp_error *err) {
    call c = {.device = device, .stream = stream};
    if (!read_frame(frame, &c))
        return qdp_xla_fail(err, QDP_ERR_ARGUMENT, "the call's operands are not those that qdp.jax gives");
    if (!if_present(&c.arguments[INPUT])) return QDP_OK; /* a vmap over nothing */

    const qdp_xla_text *description = frame->attrs.attrs[0];
    void *options = NULL, *engine = NULL;
    qdp_status rc = qdp_xla_take(&qdp_xla_options_kind, description->ptr, description->len, &options, err);
    if (!rc) rc = take_engine(device, &engine, err);
    if (!rc) {
        c.engine = engine;
        c.opt = *(const qdp_encode_options *)options;
        c.opt.weights = if_present(&c.arguments[WEIGHTS]);
        c.opt.stream = stream;
        c.opt.wait = 0;
        rc = frame->rets.size == GRADIENTS ? run_backwards(&c, err) : run_forwards(&c, err);
    }
    qdp_xla_give_back(engine);
    qdp_xla_give_back(options);
    return rc;
}

static int code_of(qdp_status status) {
    if (status == QDP_ERR_MEMORY) return QDP_XLA_RESOURCE_EXHAUSTED;
    if (status == QDP_ERR_ARGUMENT || status == QDP_ERR_DATA) return QDP_XLA_INVALID_ARGUMENT;
    return QDP_XLA_FAILED_PRECONDITION;
}

static qdp_xla_error *handle(const qdp_xla_frame *frame, int device, void *stream) {
    /* XLA's threads flush subnormal numbers to zero, and an engine's threads would inherit that. */
    fenv_t theirs;
    (void)fegetenv(&theirs);
    (void)fesetenv(FE_DFL_ENV);
    qdp_error err;
    qdp_status rc = run(frame, device, stream, &err);
    (void)fesetenv(&theirs);
    if (!rc) return NULL;

    char message[sizeof err.message + 8];
    (void)snprintf(message, sizeof message, "qdp: %s", err.message);
    qdp_xla_error_args args = {.struct_size = sizeof args, .message = message, .errc = code_of(rc)};
    return frame->api->XLA_FFI_Error_Create(&args);
}

/* XLA calls a handler with this question when it is registered. Having no traits keeps the call out of XLA's
 * CUDA graphs, which could not hold the library's work. */
static bool answer_metadata(const qdp_xla_frame *frame) {
    if (!frame->extension_start || frame->extension_start->type != QDP_XLA_METADATA_EXTENSION) return false;
    qdp_xla_metadata *metadata = ((qdp_xla_metadata_extension *)frame->extension_start)->metadata;
    metadata->api_version = (qdp_xla_version){.struct_size = sizeof(qdp_xla_version),
                                              .major_version = QDP_XLA_MAJOR,
                                              .minor_version = QDP_XLA_MINOR};
    metadata->traits = 0;
    return true;
}

qdp_xla_error *qdp_xla_run_on_cpu(qdp_xla_frame *frame) {
    return answer_metadata(frame) ? NULL : handle(frame, HOST, NULL);
}

qdp_xla_error *qdp_xla_run_on_cuda(qdp_xla_frame *frame) {
    if (answer_metadata(frame)) return NULL;
    qdp_xla_device_args device = {.struct_size = sizeof device, .ctx = frame->ctx};
    qdp_xla_stream_args stream = {.struct_size = sizeof stream, .ctx = frame->ctx};
    qdp_xla_error *error = frame->api->XLA_FFI_DeviceOrdinal_Get(&device);
    if (!error) error = frame->api->XLA_FFI_Stream_Get(&stream);
    return error ? error : handle(frame, device.device_ordinal, stream.stream);
}
