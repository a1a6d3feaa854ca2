/* Tells titles, the header and the data apart. A line that could be data is data: if it is bad, reading it
 * will say so. */
#ifndef QDP_SOURCES_CSV_LAYOUT_H
#define QDP_SOURCES_CSV_LAYOUT_H

#include "sources/csv/sample.h"

/* The pointers are into the sample's excerpt. */
typedef struct {
    const char *titles_end; /* the lines above this are skipped */
    const char *names;      /* the first field of the header, or NULL */
    const char *body;
    size_t first_row; /* among the sample's records */
    int64_t columns;
    bool has_row_names; /* the header names all columns but the first */
    bool names_are_numbers, names_are_a_comment;
    bool names_could_be_a_row; /* one stray word would make a row look the same */
    bool row_could_be_names;   /* the first row is what pandas would write as a header */
    /* The header, if a later copy of it is to be skipped: appending to a file leaves those. Or NULL. */
    const qdp_csv_record *repeatable;
} qdp_csv_layout;

qdp_status qdp_csv_find_layout(const qdp_csv_sample *sample, const qdp_source_options *opt,
                               qdp_csv_layout *layout, qdp_error *err);

#endif
