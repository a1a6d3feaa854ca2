#include "sources/parquet/vector.h"

#include "sources/parquet/seek.h"

enum { SPARSE = 0, DENSE = 1 };
enum { INDEX_BUFFER, VALUE_BUFFER }; /* in the calling thread's scratch */

/* A sparse row with two indices would add an entry, and one with fewer could not fill its share of the
 * values. */
bool qdp_pq_may_be_sparse(const qdp_pq_source *source, const qdp_pq_feature *feature, size_t group) {
    if (!feature->members) return false;
    const qdp_pq_chunk *values = qdp_pq_chunk_of(source, group, &feature->field);
    const qdp_pq_chunk *indices = qdp_pq_chunk_of(source, group, &feature->members[QDP_PQ_VECTOR_INDICES]);
    return feature->field.width == 1 || values->entries != values->rows * feature->field.width ||
           indices->entries != indices->rows;
}

static qdp_status fail_vector(const qdp_pq_vector *v, const char *cause, qdp_error *err) {
    return qdp_fail_row(err, v->row, "holds a malformed Spark ML vector: %s", cause);
}

/* Takes the rest of the current row's entries, and adds its elements to *count. Those that find no room in
 * `out` are only counted. */
static qdp_status take_entries(const qdp_pq_vector *v, qdp_pq_cursor *c, bool at_start, void *out,
                               int64_t room, int64_t *count, qdp_error *err) {
    const qdp_pq_leaf *leaf = c->field->leaf;
    size_t size = qdp_dtype_size(c->field->dtype);
    for (int64_t taken;; at_start = false) {
        qdp_pq_entry entry;
        bool found;
        QDP_TRY(qdp_pq_cursor_peek(c, &entry, &found, err));
        if (at_start && (!found || entry.repetition))
            return qdp_pq_corrupt(err, "the parts of a vector differ in their rows");
        if (!found || (!at_start && entry.repetition == 0)) return QDP_OK;
        void *to = *count < room ? (char *)out + (size_t)*count * size : NULL;
        QDP_TRY(qdp_pq_cursor_take(c, entry, at_start ? 1 : to ? room - *count : INT64_MAX, to, &taken, err));
        if (entry.definition < (leaf->depth ? leaf->filled[0] : leaf->max_definition)) continue;
        if (entry.definition < leaf->max_definition && to) {
            if (!c->field->zero_nulls) return qdp_pq_fail_null(err, v->row);
            memset(to, 0, (size_t)taken * size);
        }
        *count += taken;
    }
}

/* A member's elements in the current row: none if it is null. */
static qdp_status read_member(qdp_pq_vector *v, int member, void *out, int64_t room, int64_t *count,
                              qdp_error *err) {
    *count = 0;
    qdp_pq_stream_attach(&v->cursors[member].stream, &v->scratches[member], v->work);
    return take_entries(v, &v->cursors[member], true, out, room, count, err);
}

/* Each is -1 if it is null. */
static qdp_status read_type_and_size(qdp_pq_vector *v, int32_t *type, int32_t *size, qdp_error *err) {
    int64_t count;
    *type = *size = -1;
    QDP_TRY(read_member(v, QDP_PQ_VECTOR_TYPE, type, 1, &count, err));
    if (count && *type != SPARSE && *type != DENSE) return fail_vector(v, "its type is neither 0 nor 1", err);
    QDP_TRY(read_member(v, QDP_PQ_VECTOR_SIZE, size, 1, &count, err));
    return *type == SPARSE && *size < 0 ? fail_vector(v, "it is sparse and has no size", err) : QDP_OK;
}

