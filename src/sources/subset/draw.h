/* What the subsets that keep a list of their rows share. */
#ifndef QDP_SOURCES_SUBSET_DRAW_H
#define QDP_SOURCES_SUBSET_DRAW_H

#include "sources/source.h"

/* qdp_source_create for a source like `whole`, with a reference to it and a copy of the numbers in `drawn`.
 * *out may be set after a failure too, and is then to be destroyed. */
qdp_status qdp_draw_create(const qdp_source_ops *ops, size_t bytes, qdp_source *whole, const int64_t *rows,
                           int64_t count, qdp_source **out, qdp_error *err);

/* For qdp_source_ops. */
void qdp_draw_destroy(qdp_source *source);
qdp_origin qdp_draw_locate(const qdp_source *source, int64_t row);

/* In a subset whose numbers rise: its first row whose number in the whole is at least `row`. */
int64_t qdp_draw_find(const qdp_source *source, int64_t row);

#endif
