/* An open file's row groups, fields and chunks, for the files that read them. */
#include "sources/parquet/parquet.h"

#include "base/alloc.h"
#include "sources/parquet/index.h"
#include "sources/parquet/seek.h"
#include "sources/search.h"

size_t qdp_pq_group_of_row(const qdp_pq_source *source, int64_t row) {
    size_t group_bytes = source->schema.leaf_count * sizeof *source->chunks;
    return qdp_last_at_most(&source->chunks->first_row, group_bytes, source->group_count, row);
}

qdp_pq_field qdp_pq_make_field(qdp_pq_source *source, const qdp_column *column, size_t member,
                               qdp_dtype dtype, bool zero_nulls) {
    size_t leaf = source->schema.columns[column - source->base.columns.items].leaf + member;
    return (qdp_pq_field){&source->input, &source->schema.leaves[leaf], leaf, column->name, dtype, zero_nulls,
                          .width = 1};
}

qdp_status qdp_pq_check_chunk(const qdp_pq_source *source, const qdp_pq_field *field,
                              const qdp_pq_chunk *chunk, qdp_error *err) {
    if (chunk->obstacle)
        return qdp_fail(err, QDP_ERR_UNSUPPORTED, "column '%s' %s", qdp_printable_string(field->name).text,
                        chunk->obstacle);
    if (chunk->bytes > source->input.size - chunk->offset)
        return qdp_pq_blame(field, chunk, qdp_pq_corrupt(err, "its data runs past the start of the footer"),
                            err);
    if (chunk->type != field->leaf->type || chunk->entries < chunk->rows ||
        (!field->leaf->depth && chunk->entries > chunk->rows))
        return qdp_pq_blame(
            field, chunk, qdp_pq_corrupt(err, "its type or its count of values does not match its row group"),
            err);
    return QDP_OK;
}

void qdp_pq_destroy(qdp_source *base) {
    qdp_pq_source *source = (qdp_pq_source *)base;
    for (size_t i = 0; i < source->group_count * source->schema.leaf_count; i++) {
        qdp_pq_surveys_clear(&source->chunks[i].index);
        qdp_pq_index_clear(&source->chunks[i].index);
    }
    for (size_t i = 0; source->features && i < base->columns.feature_count; i++) {
        free(source->features[i].field.strides);
        free(source->features[i].members);
    }
    free(source->features);
    free(source->chunks);
    qdp_pq_schema_clear(&source->schema);
    qdp_pq_input_clear(&source->input);
}
