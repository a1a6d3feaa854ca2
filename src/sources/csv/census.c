#include "sources/csv/census.h"

#include "base/abandon.h"
#include "sources/column_signs.h"
#include "sources/csv/decimal.h"
#include "sources/csv/decoration.h"

#define SEARCH_BYTES QDP_MIB

static void count_cell(qdp_csv_census *c, qdp_cell_kind kind, float weight) {
    if (kind == QDP_CELL_WORD) c->words += weight;
    if (qdp_cell_is_number(kind)) c->numbers += weight;
}

static bool is_code(const qdp_cell *cell) {
    for (const char *p = cell->begin; p < cell->end; p++)
        if (qdp_csv_is_digit(*p)) return true;
    return false;
}

static void count_text(qdp_csv_census *c, const qdp_csv_field *field) {
    qdp_cell cell = qdp_csv_read_cell(field->begin, field->end);
    qdp_cells_count_text(&c->texts, cell.begin, (size_t)(cell.end - cell.begin));
    c->codes += is_code(&cell) && qdp_csv_find_decoration(&cell) != QDP_CSV_DECORATED;
}

static void count_record(const qdp_csv_sample *sample, const qdp_csv_record *r, int64_t columns,
                         qdp_csv_census *cells) {
    qdp_csv_field field = {.next = r->begin};
    int64_t texts = r->filled - r->numbers;
    for (int64_t column = 0; column < qdp_min(columns, r->fields); column++) {
        qdp_cell_kind kind = qdp_csv_kind_at(sample, r, column);
        cells[column].kinds[kind]++;
        count_cell(&cells[column], kind, 1);
        if (texts == 0) continue;
        field = qdp_csv_sample_field(sample, field.next);
        if (kind != QDP_CELL_WORD && kind != QDP_CELL_NULL) continue;
        count_text(&cells[column], &field);
        texts--;
    }
}

/* A probe may start inside quotes, so only rows with the right number of fields count. */
static void count_probed_row(const qdp_csv_dialect *dialect, const char *row, const char *end, float weight,
                             qdp_csv_census *cells) {
    int64_t fields = 0;
    for (qdp_csv_field field = {.next = row}; !field.is_last; fields++)
        field = qdp_csv_field_at(field.next, end, dialect->delimiter);
    if (fields < dialect->fields) return;
    qdp_csv_field field = {.next = row};
    for (int64_t column = 0; column < dialect->fields; column++) {
        field = qdp_csv_field_at(field.next, end, dialect->delimiter);
        if (cells[column].in_doubt)
            count_cell(&cells[column], qdp_csv_read_cell(field.begin, field.end).kind, weight);
    }
}

static void count_probe(const qdp_csv_table *table, const qdp_csv_excerpt *excerpt, float weight,
                        qdp_csv_census *cells) {
    const char *p = qdp_csv_after_break(qdp_csv_find_break(excerpt->begin), excerpt->end);
    for (qdp_csv_line line; p < excerpt->end; p = line.next) {
        line = qdp_csv_line_at(&table->dialect, p, excerpt->end);
        if (line.next == excerpt->end && excerpt->to < table->text.end) return;
        if (line.is_row) count_probed_row(&table->dialect, p, excerpt->end, weight, cells);
    }
}

/* Looks at evenly spaced parts of what lies below the sample. */
static qdp_status probe_rest(const qdp_csv_table *table, int64_t from, qdp_scratch *scratch,
                             qdp_csv_census *cells, qdp_error *err) {
    const qdp_csv_text *text = &table->text;
    int64_t rest = text->end - from, bytes = qdp_max(2 * QDP_KIB, 3 * table->longest_line);
    if (rest <= 0) return QDP_OK;
    int64_t probes = qdp_file_is_remote(text->file) ? 8 : qdp_clamp(128 * QDP_KIB / bytes, 8, 32);
    if (rest <= probes * bytes) {
        probes = 1;
        bytes = rest + text->unit;
    }
    for (int64_t i = 0; i < probes; i++) {
        /* The middle of each part speaks for it. */
        int64_t stride = rest / probes, start = from + i * stride + (stride - bytes) / 2;
        start = probes == 1 ? from - text->unit : start - start % text->unit;
        qdp_csv_excerpt excerpt;
        QDP_TRY(qdp_csv_load(text, start, start + bytes, scratch, &excerpt, err));
        count_probe(table, &excerpt, probes == 1 ? 1 : (float)stride / (float)bytes, cells);
    }
    return QDP_OK;
}

