#include "sources/csv/arff.h"

#include <strings.h>

#include "base/alloc.h"
#include "sources/csv/cell.h"
#include "sources/limits.h"
#include "sources/notes.h"

/* ---- Rows ---- */

/* The quote on the same line that closes the one at p, or NULL. A backslash makes the next character text. */
static const char *find_closing_quote(const char *p) {
    char quote = *p;
    for (p++; !qdp_csv_is_break(*p); p++) {
        bool is_pair = (*p == '\\' && !qdp_csv_is_break(p[1])) || (*p == quote && p[1] == quote);
        if (is_pair)
            p++;
        else if (*p == quote)
            return p;
    }
    return NULL;
}

static char *put_blanks(char *out, const char *from, const char *to, int unit) {
    for (; from < to; from++)
        if (unit == 1 || !qdp_csv_continues_character(*from)) *out++ = ' ';
    return out;
}

/* Weka writes a class such as '1' in single quotes, and those keep it from being taken for a number. */
static bool needs_new_quotes(const char *open, const char *close) {
    return *open == '"' || memchr(open, ',', (size_t)(close - open)) ||
           qdp_csv_read_cell(open + 1, close).kind == QDP_CELL_WORD;
}

/* What an escape saves is made up by blanks behind the value. A double quote with no room for a second one
 * becomes a single quote. */
static char *put_quoted(char *out, const char *open, const char *close) {
    char quote = *open, *end = out + (close + 1 - open);
    *out++ = '"';
    for (const char *p = open + 1; p < close; p++) {
        bool is_escaped = *p == quote || (*p == '\\' && p[1] && strchr("\\'\"%", p[1]));
        char c = p[is_escaped];
        p += is_escaped;
        if (c == '"' && is_escaped) *out++ = '"';
        if (c == '"' && !is_escaped) c = '\'';
        *out++ = c;
    }
    *out++ = '"';
    memset(out, ' ', (size_t)(end - out));
    return end;
}

/* What follows a weight such as ", {0.5}" at p, or NULL. */
static const char *skip_weight(const char *p) {
    if (*p != ',') return NULL;
    p = qdp_csv_skip_blanks(p + 1, ',');
    if (*p != '{') return NULL;
    p += 1 + strspn(p + 1, "0123456789.eE+- ");
    if (*p != '}') return NULL;
    p = qdp_csv_skip_blanks(p + 1, ',');
    return qdp_csv_is_break(*p) || *p == '%' ? p : NULL;
}

char *qdp_arff_rewrite(char *begin, const char *end, int unit) {
    char *out = begin;
    bool starts_word = true;
    for (const char *p = begin; p < end;) {
        const char *closing = starts_word && (*p == '\'' || *p == '"') ? find_closing_quote(p) : NULL;
        const char *ignored_to = starts_word && *p == '%' ? qdp_csv_find_break(p) : skip_weight(p);
        if (closing && needs_new_quotes(p, closing)) {
            out = put_quoted(out, p, closing);
            p = closing + 1;
        } else if (ignored_to) {
            out = put_blanks(out, p, ignored_to, unit);
            p = ignored_to;
        } else {
            *out++ = *p++;
        }
        starts_word = out[-1] == ',' || qdp_csv_is_blank(out[-1], ',') || qdp_csv_is_break(out[-1]);
    }
    return out;
}

/* ---- The declarations ---- */

/* What follows the keyword at p and its blanks, or NULL. */
static const char *skip_keyword(const char *p, const char *keyword) {
    size_t length = strlen(keyword);
    if (strncasecmp(p, keyword, length) != 0) return NULL;
    const char *rest = qdp_csv_skip_blanks(p + length, ' ');
    return rest > p + length || qdp_csv_is_break(*rest) || *rest == '[' ? rest : NULL;
}

static qdp_status add_attribute(qdp_arff_header *header, const char *p, const qdp_source_options *opt,
                                qdp_scratch *scratch, qdp_error *err) {
    qdp_csv_field field = qdp_csv_field_at(p, qdp_csv_find_break(p), ' ');
    const char *brace = memchr(field.begin, '{', (size_t)(field.end - field.begin));
    if (brace && !field.is_quoted) field.end = field.next = brace;
    const char *name, *type = field.next;
    size_t length;
    QDP_TRY(qdp_csv_field_text(&field, scratch, &name, &length, err));
    if (skip_keyword(type, "relational") && !opt->columns)
        return qdp_fail(
            err, QDP_ERR_DATA,
            "the ARFF attribute '%s' is relational, which qdp does not read; save one row for each "
            "instance, or choose other columns with `columns` (--columns)",
            qdp_printable(name, length).text);
    if (header->count >= (size_t)QDP_LIMIT_COLUMNS)
        return qdp_fail(err, QDP_ERR_DATA, "there are more ARFF attributes than the limit of %" PRId64,
                        QDP_LIMIT_COLUMNS);
    if (!qdp_grow(&header->attributes, &header->capacity, header->count + 1, sizeof *header->attributes))
        return qdp_fail_alloc(err, header->count * sizeof *header->attributes);
    char *copy = qdp_strndup(name, length);
    if (!copy) return qdp_fail_alloc(err, length + 1);
    header->attributes[header->count++] =
        (qdp_arff_attribute){.name = copy,
                             .is_numeric = skip_keyword(type, "numeric") || skip_keyword(type, "real") ||
                                           skip_keyword(type, "integer")};
    return QDP_OK;
}

