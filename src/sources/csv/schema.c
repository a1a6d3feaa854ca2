#include "sources/csv/schema.h"

#include <stdio.h>

#include "base/alloc.h"
#include "sources/csv/census.h"
#include "sources/notes.h"

typedef qdp_csv_census census;

enum { LEAST_CODES = 2, CELLS_PER_CODE = 100 };

static bool holds_decorated_numbers(const census *c) {
    return 2 * c->texts.measures > (float)c->kinds[QDP_CELL_WORD];
}

/* pandas writes an index without a name, and calls it "Unnamed: 0" once it has read it back. */
static bool is_index_name(const char *name, size_t length) {
    static const char unnamed[] = "Unnamed: ";
    return length == 0 || (length >= sizeof unnamed && memcmp(name, unnamed, sizeof unnamed - 1) == 0);
}

qdp_status qdp_csv_name_columns(qdp_columns *columns, const qdp_csv_sample *sample,
                                const qdp_csv_layout *layout, qdp_scratch *scratch, qdp_error *err) {
    qdp_csv_field field = {.next = layout->names};
    bool is_index = layout->names != NULL;
    for (int64_t i = 0; i < layout->columns; i++) {
        const char *name = "";
        size_t length = 0;
        if (layout->names && (i > 0 || !layout->has_row_names)) {
            field = qdp_csv_sample_field(sample, field.next);
            QDP_TRY(qdp_csv_field_text(&field, scratch, &name, &length, err));
        }
        is_index = is_index && is_index_name(name, length) && i + 1 < layout->columns;
        char made_up[32];
        if (length == 0) {
            length =
                (size_t)snprintf(made_up, sizeof made_up, "%s%" PRId64, layout->names ? "Unnamed: " : "", i);
            name = made_up;
        }
        QDP_TRY(qdp_columns_add(columns, name, length, "float64", QDP_COLUMN_NUMBER, QDP_FLOAT64, err));
        columns->items[i].is_index = is_index;
    }
    return QDP_OK;
}

static bool has_only_integers(const census *c) {
    return c->numbers > 0 && c->numbers == (float)(c->kinds[QDP_CELL_INTEGER] + c->kinds[QDP_CELL_BOOL]);
}

/* Tickets and postcodes: whole numbers, among which too many have letters for those to be slips. */
static bool holds_codes(const census *c) {
    int integers = c->kinds[QDP_CELL_INTEGER];
    return 2 * (float)integers > c->numbers && c->codes >= LEAST_CODES &&
           CELLS_PER_CODE * c->codes >= integers && 2 * c->codes > c->kinds[QDP_CELL_WORD];
}

static qdp_status set_type(qdp_column *column, const char *type, qdp_error *err) {
    char *copy = qdp_strdup(type);
    if (!copy) return qdp_fail_alloc(err, strlen(type) + 1);
    free(column->type);
    column->type = copy;
    return QDP_OK;
}

static qdp_status make_text(qdp_column *column, const census *c, qdp_error *err) {
    /* What one word of the sample stands for. */
    float weight = c->words / (float)qdp_max(c->kinds[QDP_CELL_WORD], 1);
    qdp_column_cells *cells = &column->cells;
    column->kind = QDP_COLUMN_TEXT;
    *cells = c->texts;
    float joined = c->texts.numbers * weight; /* words that hold numbers */
    cells->numbers = c->numbers + joined;
    cells->vectors *= weight;
    cells->measures *= weight;
    cells->decorated *= weight;
    cells->binary *= weight;
    cells->words = c->words - joined - cells->vectors - cells->measures - cells->decorated - cells->binary;
    return set_type(column, "text", err);
}

static qdp_status describe_labels(qdp_column *column, const census *c, bool saw_all, qdp_error *err) {
    if (c->words > 0) return make_text(column, c, err);
    /* Beyond the sample a fraction may come. The loader looks, and gives integers if there is none. */
    if (!saw_all || !has_only_integers(c)) return QDP_OK;
    column->dtype = QDP_INT64;
    return set_type(column, "int64", err);
}

static bool is_named(const qdp_column *column, const qdp_source_options *opt) {
    for (size_t i = 0; opt->columns && i < opt->column_count; i++)
        if (strcmp(opt->columns[i], column->name) == 0) return true;
    return false;
}

