/* What the text of one cell means. */
#ifndef QDP_SOURCES_CSV_CELL_H
#define QDP_SOURCES_CSV_CELL_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    QDP_CELL_EMPTY,
    QDP_CELL_NULL, /* such as NA */
    QDP_CELL_WORD,
    /* The rest count as numbers when the type of a column is decided. */
    QDP_CELL_DRESSED, /* never read, but not to be dropped as text: 12%, $5, (1.5), 1,234.5, [1, 2], 1+2j */
    QDP_CELL_BOOL,
    QDP_CELL_NONFINITE,
    QDP_CELL_INTEGER,
    QDP_CELL_EXPONENT, /* without a decimal mark, as 1e5 */
    QDP_CELL_POINT,    /* the rest have a mark */
    QDP_CELL_COMMA,
    QDP_CELL_POINT_OR_GROUP, /* as 1.234, where the mark may set off thousands */
    QDP_CELL_COMMA_OR_GROUP,
    QDP_CELL_KINDS
} qdp_cell_kind;

typedef struct {
    qdp_cell_kind kind;
    double value;            /* from QDP_CELL_BOOL on */
    const char *begin, *end; /* without blanks around it; for an integer, without its sign */
} qdp_cell;

static inline bool qdp_cell_is_number(qdp_cell_kind kind) { return kind > QDP_CELL_WORD; }

/* Reads the content of a field, in an excerpt. */
qdp_cell qdp_csv_read_cell(const char *begin, const char *end);

/* Whether [p, end) is the word `lower`, in any case. */
bool qdp_csv_is_spelled(const char *p, const char *end, const char *lower);

/* The exact value of a bool or an integer. False for any other cell, and if it does not fit. */
bool qdp_cell_to_integer(const qdp_cell *cell, int64_t *integer);

#endif
