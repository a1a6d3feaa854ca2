#include "sources/arrow/table.h"

#include "base/alloc.h"
#include "sources/arrow/decode.h"
#include "sources/arrow/elements.h"
#include "sources/limits.h"

qdp_status qdp_arrow_table_foresee(qdp_arrow_table *table, const qdp_source_options *opt, qdp_error *err) {
    qdp_columns *columns = &table->base.columns;
    QDP_TRY(qdp_refuse_text_options(opt, table->file ? "an Arrow file" : "a table in memory", err));
    QDP_TRY(qdp_columns_foresee(columns, opt, err));
    for (size_t i = 0; i < columns->count; i++)
        table->schema.children[i].is_wanted = columns->items[i].is_wanted || columns->items[i].needs_look;
    table->zero_nulls = opt->nulls == QDP_NULLS_ZERO;
    return QDP_OK;
}

qdp_status qdp_arrow_table_select(qdp_arrow_table *table, const qdp_source_options *opt, qdp_error *err) {
    qdp_columns *columns = &table->base.columns;
    QDP_TRY(qdp_source_choose_columns(&table->base, opt, err));
    for (size_t i = 0; i < columns->count; i++)
        table->schema.children[i].is_wanted =
            columns->items[i].feature >= 0 || &columns->items[i] == columns->labels;
    table->base.dtype = columns->dtype;
    table->feature_starts = qdp_calloc(columns->feature_count + 1, sizeof *table->feature_starts);
    return table->feature_starts ? QDP_OK : qdp_fail_alloc(err, columns->feature_count * sizeof(int64_t));
}

qdp_status qdp_arrow_name_column(const qdp_column *column, qdp_status status, qdp_error *err) {
    if (status == QDP_ERR_DATA && err)
        qdp_error_prefix(err, "column '%s'%s ", qdp_printable_string(column->name).text,
                         err->row < 0 ? ":" : "");
    return status;
}

/* Sets the reach of a field and those inside it: 0 if a length is unknown, and above the limit if too large.
 */
static int64_t set_reaches(qdp_arrow_field *field) {
    qdp_arrow_field *inner = qdp_arrow_inner(field);
    if (inner && !qdp_checked_mul(field->length, set_reaches(inner), &field->reach)) field->reach = INT64_MAX;
    return field->reach;
}

/* Sets *unknown to a feature column whose lists have shown no values so far, or NULL. */
static qdp_status learn_from(qdp_arrow_table *table, const qdp_arrow_batch *batch, const qdp_column **unknown,
                             qdp_error *err) {
    const qdp_columns *columns = &table->base.columns;
    qdp_scratch scratch = {0};
    qdp_arrow_reader reader = {.file = table->file, .scratch = &scratch};
    qdp_status rc = QDP_OK;
    *unknown = NULL;
    for (size_t i = 0; !rc && i < columns->feature_count; i++) {
        const qdp_column *column = &columns->items[columns->features[i]];
        qdp_arrow_field *field = qdp_arrow_feature(table, i);
        if (batch && set_reaches(field) == 0)
            rc = qdp_arrow_name_column(
                column, qdp_arrow_learn_lengths(&reader, field, batch->columns[columns->features[i]], err),
                err);
        if (set_reaches(field) == 0) *unknown = column;
    }
    qdp_scratch_trim(&scratch, 0);
    return rc;
}

static qdp_status learn_reaches(qdp_arrow_table *table, qdp_error *err) {
    const qdp_column *unknown;
    int64_t row = 0;
    qdp_status rc = learn_from(table, NULL, &unknown, err);
    while (!rc && unknown) {
        qdp_arrow_batch *batch;
        QDP_TRY(table->get_batch(table, QDP_ARROW_FOR_SHAPE, row, &batch, err));
        if (!batch && row == 0) return QDP_OK;
        if (!batch)
            return qdp_fail(err, QDP_ERR_DATA,
                            "column '%s' has no values: every row is null or an empty list",
                            qdp_printable_string(unknown->name).text);
        rc = learn_from(table, batch, &unknown, err);
        row += batch->rows;
        qdp_arrow_batch_release(batch);
    }
    return rc;
}

