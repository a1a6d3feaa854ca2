/* Reads as much of an Arrow table as the rules need: which columns are all null, and what text holds. */
#ifndef QDP_SOURCES_ARROW_LOOK_H
#define QDP_SOURCES_ARROW_LOOK_H

#include "sources/arrow/table.h"

/* Describes the columns that need a look, once get_batch works. */
qdp_status qdp_arrow_table_look(qdp_arrow_table *table, qdp_error *err);

#endif
