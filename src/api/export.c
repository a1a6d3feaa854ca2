/* States as a DLPack tensor, which holds their memory and not their handle. */
#include "api/dlpack.h"
#include "api/states.h"
#include "base/alloc.h"
#include "base/dtype.h"
#include "pipeline/lend.h"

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
        QDP_TRY(qdp_states_report(states, err));
    return qdp_buffer_export(states->result.values, qdp_stream_or_default(stream), err);
}

qdp_status qdp_states_export(qdp_states *states, void *stream, struct DLManagedTensorVersioned **out,
                             qdp_error *err) {
    QDP_TRY(qdp_require(out, "out", err));
    *out = NULL;
    QDP_TRY(qdp_states_check(states, err));
    bool is_on_gpu = states->device >= 0;
    QDP_TRY(is_on_gpu ? hand_to_stream(states, stream, err) : qdp_states_finish(states, NULL, err));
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