/* A column of at least as many numbers as words is numeric, so that its words are errors. */
static qdp_status describe_column(qdp_column *column, const census *c, const qdp_source_options *opt,
                                  qdp_error *err) {
    if (c->words <= c->numbers && (!holds_codes(c) || is_named(column, opt))) return QDP_OK;
    QDP_TRY(make_text(column, c, err));
    if (holds_decorated_numbers(c)) qdp_column_set_unreadable(column, QDP_FORM_DECORATED);
    return QDP_OK;
}

/* Between semicolons, 1,234 is a decimal; elsewhere it could be a thousand, and is refused unless other
 * numbers show that commas are decimal marks. */
static qdp_status set_decimal_mark(qdp_csv_table *table, const census *cells, qdp_error *err) {
    int64_t points = 0, commas = 0, point_groups = 0, comma_groups = 0;
    const qdp_columns *columns = &table->source.columns;
    for (size_t i = 0; i < columns->count; i++) {
        const qdp_column *column = &columns->items[i];
        if (column->kind != QDP_COLUMN_NUMBER || (column->feature < 0 && column != columns->labels)) continue;
        points += cells[i].kinds[QDP_CELL_POINT];
        commas += cells[i].kinds[QDP_CELL_COMMA];
        point_groups += cells[i].kinds[QDP_CELL_POINT_OR_GROUP];
        comma_groups += cells[i].kinds[QDP_CELL_COMMA_OR_GROUP];
    }
    bool by_custom = table->dialect.delimiter == ';' && comma_groups >= point_groups;
    table->decimal_mark = (points + commas ? commas > points : by_custom) ? ',' : '.';
    table->mark_is_known = points + commas + point_groups + comma_groups > 0;
    bool is_notable = table->decimal_mark == ',' || (table->dialect.delimiter == ';' && points == 0);
    if (!table->mark_is_known || !is_notable) return QDP_OK;
    return qdp_source_add_note(&table->source, err, "%s are read as decimal marks",
                               table->decimal_mark == ',' ? "commas" : "points");
}

static qdp_status decide_columns(qdp_csv_table *table, const census *cells, bool saw_all,
                                 const qdp_source_options *opt, qdp_error *err) {
    qdp_columns *columns = &table->source.columns;
    for (size_t i = 0; i < columns->count; i++) {
        qdp_column *column = &columns->items[i];
        column->is_empty = table->source.rows != 0 && qdp_csv_is_unfilled(&cells[i]);
        column->is_whole = has_only_integers(&cells[i]);
        if (column == columns->labels)
            QDP_TRY(describe_labels(column, &cells[i], saw_all, err));
        else if (!table->has_declared_types)
            QDP_TRY(describe_column(column, &cells[i], opt, err));
        else if (column->was_category && cells[i].words > 0)
            QDP_TRY(make_text(column, &cells[i], err));
    }
    QDP_TRY(qdp_source_choose_columns(&table->source, opt, err));
    return set_decimal_mark(table, cells, err);
}

qdp_status qdp_csv_make_schema(qdp_csv_table *table, const qdp_csv_sample *sample,
                               const qdp_csv_layout *layout, const qdp_source_options *opt,
                               qdp_scratch *scratch, qdp_error *err) {
    QDP_TRY(qdp_columns_foresee(&table->source.columns, opt, err));
    census *cells = qdp_calloc((size_t)layout->columns, sizeof *cells);
    if (!cells) return qdp_fail_alloc(err, (size_t)layout->columns * sizeof *cells);
    const char *text_end = qdp_csv_place_of(&table->text, &sample->excerpt, table->text.end);
    bool saw_all =
        sample->excerpt.to >= table->text.end && sample->records[sample->count - 1].next >= text_end;
    size_t rows = 0;
    for (size_t i = layout->first_row; i < sample->count; i++) rows += sample->records[i].begin < text_end;
    table->source.columns.has_one_row = saw_all && rows == 1;
    qdp_status rc = qdp_csv_take_census(table, sample, layout, scratch, cells, err);
    if (!rc) rc = decide_columns(table, cells, saw_all, opt, err);
    free(cells);
    return rc;
}
