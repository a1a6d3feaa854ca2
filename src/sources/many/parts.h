/* A source that is other sources' rows, one after another. */
#ifndef QDP_SOURCES_MANY_PARTS_H
#define QDP_SOURCES_MANY_PARTS_H

#include "sources/source.h"

#define QDP_ROW_UNKNOWN INT64_MAX

typedef struct {
    qdp_source *source;
    _Atomic int64_t first_row; /* QDP_ROW_UNKNOWN until the parts before it are counted or scanned */
    /* If the kind is not QDP_LABEL_NULL, or the part has no labels column: the label of every row. Its text
     * is freed with the part. */
    qdp_label label;
    size_t notes_adopted;
} qdp_part;

typedef struct {
    qdp_source base;
    size_t count;
    qdp_part *parts; /* one more than count: the last has no source, and marks the end */
} qdp_parts;

/* Such a part may have any width and columns. */
static inline bool qdp_part_is_empty(const qdp_source *source) {
    return source->rows == 0 || (source->width == 0 && (source->rows < 0 || source->is_vector));
}

static inline bool qdp_is_table_with_rows(const qdp_source *source) {
    return source->columns.count && !qdp_part_is_empty(source);
}

/* The index of the part that holds a row. */
size_t qdp_parts_find(const qdp_parts *parts, int64_t row);

/* Turns a part's unexplained error into one of the whole. */
qdp_status qdp_part_failed(const qdp_part *part, qdp_status status, qdp_error *err);

#endif
