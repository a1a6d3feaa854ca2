/* Makes one source of parts that agree in their columns. */
#ifndef QDP_SOURCES_MANY_JOIN_H
#define QDP_SOURCES_MANY_JOIN_H

#include "sources/many/parts.h"

/* Holds its own references to the sources, and fails if they disagree. `name` may be NULL. */
qdp_status qdp_parts_create(qdp_source *const *sources, size_t count, const char *name, qdp_parts **out,
                            qdp_error *err);

#endif
