/* Reads the rows of a counted table one after another. */
#ifndef QDP_SOURCES_CSV_ROW_H
#define QDP_SOURCES_CSV_ROW_H

#include "sources/csv/table.h"

/* Set the first three, and zero the rest. */
typedef struct {
    const qdp_csv_table *table;
    qdp_scratch *scratch;
    int64_t row;                /* the next to be read */
    const qdp_csv_chunk *chunk; /* the one in the excerpt */
    qdp_csv_excerpt excerpt;
    const char *at;
} qdp_csv_cursor;

/* The chunk that holds a row. */
const qdp_csv_chunk *qdp_csv_chunk_of(const qdp_csv_table *table, int64_t row);

/* Writes the features of the next rows. On failure the cursor stands at the row that failed. */
qdp_status qdp_csv_next_rows(qdp_csv_cursor *cursor, int64_t rows, double *values, qdp_error *err);

/* A text label lasts until the next call. */
qdp_status qdp_csv_next_label(qdp_csv_cursor *cursor, qdp_label *label, qdp_error *err);

#endif
