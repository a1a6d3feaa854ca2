#include "sources/csv/foreign.h"

#include <strings.h>

#include "base/error.h"
#include "sources/csv/cell.h"
#include "sources/csv/decimal.h"
#include "sources/csv/fields.h"

#define DIGITS "0123456789"
enum { MOST_LINES = 100 };

static bool starts_with(const char *p, const char *word) {
    return strncasecmp(qdp_csv_skip_blanks(p, ' '), word, strlen(word)) == 0;
}

static const char *next_line(const qdp_csv_excerpt *excerpt, const char *p) {
    return qdp_csv_after_break(qdp_csv_find_break(p), excerpt->end);
}

static bool is_matrix_market(const char *p) {
    static const char banner[] = "MatrixMarket";
    size_t signs = strspn(p, "%");
    if (signs == 0 || !starts_with(p + signs, banner)) return false;
    p = qdp_csv_skip_blanks(p + signs, ' ') + strlen(banner);
    return starts_with(p, "matrix") || starts_with(p, "vector");
}

static bool is_number(const char *begin, const char *end) {
    return qdp_csv_read_cell(begin, end).kind > QDP_CELL_BOOL;
}

/* One number, or whole numbers with commas between them. */
static bool is_label(const qdp_csv_field *field) {
    if (is_number(field->begin, field->end)) return true;
    return field->begin + strspn(field->begin, DIGITS ",") >= field->end && qdp_csv_is_digit(*field->begin) &&
           field->end[-1] != ',';
}

/* Such as 9:30, 45:07 or 1:23.45. */
static bool could_be_time(const char *colon, const char *end) {
    return strspn(colon + 1, DIGITS) == 2 && colon[1] <= '5' && (colon + 3 == end || colon[3] == '.');
}

/* ---- LIBSVM ---- */

/* What a line shows, if it is a label, perhaps qid:N, pairs of index:value, and perhaps a comment. */
typedef struct {
    bool is_other, is_cut;
    bool has_sign; /* of LIBSVM alone: a label such as +1, a qid, or a value that no time or score has */
    int64_t pairs;
    int64_t times, in_place,
        rising; /* pairs that could be times, have their place as index, or a higher one */
} line_shape;

static line_shape judge_line(const qdp_csv_excerpt *excerpt, const char *line) {
    line_shape shape = {0};
    double last_index = -1;
    qdp_csv_field field = {.next = line};
    for (bool is_first = true; !field.is_last; is_first = false) {
        field = qdp_csv_field_at(field.next, excerpt->end, ' ');
        if (*field.begin == '#' || field.begin == field.end) break;
        shape.is_cut = field.end == excerpt->end;
        if ((is_first && is_label(&field)) || starts_with(field.begin, "qid:")) {
            shape.has_sign |= !is_first || starts_with(field.begin, "+1 ");
            continue;
        }
        const char *colon = field.begin + strspn(field.begin, DIGITS);
        if (colon == field.begin || *colon != ':' || !is_number(colon + 1, field.end)) {
            shape.is_other = !shape.is_cut;
            break;
        }
        double index = qdp_csv_read_cell(field.begin, colon).value;
        bool is_time = could_be_time(colon, field.end);
        shape.pairs++;
        shape.times += is_time;
        shape.in_place += index == (double)shape.pairs && *field.begin != '0';
        shape.rising += index > last_index;
        shape.has_sign |= !is_time && colon + 1 + strspn(colon + 1, DIGITS) < field.end;
        last_index = index;
    }
    return shape;
}

static bool is_surely_libsvm(const line_shape *shape) {
    if (shape->has_sign) return true;
    if (shape->pairs < 2) return false;
    if (shape->times == shape->pairs) return shape->in_place == shape->pairs;
    return shape->pairs > 2 || shape->rising == shape->pairs;
}

typedef enum { NOT_LIBSVM, PERHAPS_LIBSVM, SURELY_LIBSVM } verdict;

static verdict judge_libsvm(const qdp_csv_excerpt *excerpt) {
    int paired = 0, sure = 0, times = 0, in_place = 0, others = 0;
    int64_t first_pairs = 0;
    bool is_ragged = false, has_header = false;
    for (const char *p = excerpt->begin; p < excerpt->end && paired + others < MOST_LINES;
         p = next_line(excerpt, p)) {
        line_shape shape = judge_line(excerpt, p);
        if (shape.is_other) {
            has_header |= paired == 0 && !qdp_csv_is_digit(*qdp_csv_skip_blanks(p, ' '));
            others++;
        } else if (shape.pairs > 0) {
            if (paired++ == 0) first_pairs = shape.pairs;
            is_ragged |= shape.pairs != first_pairs && !shape.is_cut;
            sure += is_surely_libsvm(&shape);
            times += shape.times == shape.pairs;
            in_place += shape.in_place == shape.pairs;
        }
    }
    if (paired <= others || (times == paired && in_place < paired && 2 * sure < paired)) return NOT_LIBSVM;
    if (is_ragged) return SURELY_LIBSVM; /* it is no table either */
    if (has_header) return 2 * sure >= paired ? PERHAPS_LIBSVM : NOT_LIBSVM;
    return 2 * sure >= paired ? SURELY_LIBSVM : PERHAPS_LIBSVM;
}

/* ---- Other formats of a label and then key:value, such as libFFM's and Vowpal Wabbit's ---- */