static qdp_status scatter(const qdp_pq_vector *v, const int32_t *indices, const char *values, int64_t count,
                          char *row, qdp_error *err) {
    size_t size = qdp_dtype_size(v->feature->field.dtype);
    for (int64_t i = 0, least = 0; i < count; least = indices[i++] + INT64_C(1)) {
        if (indices[i] < least || indices[i] >= v->feature->field.width)
            return fail_vector(v, "its indices do not rise, or lie outside its size", err);
        memcpy(row + (size_t)indices[i] * size, values + (size_t)i * size, size);
    }
    return QDP_OK;
}

static qdp_status read_row(qdp_pq_vector *v, int32_t *indices, char *values, char *row, qdp_error *err) {
    const qdp_pq_field *field = &v->feature->field;
    int32_t type, size;
    int64_t index_count, value_count;
    QDP_TRY(read_type_and_size(v, &type, &size, err));
    QDP_TRY(read_member(v, QDP_PQ_VECTOR_INDICES, indices, field->width, &index_count, err));
    QDP_TRY(
        read_member(v, QDP_PQ_VECTOR_VALUES, type == DENSE ? row : values, field->width, &value_count, err));
    if (type < 0 && !field->zero_nulls) return qdp_pq_fail_null(err, v->row);
    int64_t length = type < 0 ? field->width : type == DENSE ? value_count : size;
    if (length != field->width) return qdp_pq_fail_length(field, v->row, "", length, err);
    if (type == DENSE) return QDP_OK;
    memset(row, 0, (size_t)length * qdp_dtype_size(field->dtype));
    if (index_count != value_count || value_count > length)
        return fail_vector(v, "its indices do not match its values", err);
    return scatter(v, indices, values, value_count, row, err);
}

qdp_status qdp_pq_vector_read(qdp_pq_vector *v, int64_t count, void *out, int64_t *done, qdp_scratch *work,
                              qdp_error *err) {
    size_t width = (size_t)v->feature->field.width, size = qdp_dtype_size(v->feature->field.dtype);
    int32_t *indices = qdp_scratch_get(work, INDEX_BUFFER, width * sizeof *indices);
    char *values = qdp_scratch_get(work, VALUE_BUFFER, width * size);
    *done = 0;
    v->work = work;
    if (!indices || !values) return qdp_fail_alloc(err, width * size);
    for (; *done < count; *done += (int64_t)width, v->row++)
        QDP_TRY(read_row(v, indices, values, (char *)out + (size_t)*done * size, err));
    return QDP_OK;
}

qdp_status qdp_pq_vector_seek(qdp_pq_vector *v, const qdp_pq_source *source, const qdp_pq_feature *feature,
                              size_t group, int64_t row, qdp_scratch *work, qdp_error *err) {
    v->feature = feature;
    v->row = row;
    v->work = work;
    for (int i = 0; i < QDP_PQ_VECTOR_LEAVES; i++) {
        const qdp_pq_field *field = &feature->members[i];
        int64_t leftovers = 0; /* a page may start with the end of an earlier row */
        qdp_pq_cursor_start(&v->cursors[i], field, qdp_pq_chunk_of(source, group, field), &v->scratches[i],
                            work);
        QDP_TRY(qdp_pq_seek(&v->cursors[i], row, err));
        if (row) QDP_TRY(take_entries(v, &v->cursors[i], false, NULL, 0, &leftovers, err));
    }
    return QDP_OK;
}

qdp_status qdp_pq_vector_measure(qdp_pq_vector *v, int64_t rows, int64_t *width, qdp_error *err) {
    for (*width = 0; *width == 0 && v->row < rows; v->row++) {
        int32_t type, size;
        QDP_TRY(read_type_and_size(v, &type, &size, err));
        QDP_TRY(read_member(v, QDP_PQ_VECTOR_VALUES, NULL, 0, width, err));
        if (type == SPARSE) *width = size;
    }
    return QDP_OK;
}

void qdp_pq_vector_clear(qdp_pq_vector *v) {
    for (int i = 0; i < QDP_PQ_VECTOR_LEAVES; i++) qdp_scratch_trim(&v->scratches[i], 0);
}
