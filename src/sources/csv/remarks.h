/* Tells which lines were taken for what, in notes and warnings. Those on columns are the same for all tables,
 * and are not here. */
#ifndef QDP_SOURCES_CSV_REMARKS_H
#define QDP_SOURCES_CSV_REMARKS_H

#include "sources/csv/layout.h"
#include "sources/csv/table.h"

qdp_status qdp_csv_remark_on_layout(qdp_csv_table *table, const qdp_csv_sample *sample,
                                    const qdp_csv_layout *layout, const qdp_source_options *opt,
                                    qdp_error *err);

/* Lines among the rows that counting passed over. */
typedef struct {
    int64_t blanks, headers;
} qdp_csv_gaps;

qdp_status qdp_csv_remark_on_gaps(qdp_csv_table *table, qdp_csv_gaps gaps, qdp_error *err);

#endif
