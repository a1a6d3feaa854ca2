/* Reads a subset's rows and labels into memory, and gives them out in the order that was asked for. */
#include "sources/subset/held.h"

#include "base/alloc.h"
#include "base/bulk.h"
#include "base/size.h"
#include "sources/reading.h"
#include "sources/runs.h"
#include "sources/subset/draw.h"
#include "sources/subset/rising.h"

typedef struct {
    qdp_source base;
    qdp_memory memory;
    /* These are NULL where the memory is the whole's. */
    qdp_source *rising; /* the rows that are held */
    void *values;
    qdp_label *labels; /* each owns its text */
    int64_t label_count;
} held;

static int64_t place_of(const held *self, int64_t row) {
    int64_t number = self->base.drawn.rows[row];
    return self->rising ? qdp_draw_find(self->rising, number) : number;
}

static qdp_status read_piece(void *scan, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                             qdp_error *err) {
    (void)scratch;
    const held *self = (const held *)((qdp_runs *)scan)->source;
    int64_t width = self->base.width, count = piece->words[0];
    void *block;
    QDP_TRY(qdp_sink_reserve(sink, piece->position, count, &block, err));
    for (int64_t done = 0, run; done < count; done += run) {
        int64_t row = (piece->position + done) / width, column = (piece->position + done) % width;
        run = qdp_min(width - column, count - done);
        qdp_view_gather(&self->memory.view, self->memory.data, place_of(self, row) * width + column, run,
                        self->base.dtype, (char *)block + (size_t)done * sink->value_bytes);
    }
    return qdp_sink_commit(sink, block, count, err);
}

static qdp_status read_labels(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                              qdp_label_fn *put, void *arg, qdp_error *err) {
    (void)scratch;
    const held *self = (held *)source;
    for (int64_t row = first_row; row < first_row + rows; row++)
        QDP_TRY(put(arg, &self->labels[place_of(self, row)], err));
    return QDP_OK;
}

static void destroy(qdp_source *source) {
    held *self = (held *)source;
    for (int64_t i = 0; i < self->label_count; i++) free((char *)self->labels[i].text);
    free(self->labels);
    qdp_bulk_free(self->values);
    qdp_source_destroy(self->rising);
    qdp_draw_destroy(source);
}

static const qdp_source_ops ops = {.scan_begin = qdp_runs_begin,
                                   .scan_next = qdp_runs_next,
                                   .scan_read = read_piece,
                                   .scan_end = qdp_runs_end,
                                   .destroy = destroy,
                                   .read_labels = read_labels,
                                   .locate = qdp_draw_locate};

/* ---- Holding ---- */

static int compare_rows(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static qdp_status open_distinct(held *self, qdp_error *err) {
    int64_t count = self->base.rows, distinct = 0;
    size_t bytes = (size_t)count * sizeof(int64_t);
    int64_t *rows = qdp_malloc(bytes);
    if (!rows) return qdp_fail_alloc(err, bytes);
    memcpy(rows, self->base.drawn.rows, bytes);
    qsort(rows, (size_t)count, sizeof *rows, compare_rows);
    for (int64_t i = 0; i < count; i++)
        if (distinct == 0 || rows[i] != rows[distinct - 1]) rows[distinct++] = rows[i];
    qdp_status rc = qdp_open_rising(self->base.drawn.whole, rows, distinct, &self->rising, err);
    free(rows);
    return rc;
}

static qdp_status hold_values(held *self, qdp_workers *workers, qdp_progress *progress, qdp_error *err) {
    qdp_view view = qdp_view_packed(self->base.dtype, self->rising->rows, self->base.width);
    size_t bytes = (size_t)qdp_max(view.rows * view.row_stride, 1);
    self->values = qdp_bulk_alloc(bytes);
    if (!self->values) return qdp_fail_alloc(err, bytes);
    self->memory = (qdp_memory){self->values, view, -1};
    return qdp_read_rows(self->rising, 0, view.rows, workers, progress, self->values, err);
}

typedef struct {
    held *self;
    qdp_progress *progress;
} label_keeper;

static qdp_status keep_label(void *arg, const qdp_label *label, qdp_error *err) {
    enum { POLL_ROWS = 4096 };
    const label_keeper *keeper = arg;
    held *self = keeper->self;
    qdp_label *kept = &self->labels[self->label_count++];
    *kept = *label;
    kept->text = label->kind == QDP_LABEL_TEXT ? qdp_strndup(label->text, label->length) : NULL;
    if (label->kind == QDP_LABEL_TEXT && !kept->text) return qdp_fail_alloc(err, label->length);
    return self->label_count % POLL_ROWS ? QDP_OK : qdp_progress_poll(keeper->progress, err);
}

static qdp_status hold_labels(held *self, qdp_progress *progress, qdp_error *err) {
    qdp_source *rising = self->rising;
    self->labels = qdp_calloc((size_t)rising->rows, sizeof *self->labels);
    if (!self->labels) return qdp_fail_alloc(err, (size_t)rising->rows * sizeof *self->labels);
    qdp_scratch scratch = {0};
    label_keeper keeper = {self, progress};
    qdp_status rc = rising->ops->read_labels(rising, 0, rising->rows, &scratch, keep_label, &keeper, err);
    qdp_scratch_trim(&scratch, 0);
    return rc;
}

qdp_status qdp_open_held(qdp_source *whole, const int64_t *rows, int64_t count, qdp_workers *workers,
                         qdp_progress *progress, qdp_source **out, qdp_error *err) {
    QDP_TRY(qdp_draw_create(&ops, sizeof(held), whole, rows, count, out, err));
    held *self = (held *)*out;
    if (qdp_is_held_already(whole)) {
        self->memory = *whole->memory;
        return QDP_OK;
    }
    QDP_TRY(open_distinct(self, err));
    qdp_status rc = hold_values(self, workers, progress, err);
    if (!rc && whole->columns.labels) rc = hold_labels(self, progress, err);
    return qdp_source_explain(self->rising, rc, err);
}
