#include "sources/arrow/import.h"

#include <string.h>

#include "base/bulk.h"
#include "sources/arrow/column.h"
#include "sources/limits.h"

static qdp_arrow_text take_text(const char **at) {
    int32_t length;
    memcpy(&length, *at, sizeof length);
    qdp_arrow_text text = {*at + sizeof length, (size_t)qdp_max(length, 0)};
    *at = text.bytes + text.length;
    return text;
}

/* Metadata is a count of pairs, and then each key and value behind its length. */
static qdp_arrow_text find_metadata(const qdp_c_schema *schema, const char *key) {
    int32_t pairs = 0;
    if (schema->metadata) memcpy(&pairs, schema->metadata, sizeof pairs);
    for (const char *at = pairs ? schema->metadata + sizeof pairs : NULL; pairs > 0; pairs--) {
        qdp_arrow_text name = take_text(&at), value = take_text(&at);
        if (qdp_arrow_text_is(name, key)) return value;
    }
    return (qdp_arrow_text){0};
}

static qdp_status import_field(const qdp_c_schema *from, qdp_arrow_field *field, int depth, qdp_error *err) {
    if (!from || !from->format || (from->n_children > 0 && !from->children))
        return qdp_arrow_damaged(err, "the schema is incomplete");
    if (from->name)
        QDP_TRY(qdp_arrow_field_set_name(field, (qdp_arrow_text){from->name, strlen(from->name)}, err));
    QDP_TRY(qdp_arrow_field_add_children(field, from->dictionary ? 1 : from->n_children, depth, err));
    for (size_t i = 0; i < field->child_count; i++)
        QDP_TRY(import_field(from->dictionary ? from->dictionary : from->children[i], &field->children[i],
                             depth + 1, err));
    if (from->dictionary) return qdp_arrow_field_set_dictionary(field, from->format, err);
    QDP_TRY(qdp_arrow_field_set_format(field, from->format, err));
    return qdp_arrow_field_set_extension(field, find_metadata(from, QDP_ARROW_EXTENSION_NAME),
                                         find_metadata(from, QDP_ARROW_EXTENSION_METADATA), err);
}

qdp_status qdp_arrow_import_column(const qdp_c_schema *from, const char *name, qdp_arrow_field *schema,
                                   qdp_columns *columns, qdp_error *err) {
    qdp_c_schema named = *from;
    named.name = name;
    QDP_TRY(qdp_arrow_field_add_children(schema, 1, 0, err));
    QDP_TRY(import_field(&named, schema->children, 1, err));
    return qdp_arrow_list_columns(schema, columns, err);
}

qdp_status qdp_arrow_import_schema(const qdp_c_schema *from, qdp_arrow_field *schema, qdp_columns *columns,
                                   bool *is_bare, qdp_error *err) {
    *is_bare = !from->format || strcmp(from->format, "+s") != 0 || from->dictionary;
    if (*is_bare) {
        QDP_TRY(qdp_arrow_import_column(from, from->name && *from->name ? from->name : "values", schema,
                                        columns, err));
        columns->items->is_category = false; /* there is nothing else to take */
    } else {
        QDP_TRY(import_field(from, schema, 0, err));
        QDP_TRY(qdp_arrow_list_columns(schema, columns, err));
    }
    qdp_arrow_text pandas = find_metadata(from, "pandas");
    if (pandas.bytes) qdp_columns_mark_pandas_index(columns, pandas.bytes, pandas.length);
    return QDP_OK;
}

static bool is_sound(const qdp_c_array *array, int64_t buffers, size_t children) {
    return array && array->length >= 0 && array->offset >= 0 &&
           array->length <= QDP_LIMIT_VALUES - array->offset && array->n_buffers >= buffers &&
           (array->n_buffers == 0 || array->buffers) && array->n_children == (int64_t)children &&
           (children == 0 || array->children);
}

static qdp_status fail_mismatch(qdp_error *err) {
    return qdp_arrow_damaged(err, "an array does not fit the schema");
}

static const qdp_c_array *child_of(const qdp_c_array *array, const qdp_arrow_field *field, size_t index) {
    if (field->layout == QDP_ARROW_DICTIONARY) return array->dictionary;
    return array->children[qdp_arrow_is_wrapper(field) ? field->member : index];
}

static size_t count_children(const qdp_arrow_field *field) {
    if (field->layout == QDP_ARROW_DICTIONARY) return 0;
    return qdp_arrow_is_wrapper(field) ? field->member_count : field->child_count;
}

typedef struct {
    size_t arrays, buffers;
} tally;

