#include "sources/parquet/arrow_types.h"

#include <stdio.h>

#include "base/alloc.h"
#include "sources/arrow/column.h"
#include "sources/arrow/message.h"

enum { MESSAGE_PREFIX = 8, MESSAGE_HEADER_FIELD = 2 };

/* What Arrow says of one leaf. */
typedef struct {
    const char *other_type;   /* if what it stores are not numbers */
    const char *wide_integer; /* the type, if it is one */
    int64_t list_length;      /* of the innermost list, if that is fixed */
    const qdp_view *order;
    bool is_bool, is_category, has_bytes;
} hint;

typedef struct {
    hint *hints;
    size_t count, capacity;
} hint_list;

static int64_t decode_base64(qdp_bytes in, uint8_t *out) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t values[256];
    memset(values, UINT8_MAX, sizeof values);
    for (uint8_t i = 0; i < 64; i++) values[(uint8_t)digits[i]] = i;
    int64_t count = 0;
    for (; qdp_bytes_left(&in) >= 4; in.at += 4, count += 3) {
        uint32_t a = values[in.at[0]], b = values[in.at[1]], c = values[in.at[2]], d = values[in.at[3]];
        if ((a | b | c | d) >= 64) break;
        uint32_t three = __builtin_bswap32(a << 26 | b << 20 | c << 14 | d << 8);
        memcpy(out + count, &three, sizeof three); /* `out` is as long as the text */
    }
    for (uint32_t pending = 0, bits = 0; in.at < in.end && values[*in.at] < 64; in.at++) {
        pending = pending << 6 | values[*in.at];
        if ((bits += 6) >= 8) out[count++] = (uint8_t)(pending >> (bits -= 8));
    }
    return count;
}

static void collect(const qdp_arrow_field *field, hint above, hint_list *list) {
    if (field->is_opaque || field->layout == QDP_ARROW_FIXED_BYTES) above.other_type = field->type_name;
    if (qdp_arrow_is_list(field) && !qdp_arrow_is_wrapper(field)) above.list_length = field->length;
    if (qdp_arrow_is_wide_integer(field)) above.wide_integer = field->type_name;
    if (field->order) above.order = field->order;
    if (field->layout == QDP_ARROW_DICTIONARY) above.is_category = true;
    above.is_bool = field->dtype == QDP_BOOL;
    if (qdp_arrow_is_encoded(field))
        collect(qdp_arrow_inner(field), above, list);
    else if (field->child_count)
        for (size_t i = 0; i < field->child_count; i++) collect(&field->children[i], above, list);
    else if (list->count++ < list->capacity)
        list->hints[list->count - 1] = above;
}

static qdp_status set_type(qdp_column *column, const char *name, qdp_column_kind kind, qdp_error *err) {
    char *type = qdp_strdup(name);
    if (!type) return qdp_fail_alloc(err, strlen(name));
    free(column->type);
    column->type = type;
    column->kind = kind;
    return QDP_OK;
}

static qdp_status apply(hint h, qdp_pq_leaf *leaf, qdp_column *column, qdp_error *err) {
    leaf->stated_length = h.list_length;
    /* polars stores these as bare bytes, in an order that the file does not state. */
    if (h.wide_integer && column->kind == QDP_COLUMN_BLOB) {
        qdp_text type;
        (void)snprintf(type.text, sizeof type.text, leaf->depth ? "list<%s>" : "%s", h.wide_integer);
        column->form = QDP_FORM_WIDE_INTEGER;
        return set_type(column, type.text, QDP_COLUMN_UNREADABLE, err);
    }
    if (h.other_type && column->dtype) return set_type(column, h.other_type, QDP_COLUMN_OTHER, err);
    if (h.has_bytes && column->kind == QDP_COLUMN_OTHER) column->kind = QDP_COLUMN_BLOB;
    column->was_category = h.is_category && column->kind == QDP_COLUMN_NUMBER;
    /* arrow.bool8 is stored as int8. */
    if (h.is_bool && column->dtype == QDP_INT8) {
        leaf->dtype = column->dtype = QDP_BOOL;
        QDP_TRY(set_type(column, leaf->depth ? "list<bool8>" : "bool8", column->kind, err));
    }
    if (h.order && column->kind == QDP_COLUMN_LIST) {
        if (!(leaf->order = qdp_malloc(sizeof *leaf->order))) return qdp_fail_alloc(err, sizeof *leaf->order);
        *leaf->order = *h.order;
    }
    return QDP_OK;
}

static qdp_status apply_all(const qdp_arrow_field *root, qdp_pq_schema *schema, qdp_columns *columns,
                            qdp_error *err) {
    hint_list list = {qdp_calloc(schema->leaf_count, sizeof(hint)), 0, schema->leaf_count};
    if (!list.hints) return qdp_fail_alloc(err, schema->leaf_count * sizeof(hint));
    for (size_t i = 0; i < root->child_count; i++)
        collect(&root->children[i], (hint){.has_bytes = qdp_arrow_holds_bytes(&root->children[i])}, &list);
    qdp_status rc = QDP_OK;
    for (size_t i = 0; !rc && list.count == list.capacity && i < columns->count; i++) {
        qdp_pq_column column = schema->columns[i];
        if (column.leaf < list.count && !column.is_vector)
            rc = apply(list.hints[column.leaf], &schema->leaves[column.leaf], &columns->items[i], err);
    }
    free(list.hints);
    return rc;
}

qdp_status qdp_pq_apply_arrow_types(qdp_bytes encoded, qdp_pq_schema *schema, qdp_columns *columns,
                                    qdp_error *err) {
    if (!encoded.at) return QDP_OK;
    uint8_t *message = qdp_malloc((size_t)qdp_bytes_left(&encoded));
    if (!message) return qdp_fail_alloc(err, qdp_bytes_left(&encoded));
    int64_t bytes = decode_base64(encoded, message) - MESSAGE_PREFIX;
    qdp_arrow_field root = {0};
    qdp_status rc = QDP_OK;
    if (bytes > 0) {
        qdp_flat flat;
        qdp_error cause;
        qdp_flat_table header =
            qdp_flat_child(qdp_flat_open(&flat, message + MESSAGE_PREFIX, bytes), MESSAGE_HEADER_FIELD);
        qdp_status parsed = qdp_ipc_parse_schema(header, &root, NULL, &cause);
        if (parsed == QDP_ERR_MEMORY) rc = qdp_fail_with(err, &cause);
        if (parsed == QDP_OK) rc = apply_all(&root, schema, columns, err);
    }
    qdp_arrow_field_clear(&root);
    free(message);
    return rc;
}
