#include "sources/arrow/look.h"

#include "base/alloc.h"
#include "base/size.h"
#include "sources/arrow/decode.h"
#include "sources/column_signs.h"

/* A stream's batches are held until they are read. It is followed further only for a column of numbers whose
 * nulls would be an error. */
enum { STREAM_BATCHES = 16 };
#define STREAM_VALUES (INT64_C(1) << 27)
#define MOST_PACKED_BYTES (16 * QDP_MIB) /* of a buffer that is unpacked for a sample */

typedef struct {
    qdp_arrow_table *table;
    qdp_arrow_reader reader;
    int64_t *sampled_bytes; /* of each column */
    bool wants_more, has_empty_numbers;
} look;

static qdp_status has_valid_element(qdp_arrow_reader *reader, const qdp_arrow_array *array, bool *found,
                                    qdp_error *err) {
    uint8_t valid[4096];
    *found = !array->validity;
    for (int64_t seen = 0; !*found && seen < array->length; seen += (int64_t)sizeof valid) {
        int64_t run = qdp_min(array->length - seen, sizeof valid);
        QDP_TRY(qdp_arrow_read_bits(reader, array->validity, array->offset + seen, run, valid, err));
        *found = memchr(valid, 1, (size_t)run) != NULL;
    }
    return QDP_OK;
}

static qdp_status has_value(qdp_arrow_reader *reader, const qdp_arrow_field *field,
                            const qdp_arrow_array *array, bool *found, qdp_error *err) {
    *found = false;
    if (field->layout == QDP_ARROW_NULL) return QDP_OK;
    QDP_TRY(has_valid_element(reader, array, found, err));
    if (!*found || !qdp_arrow_is_wrapper(field)) return QDP_OK;
    return has_value(reader, field->children, array->inner, found, err);
}

static bool is_cheap_to_sample(const qdp_arrow_array *array) {
    for (int64_t i = 0; i < array->buffer_count; i++)
        if (array->buffers[i].codec && array->buffers[i].stored_bytes > MOST_PACKED_BYTES) return false;
    return !array->inner || is_cheap_to_sample(array->inner);
}

static qdp_status sample(look *l, size_t index, const qdp_arrow_batch *batch, qdp_error *err) {
    const qdp_arrow_array *array = batch->columns[index];
    int64_t rows = qdp_min(batch->rows, QDP_SAMPLE_ROWS - batch->first_row),
            *bytes = &l->sampled_bytes[index];
    if (!is_cheap_to_sample(array)) return QDP_OK;
    for (int64_t row = 0; row < rows && *bytes < QDP_SAMPLE_BYTES; row++) {
        qdp_label cell;
        QDP_TRY(
            qdp_arrow_decode_label(&l->reader, &l->table->schema.children[index], array, row, &cell, err));
        if (cell.kind != QDP_LABEL_TEXT) continue;
        qdp_column_count_cell(&l->table->base.columns.items[index], cell.text, cell.length);
        *bytes += (int64_t)cell.length;
    }
    l->wants_more |= batch->first_row + batch->rows < QDP_SAMPLE_ROWS && *bytes < QDP_SAMPLE_BYTES;
    return QDP_OK;
}

static qdp_status look_at_column(look *l, size_t index, const qdp_arrow_batch *batch, qdp_error *err) {
    qdp_column *column = &l->table->base.columns.items[index];
    if (column->kind == QDP_COLUMN_NULL) return QDP_OK;
    if (batch->first_row == 0 || column->is_empty) {
        bool found;
        column->is_empty = false;
        QDP_TRY(has_value(&l->reader, &l->table->schema.children[index], batch->columns[index], &found, err));
        column->is_empty = !found;
    }
    l->wants_more |= column->is_empty;
    l->has_empty_numbers |= column->is_empty && column->kind == QDP_COLUMN_NUMBER;
    return column->kind == QDP_COLUMN_TEXT ? sample(l, index, batch, err) : QDP_OK;
}

static qdp_status look_at_batch(look *l, const qdp_arrow_batch *batch, qdp_error *err) {
    const qdp_columns *columns = &l->table->base.columns;
    l->wants_more = l->has_empty_numbers = false;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].needs_look) QDP_TRY(qdp_pass_over_damage(look_at_column(l, i, batch, err)));
    return QDP_OK;
}

static bool may_go_on(const look *l, int64_t batches, int64_t last_first_row) {
    if (l->table->file || batches < STREAM_BATCHES) return true;
    return l->has_empty_numbers && !l->table->zero_nulls &&
           last_first_row < STREAM_VALUES / (int64_t)l->table->base.columns.count;
}

/* Sets *rows to those of the table if it comes to their end, and otherwise to -1. */
static qdp_status look_at_batches(look *l, int64_t *rows, qdp_error *err) {
    *rows = -1;
    for (int64_t row = 0, first_row = 0, batches = 0; l->wants_more && may_go_on(l, batches, first_row);
         batches++) {
        qdp_arrow_batch *batch;
        qdp_status rc = l->table->get_batch(l->table, QDP_ARROW_FOR_SHAPE, row, &batch, err);
        /* A stream fails again when its reader gets there. */
        if (rc) return l->table->file || row == 0 ? rc : QDP_OK;
        if (!batch) {
            *rows = row;
            break;
        }
        rc = look_at_batch(l, batch, err);
        first_row = row;
        row += batch->rows;
        qdp_arrow_batch_release(batch);
        if (rc) return rc;
    }
    return QDP_OK;
}

qdp_status qdp_arrow_table_look(qdp_arrow_table *table, qdp_error *err) {
    qdp_columns *columns = &table->base.columns;
    qdp_scratch scratch = {0};
    look l = {.table = table, .reader = {.file = table->file, .scratch = &scratch}};
    l.sampled_bytes = qdp_calloc(columns->count, sizeof *l.sampled_bytes);
    if (!l.sampled_bytes) return qdp_fail_alloc(err, columns->count * sizeof *l.sampled_bytes);
    l.wants_more = columns->count == 0; /* whether it has rows */
    for (size_t i = 0; i < columns->count; i++) l.wants_more |= columns->items[i].needs_look;
    int64_t rows;
    qdp_status rc = look_at_batches(&l, &rows, err);
    for (size_t i = 0; rows < 0 && i < columns->count; i++) columns->items[i].is_empty = false;
    columns->has_no_rows = rows == 0;
    columns->has_one_row = rows == 1;
    free(l.sampled_bytes);
    qdp_scratch_trim(&scratch, 0);
    return rc;
}
