#include "sources/csv/foreign.h"

#include <strings.h>

#include "sources/csv/cell.h"
#include "sources/csv/decimal.h"
#include "sources/csv/fields.h"

enum { MOST_LINES = 100 };

static bool starts_with(const char *p, const char *word) {
    return strncasecmp(qdp_csv_skip_blanks(p, ' '), word, strlen(word)) == 0;
}

static const char *next_line(const qdp_csv_excerpt *excerpt, const char *p) {
    return qdp_csv_after_break(qdp_csv_find_break(p), excerpt->end);
}

static bool is_arff(const qdp_csv_excerpt *excerpt) {
    const char *p = excerpt->begin;
    while (p < excerpt->end && (starts_with(p, "%") || qdp_csv_is_break(*qdp_csv_skip_blanks(p, ' '))))
        p = next_line(excerpt, p);
    return starts_with(p, "@relation");
}

static qdp_status refuse_arff(const qdp_csv_excerpt *excerpt, qdp_error *err) {
    const char *p = excerpt->begin;
    while (p < excerpt->end && !starts_with(p, "@data")) p = next_line(excerpt, p);
    qdp_error_set(err, QDP_ERR_DATA, 0, -1, "pass what scipy.io.arff.loadarff(path) gives, as a data frame");
    if (p < excerpt->end)
        qdp_error_prefix(err,
                         "set `skip` (--skip) to %" PRId64
                         " and `header` (--header) to false to read its rows as CSV, or ",
                         qdp_csv_count_breaks(excerpt->begin, p) + 1);
    qdp_error_prefix(err, "this is an ARFF file, which qdp does not read; ");
    return QDP_ERR_DATA;
}

static bool is_number(const char *begin, const char *end) {
    return qdp_csv_read_cell(begin, end).kind > QDP_CELL_BOOL;
}

/* One number, or several with commas between them. */
static bool is_label(const qdp_csv_field *field) {
    return strspn(field->begin, "0123456789+-.,eE") >= (size_t)(field->end - field->begin);
}

/* 9:30 is more likely a time than feature 9, unless it stands where feature 9 would. */
static bool could_be_time(const qdp_csv_field *field, const char *colon, int64_t place) {
    double hour = qdp_csv_read_cell(field->begin, colon).value;
    return field->end - colon == 3 && colon[1] >= '0' && colon[1] <= '5' && qdp_csv_is_digit(colon[2]) &&
           hour <= 24 && (*field->begin == '0' || hour != (double)place);
}

typedef enum { LINE_OTHER, LINE_NEUTRAL, LINE_TIMES, LINE_PAIRS, LINE_KINDS } line_kind;

/* A line of LIBSVM is a label, perhaps qid:N, pairs of index:value, and perhaps a comment. */
static line_kind judge_line(const qdp_csv_excerpt *excerpt, const char *line) {
    line_kind kind = LINE_NEUTRAL;
    qdp_csv_field field = {.next = line};
    for (int64_t place = 0; !field.is_last; place++) {
        field = qdp_csv_field_at(field.next, excerpt->end, ' ');
        if (*field.begin == '#') break;
        if ((place == 0 && is_label(&field)) || starts_with(field.begin, "qid:")) continue;
        const char *colon = field.begin + strspn(field.begin, "0123456789");
        /* The excerpt may cut the last field. */
        if (colon == field.begin || *colon != ':' || !is_number(colon + 1, field.end))
            return field.end == excerpt->end ? kind : LINE_OTHER;
        if (kind != LINE_PAIRS) kind = could_be_time(&field, colon, place) ? LINE_TIMES : LINE_PAIRS;
    }
    return kind;
}

static bool is_libsvm(const qdp_csv_excerpt *excerpt) {
    int lines[LINE_KINDS] = {0};
    const char *p = excerpt->begin;
    for (int count = 0; p < excerpt->end && count < MOST_LINES; p = next_line(excerpt, p)) {
        line_kind kind = judge_line(excerpt, p);
        lines[kind]++;
        count += kind != LINE_NEUTRAL;
    }
    return lines[LINE_PAIRS] > 0 && lines[LINE_PAIRS] + lines[LINE_TIMES] > lines[LINE_OTHER];
}

qdp_status qdp_csv_refuse_other_formats(const qdp_csv_excerpt *excerpt, const qdp_source_options *opt,
                                        qdp_error *err) {
    if (starts_with(excerpt->begin, "%%MatrixMarket") || starts_with(excerpt->begin, "%MatrixMarket"))
        return qdp_fail(err, QDP_ERR_DATA,
                        "this is a MatrixMarket file, which qdp does not read; pass scipy.io.mmread(path)");
    if (is_arff(excerpt)) return refuse_arff(excerpt, err);
    /* Named columns, or another delimiter, are no guess that could go wrong. */
    if (opt->columns || (opt->delimiter && *opt->delimiter != ' ') || !is_libsvm(excerpt)) return QDP_OK;
    return qdp_fail(
        err, QDP_ERR_DATA,
        "this is a LIBSVM (SVMlight) file of index:value pairs, which qdp does not read; pass the "
        "matrix from sklearn.datasets.load_svmlight_file(path)");
}
