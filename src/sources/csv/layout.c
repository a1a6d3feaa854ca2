#include "sources/csv/layout.h"

#include "base/alloc.h"
#include "base/size.h"
#include "sources/csv/decimal.h"
#include "sources/csv/numbering.h"

typedef qdp_csv_record record;

/* The table as most of its records show it, before the header is known. */
typedef struct {
    const qdp_csv_sample *sample;
    const qdp_source_options *opt;
    const record *begin, *end;
    const record *data; /* the first record that is surely data, or else the last */
    int64_t width;      /* without empty columns at the end */
    int64_t numeric_count;
    bool *numeric;
} shape;

static bool is_usual(const qdp_csv_sample *sample, const record *r) {
    return r->numbers > 0 && r->fields == sample->usual_fields;
}

static qdp_status find_numeric_columns(shape *s, qdp_error *err) {
    for (const record *r = s->begin; r < s->end; r++)
        if (is_usual(s->sample, r)) s->width = qdp_max(s->width, r->used);
    if (!(s->numeric = qdp_calloc((size_t)s->width, sizeof(bool)))) return qdp_fail_alloc(err, s->width);
    for (int64_t column = 0; column < s->width; column++) {
        int64_t numbers = 0, words = 0;
        for (const record *r = s->begin; r < s->end; r++) {
            qdp_cell_kind kind =
                is_usual(s->sample, r) ? qdp_csv_kind_at(s->sample, r, column) : QDP_CELL_EMPTY;
            numbers += qdp_cell_is_number(kind);
            words += kind == QDP_CELL_WORD;
        }
        s->numeric_count += s->numeric[column] = numbers > 0 && numbers >= words;
    }
    return QDP_OK;
}

/* What a record has in the numeric columns. */
typedef struct {
    int64_t numbers, fractions, words;
} contents;

static contents in_numeric_columns(const shape *s, const record *r) {
    contents found = {0};
    for (int64_t column = 0; column < qdp_min(s->width, r->fields); column++) {
        qdp_cell_kind kind = s->numeric[column] ? qdp_csv_kind_at(s->sample, r, column) : QDP_CELL_EMPTY;
        /* Above plain numbers, "true" is a name. */
        if (kind == QDP_CELL_BOOL && r + 1 < s->end &&
            qdp_csv_kind_at(s->sample, r + 1, column) > QDP_CELL_BOOL)
            kind = QDP_CELL_WORD;
        found.numbers += qdp_cell_is_number(kind);
        found.fractions += kind >= QDP_CELL_POINT;
        found.words += kind == QDP_CELL_WORD;
    }
    return found;
}

/* A line such as "Run 2 of the morning", whose numbers do not make it a row. */
static bool is_prose(const shape *s, const record *r) {
    int64_t usual = s->sample->usual_fields;
    bool misfits = s->sample->delimiter == ' ' ? r->fields != usual : r->fields < s->width;
    contents found = in_numeric_columns(s, r);
    return misfits && r->words > r->numbers && (found.words > 0 || found.numbers == 0);
}

/* Such as "1.5x", where there is no other numeric column to show that its line is a row. */
static bool has_mistyped_number(const shape *s, const record *r) {
    if (s->numeric_count != 1 || r->fields != s->sample->usual_fields) return false;
    qdp_csv_field field = qdp_csv_sample_field(s->sample, r->begin);
    for (int64_t column = 0; !s->numeric[column]; column++)
        field = qdp_csv_sample_field(s->sample, field.next);
    const char *digits = field.begin + (field.begin < field.end && *field.begin == '-'), *p = digits;
    while (p < field.end && qdp_csv_is_digit(*p)) p++;
    return p > digits && p + 1 < field.end && *p == '.' && p[1] != ' ';
}

static bool is_surely_data(const shape *s, const record *r) {
    if (has_mistyped_number(s, r)) return true;
    if (r->numbers == 0) return r->fields == 1 && qdp_csv_could_be_numbers(s->sample, r);
    if (r->words == 0) return true;
    contents found = in_numeric_columns(s, r);
    /* But 0 is pandas' name for a column without one. */
    bool starts_with_number =
        qdp_csv_kind_at(s->sample, r, 0) == QDP_CELL_INTEGER && qdp_csv_first_value(s->sample, r) != 0;
    return !is_prose(s, r) && (2 * found.numbers >= s->numeric_count ||
                               ((found.fractions || starts_with_number) && r->used == s->width));
}