/* Ends the search in the columns that have shown a value. Returns how many there are up to the last other. */
static int64_t narrow_search(qdp_csv_census *cells, int64_t columns) {
    int64_t count = 0;
    for (int64_t i = 0; i < columns; i++) {
        cells[i].is_sought &= qdp_csv_is_unfilled(&cells[i]);
        if (cells[i].is_sought) count = i + 1;
    }
    return count;
}

static void search_row(char delimiter, const char *row, const char *end, int64_t columns,
                       qdp_csv_census *cells) {
    qdp_csv_field field = {.next = row};
    for (int64_t column = 0; column < columns && !field.is_last; column++) {
        field = qdp_csv_field_at(field.next, end, delimiter);
        if (field.begin < field.end && cells[column].is_sought)
            count_cell(&cells[column], qdp_csv_read_cell(field.begin, field.end).kind, 1);
    }
}

/* Reads on until each column that is sought has shown a value, or the file ends. A rarely filled column of
 * notes, one of numbers and an empty one all look the same in samples. */
static qdp_status search_rest(const qdp_csv_table *table, int64_t from, qdp_scratch *scratch,
                              qdp_csv_census *cells, qdp_error *err) {
    const qdp_csv_text *text = &table->text;
    int64_t columns = narrow_search(cells, table->dialect.fields);
    for (int64_t bytes = SEARCH_BYTES;
         columns > 0 && from < text->end && bytes <= QDP_CSV_LIMIT_LINE_BYTES;) {
        if (qdp_errand_is_abandoned()) return qdp_fail_interrupted(err);
        qdp_csv_excerpt excerpt;
        QDP_TRY(qdp_csv_load(text, from, from + bytes, scratch, &excerpt, err));
        const char *p = excerpt.begin;
        for (qdp_csv_line line; p < excerpt.end; p = line.next) {
            line = qdp_csv_line_at(&table->dialect, p, excerpt.end);
            if (line.next == excerpt.end && excerpt.to < text->end) break;
            if (line.is_row) search_row(table->dialect.delimiter, p, excerpt.end, columns, cells);
        }
        if (p == excerpt.begin) bytes *= 4;
        from = qdp_csv_offset_of(text, &excerpt, p);
        columns = narrow_search(cells, columns);
    }
    return QDP_OK;
}

qdp_status qdp_csv_take_census(const qdp_csv_table *table, const qdp_csv_sample *sample,
                               const qdp_csv_layout *layout, qdp_scratch *scratch, qdp_csv_census *cells,
                               qdp_error *err) {
    const qdp_csv_record *end = sample->records + sample->count;
    for (const qdp_csv_record *r = sample->records + layout->first_row; r < end; r++)
        if (!qdp_csv_repeats_header(&table->dialect, r->begin))
            count_record(sample, r, layout->columns, cells);
    bool any_doubt = false;
    for (qdp_csv_census *c = cells; c < cells + layout->columns; c++) {
        c->in_doubt = c->numbers == 0 || c->words > c->numbers;
        c->is_sought = table->source.columns.items[c - cells].needs_look;
        any_doubt |= c->in_doubt;
    }
    if (!any_doubt) return QDP_OK;
    int64_t rest = qdp_csv_offset_of(&table->text, &sample->excerpt, end[-1].next);
    QDP_TRY(probe_rest(table, rest, scratch, cells, err));
    return search_rest(table, rest, scratch, cells, err);
}
