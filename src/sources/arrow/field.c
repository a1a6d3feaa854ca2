#include "sources/arrow/field.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/dtype.h"
#include "sources/decimal.h"
#include "sources/limits.h"

/* A format that ends in '*' stands for all that begin so. The last row takes those that we do not know. */
static const struct {
    const char *format, *name; /* a number is named by its dtype */
    qdp_arrow_layout layout;
    qdp_dtype dtype;
} types[] = {
    {"f", NULL, QDP_ARROW_NUMBER, QDP_FLOAT32},
    {"g", NULL, QDP_ARROW_NUMBER, QDP_FLOAT64},
    {"e", NULL, QDP_ARROW_NUMBER, QDP_FLOAT16},
    {"c", NULL, QDP_ARROW_NUMBER, QDP_INT8},
    {"s", NULL, QDP_ARROW_NUMBER, QDP_INT16},
    {"i", NULL, QDP_ARROW_NUMBER, QDP_INT32},
    {"l", NULL, QDP_ARROW_NUMBER, QDP_INT64},
    {"C", NULL, QDP_ARROW_NUMBER, QDP_UINT8},
    {"S", NULL, QDP_ARROW_NUMBER, QDP_UINT16},
    {"I", NULL, QDP_ARROW_NUMBER, QDP_UINT32},
    {"L", NULL, QDP_ARROW_NUMBER, QDP_UINT64},
    {"b", NULL, QDP_ARROW_BITS, QDP_BOOL},
    {"d:*", "decimal", QDP_ARROW_DECIMAL, QDP_FLOAT64},
    {"_pli128", "int128", QDP_ARROW_DECIMAL, QDP_FLOAT64}, /* polars */
    {"_plu128", "uint128", QDP_ARROW_FIXED_BYTES, 0},
    {"n", "null", QDP_ARROW_NULL, 0},
    {"u", "string", QDP_ARROW_BYTES, QDP_INT32},
    {"U", "large_string", QDP_ARROW_BYTES, QDP_INT64},
    {"vu", "string_view", QDP_ARROW_BYTES_VIEW, 0},
    {"z", "binary", QDP_ARROW_BYTES, QDP_INT32},
    {"Z", "large_binary", QDP_ARROW_BYTES, QDP_INT64},
    {"vz", "binary_view", QDP_ARROW_BYTES_VIEW, 0},
    {"w:*", "fixed_size_binary", QDP_ARROW_FIXED_BYTES, 0},
    {"td*", "date", QDP_ARROW_FIXED_BYTES, 0},
    {"tt*", "time", QDP_ARROW_FIXED_BYTES, 0},
    {"ts*", "timestamp", QDP_ARROW_FIXED_BYTES, 0},
    {"tD*", "duration", QDP_ARROW_FIXED_BYTES, 0},
    {"ti*", "interval", QDP_ARROW_FIXED_BYTES, 0},
    {"+l", "list", QDP_ARROW_LIST, QDP_INT32},
    {"+L", "large_list", QDP_ARROW_LIST, QDP_INT64},
    {"+m", "map", QDP_ARROW_LIST, QDP_INT32},
    {"+vl", "list_view", QDP_ARROW_LIST_VIEW, QDP_INT32},
    {"+vL", "large_list_view", QDP_ARROW_LIST_VIEW, QDP_INT64},
    {"+w:*", "fixed_size_list", QDP_ARROW_FIXED_LIST, 0},
    {"+s", "struct", QDP_ARROW_STRUCT, 0},
    {"+us:*", "sparse_union", QDP_ARROW_SPARSE_UNION, 0},
    {"+ud:*", "dense_union", QDP_ARROW_DENSE_UNION, 0},
    {"+r", "run_end_encoded", QDP_ARROW_RUN_END, 0},
    {"*", "unknown", QDP_ARROW_FIXED_BYTES, 0},
};

int qdp_arrow_buffer_count(const qdp_arrow_field *field) {
    switch (field->layout) {
    case QDP_ARROW_NULL:
    case QDP_ARROW_RUN_END: return 0;
    case QDP_ARROW_FIXED_LIST:
    case QDP_ARROW_STRUCT:
    case QDP_ARROW_SPARSE_UNION: return 1;
    case QDP_ARROW_BYTES:
    case QDP_ARROW_LIST_VIEW: return 3;
    default: return 2;
    }
}

