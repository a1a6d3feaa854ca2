/* The caller's arrays: checks their descriptions, lends them to the runtime, and releases those refused. */
#include "api/chain.h"
#include "base/dtype.h"
#include "pipeline/lend.h"

/* To its element on a GPU, and to a complex element's parts on the host. */
static bool is_aligned(const qdp_memory *memory) {
    const qdp_view *view = &memory->view;
    uint64_t bits = (uintptr_t)memory->data | (uint64_t)view->row_stride;
    for (int d = 0; d < view->ndim; d++) bits |= (uint64_t)view->strides[d];
    size_t size = qdp_dtype_size(view->dtype);
    return bits % (memory->device < 0 && qdp_dtype_is_complex(view->dtype) ? size / 2 : size) == 0;
}

static qdp_status describe_memory(const qdp_array *array, qdp_memory *memory, qdp_error *err) {
    bool is_on_gpu = array->place == QDP_PLACE_CUDA;
    if ((!is_on_gpu && array->place != QDP_PLACE_HOST) || (is_on_gpu && array->device < 0))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "place %d and device %d are neither the host nor a GPU",
                        (int)array->place, array->device);
    QDP_TRY(qdp_view_init(&memory->view, array->dtype, array->ndim, array->shape, array->strides, err));
    memory->data = array->data;
    memory->device = is_on_gpu ? array->device : -1;
    if (!array->data && memory->view.rows && memory->view.width)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the pointer is null");
    if (is_on_gpu && !is_aligned(memory))
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "on a GPU, the pointer and strides must be multiples of %zu bytes",
                        qdp_dtype_size(array->dtype));
    return QDP_OK;
}

qdp_status qdp_array_read(const qdp_array *given, const char *role, qdp_array *full, qdp_memory *memory,
                          qdp_error *err) {
    *full = (qdp_array){0};
    if (!given) return qdp_fail(err, QDP_ERR_ARGUMENT, "%s is NULL", role);
    qdp_status rc = qdp_struct_read(given, full, sizeof *full, "qdp_array", err);
    if (!rc) rc = describe_memory(full, memory, err);
    if (!rc) rc = qdp_states_await(qdp_lent_states(full), QDP_WRITE, NULL, err);
    if (rc) qdp_error_prefix(err, "%s: ", role);
    return rc;
}

void qdp_array_release(const qdp_array *full) {
    if (full->release) full->release(full->owner);
}

static qdp_status check_packed(const qdp_memory *memory, const char *role, int64_t rows, int64_t width,
                               qdp_dtype dtype, qdp_error *err) {
    const qdp_view *view = &memory->view;
    if (view->dtype != dtype)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "%s has the dtype %s; need %s", role,
                        qdp_dtype_name(view->dtype), qdp_dtype_name(dtype));
    if (view->rows != rows || view->width != width)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "%s has the shape (%" PRId64 ", %" PRId64 "); need (%" PRId64 ", %" PRId64 ")", role,
                        view->rows, view->width, rows, width);
    if (!qdp_view_is_packed(view) || !is_aligned(memory))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "%s must be contiguous, row-major and aligned", role);
    return QDP_OK;
}

qdp_status qdp_check_real_matrix(const qdp_memory *memory, const char *role, int64_t rows, int64_t width,
                                 qdp_error *err) {
    qdp_dtype dtype = memory->view.dtype;
    if (dtype != QDP_FLOAT32 && dtype != QDP_FLOAT64)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "%s has the dtype %s; need float32 or float64", role,
                        qdp_dtype_name(dtype));
    return check_packed(memory, role, rows, width, dtype, err);
}

qdp_status qdp_array_lend_packed(qdp_core *core, const qdp_array *given, const char *role, int64_t rows,
                                 int64_t width, qdp_dtype dtype, qdp_buffer **out, qdp_error *err) {
    qdp_array full;
    qdp_memory memory;
    qdp_range range = {0};
    qdp_status rc = qdp_array_read(given, role, &full, &memory, err);
    if (!rc) rc = check_packed(&memory, role, rows, width, dtype, err);
    if (rc)
        qdp_array_release(&full);
    else
        rc = qdp_lend(core->pipeline.runtime, &memory, role, full.release, full.owner, &range, err);
    *out = range.buffer;
    return rc;
}

void qdp_array_refuse(const qdp_array *given) {
    qdp_array full = {0};
    (void)qdp_struct_read(given, &full, sizeof full, "qdp_array", NULL);
    qdp_array_release(&full);
}

static qdp_encode_options read_quietly(const qdp_encode_options *opt) {
    qdp_encode_options full = {0};
    (void)qdp_struct_read(opt, &full, sizeof full, "qdp_encode_options", NULL);
    return full;
}

void qdp_refuse_out(const qdp_encode_options *opt) { qdp_array_refuse(read_quietly(opt).out); }
void qdp_refuse_weights(const qdp_encode_options *opt) { qdp_array_refuse(read_quietly(opt).weights); }

bool qdp_overlaps(const void *data, int64_t low, int64_t high, qdp_buffer *buffer) {
    uintptr_t from = (uintptr_t)data, start = (uintptr_t)qdp_buffer_data(buffer);
    return from + (uintptr_t)high > start &&
           start + (uintptr_t)qdp_buffer_whole(buffer).bytes > from + (uintptr_t)low;
}

qdp_status qdp_check_apart(const qdp_memory *input, qdp_buffer *output, const char *role, qdp_error *err) {
    int64_t low, high;
    if (!input) return QDP_OK;
    qdp_view_extent(&input->view, &low, &high);
    if (!qdp_overlaps(input->data, low, high, output)) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "%s overlaps the input", role);
}
