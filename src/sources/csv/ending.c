#include "sources/csv/ending.h"

#include <string.h>

#include "sources/notes.h"

enum { DOS_END_OF_FILE = 0x1A };

static bool is_filler(const qdp_csv_table *table, char c) {
    char delimiter = table->dialect.delimiter;
    return qdp_csv_is_break(c) || qdp_csv_is_blank(c, delimiter) || c == DOS_END_OF_FILE ||
           (c == delimiter && table->nulls != QDP_NULLS_ZERO);
}

/* Loads enough of the end to hold the last row, as a rule, and finds where the filler starts. */
static qdp_status load_ending(const qdp_csv_table *table, qdp_scratch *scratch, qdp_csv_excerpt *excerpt,
                              const char **filler, qdp_error *err) {
    const qdp_csv_text *text = &table->text;
    int64_t row_bytes = 256 + 2 * table->longest_line;
    for (int64_t bytes = 2 * row_bytes;; bytes *= 4) {
        QDP_TRY(
            qdp_csv_load(text, qdp_max(text->begin, text->end - bytes), text->end, scratch, excerpt, err));
        const char *p = excerpt->end;
        while (p > excerpt->begin && is_filler(table, p[-1])) p--;
        *filler = p;
        if ((p - excerpt->begin) * text->unit >= row_bytes || excerpt->from == text->begin ||
            bytes > QDP_CSV_LIMIT_LINE_BYTES)
            return QDP_OK;
    }
}

static bool starts_with_total(const char *row, const char *end, char delimiter) {
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum", "summe", "gesamt"};
    qdp_csv_field field = qdp_csv_field_at(row, end, delimiter);
    qdp_cell cell = qdp_csv_read_cell(field.begin, field.end);
    for (size_t i = 0; i < QDP_COUNTOF(words); i++)
        if (qdp_csv_is_spelled(cell.begin, cell.end, words[i])) return true;
    return false;
}

/* Beside a column of text, totals would pass for one more sample. Where other rows start alike, they are. */
static qdp_status check_totals(qdp_csv_table *table, const qdp_csv_sample *sample,
                               const qdp_source_options *opt, const qdp_csv_excerpt *excerpt,
                               const char *stop, qdp_error *err) {
    const char *row = stop;
    while (row > excerpt->begin && !qdp_csv_is_break(row[-1])) row--;
    if (!table->dialect.text_first || row == excerpt->begin ||
        !starts_with_total(row, excerpt->end, sample->delimiter))
        return QDP_OK;
    int64_t offset = qdp_csv_offset_of(&table->text, excerpt, row);
    const char *in_sample = qdp_csv_place_of(&table->text, &sample->excerpt, offset);
    for (size_t i = 0; i < sample->count && sample->records[i].begin < in_sample; i++)
        if (starts_with_total(sample->records[i].begin, sample->excerpt.end, sample->delimiter))
            return QDP_OK;
    if (opt->has_skip)
        return qdp_source_add_warning(&table->source, err,
                                      "the last line (%s) is read as a row, but may hold totals; in Python, "
                                      "qdp.Dataset(...)[:-1] leaves it out",
                                      qdp_csv_printable(row, stop).text);
    return qdp_fail(
        err, QDP_ERR_DATA,
        "the last line (%s) is ambiguous: it may hold totals or data. Set `skip` (--skip) to %" PRId64
        " to read all that lies below as the table; in Python, qdp.Dataset(...)[:-1] then leaves "
        "that row out",
        qdp_csv_printable(row, stop).text, qdp_max(table->lines_above - table->has_header, 0));
}

/* Of the lines from p on, those that a writer could have meant as rows of nulls. */
static int64_t count_null_rows(const qdp_csv_dialect *dialect, const char *p, const char *end) {
    int64_t rows = 0;
    for (const char *stop; p < end && *p != DOS_END_OF_FILE; p = qdp_csv_after_break(stop, end)) {
        stop = qdp_csv_find_break(p);
        rows += dialect->fields == 1 ||
                (dialect->delimiter != ' ' && memchr(p, dialect->delimiter, (size_t)(stop - p)));
    }
    return rows;
}

static qdp_status warn_of_null_rows(qdp_csv_table *table, int64_t rows, qdp_error *err) {
    if (table->dialect.fields > 1)
        return qdp_source_add_warning(&table->source, err,
                                      "the rows of bare delimiters at the end are left out (%" PRId64
                                      " in all); set `nulls` (--nulls) to zero to read them",
                                      rows);
    return qdp_source_add_warning(
        &table->source, err,
        "the blank lines at the end are left out (%" PRId64
        " in all), but may be rows of nulls; to read them, set `nulls` (--nulls) to "
        "zero and `skip` (--skip) to %" PRId64,
        rows, qdp_max(table->lines_above - table->has_header, 0));
}

static qdp_status trim(qdp_csv_table *table, const qdp_csv_sample *sample, const qdp_source_options *opt,
                       qdp_scratch *scratch, qdp_error *err) {
    char delimiter = table->dialect.delimiter;
    qdp_csv_excerpt excerpt;
    const char *stop;
    QDP_TRY(load_ending(table, scratch, &excerpt, &stop, err));
    /* The last row keeps its own empty fields. */
    while (stop > excerpt.begin && (*stop == delimiter || qdp_csv_is_blank(*stop, delimiter))) stop++;
    if (!table->is_arff) QDP_TRY(check_totals(table, sample, opt, &excerpt, stop, err));
    const char *below =
        stop > excerpt.begin ? qdp_csv_after_break(qdp_csv_find_break(stop), excerpt.end) : stop;
    int64_t null_rows = table->is_arff ? 0 : count_null_rows(&table->dialect, below, excerpt.end);
    if (null_rows && table->dialect.blank_is_row && opt->has_skip) return QDP_OK;
    table->text.end = qdp_csv_offset_of(&table->text, &excerpt, stop);
    return null_rows ? warn_of_null_rows(table, null_rows, err) : QDP_OK;
}

qdp_status qdp_csv_trim_ending(qdp_csv_table *table, const qdp_csv_sample *sample,
                               const qdp_source_options *opt, qdp_error *err) {
    qdp_scratch scratch = {0};
    qdp_status rc = trim(table, sample, opt, &scratch, err);
    qdp_scratch_trim(&scratch, 0);
    return rc;
}
