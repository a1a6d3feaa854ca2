/* Numbers inside a cell that is otherwise text. Such a cell is a fine name or label, so it stays a word; but
 * a column of them is not to be dropped in silence. */
#ifndef QDP_SOURCES_CSV_DECORATION_H
#define QDP_SOURCES_CSV_DECORATION_H

#include "sources/csv/cell.h"

typedef enum {
    QDP_CSV_PLAIN_TEXT,
    QDP_CSV_PERHAPS_DECORATED, /* 3 apples, 12A, <5 */
    QDP_CSV_DECORATED          /* 5 kg, 2.5x, tensor(0.5), 0.1;0.2 */
} qdp_csv_decoration;

/* For a cell of the kind QDP_CELL_WORD. */
qdp_csv_decoration qdp_csv_find_decoration(const qdp_cell *cell);

#endif