/* What a line shows, if it begins with a number. */
typedef struct {
    int64_t leading, later; /* plain numbers before anything else, and after */
    int64_t keyed;          /* numbers after a key and a colon, which could be no times */
    bool has_bar;
    bool has_namespace; /* a bar with a blank before it and a letter after it */
    bool has_sign;      /* a keyed fraction, or field:index:value, which no address or place has */
    bool is_row;        /* with a delimiter of its own, or a number alone between bars */
} keyed_line;

static void judge_word(keyed_line *line, const char *word, const char *end) {
    const char *value = end;
    while (value > word && value[-1] != ':') value--;
    if (value <= word + 1 || !is_number(value, end)) return;
    if (qdp_csv_is_digit(value[-2]) && could_be_time(value - 1, end)) return;
    bool has_fraction = value + strspn(value, "+-" DIGITS) < end;
    bool is_triple = word + strspn(word, DIGITS ":") >= value && word + strspn(word, DIGITS) < value - 1;
    line->keyed++;
    line->has_sign |= has_fraction || is_triple;
}

static bool is_label_and_keys(const char *p) {
    enum { MOST_LEADING = 3 }; /* a label, its weight and a first guess */
    keyed_line line = {0};
    bool is_leading = true, follows_bar = false;
    for (const char *begin = p, *stop = qdp_csv_find_break(p);
         p < stop && !line.is_row && line.leading <= MOST_LEADING;) {
        const char *end = p + strcspn(p, " \t|\r\n");
        if (end == p) {
            if (*p == '|') {
                line.has_namespace |=
                    !line.has_bar && p > begin && p[-1] == ' ' && p[1] >= 'A' && p[1] <= 'z';
                line.has_bar = follows_bar = true;
                is_leading = false;
            }
            p++;
            continue;
        }
        bool is_plain = is_number(p, end), ends_field = strchr("|\r\n", end[strspn(end, " \t")]) != NULL;
        is_leading &= is_plain;
        line.leading += is_leading;
        line.later += is_plain && !is_leading;
        line.is_row = p + strcspn(p, ",;\" \t|\r\n") < end || (is_plain && follows_bar && ends_field);
        judge_word(&line, p, end);
        follows_bar = false;
        p = end;
    }
    if (line.is_row || line.leading == 0 || line.leading > (line.has_bar ? MOST_LEADING : 1)) return false;
    if (line.has_bar)
        return line.has_namespace || (line.keyed > line.later && (line.has_sign || line.keyed > 1));
    return line.later == 0 && line.keyed > 1 && line.has_sign;
}

/* Such a file has no header. */
static bool holds_labels_and_keys(const qdp_csv_excerpt *excerpt) {
    int lines = 0, keyed = 0;
    for (const char *p = excerpt->begin; p < excerpt->end && lines < MOST_LINES; p = next_line(excerpt, p)) {
        p = qdp_csv_skip_blanks(p, ' ');
        if (strchr("#\r\n", *p)) continue;
        if (lines++ == 0 && !is_number(p, p + strcspn(p, " \t|\r\n"))) return false;
        keyed += is_label_and_keys(p);
    }
    return 2 * keyed > lines;
}

/* ---- sktime ---- */

static bool is_time_series(const qdp_csv_excerpt *excerpt) {
    static const char *const tags[] = {"@problemName ", "@classLabel ", "@targetLabel ", "@univariate "};
    for (const char *p = excerpt->begin; p < excerpt->end; p = next_line(excerpt, p)) {
        if (!strchr("#%@\r\n", *qdp_csv_skip_blanks(p, ' '))) break;
        for (size_t i = 0; i < QDP_COUNTOF(tags); i++)
            if (starts_with(p, tags[i])) return true;
    }
    return false;
}

qdp_status qdp_csv_refuse_other_formats(const qdp_csv_excerpt *excerpt, const qdp_source_options *opt,
                                        bool *may_be_libsvm, qdp_error *err) {
    if (is_matrix_market(qdp_csv_skip_blanks(excerpt->begin, ' ')))
        return qdp_fail(err, QDP_ERR_UNSUPPORTED, QDP_NEEDS_PYTHON("a MatrixMarket file"));
    /* Named columns, or another delimiter, are no guess that could go wrong. */
    if (opt->columns) return QDP_OK;
    if (is_time_series(excerpt))
        return qdp_fail(err, QDP_ERR_DATA,
                        "this is a .ts file of time series, in which colons part the channels and the label; "
                        "load it with sktime or aeon, and pass the array");
    if (opt->delimiter && *opt->delimiter != ' ') return QDP_OK;
    verdict found = judge_libsvm(excerpt);
    *may_be_libsvm = found == PERHAPS_LIBSVM;
    if (found == NOT_LIBSVM && holds_labels_and_keys(excerpt))
        return qdp_fail(
            err, QDP_ERR_DATA,
            "its lines hold a label and then features such as key:value, as libFFM and Vowpal Wabbit "
            "files do, and only the label would be read; save it as LIBSVM or as a table. If it is a "
            "table, name the features with `columns` (--columns)");
    if (found != SURELY_LIBSVM) return QDP_OK;
    return qdp_fail(err, QDP_ERR_UNSUPPORTED,
                    QDP_NEEDS_PYTHON("a LIBSVM (SVMlight) file of index:value pairs"));
}
