/* The grammar: how the text of an excerpt falls into lines and fields.
 *
 * A line ends with LF, CRLF or CR. A quote opens a quoted field only at the field's start, after any blanks;
 * inside, two quotes stand for one, and line ends are text. `end` is always the excerpt's. */
#ifndef QDP_SOURCES_CSV_FIELDS_H
#define QDP_SOURCES_CSV_FIELDS_H

#include "sources/csv/text.h"

typedef struct {
    char delimiter;    /* a space stands for any run of blanks */
    int64_t fields;    /* in a row; 0 until known */
    bool text_first;   /* the first column is text, which may begin with "# " */
    bool blank_is_row; /* a blank line is a row with one null */
    /* The header's line, if a copy of it is no row; or NULL. */
    char *header;
    size_t header_length;
} qdp_csv_dialect;

typedef struct {
    const char *begin, *end; /* inside the quotes, if it is quoted */
    const char *next;        /* the next field; after the last one, the line end */
    bool is_quoted, is_last;
    bool is_runaway; /* its quote runs over line ends, and is not closed where a field ends */
} qdp_csv_field;

typedef struct {
    const char *stop, *next; /* its line end, and the line after it */
    int64_t breaks;          /* lines of the file that it takes up */
    bool is_row;             /* neither blank, a comment nor a copy of the header */
    bool is_unclosed;        /* the excerpt ends inside quotes */
} qdp_csv_line;

static inline bool qdp_csv_is_break(char c) { return c == '\n' || c == '\r'; }
static inline bool qdp_csv_is_blank(char c, char delimiter) {
    return c == ' ' || (c == '\t' && delimiter != '\t');
}

static inline const char *qdp_csv_skip_blanks(const char *p, char delimiter) {
    while (qdp_csv_is_blank(*p, delimiter)) p++;
    return p;
}

static inline const char *qdp_csv_after_break(const char *stop, const char *end) {
    const char *next = stop + 1 + (stop[0] == '\r' && stop[1] == '\n');
    return next < end ? next : end;
}

/* The first line end from p on, whatever the quotes. */
const char *qdp_csv_find_break(const char *p);

/* The line ends in [begin, end). */
int64_t qdp_csv_count_breaks(const char *begin, const char *end);

qdp_csv_field qdp_csv_field_at(const char *p, const char *end, char delimiter);

/* The field as a name or a label: UTF-8, without blanks around it unless they are quoted. It lasts until the
 * next call with this scratch. */
qdp_status qdp_csv_field_text(const qdp_csv_field *field, qdp_scratch *scratch, const char **text,
                              size_t *length, qdp_error *err);

bool qdp_csv_repeats_header(const qdp_csv_dialect *dialect, const char *p);

/* Whether the line that starts at p is a row. One that starts with # is a comment unless it could be data. */
bool qdp_csv_is_row(const qdp_csv_dialect *dialect, const char *p);

/* The same, without a call for the usual line. */
static inline bool qdp_csv_starts_row(const qdp_csv_dialect *dialect, const char *p) {
    return (*p > '#' && (!dialect->header || *p != *dialect->header)) || qdp_csv_is_row(dialect, p);
}

qdp_csv_line qdp_csv_line_at(const qdp_csv_dialect *dialect, const char *p, const char *end);

/* From the line that starts at *p, passes quickly over some that are plainly one row each and end before
 * `limit`. Returns how many, which may be none. */
int64_t qdp_csv_skip_plain_rows(const char **p, const char *limit);

#endif