qdp_status qdp_arrow_table_measure(qdp_arrow_table *table, qdp_error *err) {
    QDP_TRY(learn_reaches(table, err));
    int64_t width = 0;
    for (size_t i = 0; i < table->base.columns.feature_count; i++) {
        int64_t reach = qdp_arrow_feature(table, i)->reach;
        if (reach > QDP_LIMIT_ROW_VALUES - width)
            return qdp_fail(err, QDP_ERR_DATA, "a row is past the limit of %" PRId64 " values",
                            QDP_LIMIT_ROW_VALUES);
        table->feature_starts[i + 1] = width += reach;
    }
    table->base.width = width;
    return QDP_OK;
}

qdp_status qdp_arrow_table_check_rows(const qdp_arrow_table *table, int64_t rows, qdp_error *err) {
    if (rows <= QDP_LIMIT_VALUES / qdp_max(table->base.width, 1)) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA, "the table is past the limit of %" PRId64 " values", QDP_LIMIT_VALUES);
}

void qdp_arrow_table_clear(qdp_arrow_table *table) {
    for (size_t i = 0; i < QDP_COUNTOF(table->unfinished); i++) qdp_arrow_batch_release(table->unfinished[i]);
    qdp_arrow_field_clear(&table->schema);
    qdp_file_release(table->file);
    free(table->feature_starts);
}

static bool holds(const qdp_arrow_batch *batch, int64_t row) {
    return batch && row >= batch->first_row && row < batch->first_row + batch->rows;
}

qdp_status qdp_arrow_table_take(qdp_arrow_table *table, qdp_arrow_use use, int64_t row, qdp_arrow_batch **out,
                                qdp_error *err) {
    *out = atomic_exchange(&table->unfinished[use], NULL);
    if (holds(*out, row)) return QDP_OK;
    qdp_arrow_batch_release(*out);
    *out = NULL;
    qdp_status rc = table->get_batch(table, use, row, out, err);
    return rc ? qdp_arrow_table_verify(table, rc, err) : QDP_OK;
}

void qdp_arrow_table_leave(qdp_arrow_table *table, qdp_arrow_use use, qdp_arrow_batch *batch, int64_t row) {
    bool keep = table->file && holds(batch, row);
    qdp_arrow_batch_release(keep ? atomic_exchange(&table->unfinished[use], batch) : batch);
}

qdp_status qdp_arrow_table_verify(const qdp_arrow_table *table, qdp_status status, qdp_error *err) {
    if (table->file && (!status || status == QDP_ERR_DATA))
        QDP_TRY(qdp_file_check_unchanged(table->file, err));
    return status;
}

qdp_status qdp_arrow_read_labels(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                                 qdp_label_fn *put, void *arg, qdp_error *err) {
    qdp_arrow_table *table = (qdp_arrow_table *)source;
    const qdp_column *column = source->columns.labels;
    size_t index = (size_t)(column - source->columns.items);
    qdp_arrow_reader reader = {.file = table->file, .scratch = scratch};
    qdp_status rc = QDP_OK;
    for (int64_t row = first_row, end = first_row + rows; !rc && row < end;) {
        qdp_arrow_batch *batch;
        QDP_TRY(qdp_arrow_table_take(table, QDP_ARROW_FOR_LABELS, row, &batch, err));
        if (!batch) return qdp_fail(err, QDP_ERR_ARGUMENT, "there is no row %" PRId64 " to label", row);
        for (; !rc && row < end && holds(batch, row); row++) {
            qdp_label label;
            rc = qdp_arrow_decode_label(&reader, &table->schema.children[index], batch->columns[index],
                                        row - batch->first_row, &label, err);
            rc = rc ? qdp_arrow_name_column(column, rc, err) : put(arg, &label, err);
        }
        qdp_arrow_table_leave(table, QDP_ARROW_FOR_LABELS, batch, row);
    }
    return qdp_arrow_table_verify(table, rc, err);
}
