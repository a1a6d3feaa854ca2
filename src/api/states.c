#include "api/core.h"
#include "api/dlpack.h"
#include "base/alloc.h"
#include "base/dtype.h"
#include "pipeline/download.h"
#include "pipeline/lend.h"
#include "runtime/queue.h"

struct qdp_states {
    qdp_core *core;
    qdp_result result;
    int device;              /* -1 in host memory, which a GPU engine's copies may be in */
    atomic_bool is_finished; /* known to be, without asking the runtime */
};

qdp_status qdp_states_adopt(qdp_core *core, qdp_result *result, qdp_states **out, qdp_error *err) {
    qdp_states *states = *out = qdp_malloc(sizeof *states);
    if (!states) {
        qdp_result_abandon(result);
        (void)qdp_buffer_wait(result->values, QDP_WRITE, NULL, NULL);
        qdp_result_clear(result);
        return qdp_fail_alloc(err, sizeof *states);
    }
    *states = (qdp_states){qdp_core_retain(core), *result, core->device, result->verdict == NULL};
    *result = (qdp_result){0};
    return QDP_OK;
}

void qdp_states_destroy(qdp_states *states) {
    if (!states) return;
    qdp_core *core = states->core;
    if (!qdp_core_is_inherited(core)) {
        /* On the CPU an export waits, so nobody can read pooled states that are unfinished. */
        if (core->device < 0 && !states->is_finished && qdp_buffer_is_pooled(states->result.values))
            qdp_result_abandon(&states->result);
        qdp_result_clear(&states->result);
        /* Python destroys states whenever it likes, so this must not disturb a graph's capture. */
        qdp_runtime_collect_quietly(core->pipeline.runtime, true);
        qdp_core_release(core);
    }
    free(states);
}

static int64_t row_bytes(const qdp_states *states) { return qdp_result_row_bytes(&states->result); }

void qdp_states_describe(const qdp_states *states, qdp_states_info *info) {
    bool is_on_gpu = states->device >= 0;
    qdp_states_info full = {0,
                            states->result.rows,
                            states->result.qubits,
                            states->result.dtype,
                            is_on_gpu ? QDP_PLACE_CUDA : QDP_PLACE_HOST,
                            is_on_gpu ? states->device : 0,
                            states->result.width};
    qdp_struct_write(info, &full, sizeof full);
}

const void *qdp_states_borrow_data(const qdp_states *states) {
    /* The caller may queue work on it that we know nothing of. */
    if (states->device >= 0 && !qdp_core_is_inherited(states->core))
        (void)qdp_buffer_export(states->result.values, QDP_STREAM_NONE, NULL);
    return qdp_buffer_data(states->result.values);
}

static qdp_status check_usable(const qdp_states *states, qdp_error *err) {
    QDP_TRY(qdp_require(states, "the states", err));
    if (!qdp_core_is_inherited(states->core)) return QDP_OK;
    if (states->device >= 0)
        return qdp_fail(err, QDP_ERR_DEVICE,
                        "states on a GPU cannot be used in a forked process; start processes with 'spawn'");
    return states->is_finished ? QDP_OK
                               : qdp_fail(err, QDP_ERR_ARGUMENT,
                                          "these states were not waited for before the process forked");
}

static qdp_status finish(qdp_states *states, qdp_progress *progress, qdp_error *err) {
    QDP_TRY(check_usable(states, err));
    if (!states->is_finished) {
        qdp_status rc = qdp_buffer_wait(states->result.values, QDP_READ, progress, err);
        qdp_runtime_collect(states->core->pipeline.runtime);
        if (rc) return rc;
        states->is_finished = true;
    }
    return qdp_result_report(&states->result, err);
}

qdp_status qdp_states_wait(qdp_states *states, const qdp_read_options *opt, qdp_error *err) {
    qdp_progress progress;
    QDP_TRY(qdp_read_options_read(opt, &progress, NULL, err));
    return finish(states, &progress, err);
}

static qdp_status read_rows(qdp_states *states, int64_t first_row, int64_t rows, qdp_progress *progress,
                            void *values, qdp_error *err) {
    qdp_range from = {states->result.values, first_row * row_bytes(states), rows * row_bytes(states)};
    if (rows == 0) return QDP_OK;
    if (states->device == states->core->device && !qdp_core_is_inherited(states->core))
        return qdp_download(&states->core->pipeline, from, NULL, values, progress, err);
    memcpy(values, (const char *)qdp_buffer_data(from.buffer) + from.offset, (size_t)from.bytes);
    return QDP_OK;
}

qdp_status qdp_states_read(qdp_states *states, int64_t first_row, int64_t rows, const qdp_read_options *opt,
                           void *values, size_t bytes, qdp_error *err) {
    qdp_progress progress;
    QDP_TRY(qdp_read_options_read(opt, &progress, NULL, err));
    QDP_TRY(finish(states, &progress, err));
    if (first_row < 0 || rows < 0 || first_row > states->result.rows - rows)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "%" PRId64 " rows from row %" PRId64 " do not lie within the %" PRId64 " states",
                        rows, first_row, states->result.rows);
    QDP_TRY(qdp_require_room(values, bytes, rows, (size_t)row_bytes(states), err));
    return read_rows(states, first_row, rows, &progress, values, err);
}

