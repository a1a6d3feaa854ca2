#include "sources/csv/remarks.h"

#include "sources/notes.h"

enum { MOST_TITLE_NOTES = 100 };

static qdp_status note_titles(qdp_source *source, const qdp_csv_sample *sample, const char *end,
                              qdp_error *err) {
    int64_t line = qdp_csv_lines_above(sample, sample->begin), skipped = 0;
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

static qdp_status note_comments(qdp_csv_table *table, const qdp_csv_sample *sample, const char *body,
                                qdp_error *err) {
    bool comments = false;
    const char *hash_row = NULL;
    /* A comment after the last record may be a row too, now that the first column is known. */
    for (qdp_csv_line line = {.next = body}; line.next < sample->excerpt.end;) {
        const char *p = line.next;
        bool hash = *qdp_csv_skip_blanks(p, sample->delimiter) == '#';
        line = qdp_csv_line_at(&table->dialect, p, sample->excerpt.end);
        if (line.next == sample->excerpt.end && sample->excerpt.to < table->text.end) break;
        comments |= hash && !line.is_row;
        if (hash && line.is_row && !hash_row) hash_row = p;
    }
    if (comments)
        QDP_TRY(qdp_source_add_note(
            &table->source, err,
            "lines that start with # are skipped as comments, unless they could be rows"));
    if (!hash_row || !table->dialect.text_first) return QDP_OK;
    return qdp_source_add_note(&table->source, err,
                               "line %" PRId64
                               " starts with # but could be a row, so it is read as one, as is any like it",
                               qdp_csv_lines_above(sample, hash_row) + 1);
}

qdp_status qdp_csv_remark_on_layout(qdp_csv_table *table, const qdp_csv_sample *sample,
                                    const qdp_csv_layout *layout, const qdp_source_options *opt,
                                    qdp_error *err) {
    qdp_source *source = &table->source;
    QDP_TRY(note_titles(source, sample, layout->titles_end, err));
    if (sample->may_be_libsvm)
        QDP_TRY(qdp_source_add_warning(source, err,
                                       "the fields such as 1:2 are taken for text, but this may be a LIBSVM "
                                       "(SVMlight) file; if so, pass "
                                       "the matrix from sklearn.datasets.load_svmlight_file(path), and if it "
                                       "is none, name the features with `columns` (--columns)"));
    if (layout->row_could_be_names) {
        const qdp_csv_record *row = &sample->records[layout->first_row];
        QDP_TRY(qdp_source_add_warning(
            source, err,
            "line %" PRId64 " (%s) is read as a row, but pandas could have written it as a header; set "
            "`header` (--header) to true if it is one, or else to false",
            qdp_csv_lines_above(sample, row->begin) + 1, qdp_csv_printable(row->begin, row->stop).text));
    }
    if (!layout->names && opt->header == QDP_HEADER_GUESS)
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
                                    qdp_csv_lines_above(sample, layout->names) + 1));
    if (layout->names_could_be_a_row)
        QDP_TRY(qdp_source_add_note(source, err,
                                    "line %" PRId64
                                    " has a word above the only numeric column, so it is taken for a header",
                                    table->lines_above));
    return note_comments(table, sample, layout->body, err);
}

qdp_status qdp_csv_remark_on_gaps(qdp_csv_table *table, qdp_csv_gaps gaps, qdp_error *err) {
    qdp_source *source = &table->source;
    if (gaps.blanks && table->dialect.fields == 1 && !table->is_arff)
        QDP_TRY(qdp_source_add_warning(source, err,
                                       "the blank lines in column '%s' are left out (%" PRId64
                                       " in all), but may be nulls; set `nulls` (--nulls) to zero to make "
                                       "each a row",
                                       qdp_printable_string(source->columns.items[0].name).text,
                                       gaps.blanks));
    if (!gaps.headers) return QDP_OK;
    if (!table->header_is_guessed)
        return qdp_source_add_note(source, err, "skipped the copies of the header (%" PRId64 " in all)",
                                   gaps.headers);
    return qdp_source_add_warning(source, err,
                                  "line %" PRId64 " is taken for a header, and its copies further down are "
                                  "left out (%" PRId64
                                  " in all); set `header` (--header) to true if it is one, or else to false",
                                  table->lines_above, gaps.headers);
}
