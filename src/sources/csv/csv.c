/* Opens a CSV or TSV file. */
#include "base/alloc.h"
#include "sources/csv/decimal.h"
#include "sources/csv/ending.h"
#include "sources/csv/schema.h"
#include "sources/formats.h"

#define SAMPLE_BYTES (64 * QDP_KIB)
#define CHUNK_BYTES (128 * QDP_KIB) /* stays in a core's cache from reading to parsing */
#define REMOTE_CHUNK_BYTES (4 * QDP_MIB)
enum { LINES_PER_CHUNK = 8, MOST_TITLE_NOTES = 100 };

static void destroy_table(qdp_source *source) {
    qdp_csv_table *table = (qdp_csv_table *)source;
    qdp_file_release(table->text.file);
    free(table->feature_of);
    free(table->chunks);
}

static const qdp_source_ops csv_ops = {
    .scan_begin = qdp_csv_scan_begin,
    .scan_next = qdp_csv_scan_next,
    .scan_read = qdp_csv_scan_read,
    .scan_end = free,
    .destroy = destroy_table,
    .count = qdp_csv_count,
    .estimate = qdp_csv_estimate,
    .read_labels = qdp_csv_read_labels,
};

static qdp_status note_titles(qdp_source *source, const qdp_csv_sample *sample, const char *end,
                              qdp_error *err) {
    int64_t line = sample->delimiter_is_declared, skipped = 0;
    for (const char *p = sample->begin, *stop; p < end; p = qdp_csv_after_break(stop, end)) {
        stop = qdp_csv_find_break(p);
        line++;
        const char *last = stop;
        while (last > p && (last[-1] == sample->delimiter || qdp_csv_is_blank(last[-1], sample->delimiter)))
            last--;
        if (last > p && ++skipped <= MOST_TITLE_NOTES)
            QDP_TRY(qdp_source_add_note(source, err, "skipped line %" PRId64 ", a %s: %s", line,
                                        *p == '#' ? "comment" : "title", qdp_csv_printable(p, last).text));
    }
    if (skipped <= MOST_TITLE_NOTES) return QDP_OK;
    return qdp_source_add_note(source, err, "skipped %" PRId64 " more lines above the table",
                               skipped - MOST_TITLE_NOTES);
}

static qdp_status note_gaps(qdp_csv_table *table, const qdp_csv_sample *sample, const char *body,
                            qdp_error *err) {
    bool blanks = false, comments = false;
    const char *hash_row = NULL;
    /* A comment after the last record may be a row too, now that the first column is known. */
    for (qdp_csv_line line = {.next = body}; line.next < sample->window.end;) {
        const char *p = line.next;
        bool hash = *qdp_csv_skip_blanks(p, sample->delimiter) == '#';
        line = qdp_csv_line_at(&table->dialect, p, sample->window.end);
        if (line.next == sample->window.end && sample->window.to < table->text.end) break;
        if (hash || p < sample->records[sample->count - 1].next)
            *(hash ? &comments : &blanks) |= !line.is_row;
        if (hash && line.is_row && !hash_row) hash_row = p;
    }
    if (comments)
        QDP_TRY(qdp_source_add_note(
            &table->source, err,
            "lines that start with # are skipped as comments, unless they could be rows"));
    if (hash_row && table->dialect.text_first)
        QDP_TRY(qdp_source_add_note(&table->source, err,
                                    "line %" PRId64
                                    " starts with # but could be a row, so it is read as one, as is "
                                    "any like it; delete those that are comments",
                                    qdp_csv_count_breaks(sample->window.begin, hash_row) + 1));
    if (!blanks || table->dialect.fields > 1) return QDP_OK;
    return qdp_source_add_note(&table->source, err,
                               "blank lines are skipped; with nulls set to \"zero\" each is a row");
}

static qdp_status note_layout(qdp_csv_table *table, const qdp_csv_sample *sample,
                              const qdp_csv_layout *layout, qdp_error *err) {
    qdp_source *source = &table->source;
    QDP_TRY(note_titles(source, sample, layout->titles_end, err));
    if (!layout->names)
        QDP_TRY(
            qdp_source_add_note(source, err, "there is no header, so the columns are named 0, 1 and so on"));
    if (!layout->names && sample->records[layout->first_row].fields > layout->columns)
        QDP_TRY(qdp_source_add_note(source, err,
                                    "the rows end with a delimiter, which is not taken for a column"));
    if (layout->names_are_numbers)
        QDP_TRY(qdp_source_add_note(source, err,
                                    "line %" PRId64 " numbers the columns, so it is taken for a header",
                                    table->lines_above));
    if (layout->names_are_a_comment)
        QDP_TRY(qdp_source_add_note(source, err,
                                    "line %" PRId64
                                    " is a comment with a field for each column, so it is taken for a header",
                                    qdp_csv_count_breaks(sample->window.begin, layout->names) + 1));
    if (layout->names_could_be_a_row)
        QDP_TRY(qdp_source_add_note(source, err,
                                    "line %" PRId64
                                    " has a word above the only numeric column, so it is taken for a header",
                                    table->lines_above));
    return note_gaps(table, sample, layout->body, err);
}

