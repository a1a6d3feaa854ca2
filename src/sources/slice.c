/* A range of another source's rows. */
#include "base/alloc.h"
#include "sources/formats.h"
#include "sources/notes.h"

typedef struct {
    qdp_source base;
    qdp_source *whole;
    int64_t first_row;
    qdp_memory memory;
} slice;

typedef struct {
    const slice *self;
    void *inner;
} slice_scan;

static int64_t first_value(const slice *self) { return self->first_row * self->base.width; }

static qdp_status shift_error(const slice *self, qdp_status rc, qdp_error *err) {
    if (!rc || !err || err->row < 0) return rc;
    if (err->row >= self->first_row) {
        err->row -= self->first_row;
    } else { /* a row before the slice, which stood in the reader's way */
        qdp_error_prefix(err, "row %" PRId64 ": ", qdp_source_locate(self->whole, err->row).row);
        err->row = -1;
    }
    return rc;
}

static qdp_status begin(qdp_source *source, const qdp_scan_request *request, void **out, qdp_error *err) {
    const slice *self = (slice *)source;
    qdp_scan_request shifted = *request;
    shifted.first_row += self->first_row;
    slice_scan *scan = qdp_calloc(1, sizeof *scan);
    if (!scan) return qdp_fail_alloc(err, sizeof *scan);
    scan->self = self;
    qdp_status rc = self->whole->ops->scan_begin(self->whole, &shifted, &scan->inner, err);
    if (rc)
        free(scan);
    else
        *out = scan;
    return shift_error(self, rc, err);
}

static qdp_status next(void *arg, qdp_piece *piece, bool *done, qdp_error *err) {
    slice_scan *scan = arg;
    qdp_status rc = scan->self->whole->ops->scan_next(scan->inner, piece, done, err);
    piece->position -= first_value(scan->self);
    return shift_error(scan->self, rc, err);
}

static qdp_status read_piece(void *arg, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *outer,
                             qdp_error *err) {
    slice_scan *scan = arg;
    qdp_shifted_sink sink = qdp_sink_shift(outer, -first_value(scan->self));
    qdp_piece shifted = *piece;
    shifted.position -= sink.shift;
    qdp_status rc = scan->self->whole->ops->scan_read(scan->inner, &shifted, scratch, &sink.base, err);
    return shift_error(scan->self, rc, err);
}

static void end(void *arg) {
    slice_scan *scan = arg;
    scan->self->whole->ops->scan_end(scan->inner);
    free(scan);
}

static void destroy(qdp_source *source) { qdp_source_destroy(((slice *)source)->whole); }

static qdp_status read_labels(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                              qdp_label_fn *put, void *arg, qdp_error *err) {
    const slice *self = (slice *)source;
    qdp_label_relay relay = {put, arg, QDP_OK};
    qdp_status rc = self->whole->ops->read_labels(self->whole, self->first_row + first_row, rows, scratch,
                                                  qdp_relay_label, &relay, err);
    return relay.status ? rc : shift_error(self, rc, err);
}

static qdp_origin locate(const qdp_source *source, int64_t row) {
    const slice *self = (const slice *)source;
    return qdp_source_locate(self->whole, self->first_row + row);
}

static qdp_source_range find_range(const qdp_source *source, int64_t row) {
    const slice *self = (const slice *)source;
    return (qdp_source_range){
        .source = self->whole, .first_row = self->first_row + row, .rows = source->rows - row};
}

static qdp_status estimate(qdp_source *source, qdp_cost_subject subject, qdp_cost *cost, qdp_error *err) {
    return qdp_estimate_share(((slice *)source)->whole, source->rows, subject, cost, err);
}

static const qdp_source_ops ops = {begin,
                                   next,
                                   read_piece,
                                   end,
                                   destroy,
                                   .read_labels = read_labels,
                                   .locate = locate,
                                   .find_range = find_range,
                                   .estimate = estimate};

qdp_status qdp_open_slice(qdp_source *whole, int64_t first_row, int64_t rows, qdp_source **out,
                          qdp_error *err) {
    int64_t total = whole->rows;
    qdp_source *source;
    *out = NULL;
    if (total < 0) return qdp_fail(err, QDP_ERR_ARGUMENT, "a slice needs a counted source; count it first");
    if (first_row < 0 || rows < 0 || first_row > total - rows)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "%" PRId64 " rows from row %" PRId64 " do not lie within the source's %" PRId64, rows,
                        first_row, total);
    QDP_TRY(qdp_source_create(&ops, sizeof(slice), whole->format, whole->name, &source, err));
    slice *self = (slice *)source;
    self->whole = qdp_source_retain(whole);
    self->first_row = first_row;
    source->rows = rows;
    source->width = whole->width;
    source->dtype = whole->dtype;
    if (whole->memory && rows) {
        self->memory = *whole->memory;
        self->memory.data = (const char *)self->memory.data + first_row * self->memory.view.row_stride;
        self->memory.view.rows = rows;
        source->memory = &self->memory;
    }
    qdp_status rc = qdp_columns_copy(&source->columns, &whole->columns, err);
    if (!rc) rc = qdp_source_adopt_notes(source, whole, 0, NULL, err);
    if (rc)
        qdp_source_destroy(source);
    else
        *out = source;
    return rc;
}
