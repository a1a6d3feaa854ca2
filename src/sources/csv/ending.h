/* What spreadsheets leave below the data. */
#ifndef QDP_SOURCES_CSV_ENDING_H
#define QDP_SOURCES_CSV_ENDING_H

#include "sources/csv/sample.h"
#include "sources/csv/table.h"

/* Moves the end of the table's text back to that of its last row, past blank lines and rows of bare
 * delimiters, and warns of those that may be rows of nulls. Where nulls are read as zeros, rows of delimiters
 * stay. Refuses a last row of totals. With `skip`, which says where the table is, it keeps more. */
qdp_status qdp_csv_trim_ending(qdp_csv_table *table, const qdp_csv_sample *sample,
                               const qdp_source_options *opt, qdp_error *err);

#endif