qdp_status qdp_arrow_field_add_children(qdp_arrow_field *field, int64_t count, int depth, qdp_error *err) {
    if (count <= 0) return QDP_OK;
    if (depth > QDP_LIMIT_NESTING)
        return qdp_fail(err, QDP_ERR_DATA, "a type's nesting is deeper than the limit of %d",
                        QDP_LIMIT_NESTING);
    if (count > QDP_LIMIT_COLUMNS)
        return qdp_fail(err, QDP_ERR_DATA, "there are more columns than the limit of %" PRId64,
                        QDP_LIMIT_COLUMNS);
    if (!(field->children = qdp_calloc((size_t)count, sizeof *field)))
        return qdp_fail_alloc(err, (size_t)count * sizeof *field);
    field->child_count = (size_t)count;
    return QDP_OK;
}

void qdp_arrow_field_clear(qdp_arrow_field *field) {
    for (size_t i = 0; i < field->child_count; i++) qdp_arrow_field_clear(&field->children[i]);
    free(field->children);
    free(field->order);
    free(field->name);
    *field = (qdp_arrow_field){0};
}

/* Reads up to `most` integers of 32 bits, separated by commas. Returns how many, or -1. */
static int parse_integers(const char *text, int64_t *values, int most) {
    for (int count = 0; count < most;) {
        char *end;
        values[count] = strtoll(text, &end, 10);
        if (end == text || values[count] < INT32_MIN || values[count] > INT32_MAX) break;
        count++;
        text = end + strspn(end, " \t\r\n");
        if (*text++ != ',') return count;
    }
    return -1;
}

static bool is_index_type(const qdp_arrow_field *field) {
    return field->layout == QDP_ARROW_NUMBER && qdp_dtype_is_integer(field->dtype);
}

/* Takes the format's numbers, and returns whether they and the children suit the layout. */
static bool set_parameters(qdp_arrow_field *field, const char *parameters) {
    int64_t values[3] = {0, 0, 128};
    switch (field->layout) {
    case QDP_ARROW_DECIMAL:
        if (*parameters && parse_integers(parameters, values, 3) < 2) return false;
        field->scale = (int32_t)values[1];
        field->size = (int)(values[2] / 8);
        return values[2] % 32 == 0 && field->size > 0 && field->size <= QDP_DECIMAL_BYTES;
    case QDP_ARROW_FIXED_LIST:
        return parse_integers(parameters, &field->length, 1) == 1 && field->length >= 0 &&
               field->child_count == 1;
    case QDP_ARROW_LIST:
    case QDP_ARROW_LIST_VIEW: field->length = 0; return field->child_count == 1;
    case QDP_ARROW_RUN_END: return field->child_count == 2 && is_index_type(field->children);
    case QDP_ARROW_BYTES_VIEW: field->size = 16; return true;
    default: return true;
    }
}

static bool fits(const char *pattern, const char *format) {
    while (*pattern && *pattern != '*' && *pattern == *format) pattern++, format++;
    return *pattern == '*' || *pattern == *format;
}

qdp_status qdp_arrow_field_set_format(qdp_arrow_field *field, const char *format, qdp_error *err) {
    size_t i = 0;
    while (!fits(types[i].format, format)) i++;
    field->layout = types[i].layout;
    field->dtype = types[i].dtype;
    field->size = (int)qdp_dtype_size(field->dtype);
    field->type_name = types[i].name ? types[i].name : qdp_dtype_name(field->dtype);
    field->length = field->reach = 1;
    if (set_parameters(field, format + strcspn(types[i].format, "*"))) return QDP_OK;
    return qdp_arrow_damaged(err, "a type's parameters or children are not valid");
}

qdp_status qdp_arrow_field_set_dictionary(qdp_arrow_field *field, const char *index_format, qdp_error *err) {
    QDP_TRY(qdp_arrow_field_set_format(field, index_format, err));
    if (!is_index_type(field)) return qdp_arrow_damaged(err, "a dictionary's indices are not integers");
    field->layout = QDP_ARROW_DICTIONARY;
    field->type_name = "dictionary";
    return QDP_OK;
}

bool qdp_arrow_text_is(qdp_arrow_text text, const char *string) {
    return text.bytes && text.length == strlen(string) && memcmp(text.bytes, string, text.length) == 0;
}

/* The integers of the array under `key` in a JSON object. Returns how many; 0 if there is none, or -1. */
static int json_integers(const char *json, const char *key, int64_t *values) {
    for (const char *at = json; (at = strstr(at, key));) {
        at += strlen(key);
        at += strspn(at, " \t\r\n");
        if (*at != ':') continue; /* the name of a dimension */
        at += 1 + strspn(at + 1, " \t\r\n");
        return *at == '[' && at[1] != ']' ? parse_integers(at + 1, values, QDP_LIMIT_NESTING) : 0;
    }
    return 0;
}

