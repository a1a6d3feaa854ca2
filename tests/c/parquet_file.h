/* Writes the pattern as Parquet: one row group of float32 columns, in pages cut without regard to rows.
 */
#ifndef QDP_TESTS_PARQUET_FILE_H
#define QDP_TESTS_PARQUET_FILE_H

#include "pattern.h"

typedef enum {
    NOT_COMPRESSED,
    SNAPPY_LITERALS, /* as for random data */
    SNAPPY_WINDOWS,
    SNAPPY_FAR_COPIES /* which reach back over 64 KiB */
} page_compression;

typedef struct {
    int64_t rows, columns;
    int64_t width; /* of each column's lists; 0 for plain numbers */
    int64_t page_entries;
    page_compression compression;
    /* If not 0, plain column c has a null in row null_row - c. */
    int64_t null_row;
    bool has_dictionary; /* the pages hold indices; for plain numbers without nulls or compression */
} parquet_layout;

/* The columns are named "a", "b" and so on. */
temp_path save_parquet(const char *name, parquet_layout layout);

#endif