static qdp_status look_at_first_row(qdp_arff_header *header, const char *row, qdp_error *err) {
    header->has_commas = header->count == 1 || memchr(row, ',', (size_t)(qdp_csv_find_break(row) - row));
    if (*row != '{') return QDP_OK;
    return qdp_fail(err, QDP_ERR_UNSUPPORTED, QDP_NEEDS_PYTHON("an ARFF file with sparse rows"));
}

/* Reads the whole lines of an excerpt that starts the text. They settle it once they show a row, or that this
 * is no ARFF file. */
static qdp_status read_lines(const qdp_csv_excerpt *excerpt, bool is_final, const qdp_source_options *opt,
                             qdp_scratch *scratch, qdp_arff_header *header, bool *is_settled,
                             qdp_error *err) {
    bool has_relation = false;
    const char *next = excerpt->begin;
    for (int64_t line = 1; next < excerpt->end; line++) {
        const char *p = qdp_csv_skip_blanks(next, ' '), *attribute = skip_keyword(p, "@attribute");
        next = qdp_csv_after_break(qdp_csv_find_break(p), excerpt->end);
        if (next == excerpt->end && !is_final) break;
        if (qdp_csv_is_break(*p)) continue;
        *is_settled = header->lines > 0 || (header->count == 0 && !attribute && has_relation);
        if (header->lines) return look_at_first_row(header, p, err);
        has_relation = has_relation || skip_keyword(p, "@relation");
        *is_settled |= !has_relation;
        if (*is_settled) return QDP_OK;
        if (attribute) QDP_TRY(add_attribute(header, attribute, opt, scratch, err));
        if (skip_keyword(p, "@data")) header->lines = line;
    }
    return QDP_OK;
}

qdp_status qdp_arff_read_header(const qdp_csv_text *text, const qdp_source_options *opt, qdp_scratch *scratch,
                                qdp_arff_header *header, qdp_error *err) {
    if ((text->first_sign != '%' && text->first_sign != '@') || opt->skip > 0) return QDP_OK;
    qdp_csv_text rewritten = *text;
    rewritten.rewrite = qdp_arff_rewrite;
    bool is_final = false, is_settled = false;
    for (int64_t bytes = 64 * QDP_KIB; !is_final && bytes <= QDP_CSV_LIMIT_LINE_BYTES; bytes *= 4) {
        qdp_csv_excerpt excerpt;
        qdp_arff_header_clear(header);
        QDP_TRY(qdp_csv_load(&rewritten, text->begin, text->begin + bytes, scratch, &excerpt, err));
        is_final = excerpt.to == text->end;
        QDP_TRY(read_lines(&excerpt, is_final, opt, scratch, header, &is_settled, err));
        if (is_settled) return QDP_OK;
    }
    if (header->count == 0) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA,
                    "this ARFF file has no rows below a line \"@data\"; it may be truncated");
}

void qdp_arff_header_clear(qdp_arff_header *header) {
    for (size_t i = 0; i < header->count; i++) free(header->attributes[i].name);
    free(header->attributes);
    *header = (qdp_arff_header){0};
}

qdp_source_options qdp_arff_options(const qdp_arff_header *header, const qdp_source_options *given) {
    qdp_source_options opt = *given;
    opt.has_skip = true;
    opt.skip = header->lines;
    opt.header = QDP_HEADER_ABSENT;
    if (!opt.delimiter && header->has_commas) opt.delimiter = ",";
    return opt;
}

/* ---- Columns ---- */

/* The column whose number is `name`, or -1. */
static int64_t find_numbered(const qdp_columns *columns, const char *name) {
    unsigned long long number = name ? strtoull(name, NULL, 10) : columns->count;
    return number < columns->count && strcmp(columns->items[number].name, name) == 0 ? (int64_t)number : -1;
}

static void mark_numbered(const qdp_columns *columns, const char *const *names, size_t count,
                          bool *is_asked) {
    for (size_t i = 0; names && i < count; i++) {
        int64_t number = find_numbered(columns, names[i]);
        if (number >= 0) is_asked[number] = true;
    }
}

qdp_status qdp_arff_describe_columns(const qdp_arff_header *header, const qdp_source_options *opt,
                                     qdp_csv_table *table, qdp_error *err) {
    qdp_columns *columns = &table->source.columns;
    table->has_declared_types = columns->count == header->count;
    if (!table->has_declared_types)
        return qdp_source_add_warning(
            &table->source, err,
            "the ARFF file declares %zu attributes, but its rows have %zu fields, so "
            "the columns are named 0, 1 and so on; choose with `columns` (--columns)",
            header->count, columns->count);
    bool *keeps_number = qdp_calloc(columns->count, sizeof *keeps_number);
    if (!keeps_number) return qdp_fail_alloc(err, columns->count);
    mark_numbered(columns, opt->columns, opt->column_count, keeps_number);
    mark_numbered(columns, opt->exclude, opt->exclude_count, keeps_number);
    mark_numbered(columns, &opt->labels, 1, keeps_number);
    /* No attribute may take another column's number for its name. */
    for (size_t i = 0; i < columns->count; i++)
        keeps_number[i] |= find_numbered(columns, header->attributes[i].name) >= 0;
    qdp_status rc = QDP_OK;
    for (size_t i = 0; !rc && i < columns->count; i++) {
        columns->items[i].was_category = !header->attributes[i].is_numeric;
        if (keeps_number[i]) continue;
        char *name = qdp_strdup(header->attributes[i].name);
        if (name) {
            free(columns->items[i].name);
            columns->items[i].name = name;
        } else {
            rc = qdp_fail_alloc(err, strlen(header->attributes[i].name) + 1);
        }
    }
    free(keeps_number);
    return rc;
}
