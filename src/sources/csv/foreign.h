/* Text formats that would pass for a table, with a label or a row number as its only feature. */
#ifndef QDP_SOURCES_CSV_FOREIGN_H
#define QDP_SOURCES_CSV_FOREIGN_H

#include "sources/csv/text.h"

/* Refuses MatrixMarket, LIBSVM, their kin and .ts files by name. The excerpt holds the first lines. Times,
 * scores and ratios look like LIBSVM's pairs, so a table that may be either is let through, with
 * *may_be_libsvm set. */
qdp_status qdp_csv_refuse_other_formats(const qdp_csv_excerpt *excerpt, const qdp_source_options *opt,
                                        bool *may_be_libsvm, qdp_error *err);

#endif
