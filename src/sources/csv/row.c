#include "sources/csv/row.h"

#include <stdio.h>

#include "sources/csv/cell.h"
#include "sources/csv/decimal.h"
#include "sources/search.h"

const qdp_csv_chunk *qdp_csv_chunk_of(const qdp_csv_table *table, int64_t row) {
    const qdp_csv_chunk *chunks = table->chunks;
    return chunks + qdp_last_at_most(&chunks->row, sizeof *chunks, (size_t)table->chunk_count, row);
}

static qdp_csv_line current_line(const qdp_csv_cursor *c) {
    return qdp_csv_line_at(&c->table->dialect, c->at, c->excerpt.end);
}

/* Moves past blank lines and comments. */
static inline qdp_status find_row(qdp_csv_cursor *c, qdp_error *err) {
    while (c->at < c->excerpt.end && !qdp_csv_starts_row(&c->table->dialect, c->at))
        c->at = current_line(c).next;
    if (c->at < c->excerpt.end) return QDP_OK;
    return qdp_fail(err, QDP_ERR_IO, "the file changed while it was being read");
}

static qdp_status load_chunk(qdp_csv_cursor *c, qdp_error *err) {
    const qdp_csv_text *text = &c->table->text;
    const qdp_csv_chunk *chunk = c->chunk = qdp_csv_chunk_of(c->table, c->row);
    QDP_TRY(qdp_csv_load(text, chunk[0].offset, chunk[1].offset, c->scratch, &c->excerpt, err));
    QDP_TRY(qdp_file_check_unchanged(text->file, err));
    c->at = c->excerpt.begin;
    for (int64_t row = chunk->row; row < c->row; row++) {
        QDP_TRY(find_row(c, err));
        c->at = current_line(c).next;
    }
    return QDP_OK;
}

/* Moves to the start of the next row. */
static inline qdp_status begin_row(qdp_csv_cursor *c, qdp_error *err) {
    if (!c->chunk || c->row == c->chunk[1].row) QDP_TRY(load_chunk(c, err));
    return find_row(c, err);
}

static void end_row(qdp_csv_cursor *c, const char *stop) {
    c->at = qdp_csv_after_break(stop, c->excerpt.end);
    c->row++;
}

static int64_t line_number(const qdp_csv_cursor *c) {
    return c->chunk->line + qdp_csv_count_breaks(c->excerpt.begin, c->at) + 1;
}

static const char *advice_on_ragged(const qdp_csv_cursor *c) {
    if (c->row <= 1)
        return ". If the table starts lower or is split otherwise, set `skip` (--skip) or `delimiter` "
               "(--delimiter)";
    if (c->row + 1 < c->table->source.rows) return "";
    return ". It is the last row, so the file may be truncated or have a footer; in Python, "
           "qdp.Dataset(...)[:-1] leaves it out";
}

static qdp_status fail_ragged(const qdp_csv_cursor *c, qdp_error *err) {
    int64_t fields = 0;
    for (qdp_csv_field field = {.next = c->at}; !field.is_last; fields++)
        field = qdp_csv_field_at(field.next, c->excerpt.end, c->table->dialect.delimiter);
    return qdp_fail_row(
        err, c->row, "line %" PRId64 " has %" PRId64 " field%s where the %s has %" PRId64 ": %s%s",
        line_number(c), fields, qdp_plural(fields), c->table->has_header ? "header" : "first row",
        c->table->dialect.fields, qdp_csv_printable(c->at, current_line(c).stop).text, advice_on_ragged(c));
}

#define LEAVE_OUT "leave the column out with `exclude` (--exclude)"

static bool is_name_of_column(const qdp_csv_cursor *c, int64_t column, const qdp_csv_field *field) {
    return strcmp(qdp_csv_printable(field->begin, field->end).text,
                  qdp_printable_string(c->table->source.columns.items[column].name).text) == 0;
}