static qdp_status copy_on_device(qdp_runtime *runtime, qdp_buffer *to, qdp_buffer *from, qdp_error *err) {
    qdp_queue *queue;
    qdp_range whole = qdp_buffer_whole(to);
    qdp_command copy = qdp_copy_command(QDP_LANE_COPY, whole, (qdp_range){from, 0, whole.bytes});
    QDP_TRY(qdp_queue_acquire(runtime, NULL, &queue, err));
    qdp_status rc = qdp_queue_submit(queue, &copy, 1, NULL, err);
    if (!rc) rc = qdp_queue_finish(queue, err);
    qdp_queue_release(queue);
    return rc;
}

/* The parent's pools are out of reach, so a forked child's copy needs an engine of its own. */
static qdp_status core_for_copy(const qdp_states *states, qdp_core **core, qdp_error *err) {
    if (!qdp_core_is_inherited(states->core)) {
        *core = qdp_core_retain(states->core);
        return QDP_OK;
    }
    qdp_engine *engine;
    qdp_engine_options options;
    qdp_engine_options_init(&options, sizeof options);
    options.device = "cpu";
    QDP_TRY(qdp_engine_create(&options, &engine, err));
    qdp_status rc = qdp_engine_enter(engine, core, err);
    if (!rc) qdp_core_retain(*core);
    qdp_engine_destroy(engine);
    return rc;
}

qdp_status qdp_states_copy(qdp_states *states, qdp_place place, const qdp_read_options *opt, qdp_states **out,
                           qdp_error *err) {
    qdp_progress progress;
    qdp_core *core;
    QDP_TRY(qdp_require(out, "out", err));
    *out = NULL;
    QDP_TRY(qdp_read_options_read(opt, &progress, NULL, err));
    QDP_TRY(finish(states, &progress, err));
    bool to_host = place == QDP_PLACE_HOST;
    if (!to_host && states->device < 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "states in host memory can be copied only to host memory");
    QDP_TRY(core_for_copy(states, &core, err));

    qdp_runtime *runtime = core->pipeline.runtime;
    qdp_result copy = {.rows = states->result.rows,
                       .width = states->result.width,
                       .qubits = states->result.qubits,
                       .dtype = states->result.dtype};
    qdp_mem kind = to_host && core->device >= 0 ? QDP_MEM_HOST : QDP_MEM_DEVICE;
    qdp_status rc = qdp_buffer_create(runtime, kind, copy.rows * row_bytes(states), &copy.values, err);
    if (!rc)
        rc = to_host ? read_rows(states, 0, copy.rows, &progress, qdp_buffer_data(copy.values), err)
                     : copy_on_device(runtime, copy.values, states->result.values, err);
    if (!rc && !(rc = qdp_states_adopt(core, &copy, out, err)) && to_host) (*out)->device = -1;
    qdp_result_clear(&copy);
    qdp_core_release(core);
    return rc;
}

typedef struct {
    qdp_dl_tensor tensor;
    qdp_core *core;
    qdp_buffer *buffer;
    int64_t shape[2], strides[2];
} exported;

static void delete_export(qdp_dl_tensor *tensor) {
    exported *self = tensor->manager;
    if (!qdp_core_is_inherited(self->core)) {
        qdp_buffer_release(self->buffer);
        qdp_runtime_collect_quietly(self->core->pipeline.runtime, false);
        qdp_core_release_quietly(self->core);
    }
    free(self);
}

static qdp_status hand_to_stream(qdp_states *states, void *stream, qdp_error *err) {
    if (states->is_finished || qdp_buffer_is_ready(states->result.values, QDP_READ))
        QDP_TRY(qdp_result_report(&states->result, err));
    return qdp_buffer_export(states->result.values, qdp_stream_or_default(stream), err);
}

qdp_status qdp_states_export(qdp_states *states, void *stream, struct DLManagedTensorVersioned **out,
                             qdp_error *err) {
    QDP_TRY(qdp_require(out, "out", err));
    *out = NULL;
    QDP_TRY(check_usable(states, err));
    bool is_on_gpu = states->device >= 0;
    QDP_TRY(is_on_gpu ? hand_to_stream(states, stream, err) : finish(states, NULL, err));
    exported *self = qdp_malloc(sizeof *self);
    if (!self) return qdp_fail_alloc(err, sizeof *self);
    const qdp_result *result = &states->result;
    *self = (exported){.tensor = {.major = 1,
                                  .manager = self,
                                  .deleter = delete_export,
                                  .data = qdp_buffer_data(result->values),
                                  .device_type = is_on_gpu ? QDP_DL_CUDA : QDP_DL_CPU,
                                  .device_id = is_on_gpu ? states->device : 0,
                                  .ndim = 2,
                                  .code = qdp_dtype_is_complex(result->dtype) ? QDP_DL_COMPLEX : QDP_DL_FLOAT,
                                  .bits = (uint8_t)(8 * qdp_dtype_size(result->dtype)),
                                  .lanes = 1,
                                  .shape = self->shape,
                                  .strides = self->strides},
                       .core = qdp_core_retain(states->core),
                       .buffer = qdp_buffer_retain(result->values),
                       .shape = {result->rows, result->width},
                       .strides = {result->width, 1}};
    *out = (struct DLManagedTensorVersioned *)&self->tensor;
    return QDP_OK;
}
