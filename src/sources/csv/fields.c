#include "sources/csv/fields.h"

#include <string.h>

#include "sources/csv/cell.h"

typedef char bytes16 __attribute__((vector_size(16)));

static inline unsigned first_set_byte(uint64_t word) {
    return (unsigned)(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_clzll(word)
                                                             : __builtin_ctzll(word)) /
           8;
}

/* The first line end or `other` from p on. */
static inline const char *find_break_or(const char *p, char other) {
    for (;; p += sizeof(bytes16)) {
        bytes16 bytes;
        memcpy(&bytes, p, sizeof bytes);
        bytes = (bytes16)((bytes == '\n') | (bytes == '\r') | (bytes == other));
        uint64_t halves[2];
        memcpy(halves, &bytes, sizeof halves);
        if (halves[0] | halves[1])
            return halves[0] ? p + first_set_byte(halves[0]) : p + 8 + first_set_byte(halves[1]);
    }
}

const char *qdp_csv_find_break(const char *p) { return find_break_or(p, '\n'); }

int64_t qdp_csv_count_breaks(const char *begin, const char *end) {
    int64_t breaks = 0;
    for (const char *p = begin; (p = qdp_csv_find_break(p)) < end; p = qdp_csv_after_break(p, end)) breaks++;
    return breaks;
}

/* The quote that closes the one at p, or `end`. Counts the line ends on the way. */
static const char *find_closing_quote(const char *p, const char *end, int64_t *breaks) {
    for (p++; (p = find_break_or(p, '"')) < end;) {
        if (*p != '"') {
            p = qdp_csv_after_break(p, end);
            ++*breaks;
        } else if (p[1] == '"') {
            p += 2;
        } else {
            return p;
        }
    }
    return end;
}

static const char *find_field_end(const char *p, char delimiter) {
    if (delimiter != ' ') return find_break_or(p, delimiter);
    while (*p != ' ' && *p != '\t' && !qdp_csv_is_break(*p)) p++;
    return p;
}

qdp_csv_field qdp_csv_field_at(const char *p, const char *end, char delimiter) {
    qdp_csv_field field = {.begin = p = qdp_csv_skip_blanks(p, delimiter)};
    const char *closing = NULL;
    int64_t breaks = 0;
    if (*p == '"') {
        closing = find_closing_quote(p, end, &breaks);
        p = closing + (closing < end);
    }
    const char *stop = field.end = find_field_end(p, delimiter);
    if (closing && closing < end && qdp_csv_skip_blanks(p, delimiter) >= stop) {
        field.is_quoted = true;
        field.begin++;
        field.end = closing;
    } else {
        field.is_runaway = closing == end || breaks > 0;
    }
    if (delimiter == ' ') stop = qdp_csv_skip_blanks(stop, delimiter);
    field.is_last = qdp_csv_is_break(*stop);
    field.next = stop + (!field.is_last && delimiter != ' ');
    return field;
}

qdp_status qdp_csv_field_text(const qdp_csv_field *field, qdp_scratch *scratch, const char **text,
                              size_t *length, qdp_error *err) {
    const char *end = field->end;
    while (!field->is_quoted && end > field->begin && (end[-1] == ' ' || end[-1] == '\t')) end--;
    size_t room = 3 * (size_t)(end - field->begin);
    char *utf8 = qdp_scratch_get(scratch, QDP_CSV_STRING_BUFFER, room);
    if (!utf8) return qdp_fail_alloc(err, room);
    *text = utf8;
    *length = qdp_csv_to_utf8(field->begin, end, field->is_quoted, utf8);
    return QDP_OK;
}

/* Spreadsheet errors, colours and tags start with # too. */
static bool could_be_data(const qdp_csv_dialect *dialect, const char *hash) {
    bool like_prose =
        hash[1] == '#' || qdp_csv_is_blank(hash[1], dialect->delimiter) || qdp_csv_is_break(hash[1]);
    if (like_prose && !dialect->text_first) return false;
    const char *stop = qdp_csv_find_break(hash);
    int64_t fields = 0;
    bool has_number = false;
    for (qdp_csv_field field = {.next = hash}; !field.is_last; fields++) {
        field = qdp_csv_field_at(field.next, stop, dialect->delimiter);
        qdp_cell_kind kind = qdp_csv_read_cell(field.begin, field.end).kind;
        if (fields == 0 && kind == QDP_CELL_NULL) return true;
        has_number |= qdp_cell_is_number(kind);
    }
    if (like_prose || (dialect->delimiter == ' ' && dialect->fields))
        return fields == dialect->fields && has_number;
    return fields == dialect->fields || has_number;
}

/* The header holds no zero, so those after the excerpt end the comparison. */
bool qdp_csv_repeats_header(const qdp_csv_dialect *dialect, const char *p) {
    return dialect->header && strncmp(p, dialect->header, dialect->header_length) == 0 &&
           qdp_csv_is_break(p[dialect->header_length]);
}

bool qdp_csv_is_row(const qdp_csv_dialect *dialect, const char *p) {
    if (qdp_csv_repeats_header(dialect, p)) return false;
    p = qdp_csv_skip_blanks(p, dialect->delimiter);
    if (qdp_csv_is_break(*p)) return dialect->blank_is_row;
    return *p != '#' || could_be_data(dialect, p);
}

static bool starts_field(const char *line, const char *p, char delimiter) {
    const char *before = p;
    while (before > line && qdp_csv_is_blank(before[-1], delimiter)) before--;
    return before == line || (delimiter == ' ' ? before < p : before[-1] == delimiter);
}

qdp_csv_line qdp_csv_line_at(const qdp_csv_dialect *dialect, const char *p, const char *end) {
    qdp_csv_line line = {.breaks = 1, .is_row = qdp_csv_starts_row(dialect, p)};
    const char *at = line.is_row ? p : qdp_csv_find_break(p);
    while (*(at = find_break_or(at, '"')) == '"') {
        if (starts_field(p, at, dialect->delimiter)) at = find_closing_quote(at, end, &line.breaks);
        line.is_unclosed = at == end;
        at += at < end;
    }
    line.stop = at;
    line.next = qdp_csv_after_break(at, end);
    return line;
}

enum { BLOCK_BYTES = 240 }; /* its line ends can be counted in a byte */

/* The line ends in a block; or -1 if it has a quote, a lone CR, or a line that may be no row. */
static int count_plain_breaks(const unsigned char *block) {
    unsigned char breaks = 0, odd = 0;
    for (int i = 0; i < BLOCK_BYTES; i++) {
        unsigned char c = block[i], next = block[i + 1];
        breaks += c == '\n';
        odd |= (c == '"') | ((c == '\r') & (next != '\n')) | ((c == '\n') & (next <= '#'));
    }
    return odd ? -1 : breaks;
}

int64_t qdp_csv_skip_plain_rows(const char **p, const char *limit) {
    if (**p <= '#') return 0;
    const char *at = *p;
    int64_t rows = 0;
    for (int breaks;
         limit - at > BLOCK_BYTES && (breaks = count_plain_breaks((const unsigned char *)at)) >= 0;
         at += BLOCK_BYTES)
        rows += breaks;
    if (rows) *p = (const char *)memrchr(*p, '\n', (size_t)(at - *p)) + 1;
    return rows;
}
