/* Writes rows of values to an output, as a NumPy array or as CSV. */
#ifndef QDP_CLI_WRITER_H
#define QDP_CLI_WRITER_H

#include "output.h"

typedef struct {
    output out;
    bool is_csv;
    qdp_dtype dtype;
    int64_t width;
    /* CSV that is yet to be written. */
    char pending[1 << 16];
    size_t pending_bytes;
} writer;

/* For a NumPy array. `is_flat` gives it one dimension. */
qdp_status writer_put_shape(writer *w, int64_t rows, bool is_flat, qdp_error *err);

/* For CSV: a cell that a spreadsheet takes for text, whatever it holds. The last column ends the line. */
qdp_status writer_put_text(writer *w, int64_t column, const char *text, size_t length, qdp_error *err);

/* In CSV, each number has the digits that give the same value back. */
qdp_status writer_put_rows(writer *w, const void *values, int64_t rows, qdp_error *err);

/* Writes what is pending. */
qdp_status writer_flush(writer *w, qdp_error *err);

#endif