/* R's write.table gives no name to the column of row names. */
static bool names_all_but_first(const shape *s, const record *r) {
    const record *row = r + 1;
    if (row == s->end || row->after_gap || r->used != s->width - 1 || r->fields != r->used || r->numbers)
        return false;
    if (row->used != s->width) return false;
    if (!s->numeric[0]) return true;
    bool quoted = qdp_csv_sample_field(s->sample, r->begin).is_quoted &&
                  qdp_csv_sample_field(s->sample, row->begin).is_quoted;
    if (quoted && qdp_csv_first_column_is(s->sample, row, QDP_CELL_INTEGER)) return true;
    return r->fields > 1 &&
           (qdp_csv_first_column_counts(s->sample, row, 0) || qdp_csv_first_column_counts(s->sample, row, 1));
}

static bool could_be_header(const shape *s, const record *r) {
    if (r->words == 0) return false;
    if (names_all_but_first(s, r)) return true;
    if (s->sample->delimiter == ' ') return r->fields == s->width;
    /* Too few names just above the data are an error to report, and no title. */
    if (r->fields < s->width) return r->filled > 1 && r + 1 == s->data && !s->data->after_gap;
    return in_numeric_columns(s, r).words > 0 && 2 * r->filled >= s->width;
}

/* It names every column after any index. */
static bool is_complete(const shape *s, const record *r) {
    int64_t unnamed = 0;
    while (unnamed < r->used && qdp_csv_kind_at(s->sample, r, unnamed) == QDP_CELL_EMPTY) unnamed++;
    return unnamed + r->filled >= s->width;
}

/* Of several lines of words in a row, all but the first could be bad data. */
static const record *find_named_header(const shape *s) {
    for (const record *r = s->data; r > s->begin;) {
        if (!could_be_header(s, --r)) continue;
        while (r > s->begin && (!r->after_gap || r->numbers) && r[-1].fields == r->fields &&
               could_be_header(s, r - 1) && (r[-1].filled >= r->filled || is_complete(s, r - 1)))
            r--;
        return r;
    }
    return NULL;
}

static bool is_title(const shape *s, const record *r) {
    if (r->used == 0) return r > s->begin;
    /* With words in text columns only, it is a row whose numbers are missing. */
    if (r->fields == s->sample->usual_fields && in_numeric_columns(s, r).words == 0) return false;
    return r->numbers == 0 ? r->words > 0 : is_prose(s, r);
}

/* One column of numbers such as 1,05 can pass for two columns of integers. */
static bool could_be_decimal_commas(const shape *s, const record *first) {
    if (s->sample->delimiter != ',' || s->sample->delimiter_is_declared) return false;
    bool hinted = first > s->begin && first[-1].fields == 1 && !first->after_gap;
    for (const record *r = first; r < s->end; r++) {
        qdp_cell_kind kind = qdp_csv_read_cell(r->begin, r->stop).kind;
        if (kind != QDP_CELL_COMMA && kind != QDP_CELL_COMMA_OR_GROUP && kind != QDP_CELL_INTEGER)
            return false;
        const char *comma = memchr(r->begin, ',', (size_t)(r->stop - r->begin));
        hinted |= comma && comma[1] == '0' && comma[2] >= '0' && comma[2] <= '9';
    }
    return hinted && s->width == 2;
}

static qdp_status fail_ambiguous(const shape *s, const record *r, const char *doubt, qdp_error *err) {
    return qdp_fail(err, QDP_ERR_DATA, "line %" PRId64 " (%s) is ambiguous: %s",
                    qdp_csv_lines_above(s->sample, r->begin) + 1, qdp_csv_printable(r->begin, r->stop).text,
                    doubt);
}

