/* Schemas and batches from the Arrow C data interface. */
#ifndef QDP_SOURCES_ARROW_IMPORT_H
#define QDP_SOURCES_ARROW_IMPORT_H

#include "sources/arrow/batch.h"

/* The columns are the children of a struct, or else the one bare array, which sets *is_bare. They become the
 * children of `schema`, and are listed in `columns`. */
qdp_status qdp_arrow_import_schema(const qdp_c_schema *from, qdp_arrow_field *schema, qdp_columns *columns,
                                   bool *is_bare, qdp_error *err);

/* The same for one array of any type, under this name. */
qdp_status qdp_arrow_import_column(const qdp_c_schema *from, const char *name, qdp_arrow_field *schema,
                                   qdp_columns *columns, qdp_error *err);

/* Moves *from into the batch, or releases it on failure. */
qdp_status qdp_arrow_import_batch(qdp_c_array *from, const qdp_arrow_field *schema, bool is_bare,
                                  qdp_arrow_batch **out, qdp_error *err);

#endif