/* Also checks that each pointer that we will follow is there. */
static bool count_parts(const qdp_c_array *array, const qdp_arrow_field *field, tally *total) {
    if (!is_sound(array, qdp_arrow_buffer_count(field), count_children(field))) return false;
    total->arrays++;
    total->buffers += (size_t)array->n_buffers + 1; /* one to spare, for nulls that come from the struct */
    for (size_t i = 0; i < field->child_count; i++)
        if (!count_parts(child_of(array, field, i), &field->children[i], total)) return false;
    return true;
}

static bool has_nulls(const qdp_c_array *array) {
    return array->null_count != 0 && array->n_buffers > 0 && array->buffers[0];
}

/* The interface gives no sizes: the producer answers for its buffers. */
static qdp_status import_array(qdp_arrow_batch *batch, const qdp_c_array *from, const qdp_arrow_field *field,
                               qdp_arrow_array **out, qdp_error *err) {
    qdp_arrow_array *array = *out = &batch->arrays[batch->array_count++], *child;
    array->length = from->length;
    array->offset = from->offset;
    if (has_nulls(from)) array->validity = qdp_arrow_batch_add_memory(batch, from->buffers[0], INT64_MAX);
    array->buffers = batch->buffers + batch->buffer_count;
    while (array->buffer_count < from->n_buffers - 1)
        qdp_arrow_batch_add_memory(batch, from->buffers[++array->buffer_count], INT64_MAX);
    for (size_t i = 0; i < field->child_count; i++) {
        QDP_TRY(import_array(batch, child_of(from, field, i), &field->children[i], &child, err));
        QDP_TRY(qdp_arrow_array_adopt(array, field, i, child, err));
    }
    return QDP_OK;
}

static bool bit_at(const uint8_t *bits, int64_t index) { return bits[index / 8] >> (index % 8) & 1; }

/* Applies the struct's slice and its null rows to one of its columns. */
static qdp_status inherit(qdp_arrow_batch *batch, qdp_arrow_array *column, qdp_error *err) {
    const qdp_c_array *rows = &batch->imported;
    if (column->length < rows->offset + rows->length) return fail_mismatch(err);
    column->offset += rows->offset;
    column->length = rows->length;
    if (!has_nulls(rows)) return QDP_OK;
    int64_t bytes = qdp_ceil_div(column->offset + column->length, 8);
    uint8_t *valid = qdp_bulk_alloc((size_t)bytes);
    if (!valid) return qdp_fail_alloc(err, bytes);
    memset(valid, 0, (size_t)bytes);
    for (int64_t row = 0, element = column->offset; row < rows->length; row++, element++)
        if (bit_at(rows->buffers[0], rows->offset + row) &&
            (!column->validity || bit_at(column->validity->data, element)))
            valid[element / 8] |= (uint8_t)(1 << element % 8);
    column->validity = qdp_arrow_batch_add_owned(batch, valid, bytes);
    return QDP_OK;
}

static qdp_status import_columns(qdp_arrow_batch *batch, const qdp_arrow_field *schema, bool is_bare,
                                 qdp_error *err) {
    batch->rows = batch->imported.length;
    if (is_bare && schema->children->is_wanted)
        return import_array(batch, &batch->imported, schema->children, batch->columns, err);
    for (size_t i = 0; i < schema->child_count; i++) {
        const qdp_arrow_field *field = &schema->children[i];
        if (!field->is_wanted) continue;
        QDP_TRY(import_array(batch, batch->imported.children[field->place], field, &batch->columns[i], err));
        QDP_TRY(inherit(batch, batch->columns[i], err));
    }
    return QDP_OK;
}

qdp_status qdp_arrow_import_batch(qdp_c_array *from, const qdp_arrow_field *schema, bool is_bare,
                                  qdp_arrow_batch **out, qdp_error *err) {
    tally total = {0, 0};
    bool sound = is_bare || is_sound(from, 0, schema->member_count);
    for (size_t i = 0; sound && i < schema->child_count; i++)
        sound = !schema->children[i].is_wanted ||
                count_parts(is_bare ? from : from->children[schema->children[i].place], &schema->children[i],
                            &total);
    *out = NULL;
    qdp_status rc = sound ? qdp_arrow_batch_create(schema->child_count, total.arrays, total.buffers, out, err)
                          : fail_mismatch(err);
    if (rc) {
        from->release(from);
        return rc;
    }
    (*out)->imported = *from;
    from->release = NULL;
    if ((rc = import_columns(*out, schema, is_bare, err))) {
        qdp_arrow_batch_release(*out);
        *out = NULL;
    }
    return rc;
}
