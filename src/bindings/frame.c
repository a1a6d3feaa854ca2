/* Holds the description of a data frame, and applies the table rules to it. */
#include "bindings/frame.h"

#include "base/alloc.h"
#include "sources/arrow/import.h"
#include "sources/column_signs.h"
#include "sources/notes.h"
#include "sources/options.h"
#include "sources/source.h"

const int qdp_frame_sample_rows = QDP_SAMPLE_ROWS;
const char qdp_frame_null_message[] = QDP_HOLDS_NULL;

typedef struct {
    qdp_source base;
    int64_t *places; /* for each of base.columns, the added column that it is, or is a member of */
    size_t capacity;
    int64_t added;
    size_t latest, sampled_bytes; /* of the latest that was added: its first in base.columns */
} description;

static void destroy(qdp_source *source) { free(((description *)source)->places); }

qdp_status qdp_frame_create(int64_t rows, qdp_source **out, qdp_error *err) {
    static const qdp_source_ops ops = {.destroy = destroy};
    QDP_TRY(qdp_source_create(&ops, sizeof(description), "frame", NULL, out, err));
    (*out)->rows = rows;
    return QDP_OK;
}

static qdp_status add_plain(qdp_columns *columns, const qdp_frame_column *given, qdp_error *err) {
    static const qdp_column_kind kinds[] = {
        [QDP_FRAME_NUMBERS] = QDP_COLUMN_NUMBER, [QDP_FRAME_CATEGORIES] = QDP_COLUMN_NUMBER,
        [QDP_FRAME_TEXT] = QDP_COLUMN_TEXT,      [QDP_FRAME_BYTES] = QDP_COLUMN_TEXT,
        [QDP_FRAME_NULLS] = QDP_COLUMN_NULL,     [QDP_FRAME_OTHER] = QDP_COLUMN_OTHER,
    };
    QDP_TRY(qdp_columns_add(columns, given->name, strlen(given->name), given->type, kinds[given->contents],
                            given->dtype, err));
    qdp_column *column = &columns->items[columns->count - 1];
    column->is_category = given->contents == QDP_FRAME_CATEGORIES;
    column->is_binary = given->contents == QDP_FRAME_BYTES;
    return QDP_OK;
}

static qdp_status add_arrow(qdp_columns *columns, const qdp_frame_column *given, qdp_error *err) {
    qdp_arrow_field schema = {0};
    qdp_status rc = qdp_arrow_import_column(given->arrow, given->name, &schema, columns, err);
    qdp_arrow_field_clear(&schema);
    return rc;
}

qdp_status qdp_frame_add_column(qdp_source *frame, const qdp_frame_column *column, qdp_error *err) {
    description *d = (description *)frame;
    qdp_columns *columns = &frame->columns;
    d->latest = columns->count;
    d->sampled_bytes = 0;
    QDP_TRY(column->arrow ? add_arrow(columns, column, err) : add_plain(columns, column, err));
    if (!qdp_grow(&d->places, &d->capacity, columns->count, sizeof *d->places))
        return qdp_fail_alloc(err, columns->count * sizeof *d->places);
    for (size_t i = d->latest; i < columns->count; i++) {
        d->places[i] = d->added;
        qdp_column_kind kind = columns->items[i].kind;
        columns->items[i].is_empty =
            column->is_empty && (kind == QDP_COLUMN_NUMBER || kind == QDP_COLUMN_TEXT);
    }
    d->added++;
    return QDP_OK;
}

void qdp_frame_add_cell(qdp_source *frame, const char *text, size_t length) {
    description *d = (description *)frame;
    if (d->sampled_bytes >= QDP_SAMPLE_BYTES) return;
    d->sampled_bytes += length;
    qdp_column_count_cell(&frame->columns.items[d->latest], text, length);
}

qdp_status qdp_frame_choose(qdp_source *frame, const qdp_source_options *opt, qdp_error *err) {
    QDP_TRY(qdp_source_options_check(opt, err));
    QDP_TRY(qdp_refuse_text_options(opt, "a table in memory", err));
    return qdp_source_choose_columns(frame, opt, err);
}

int64_t qdp_frame_find_feature(const qdp_source *frame, size_t feature) {
    const qdp_columns *columns = &frame->columns;
    if (feature >= columns->feature_count) return -1;
    return ((const description *)frame)->places[columns->features[feature]];
}

int64_t qdp_frame_find_labels(const qdp_source *frame) {
    const qdp_columns *columns = &frame->columns;
    if (!columns->labels) return -1;
    return ((const description *)frame)->places[columns->labels - columns->items];
}

qdp_status qdp_frame_attach(qdp_source *frame, qdp_source *values, qdp_error *err) {
    qdp_columns *from = &frame->columns, *to = &values->columns;
    qdp_source_clear_notes(values);
    QDP_TRY(qdp_source_adopt_notes(values, frame, 0, NULL, err));
    if (to->count == 0) return qdp_columns_copy(to, from, err);
    for (size_t i = 0; to->count == from->count && i < to->count; i++) {
        qdp_column stand_in = to->items[i];
        if (stand_in.feature >= 0 || from->items[i].feature >= 0 || &to->items[i] == to->labels) continue;
        to->items[i] = from->items[i];
        from->items[i] = stand_in;
    }
    return QDP_OK;
}
