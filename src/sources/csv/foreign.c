#include "sources/csv/foreign.h"

#include <strings.h>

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

qdp_status qdp_csv_refuse_other_formats(const qdp_csv_excerpt *excerpt, const qdp_source_options *opt,
                                        bool *may_be_libsvm, qdp_error *err) {
    if (is_matrix_market(qdp_csv_skip_blanks(excerpt->begin, ' ')))
        return qdp_fail(err, QDP_ERR_UNSUPPORTED, QDP_NEEDS_PYTHON("a MatrixMarket file"));
    /* Named columns, or another delimiter, are no guess that could go wrong. */
    if (opt->columns || (opt->delimiter && *opt->delimiter != ' ')) return QDP_OK;
    verdict found = judge_libsvm(excerpt);
    *may_be_libsvm = found == PERHAPS_LIBSVM;
    if (found != SURELY_LIBSVM) return QDP_OK;
    return qdp_fail(err, QDP_ERR_UNSUPPORTED,
                    QDP_NEEDS_PYTHON("a LIBSVM (SVMlight) file of index:value pairs"));
}
