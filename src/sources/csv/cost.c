/* What a jump costs in a CSV file: rows are found by chunk, and labels lie among the features. */
#include "sources/csv/table.h"

qdp_status qdp_csv_estimate(qdp_source *source, qdp_cost_subject subject, qdp_cost *cost, qdp_error *err) {
    (void)err;
    const qdp_csv_table *table = (const qdp_csv_table *)source;
    int64_t bytes = table->text.end - table->text.begin;
    cost->stored = cost->pass = (double)bytes;
    cost->jump = (double)qdp_min(table->chunk_bytes, bytes);
    if (subject == QDP_COST_OF_FEATURES) cost->survey = cost->pass; /* the counting of the rows */
    return QDP_OK;
}
