/* What an Arrow field is as a table's column. */
#ifndef QDP_SOURCES_ARROW_COLUMN_H
#define QDP_SOURCES_ARROW_COLUMN_H

#include "sources/arrow/field.h"

/* Appends a column for each child of the schema, and for each member of those that are structs. The schema
 * then has a child for each column. With NULL `columns`, it does only that. */
qdp_status qdp_arrow_list_columns(qdp_arrow_field *schema, qdp_columns *columns, qdp_error *err);

/* Whether it is of a binary type, or has one inside it but for in a map. */
bool qdp_arrow_holds_bytes(const qdp_arrow_field *field);

/* polars' Int128 and UInt128. */
bool qdp_arrow_is_wide_integer(const qdp_arrow_field *field);

#endif
