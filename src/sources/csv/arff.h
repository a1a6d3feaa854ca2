/* Weka's ARFF: declarations of the columns, and below a line "@data" rows that are nearly CSV. */
#ifndef QDP_SOURCES_CSV_ARFF_H
#define QDP_SOURCES_CSV_ARFF_H

#include "sources/csv/table.h"

typedef struct {
    char *name;
    bool is_numeric; /* else nominal, a string or a date */
} qdp_arff_attribute;

typedef struct {
    qdp_arff_attribute *attributes;
    size_t count, capacity;
    int64_t lines; /* up to and with "@data"; 0 if the text is not ARFF */
    bool has_commas;
} qdp_arff_header; /* zeroed is empty */

/* Clear the header whatever the result. Sparse rows are an error. */
qdp_status qdp_arff_read_header(const qdp_csv_text *text, const qdp_source_options *opt, qdp_scratch *scratch,
                                qdp_arff_header *header, qdp_error *err);
void qdp_arff_header_clear(qdp_arff_header *header);

/* The options under which its rows are read as CSV. */
qdp_source_options qdp_arff_options(const qdp_arff_header *header, const qdp_source_options *given);

/* Gives numbered columns their attributes' names. One that the options call by its number keeps that. */
qdp_status qdp_arff_describe_columns(const qdp_arff_header *header, const qdp_source_options *opt,
                                     qdp_csv_table *table, qdp_error *err);

/* A qdp_csv_rewrite_fn. Comments and rows' weights become blanks, and quotes become those of CSV. */
qdp_csv_rewrite_fn qdp_arff_rewrite;

#endif
