/* A Parquet file as a source: what its files share. */
#ifndef QDP_SOURCES_PARQUET_PARQUET_H
#define QDP_SOURCES_PARQUET_PARQUET_H

#include "sources/parquet/format.h"
#include "sources/parquet/input.h"
#include "sources/parquet/schema.h"
#include "sources/source.h"

typedef struct {
    qdp_pq_field field;    /* for a Spark ML vector, its values as if all rows were dense */
    qdp_pq_field *members; /* the QDP_PQ_VECTOR_LEAVES of such a vector, or NULL */
    int64_t offset;        /* in a row */
} qdp_pq_feature;

typedef struct {
    qdp_source base;
    qdp_pq_input input;
    qdp_pq_schema schema;
    qdp_pq_chunk *chunks;
    size_t group_count;
    qdp_pq_feature *features; /* base.columns.feature_count of them */
    qdp_pq_field labels;
} qdp_pq_source;

static inline qdp_pq_chunk *qdp_pq_chunk_of(const qdp_pq_source *source, size_t group,
                                            const qdp_pq_field *field) {
    return &source->chunks[group * source->schema.leaf_count + field->leaf_index];
}

size_t qdp_pq_group_of_row(const qdp_pq_source *source, int64_t row);

/* How to read a column, or for a Spark ML vector one of its members. */
qdp_pq_field qdp_pq_make_field(qdp_pq_source *source, const qdp_column *column, size_t member,
                               qdp_dtype dtype, bool zero_nulls);
/* Must pass before a chunk is read. */
qdp_status qdp_pq_check_chunk(const qdp_pq_source *source, const qdp_pq_field *field,
                              const qdp_pq_chunk *chunk, qdp_error *err);

/* Describes the columns that need a look. */
qdp_status qdp_pq_look(qdp_pq_source *source, qdp_scratch *scratch, qdp_error *err);

/* Sets the width of a feature that is a list or a vector, from the first of its lists that have elements. */
qdp_status qdp_pq_find_shape(const qdp_pq_source *source, qdp_pq_feature *feature, qdp_scratch *scratch,
                             qdp_error *err);

/* There are two kinds of source, which differ in how they scan. */

/* One feature whose values are stored in their order: each piece is a page or so, decoded straight into the
 * sink. */
extern const qdp_source_ops qdp_pq_page_scan;
/* Anything else: pieces decode columns into a band of rows, and later pieces turn the band into rows. */
extern const qdp_source_ops qdp_pq_table_scan;

qdp_status qdp_pq_read_labels(qdp_source *base, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                              qdp_label_fn *put, void *arg, qdp_error *err);
void qdp_pq_destroy(qdp_source *base);

#endif
