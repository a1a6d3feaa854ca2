/* Parts without rows. They are ignored, unless they look like a write or a download that failed. */
#ifndef QDP_SOURCES_MANY_EMPTY_H
#define QDP_SOURCES_MANY_EMPTY_H

#include "sources/formats.h"

/* For a file of nothing, or of nothing but blanks: a source with no rows and no columns. */
qdp_format_open_fn qdp_open_blank_part;

/* Fails if a blank file stands alone or beside another format than text, or if a text file without rows has
 * none of the columns of the parts with rows. */
qdp_status qdp_check_empty_parts(qdp_source *const *sources, size_t count, qdp_error *err);

#endif
