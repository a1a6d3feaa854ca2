/* Opens a Parquet file: reads its footer, chooses the columns, finds their widths, and picks the scan. */
#include "base/alloc.h"
#include "sources/formats.h"
#include "sources/parquet/arrow_types.h"
#include "sources/parquet/index.h"
#include "sources/parquet/parquet.h"
#include "sources/parquet/vector.h"

static qdp_status read_metadata(qdp_pq_source *source, qdp_error *err) {
    qdp_pq_footer footer = {0};
    qdp_status rc = qdp_pq_footer_read(source->input.file, &footer, err);
    if (!rc) rc = qdp_pq_schema_build(&footer, &source->schema, &source->base.columns, err);
    if (!rc) rc = qdp_pq_apply_arrow_types(footer.arrow_schema, &source->schema, &source->base.columns, err);
    if (!rc) {
        source->base.rows = footer.rows;
        source->input.size = footer.offset;
        source->group_count = footer.group_count;
        source->chunks = footer.chunks;
        footer.chunks = NULL;
        for (size_t i = 0; i < footer.chunk_count; i++) qdp_pq_index_init(&source->chunks[i].index);
    }
    qdp_pq_footer_clear(&footer);
    return rc;
}

static qdp_status make_feature(qdp_pq_source *source, size_t index, bool zero_nulls, qdp_pq_feature *feature,
                               qdp_error *err) {
    const qdp_column *column = &source->base.columns.items[index];
    bool is_vector = source->schema.columns[index].is_vector;
    feature->field = qdp_pq_make_field(source, column, is_vector ? QDP_PQ_VECTOR_VALUES : 0,
                                       source->base.dtype, zero_nulls);
    if (!is_vector) return QDP_OK;
    if (!(feature->members = qdp_calloc(QDP_PQ_VECTOR_LEAVES, sizeof *feature->members)))
        return qdp_fail_alloc(err, QDP_PQ_VECTOR_LEAVES * sizeof *feature->members);
    for (size_t i = 0; i < QDP_PQ_VECTOR_LEAVES; i++) {
        feature->members[i] = i == QDP_PQ_VECTOR_VALUES
                                  ? feature->field
                                  : qdp_pq_make_field(source, column, i, QDP_INT32, false);
        feature->members[i].is_ragged = true;
    }
    return QDP_OK;
}

/* Sets users[leaf] to a field that reads it, for each leaf that is read. */
static qdp_status make_fields(qdp_pq_source *source, bool zero_nulls, const qdp_pq_field **users,
                              qdp_error *err) {
    const qdp_columns *columns = &source->base.columns;
    if (!(source->features = qdp_calloc(columns->feature_count, sizeof *source->features)))
        return qdp_fail_alloc(err, columns->feature_count * sizeof *source->features);
    for (size_t i = 0; i < columns->feature_count; i++) {
        qdp_pq_feature *feature = &source->features[i];
        QDP_TRY(make_feature(source, columns->features[i], zero_nulls, feature, err));
        users[feature->field.leaf_index] = &feature->field;
        for (size_t k = 0; feature->members && k < QDP_PQ_VECTOR_LEAVES; k++)
            users[feature->members[k].leaf_index] = &feature->members[k];
    }
    if (columns->labels) {
        source->labels = qdp_pq_make_field(source, columns->labels, 0, columns->labels->dtype, false);
        users[source->labels.leaf_index] = &source->labels;
    }
    return QDP_OK;
}

static qdp_status admit_chunk(qdp_pq_source *source, const qdp_pq_field *field, const qdp_pq_chunk *chunk,
                              qdp_error *err) {
    QDP_TRY(qdp_pq_check_chunk(source, field, chunk, err));
    return qdp_pq_input_plan(&source->input, chunk->offset, chunk->bytes, source->base.columns.feature_count,
                             err);
}

static qdp_status select_chunks(qdp_pq_source *source, bool zero_nulls, qdp_error *err) {
    size_t leaves = source->schema.leaf_count;
    const qdp_pq_field **users = qdp_calloc(leaves, sizeof *users);
    if (!users) return qdp_fail_alloc(err, leaves * sizeof *users);
    qdp_status rc = make_fields(source, zero_nulls, users, err);
    for (size_t group = 0; group < source->group_count; group++)
        for (size_t i = 0; !rc && i < leaves; i++)
            if (users[i]) rc = admit_chunk(source, users[i], qdp_pq_chunk_of(source, group, users[i]), err);
    free(users);
    return rc;
}

static qdp_status find_width(qdp_pq_source *source, qdp_scratch *scratch, qdp_error *err) {
    qdp_source *base = &source->base;
    for (size_t i = 0; i < base->columns.feature_count; i++) {
        qdp_pq_feature *feature = &source->features[i];
        if (feature->field.leaf->depth) QDP_TRY(qdp_pq_find_shape(source, feature, scratch, err));
        feature->offset = base->width;
        base->width += feature->field.width;
    }
    if (base->width > QDP_LIMIT_ROW_VALUES || (base->width && base->rows > QDP_LIMIT_VALUES / base->width))
        return qdp_fail(err, QDP_ERR_DATA, "%" PRId64 " rows of %" PRId64 " values are past the limit",
                        (int64_t)base->rows, base->width);
    return QDP_OK;
}

static bool is_stored_as_rows(const qdp_pq_source *source) {
    for (size_t group = 0; group < source->group_count; group++)
        if (qdp_pq_may_be_sparse(source, &source->features[0], group)) return false;
    return source->base.columns.feature_count == 1 && !source->features[0].field.leaf->order;
}

static qdp_status prepare(qdp_pq_source *source, const qdp_source_options *opt, qdp_scratch *scratch,
                          qdp_error *err) {
    QDP_TRY(qdp_refuse_text_options(opt, "a Parquet file", err));
    QDP_TRY(read_metadata(source, err));
    QDP_TRY(qdp_columns_foresee(&source->base.columns, opt, err));
    QDP_TRY(qdp_pq_look(source, scratch, err));
    QDP_TRY(qdp_source_choose_columns(&source->base, opt, err));
    source->base.dtype = source->base.columns.dtype;
    QDP_TRY(select_chunks(source, opt->nulls == QDP_NULLS_ZERO, err));
    QDP_TRY(find_width(source, scratch, err));
    if (is_stored_as_rows(source)) source->base.ops = &qdp_pq_page_scan;
    return QDP_OK;
}

qdp_status qdp_parquet_open(qdp_file *file, const qdp_source_options *opt, qdp_source **out, qdp_error *err) {
    QDP_TRY(qdp_source_create(&qdp_pq_table_scan, sizeof(qdp_pq_source), "parquet", qdp_file_name(file), out,
                              err));
    qdp_pq_source *source = (qdp_pq_source *)*out;
    qdp_scratch scratch = {0};
    qdp_pq_input_init(&source->input, file);
    qdp_status rc = prepare(source, opt, &scratch, err);
    qdp_scratch_trim(&scratch, 0);
    if (rc) {
        qdp_source_destroy(*out);
        *out = NULL;
    }
    return rc;
}