static const char *why_unread(qdp_cell_kind kind) {
    switch (kind) {
    case QDP_CELL_DRESSED:
        return "is not a plain number; save the column without thousands separators, currency signs, percent "
               "signs, brackets or trailing signs and comments, one real number to a cell, with E for an "
               "exponent; or " LEAVE_OUT;
    case QDP_CELL_POINT: return "has a decimal point, but the file uses decimal commas";
    case QDP_CELL_COMMA: return "has a decimal comma, but the file uses decimal points";
    case QDP_CELL_POINT_OR_GROUP:
    case QDP_CELL_COMMA_OR_GROUP:
        return "is ambiguous, since its mark may set off decimals or thousands; save the file with one "
               "decimal mark and no thousands separators, or pass pandas.read_csv(path, thousands=...)";
    default: return "is not a number; correct it, or " LEAVE_OUT;
    }
}

static qdp_status fail_cell(const qdp_csv_cursor *c, int64_t column, const qdp_csv_field *field,
                            qdp_cell_kind kind, qdp_error *err) {
    char advice[192] = "";
    /* In a row of units, a dash stands for none. */
    if (c->row == 0 && (kind == QDP_CELL_WORD || (kind == QDP_CELL_NULL && *field->begin == '-')))
        (void)snprintf(
            advice, sizeof advice,
            ". The line could be data, so it is not skipped: if it is a title, a header or units, set "
            "`skip` (--skip) to %" PRId64 " and `header` (--header) to false",
            line_number(c));
    else if (kind == QDP_CELL_WORD && c->table->header_is_guessed && is_name_of_column(c, column, field))
        (void)snprintf(advice, sizeof advice,
                       ". Set `header` (--header) to true to skip copies of the header");
    qdp_text name = qdp_printable_string(c->table->source.columns.items[column].name);
    qdp_text cell = qdp_csv_printable(field->begin, field->end);
    if (kind <= QDP_CELL_NULL)
        return qdp_fail_row(err, c->row,
                            "line %" PRId64 " has a missing value ('%s'): column '%s' " QDP_HOLDS_NULL "%s",
                            line_number(c), cell.text, name.text, advice);
    return qdp_fail_row(err, c->row, "line %" PRId64 ", column '%s': '%s' %s%s", line_number(c), name.text,
                        cell.text, why_unread(kind), advice);
}

static bool has_value(const qdp_csv_table *table, qdp_cell_kind kind) {
    bool comma = table->decimal_mark == ',';
    switch (kind) {
    case QDP_CELL_POINT: return !comma || !table->mark_is_known;
    case QDP_CELL_COMMA: return comma || !table->mark_is_known;
    case QDP_CELL_POINT_OR_GROUP: return !comma;
    case QDP_CELL_COMMA_OR_GROUP: return comma;
    default: return kind > QDP_CELL_DRESSED;
    }
}

/* Takes a field of the current row, and checks that the row does not end too soon. */
static qdp_status take_field(const qdp_csv_cursor *c, int64_t column, const char *p, qdp_csv_field *field,
                             qdp_error *err) {
    *field = qdp_csv_field_at(p, c->excerpt.end, c->table->dialect.delimiter);
    if (field->is_runaway)
        return qdp_fail_row(err, c->row, "a quote on line %" PRId64 " is not closed where its field ends",
                            line_number(c));
    return field->is_last && column + 1 < c->table->dialect.fields ? fail_ragged(c, err) : QDP_OK;
}

/* Past the last column, a row may have only empty fields. */
static qdp_status finish_row(qdp_csv_cursor *c, qdp_csv_field field, qdp_error *err) {
    while (!field.is_last) {
        field = qdp_csv_field_at(field.next, c->excerpt.end, c->table->dialect.delimiter);
        if (qdp_csv_read_cell(field.begin, field.end).kind != QDP_CELL_EMPTY) return fail_ragged(c, err);
    }
    end_row(c, field.next);
    return QDP_OK;
}

/* Any field at all. */
static qdp_status read_field(const qdp_csv_cursor *c, int64_t column, const char *p, double *values,
                             qdp_csv_field *field, qdp_error *err) {
    const qdp_csv_table *table = c->table;
    QDP_TRY(take_field(c, column, p, field, err));
    if (table->feature_of[column] < 0) return QDP_OK;
    qdp_cell cell = qdp_csv_read_cell(field->begin, field->end);
    bool is_zeroed = cell.kind <= QDP_CELL_NULL && table->nulls == QDP_NULLS_ZERO;
    if (!is_zeroed && !has_value(table, cell.kind)) return fail_cell(c, column, field, cell.kind, err);
    values[table->feature_of[column]] = cell.value;
    return QDP_OK;
}

