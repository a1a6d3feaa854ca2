/* Names and types the columns, and settles the decimal mark. */
#ifndef QDP_SOURCES_CSV_SCHEMA_H
#define QDP_SOURCES_CSV_SCHEMA_H

#include "sources/csv/layout.h"
#include "sources/csv/table.h"

/* Comes first: lists the columns, under the header's names or else their numbers. */
qdp_status qdp_csv_name_columns(qdp_columns *columns, const qdp_csv_sample *sample,
                                const qdp_csv_layout *layout, qdp_scratch *scratch, qdp_error *err);

/* Fills and selects the table's columns. Its text and dialect are set. This uses the scratch that holds the
 * sample's excerpt, which is gone afterwards. */
qdp_status qdp_csv_make_schema(qdp_csv_table *table, const qdp_csv_sample *sample,
                               const qdp_csv_layout *layout, const qdp_source_options *opt,
                               qdp_scratch *scratch, qdp_error *err);

#endif