/* The columns end with the last that the header or any row uses. */
static int64_t count_columns(const shape *s, const record *first) {
    int64_t used = qdp_max(first->used, 1);
    for (const record *r = first + 1; r < s->end; r++) used = qdp_max(used, r->used);
    return qdp_min(used, first->fields);
}

static void use_header(const shape *s, const record *header, qdp_csv_layout *layout) {
    layout->titles_end = layout->names = header->begin;
    layout->body = header->next;
    layout->first_row = (size_t)(header + 1 - s->begin);
    layout->has_row_names = s->width > 0 && names_all_but_first(s, header);
    layout->columns = count_columns(s, header) + layout->has_row_names;
}

/* Whether the line at `names` has one for each column. Prose splits at blanks, so numbers in it must be all
 * but the first of three or more fields, or all. */
static bool has_names_for(const shape *s, const char *names, int64_t columns, bool may_omit_first) {
    int64_t count = 0, used = 0, numbers = 0;
    bool starts_with_number = false;
    for (qdp_csv_field field = {.next = names}; !field.is_last; count++) {
        field = qdp_csv_field_at(field.next, qdp_csv_find_break(field.next), s->sample->delimiter);
        qdp_cell_kind kind = qdp_csv_read_cell(field.begin, field.end).kind;
        if (field.is_runaway || (count == 0 && kind == QDP_CELL_EMPTY && !may_omit_first)) return false;
        if (kind != QDP_CELL_EMPTY) used = count + 1;
        numbers += qdp_cell_is_number(kind);
        starts_with_number |= count == 0 && numbers;
    }
    return used == columns && (s->sample->delimiter != ' ' || numbers == 0 || numbers == columns ||
                               (columns >= 3 && numbers == columns - 1 && !starts_with_number));
}

/* np.savetxt writes its header as a comment, and a header of numbers is marked so. */
static void find_commented_header(const shape *s, qdp_csv_layout *layout) {
    const char *last = NULL;
    for (const char *p = s->sample->begin; p < layout->body;
         p = qdp_csv_after_break(qdp_csv_find_break(p), layout->body))
        if (!qdp_csv_is_break(*p)) last = p;
    if (!last || *last != '#') return;
    const char *names =
        last[1] == s->sample->delimiter && last[1] != ' ' && last[1] != '\t' ? last : last + 1;
    if (!has_names_for(s, names, layout->columns, last[1] == ' ')) return;
    layout->titles_end = last;
    layout->names = names;
    layout->names_are_a_comment = true;
}

static void use_row(const shape *s, const record *first, qdp_csv_layout *layout) {
    *layout = (qdp_csv_layout){.titles_end = first->begin,
                               .body = first->begin,
                               .first_row = (size_t)(first - s->begin),
                               .columns = count_columns(s, first)};
}

/* Makes `first` the first row, and says whether it may be a header after all. */
static qdp_csv_verdict start_at(const shape *s, const record *first, qdp_csv_layout *layout) {
    use_row(s, first, layout);
    find_commented_header(s, layout);
    if (layout->names) return QDP_CSV_IS_DATA;
    return qdp_csv_judge_numbers(s->sample, first, in_numeric_columns(s, first).words > 0);
}

static qdp_status fail_numbered(const shape *s, const record *r, qdp_error *err) {
    return fail_ambiguous(
        s, r,
        "it may be a header of numbers or a row of data. Set `header` (--header) to true if "
        "it is a header, or to false if it is data",
        err);
}

static const record *skip_titles(const shape *s) {
    const record *first = s->begin;
    while (!s->opt->has_skip && first < s->data && is_title(s, first)) first++;
    return first;
}

/* A spreadsheet pads a title, or the names of groups of columns, to the width of the table. Over a header of
 * numbers, such a line would pass for the header or for a row of nulls. */
static bool has_only_padded_lines_above_data(const shape *s, const record *header) {
    if (header ? is_complete(s, header) || names_all_but_first(s, header) : skip_titles(s) == s->data)
        return false;
    for (const record *r = s->begin; r < s->data; r++)
        if (r->numbers || r->filled >= s->width) return false;
    return true;
}

