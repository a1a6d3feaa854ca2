/* Text formats that would pass for a table, with a label or a row number as its only feature. */
#ifndef QDP_SOURCES_CSV_FOREIGN_H
#define QDP_SOURCES_CSV_FOREIGN_H

#include "sources/csv/text.h"

/* Refuses MatrixMarket, ARFF and LIBSVM by name. The window holds the first lines. */
qdp_status qdp_csv_refuse_other_formats(const qdp_csv_window *window, const qdp_source_options *opt,
                                        qdp_error *err);

#endif