/* The usual field: a plain number, perhaps in quotes or after spaces. Returns what follows it, or NULL. */
static inline const char *read_plain_number(const char *p, char mark, char delimiter, double *value) {
    bool quoted = false;
    if (__builtin_expect(*p <= '"' || mark == delimiter, false)) {
        while (*p == ' ') p++;
        quoted = *p == '"';
        if (!quoted && mark == delimiter) return NULL;
        p += quoted;
    }
    p = qdp_csv_decimal(p, mark, value);
    if (__builtin_expect(quoted, false)) return p && *p == '"' ? p + 1 : NULL;
    return p;
}

static inline qdp_status read_row(qdp_csv_cursor *c, double *values, qdp_error *err) {
    const int *feature_of = c->table->feature_of;
    char delimiter = c->table->dialect.delimiter, mark = c->table->decimal_mark;
    int64_t last = c->table->dialect.fields - 1;
    const char *p = c->at;
    for (int64_t column = 0;; column++) {
        const char *stop = feature_of[column] < 0
                               ? NULL
                               : read_plain_number(p, mark, delimiter, &values[feature_of[column]]);
        if (__builtin_expect(stop && column < last && *stop == delimiter, true)) {
            p = stop + 1;
        } else if (stop && column == last && qdp_csv_is_break(*stop)) {
            end_row(c, stop);
            return QDP_OK;
        } else {
            qdp_csv_field field;
            /* Blanks at the end of a line start no field. */
            if (delimiter == ' ' && qdp_csv_is_break(*qdp_csv_skip_blanks(p, ' ')) && column > 0)
                return fail_ragged(c, err);
            QDP_TRY(read_field(c, column, p, values, &field, err));
            if (column == last) return finish_row(c, field, err);
            p = field.next;
        }
    }
}

/* A column that is selected twice is parsed into its first place only. */
static void copy_repeats(const qdp_csv_table *table, double *values) {
    const qdp_columns *columns = &table->source.columns;
    for (size_t i = 0; i < columns->feature_count; i++)
        values[i] = values[table->feature_of[columns->features[i]]];
}

qdp_status qdp_csv_next_rows(qdp_csv_cursor *cursor, int64_t rows, double *values, qdp_error *err) {
    for (int64_t i = 0; i < rows; i++, values += cursor->table->source.width) {
        QDP_TRY(begin_row(cursor, err));
        QDP_TRY(read_row(cursor, values, err));
        if (cursor->table->has_repeats) copy_repeats(cursor->table, values);
    }
    return QDP_OK;
}

static qdp_status read_label(const qdp_csv_cursor *c, int64_t column, const qdp_csv_field *field,
                             qdp_label *label, qdp_error *err) {
    qdp_cell cell = qdp_csv_read_cell(field->begin, field->end);
    *label = (qdp_label){.kind = QDP_LABEL_NULL, .real = cell.value};
    if (cell.kind == QDP_CELL_EMPTY) return QDP_OK;
    if (c->table->source.columns.labels->kind == QDP_COLUMN_NUMBER) {
        if (cell.kind == QDP_CELL_NULL) return QDP_OK;
        if (!has_value(c->table, cell.kind)) return fail_cell(c, column, field, cell.kind, err);
        label->kind = qdp_cell_to_integer(&cell, &label->integer) ? QDP_LABEL_INTEGER : QDP_LABEL_REAL;
        return QDP_OK;
    }
    /* "None" and "NA" are fine names for classes. */
    label->kind = QDP_LABEL_TEXT;
    return qdp_csv_field_text(field, c->scratch, &label->text, &label->length, err);
}

qdp_status qdp_csv_next_label(qdp_csv_cursor *cursor, qdp_label *label, qdp_error *err) {
    const qdp_columns *columns = &cursor->table->source.columns;
    int64_t wanted = columns->labels - columns->items;
    QDP_TRY(begin_row(cursor, err));
    qdp_csv_field field = {.next = cursor->at};
    for (int64_t column = 0; column <= wanted; column++)
        QDP_TRY(take_field(cursor, column, field.next, &field, err));
    QDP_TRY(read_label(cursor, wanted, &field, label, err));
    end_row(cursor, current_line(cursor).stop);
    return QDP_OK;
}