/* `first` is the first line of the table, and no header of words. */
static qdp_status lay_out_unnamed(const shape *s, const record *first, qdp_csv_layout *layout,
                                  qdp_error *err) {
    qdp_csv_verdict verdict = QDP_CSV_IS_DATA;
    if (s->opt->header == QDP_HEADER_ABSENT)
        use_row(s, first, layout);
    else
        verdict = start_at(s, first, layout);
    if (s->opt->header == QDP_HEADER_PRESENT && !layout->names) {
        use_header(s, first, layout);
        return QDP_OK;
    }
    if (verdict == QDP_CSV_IS_AMBIGUOUS) return fail_numbered(s, first, err);
    if (verdict == QDP_CSV_IS_HEADER) {
        use_header(s, first, layout);
        layout->names_are_numbers = true;
        return QDP_OK;
    }
    layout->row_could_be_names = s->opt->header == QDP_HEADER_GUESS && !layout->names &&
                                 qdp_csv_could_be_pandas_header(s->sample, first);
    if (could_be_decimal_commas(s, first))
        return fail_ambiguous(s, first,
                              "its comma may be a decimal mark or a delimiter. Set `delimiter` (--delimiter) "
                              "to \";\" for one column, or to \",\" for two",
                              err);
    return QDP_OK;
}

/* Without a number, the widest line is a header, over no rows or over rows that are of no use. */
static const record *find_widest(const shape *s) {
    const record *widest = s->begin;
    for (const record *r = s->begin; r < s->end; r++)
        if (r->fields > widest->fields) widest = r;
    return widest->words ? widest : NULL;
}

static qdp_status lay_out(const shape *s, qdp_csv_layout *layout, qdp_error *err) {
    const record *header = s->width ? find_named_header(s) : find_widest(s);
    if (header && s->opt->has_skip) header = s->begin;
    if (s->width && !s->opt->has_skip && has_only_padded_lines_above_data(s, header)) {
        bool is_doubtful = start_at(s, s->data, layout) != QDP_CSV_IS_DATA;
        if (is_doubtful && s->opt->header == QDP_HEADER_GUESS) return fail_numbered(s, s->data, err);
        if (layout->names && s->opt->header == QDP_HEADER_GUESS) return QDP_OK;
        if (is_doubtful || layout->names) return lay_out_unnamed(s, s->data, layout, err);
    }
    if (!header) return lay_out_unnamed(s, skip_titles(s), layout, err);
    if (s->opt->header == QDP_HEADER_ABSENT) return lay_out_unnamed(s, header, layout, err);
    *layout =
        (qdp_csv_layout){.names_could_be_a_row = s->numeric_count == 1 && s->opt->header == QDP_HEADER_GUESS};
    use_header(s, header, layout);
    return QDP_OK;
}

/* Only a header that is known to be one may repeat, and only if no row could be the same by chance. */
static void find_repeatable(const shape *s, qdp_csv_layout *layout) {
    bool is_known = s->opt->header == QDP_HEADER_PRESENT || layout->names_are_numbers;
    if (!is_known || layout->names_are_a_comment) return;
    const record *header = s->begin + layout->first_row - 1;
    if (qdp_csv_is_unlike_rows(s->sample, header)) layout->repeatable = header;
}

qdp_status qdp_csv_find_layout(const qdp_csv_sample *sample, const qdp_source_options *opt,
                               qdp_csv_layout *layout, qdp_error *err) {
    if (sample->count == 0)
        return qdp_fail(err, QDP_ERR_DATA, "the file is empty but for blank lines and comments");
    shape s = {
        .sample = sample, .opt = opt, .begin = sample->records, .end = sample->records + sample->count};
    QDP_TRY(find_numeric_columns(&s, err));
    for (s.data = s.begin; s.data < s.end - 1 && s.width && !is_surely_data(&s, s.data);) s.data++;
    qdp_status rc = lay_out(&s, layout, err);
    if (!rc) find_repeatable(&s, layout);
    /* Blank lines at the top of a single column may be nulls. */
    if (!rc && opt->has_skip && !layout->names) layout->body = layout->titles_end = sample->begin;
    free(s.numeric);
    return rc;
}
