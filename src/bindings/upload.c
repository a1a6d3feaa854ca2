/* Makes finished states that no plan has written. */
#include "bindings/upload.h"

#include "api/states.h"
#include "base/dtype.h"

static qdp_status check(const qdp_memory *memory, qdp_error *err) {
    const qdp_view *view = &memory->view;
    if (memory->device >= 0 || view->rows == 0 || view->width == 0 || !qdp_view_is_packed(view))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the values must lie in host memory, with rows and no gaps");
    if (view->dtype == QDP_FLOAT32 || view->dtype == QDP_FLOAT64) return QDP_OK;
    if (qdp_dtype_is_complex(view->dtype) && view->width > 1 && !(view->width & (view->width - 1)))
        return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "rows of %" PRId64 " %s are neither states nor measured values",
                    view->width, qdp_dtype_name(view->dtype));
}

static qdp_status upload(qdp_core *core, const qdp_memory *memory, qdp_states **out, qdp_error *err) {
    qdp_runtime *runtime = core->pipeline.runtime;
    qdp_result result = {.rows = memory->view.rows, .width = memory->view.width, .dtype = memory->view.dtype};
    if (qdp_dtype_is_complex(result.dtype)) result.qubits = __builtin_ctzll((uint64_t)result.width);
    qdp_loan loan = {.data = (void *)memory->data, .bytes = result.rows * qdp_result_row_bytes(&result)};
    qdp_buffer *from;
    QDP_TRY(qdp_buffer_wrap(runtime, &loan, &from, err));
    qdp_status rc = qdp_buffer_create(runtime, QDP_MEM_DEVICE, loan.bytes, &result.values, err);
    if (!rc) rc = qdp_copy_to_device(runtime, result.values, from, err);
    if (!rc) rc = qdp_states_adopt(core, &result, out, err);
    qdp_result_clear(&result);
    qdp_buffer_release(from);
    qdp_runtime_collect(runtime);
    return rc;
}

qdp_status qdp_states_upload(qdp_engine *engine, const qdp_array *matrix, qdp_states **out, qdp_error *err) {
    qdp_core *core;
    qdp_array full;
    qdp_memory memory;
    *out = NULL;
    qdp_status rc = qdp_array_read(matrix, "the values", &full, &memory, err);
    if (!rc) rc = check(&memory, err);
    if (!rc) rc = qdp_engine_enter(engine, &core, err);
    if (!rc) rc = upload(core, &memory, out, err);
    qdp_array_release(&full);
    return rc;
}
