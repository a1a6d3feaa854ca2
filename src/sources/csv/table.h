/* A CSV file as a source. Opening decides the layout and the columns from a sample; counting indexes the rows
 * by chunk; reading parses any run of chunks. */
#ifndef QDP_SOURCES_CSV_TABLE_H
#define QDP_SOURCES_CSV_TABLE_H

#include "base/size.h"
#include "sources/csv/fields.h"
#include "sources/csv/text.h"
#include "sources/source.h"

#define QDP_CSV_LIMIT_LINE_BYTES (256 * QDP_MIB)

/* Where the first line that starts in a range of the file does, and what comes before it. */
typedef struct {
    int64_t offset, row, line;
} qdp_csv_chunk;

typedef struct {
    qdp_source source;
    qdp_csv_text text; /* once open, only what lies below the header and above any blank ending */
    qdp_csv_dialect dialect;
    int64_t lines_above;
    int64_t longest_line;    /* in the sample, in bytes of the file */
    bool is_arff;            /* so nothing but rows and blank lines follows its declarations */
    bool has_declared_types; /* a column is numeric unless its was_category is set */
    bool has_header;
    bool header_is_guessed;
    char decimal_mark;
    bool mark_is_known; /* else the other one is read too, where it cannot set off thousands */
    qdp_nulls nulls;
    int *feature_of;  /* each column's `feature`, packed for the parser */
    bool has_repeats; /* some column is selected twice */
    int64_t chunk_bytes;
    qdp_csv_chunk *chunks; /* once counted; with one more, for the end */
    int64_t chunk_count;
} qdp_csv_table;

/* qdp_csv_open, with the least sizes of the sample and of a chunk given, so that small files can test what
 * large ones do. */
qdp_status qdp_csv_open_sized(qdp_file *file, const qdp_source_options *opt, int64_t sample_bytes,
                              int64_t chunk_bytes, qdp_source **out, qdp_error *err);

/* The source's operations. */
qdp_status qdp_csv_count(qdp_source *source, qdp_workers *workers, qdp_progress *progress, int64_t *rows,
                         qdp_error *err);
qdp_status qdp_csv_scan_begin(qdp_source *source, const qdp_scan_request *request, void **scan,
                              qdp_error *err);
qdp_status qdp_csv_scan_next(void *scan, qdp_piece *piece, bool *done, qdp_error *err);
qdp_status qdp_csv_scan_read(void *scan, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                             qdp_error *err);
qdp_status qdp_csv_read_labels(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                               qdp_label_fn *put, void *arg, qdp_error *err);

#endif
