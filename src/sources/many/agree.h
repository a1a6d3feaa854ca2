/* Which features the tables among many files give, when none were named. A file by itself cannot tell: it may
 * repeat a partition key, have its columns in another order, or hold only nulls in one that the others fill.
 */
#ifndef QDP_SOURCES_MANY_AGREE_H
#define QDP_SOURCES_MANY_AGREE_H

#include "sources/source.h"

typedef struct {
    const char **items;
    size_t count, capacity;
} qdp_names; /* zeroed is empty; it borrows the names, so free only `items` */

qdp_status qdp_names_append(qdp_names *names, const char *name, qdp_error *err);

/* The features of the whole, in the order of the first source, whose names they borrow. That is a table with
 * rows, and lies at `path` within the data set. */
qdp_status qdp_agree_on_features(qdp_source *const *sources, size_t count, const char *path,
                                 qdp_names *features, qdp_error *err);

/* What brings one part into line. `unwanted` gets the features that it has to drop. *needs_names is set if
 * that is not enough, and naming the features of the whole is. A part that truly differs is left to be
 * refused when the parts are joined. */
qdp_status qdp_align_part(const qdp_columns *columns, const char *path, const qdp_names *features,
                          qdp_names *unwanted, bool *needs_names, qdp_error *err);

#endif
