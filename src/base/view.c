#include "base/view.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/size.h"

qdp_view qdp_view_packed(qdp_dtype dtype, int64_t rows, int64_t width) {
    int64_t size = (int64_t)qdp_dtype_size(dtype);
    return (qdp_view){.dtype = dtype,
                      .ndim = 1,
                      .rows = rows,
                      .width = width,
                      .row_stride = width * size,
                      .shape = {width},
                      .strides = {size}};
}

/* Whether the element count and the distance between any two elements fit an int64_t, with room to spare. */
static bool is_addressable(int64_t size, int ndim, const int64_t *shape, const int64_t *strides) {
    int64_t bytes = 16 * size, extent = size;
    for (int d = 0; d < ndim; d++) {
        int64_t reach = 0;
        if (!qdp_checked_mul(bytes, qdp_max(shape[d], 1), &bytes)) return false;
        if (!strides || shape[d] < 2) continue;
        if (!qdp_checked_mul(strides[d], strides[d] < 0 ? -shape[d] : shape[d], &reach)) return false;
        if (!qdp_checked_add(extent, reach, &extent)) return false;
    }
    return true;
}

qdp_status qdp_view_init(qdp_view *view, qdp_dtype dtype, int ndim, const int64_t *shape,
                         const int64_t *strides, qdp_error *err) {
    int64_t size = (int64_t)qdp_dtype_size(dtype), width = 1;
    if (!size) return qdp_fail(err, QDP_ERR_ARGUMENT, "unknown element type %d", (int)dtype);
    if (ndim < 0 || (ndim && !shape))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the array has %d dimensions and no valid shape", ndim);
    for (int d = 0; d < ndim; d++)
        if (shape[d] < 0)
            return qdp_fail(err, QDP_ERR_ARGUMENT, "dimension %d has the negative size %" PRId64, d,
                            shape[d]);
    if (!is_addressable(size, ndim, shape, strides))
        return qdp_fail(err, QDP_ERR_ARGUMENT, "the array's shape and strides overflow 64 bits");

    int first = ndim > 1;
    for (int d = first; d < ndim; d++) width *= shape[d];
    *view = qdp_view_packed(dtype, first ? shape[0] : 1, width);
    if (!strides || view->rows == 0 || width == 0) return QDP_OK;

    int kept = 0;
    for (int d = first; d < ndim; d++) {
        if (shape[d] == 1) continue;
        if (kept && view->strides[kept - 1] == strides[d] * shape[d]) {
            view->shape[kept - 1] *= shape[d];
        } else if (kept == QDP_VIEW_DIMS) {
            return qdp_fail(err, QDP_ERR_ARGUMENT,
                            "a row spans more than %d unevenly strided dimensions; make the array contiguous",
                            QDP_VIEW_DIMS);
        } else {
            view->shape[kept++] = shape[d];
        }
        view->strides[kept - 1] = strides[d];
    }
    view->ndim = kept ? kept : 1;
    if (view->rows > 1) view->row_stride = strides[0];
    return QDP_OK;
}

qdp_view qdp_view_as_column(const qdp_view *view) {
    qdp_view column = qdp_view_packed(view->dtype, view->width, 1);
    column.row_stride = view->strides[0];
    return column;
}

bool qdp_view_rows_are_packed(const qdp_view *view) {
    return view->ndim == 1 && view->strides[0] == (int64_t)qdp_dtype_size(view->dtype);
}

bool qdp_view_is_packed(const qdp_view *view) {
    return qdp_view_rows_are_packed(view) &&
           (view->rows < 2 || view->row_stride == view->width * view->strides[0]);
}

void qdp_view_extent(const qdp_view *view, int64_t *low, int64_t *high) {
    *low = *high = 0;
    if (view->rows == 0 || view->width == 0) return;
    *high = (int64_t)qdp_dtype_size(view->dtype);
    for (int d = -1; d < view->ndim; d++) {
        int64_t reach = d < 0 ? (view->rows - 1) * view->row_stride : (view->shape[d] - 1) * view->strides[d];
        *(reach < 0 ? low : high) += reach;
    }
}

static int64_t magnitude(int64_t x) { return x < 0 ? -x : x; }

/* Whole rows of a column-major array, a tile at a time, so that each cache line is fetched once. */
static void gather_tiles(const qdp_view *view, const char *data, int64_t rows, qdp_dtype to, char *out) {
    enum { TILE_ROWS = 64, TILE_COLUMNS = 16 };
    int64_t size = (int64_t)qdp_dtype_size(to);
    for (int64_t top = 0; top < rows; top += TILE_ROWS)
        for (int64_t column = 0; column < view->width; column += TILE_COLUMNS)
            for (int64_t row = top; row < qdp_min(rows, top + TILE_ROWS); row++)
                qdp_convert(view->dtype, data + row * view->row_stride + column * view->strides[0],
                            view->strides[0], qdp_min(TILE_COLUMNS, view->width - column), to,
                            out + (row * view->width + column) * size);
}

void qdp_view_gather(const qdp_view *view, const void *data, int64_t position, int64_t count, qdp_dtype to,
                     void *out) {
    const char *in = data;
    char *next = out;
    int last = view->ndim - 1;
    int64_t size = (int64_t)qdp_dtype_size(to), stride = view->strides[last];
    if (last == 0 && (view->width == 1 || view->row_stride == view->width * stride)) {
        if (view->width == 1) stride = view->row_stride;
        qdp_convert(view->dtype, in + position * stride, stride, count, to, out);
        return;
    }
    bool column_major = last == 0 && magnitude(view->row_stride) < magnitude(stride) && view->width > 64;
    while (count > 0) {
        int64_t row = position / view->width, index = position % view->width;
        int64_t offset = row * view->row_stride;
        int64_t run = qdp_min(count, view->shape[last] - index % view->shape[last]);
        if (column_major && index == 0 && count >= 2 * view->width) {
            run = count - count % view->width;
            gather_tiles(view, in + offset, run / view->width, to, next);
        } else {
            for (int d = last; d >= 0; d--) {
                offset += index % view->shape[d] * view->strides[d];
                index /= view->shape[d];
            }
            qdp_convert(view->dtype, in + offset, stride, run, to, next);
        }
        next += run * size;
        position += run;
        count -= run;
    }
}