static bool starts_with_text(const qdp_csv_sample *sample, const qdp_csv_layout *layout) {
    return layout->first_row < sample->count && layout->columns > 1 &&
           qdp_csv_kind_at(sample, &sample->records[layout->first_row], 0) == QDP_CELL_WORD;
}

static void take_layout(qdp_csv_table *table, const qdp_csv_sample *sample, const qdp_csv_layout *layout) {
    table->dialect = (qdp_csv_dialect){
        .delimiter = sample->delimiter,
        .fields = layout->columns,
        .text_first = starts_with_text(sample, layout),
        .blank_is_row = layout->columns == 1 && table->nulls == QDP_NULLS_ZERO,
    };
    table->has_header = layout->names != NULL;
    table->text.begin = qdp_csv_offset_of(&table->text, &sample->window, layout->body);
    table->lines_above = qdp_csv_count_breaks(sample->window.begin, layout->body);
    for (size_t i = layout->first_row; i < sample->count; i++)
        table->longest_line = qdp_max(
            table->longest_line, (sample->records[i].next - sample->records[i].begin) * table->text.unit);
}

static qdp_status inspect_sample(qdp_csv_table *table, const qdp_csv_sample *sample,
                                 const qdp_source_options *opt, qdp_scratch *scratch, qdp_error *err) {
    qdp_csv_layout layout;
    QDP_TRY(qdp_csv_find_layout(sample, &layout, err));
    take_layout(table, sample, &layout);
    QDP_TRY(note_layout(table, sample, &layout, err));
    QDP_TRY(qdp_csv_trim_ending(table, sample, err));
    return qdp_csv_make_schema(table, sample, &layout, opt, scratch, err);
}

static qdp_status prepare_reading(qdp_csv_table *table, int64_t chunk_bytes, qdp_error *err) {
    const qdp_columns *columns = &table->source.columns;
    if (!(table->feature_of = qdp_calloc(columns->count, sizeof(int))))
        return qdp_fail_alloc(err, columns->count * sizeof(int));
    size_t distinct = 0;
    for (size_t i = 0; i < columns->count; i++)
        distinct += (table->feature_of[i] = columns->items[i].feature) >= 0;
    table->has_repeats = distinct < columns->feature_count;
    table->chunk_bytes =
        qdp_round_up(qdp_max(chunk_bytes, LINES_PER_CHUNK * table->longest_line), table->text.unit);
    table->chunk_count = qdp_ceil_div(table->text.end - table->text.begin, table->chunk_bytes);
    table->source.rows = table->chunk_count ? -1 : 0; /* so that a bare header agrees with any other part */
    table->source.width = (int64_t)columns->feature_count;
    table->source.dtype = QDP_FLOAT64;
    return QDP_OK;
}

qdp_status qdp_csv_open_sized(qdp_file *file, const qdp_source_options *opt, int64_t sample_bytes,
                              int64_t chunk_bytes, qdp_source **out, qdp_error *err) {
    qdp_csv_prepare_decimals();
    QDP_TRY(qdp_source_create(&csv_ops, sizeof(qdp_csv_table), "csv", qdp_file_name(file), out, err));
    qdp_csv_table *table = (qdp_csv_table *)*out;
    table->nulls = opt->nulls;
    qdp_scratch scratch = {0};
    qdp_csv_sample sample = {0};
    qdp_status rc = qdp_csv_text_open(qdp_file_retain(file), &table->text, err);
    if (!rc) rc = qdp_csv_take_sample(&table->text, sample_bytes, &scratch, &sample, err);
    if (!rc) rc = inspect_sample(table, &sample, opt, &scratch, err);
    if (!rc) rc = prepare_reading(table, chunk_bytes, err);
    qdp_csv_sample_clear(&sample);
    qdp_scratch_trim(&scratch, 0);
    if (rc) {
        qdp_source_destroy(*out);
        *out = NULL;
    }
    return rc;
}

qdp_status qdp_csv_open(qdp_file *file, const qdp_source_options *opt, qdp_source **out, qdp_error *err) {
    return qdp_csv_open_sized(file, opt, SAMPLE_BYTES,
                              qdp_file_is_remote(file) ? REMOTE_CHUNK_BYTES : CHUNK_BYTES, out, err);
}