/* The logical shape and strides, from index 1 on. Logical dimension i is stored dimension permutation[i]. */
static bool permute(const qdp_arrow_field *field, int ndim, const int64_t *stored, const int64_t *permutation,
                    int64_t *shape, int64_t *strides) {
    int64_t size = (int64_t)qdp_dtype_size(field->children->dtype), stored_strides[QDP_LIMIT_NESTING],
            step = size;
    for (int d = ndim - 1; d >= 0; d--) {
        stored_strides[d] = step;
        if (stored[d] < 0 || !qdp_checked_mul(step, stored[d], &step)) return false;
    }
    uint64_t seen = 0;
    for (int d = 0; d < ndim; d++) {
        if (permutation[d] < 0 || permutation[d] >= ndim || (seen >> permutation[d] & 1)) return false;
        seen |= UINT64_C(1) << permutation[d];
        shape[d + 1] = stored[permutation[d]];
        strides[d + 1] = stored_strides[permutation[d]];
    }
    strides[0] = step;
    return step == field->length * size;
}

static qdp_status set_tensor(qdp_arrow_field *field, const char *json, qdp_error *err) {
    int64_t stored[QDP_LIMIT_NESTING], permutation[QDP_LIMIT_NESTING];
    int64_t shape[QDP_LIMIT_NESTING + 1] = {2},
                                      strides[QDP_LIMIT_NESTING + 1]; /* two rows keep a row stride */
    int ndim = json_integers(json, "\"permutation\"", permutation);
    field->type_name = "fixed_shape_tensor";
    if (ndim == 0) return QDP_OK;
    const qdp_arrow_field *inner = field->children;
    if ((field->is_opaque = inner->layout < QDP_ARROW_BITS || inner->layout > QDP_ARROW_DECIMAL))
        return QDP_OK;
    if (ndim < 0 || json_integers(json, "\"shape\"", stored) != ndim ||
        !permute(field, ndim, stored, permutation, shape, strides))
        return qdp_arrow_damaged(err, "a tensor's shape and permutation do not fit its size");
    qdp_view order;
    QDP_TRY(qdp_view_init(&order, inner->dtype, ndim + 1, shape, strides, err));
    if (qdp_view_rows_are_packed(&order)) return QDP_OK;
    if (!(field->order = qdp_malloc(sizeof order))) return qdp_fail_alloc(err, sizeof order);
    *field->order = order;
    return QDP_OK;
}

qdp_status qdp_arrow_field_set_extension(qdp_arrow_field *field, qdp_arrow_text name, qdp_arrow_text metadata,
                                         qdp_error *err) {
    if (qdp_arrow_text_is(name, "pandas.period")) {
        field->is_opaque = true;
        field->type_name = "period";
    } else if (qdp_arrow_text_is(name, "pandas.interval")) {
        field->is_opaque = true;
        field->type_name = "interval";
    } else if (qdp_arrow_text_is(name, "arrow.uuid")) {
        field->type_name = "uuid";
    } else if (qdp_arrow_text_is(name, "arrow.json")) {
        field->type_name = "json";
    } else if (qdp_arrow_text_is(name, "arrow.bool8") && field->layout == QDP_ARROW_NUMBER &&
               field->size == 1) {
        field->dtype = QDP_BOOL;
        field->type_name = "bool8";
    } else if (qdp_arrow_text_is(name, "arrow.fixed_shape_tensor") && field->layout == QDP_ARROW_FIXED_LIST) {
        char *json = qdp_strndup(metadata.bytes, metadata.length);
        qdp_status rc = json ? set_tensor(field, json, err) : qdp_fail_alloc(err, metadata.length);
        free(json);
        return rc;
    }
    return QDP_OK;
}

qdp_status qdp_arrow_field_set_name(qdp_arrow_field *field, qdp_arrow_text name, qdp_error *err) {
    field->name = qdp_strndup(name.bytes, name.length);
    return field->name ? QDP_OK : qdp_fail_alloc(err, name.length + 1);
}

static bool has_member(const qdp_arrow_field *field, const char *name) {
    for (size_t i = 0; i < field->child_count; i++)
        if (field->children[i].name && strcmp(field->children[i].name, name) == 0) return true;
    return false;
}

bool qdp_arrow_is_spark_vector(const qdp_arrow_field *field) {
    return field->layout == QDP_ARROW_STRUCT && field->child_count == 4 && has_member(field, "type") &&
           has_member(field, "size") && has_member(field, "indices") && has_member(field, "values");
}
