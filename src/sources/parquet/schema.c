#include "sources/parquet/schema.h"

#include <stdio.h>

#include "base/alloc.h"
#include "sources/decimal.h"

typedef struct {
    const qdp_pq_element *next, *end;
    qdp_pq_schema *schema;
    qdp_columns *columns;
    char path[QDP_MEMBER_NAME_BYTES];
    qdp_error *err;
} builder;

static bool is_leaf(const qdp_pq_element *e) { return e->children == 0 && e->type >= 0; }

static qdp_dtype integer_dtype(const qdp_pq_element *e) {
    int64_t stored = e->type == QDP_PQ_INT32 ? 32 : 64;
    if (e->logical == QDP_PQ_UNMARKED) return stored == 32 ? QDP_INT32 : QDP_INT64;
    if (e->logical != QDP_PQ_INTEGER) return 0;
    switch (stored == 32 ? e->bits : stored) {
    case 8: return e->is_signed ? QDP_INT8 : QDP_UINT8;
    case 16: return e->is_signed ? QDP_INT16 : QDP_UINT16;
    default:
        return stored == 32 ? (e->is_signed ? QDP_INT32 : QDP_UINT32)
                            : (e->is_signed ? QDP_INT64 : QDP_UINT64);
    }
}

static bool is_decimal(const qdp_pq_element *e) {
    if (e->logical != QDP_PQ_DECIMAL || e->scale < INT16_MIN || e->scale > INT16_MAX) return false;
    return e->type == QDP_PQ_INT32 || e->type == QDP_PQ_INT64 || e->type == QDP_PQ_BYTE_ARRAY ||
           (e->type == QDP_PQ_FIXED_BYTES && e->size <= QDP_DECIMAL_BYTES);
}

/* 0 unless the leaf holds numbers. */
static qdp_dtype number_dtype(const qdp_pq_element *e) {
    if (is_decimal(e)) return QDP_FLOAT64;
    if (e->type == QDP_PQ_INT32 || e->type == QDP_PQ_INT64) return integer_dtype(e);
    if (e->type == QDP_PQ_FIXED_BYTES && e->logical == QDP_PQ_FLOAT16 && e->size == 2) return QDP_FLOAT16;
    if (e->logical != QDP_PQ_UNMARKED) return 0;
    return e->type == QDP_PQ_BOOLEAN  ? QDP_BOOL
           : e->type == QDP_PQ_FLOAT  ? QDP_FLOAT32
           : e->type == QDP_PQ_DOUBLE ? QDP_FLOAT64
                                      : 0;
}

/* Impala and Hive leave their text unmarked. */
static bool is_text(const qdp_pq_element *e) {
    return e->type == QDP_PQ_BYTE_ARRAY &&
           (e->logical == QDP_PQ_UNMARKED || e->logical == QDP_PQ_STRING || e->logical == QDP_PQ_ENUM);
}

static qdp_status add_leaf(builder *b, const qdp_pq_element *e, qdp_pq_leaf leaf) {
    static const int32_t sizes[QDP_PQ_FIXED_BYTES] = {
        [QDP_PQ_INT32] = 4, [QDP_PQ_INT64] = 8, [QDP_PQ_INT96] = 12, [QDP_PQ_FLOAT] = 4, [QDP_PQ_DOUBLE] = 8};
    if (e->type > QDP_PQ_FIXED_BYTES)
        return qdp_pq_corrupt(b->err, "its schema has the unknown type %" PRId64, e->type);
    if (e->type == QDP_PQ_FIXED_BYTES && (e->size < 1 || e->size > INT32_MAX))
        return qdp_pq_corrupt(b->err, "its schema has values of %" PRId64 " bytes", e->size);
    leaf.type = (qdp_pq_type)e->type;
    leaf.size = e->type == QDP_PQ_FIXED_BYTES ? (int32_t)e->size : sizes[e->type];
    leaf.dtype = number_dtype(e);
    leaf.is_decimal = is_decimal(e);
    leaf.scale = (int32_t)e->scale;
    b->schema->leaves[b->schema->leaf_count++] = leaf;
    return QDP_OK;
}

/* Takes the next element, and adds its levels to `above`. */
static qdp_status enter(builder *b, int nesting, qdp_pq_leaf *above, const qdp_pq_element **out) {
    if (b->next == b->end) return qdp_pq_corrupt(b->err, "its schema ends early");
    if (nesting >= QDP_LIMIT_NESTING)
        return qdp_fail(b->err, QDP_ERR_DATA, "the schema is nested past the limit of %d levels",
                        QDP_LIMIT_NESTING);
    const qdp_pq_element *e = *out = b->next++;
    if (e->children < 0 || e->repetition < QDP_PQ_REQUIRED || e->repetition > QDP_PQ_REPEATED)
        return qdp_pq_corrupt(b->err, "its schema is malformed");
    above->max_definition += e->repetition != QDP_PQ_REQUIRED;
    if (e->repetition == QDP_PQ_REPEATED) above->filled[above->depth++] = above->max_definition;
    return QDP_OK;
}

/* Adds the leaves under the next element. Levels alone say how lists nest, whichever layout a writer chose.
 */
static qdp_status add_leaves(builder *b, int nesting, qdp_pq_leaf above) {
    const qdp_pq_element *e;
    QDP_TRY(enter(b, nesting, &above, &e));
    if (is_leaf(e)) return add_leaf(b, e, above);
    for (int64_t i = 0; i < e->children; i++) QDP_TRY(add_leaves(b, nesting + 1, above));
    return QDP_OK;
}

static const char *other_type(const qdp_pq_element *e) {
    static const char *const names[] = {
        [QDP_PQ_STRING] = "text",       [QDP_PQ_MAP] = "map",
        [QDP_PQ_LIST] = "list<struct>", [QDP_PQ_ENUM] = "text",
        [QDP_PQ_DECIMAL] = "decimal",   [QDP_PQ_DATE] = "date",
        [QDP_PQ_TIME] = "time",         [QDP_PQ_TIMESTAMP] = "timestamp",
        [QDP_PQ_INTERVAL] = "interval", [QDP_PQ_NULL] = "null",
        [QDP_PQ_JSON] = "json",         [QDP_PQ_UUID] = "uuid",
        [QDP_PQ_VARIANT] = "variant",   [QDP_PQ_BSON] = "bson",
    };
    if ((size_t)e->logical < QDP_COUNTOF(names) && names[e->logical]) return names[e->logical];
    return !is_leaf(e) ? "struct" : e->type == QDP_PQ_INT96 ? "timestamp" : "binary";
}

static qdp_text leaf_type(const qdp_pq_element *e, const qdp_pq_leaf *leaf) {
    qdp_text type;
    if (leaf->is_decimal)
        (void)snprintf(type.text, sizeof type.text, "decimal(%" PRId64 ", %d)", e->precision, leaf->scale);
    else
        strncpy(type.text, leaf->dtype ? qdp_dtype_name(leaf->dtype) : other_type(e), sizeof type.text - 1);
    type.text[sizeof type.text - 1] = '\0';
    for (int i = 0; i < leaf->depth; i++) {
        qdp_text inner = type;
        (void)snprintf(type.text, sizeof type.text, "list<%s>", inner.text);
    }
    return type;
}

/* Whether a struct, whose leaves have just been added, is struct<type, size, indices, values>. */
static bool is_vector(const builder *b, const qdp_pq_element *group, size_t first_leaf) {
    static const char *const names[] = {"type", "size", "indices", "values"};
    if (group->children != QDP_PQ_VECTOR_LEAVES || b->schema->leaf_count - first_leaf != QDP_PQ_VECTOR_LEAVES)
        return false;
    const qdp_pq_element *member = group + 1;
    for (int i = 0; i < QDP_PQ_VECTOR_LEAVES; i++) {
        const qdp_pq_leaf *leaf = &b->schema->leaves[first_leaf + i];
        if (!qdp_pq_is_named(member->name, names[i]) || leaf->depth != (i >= QDP_PQ_VECTOR_INDICES) ||
            !leaf->dtype)
            return false;
        if (i != QDP_PQ_VECTOR_VALUES && (leaf->type != QDP_PQ_INT32 || leaf->is_decimal)) return false;
        while (!is_leaf(member++)) continue;
    }
    return true;
}

/* Of the element whose leaves have just been added. A map's keys are not its contents. */
static bool holds_numbers(const builder *b, const qdp_pq_element *e, size_t first_leaf) {
    bool skips_key = e->logical == QDP_PQ_MAP && b->schema->leaf_count - first_leaf > 1;
    for (size_t i = first_leaf + skips_key; i < b->schema->leaf_count; i++)
        if (b->schema->leaves[i].dtype) return true;
    return false;
}

static qdp_column_kind kind_of_leaf(const qdp_pq_element *e, const qdp_pq_leaf *leaf) {
    if (leaf->dtype) return leaf->depth ? QDP_COLUMN_LIST : QDP_COLUMN_NUMBER;
    if (e->type == QDP_PQ_FIXED_BYTES && e->logical == QDP_PQ_UNMARKED) return QDP_COLUMN_BLOB;
    if (leaf->depth && e->type == QDP_PQ_BYTE_ARRAY && e->logical == QDP_PQ_UNMARKED) return QDP_COLUMN_BLOB;
    if (leaf->depth) return QDP_COLUMN_OTHER;
    if (e->type == QDP_PQ_INT32 && e->logical == QDP_PQ_NULL) return QDP_COLUMN_NULL;
    return is_text(e) ? QDP_COLUMN_TEXT : QDP_COLUMN_OTHER;
}

/* Describes the element whose leaves have just been added. */
static qdp_status add_column(builder *b, const qdp_pq_element *e, qdp_bytes name, qdp_pq_column column) {
    const qdp_pq_element *last = b->next - 1;
    size_t leaves = b->schema->leaf_count - column.leaf;
    const char *type = other_type(e);
    qdp_column_kind kind = QDP_COLUMN_OTHER;
    qdp_dtype dtype = 0;
    qdp_text text;
    bool is_json = false;
    if (column.is_vector) {
        type = "Spark ML vector";
        kind = QDP_COLUMN_LIST;
        dtype = b->schema->leaves[column.leaf + QDP_PQ_VECTOR_VALUES].dtype;
    } else if (leaves == 1 && is_leaf(last) &&
               (is_leaf(e) || e->logical == QDP_PQ_UNMARKED || e->logical == QDP_PQ_LIST)) {
        qdp_pq_leaf *leaf = &b->schema->leaves[column.leaf];
        text = leaf_type(last, leaf);
        type = text.text;
        kind = kind_of_leaf(last, leaf);
        dtype = kind == QDP_COLUMN_NULL ? QDP_FLOAT64 : leaf->dtype;
        if (kind == QDP_COLUMN_NULL) leaf->dtype = QDP_INT32;
        /* fastparquet writes lists so. */
        is_json = last->logical == QDP_PQ_JSON || last->logical == QDP_PQ_BSON;
    }
    b->schema->columns[b->columns->count] = column;
    QDP_TRY(qdp_columns_add(b->columns, (const char *)name.at, (size_t)qdp_bytes_left(&name), type, kind,
                            dtype, b->err));
    qdp_column *added = &b->columns->items[b->columns->count - 1];
    added->is_binary = kind == QDP_COLUMN_TEXT && last->logical == QDP_PQ_UNMARKED;
    if (is_json || (kind == QDP_COLUMN_OTHER && holds_numbers(b, e, column.leaf)))
        qdp_column_set_unreadable(added, is_json ? QDP_FORM_JSON : QDP_FORM_NESTED);
    return QDP_OK;
}

static qdp_status extend_path(builder *b, size_t length, qdp_bytes name, size_t *extended) {
    *extended = length + (size_t)qdp_bytes_left(&name) + 1;
    if (*extended > QDP_MEMBER_NAME_BYTES)
        return qdp_fail(b->err, QDP_ERR_DATA, "a nested column's name is past the limit of %d bytes",
                        QDP_MEMBER_NAME_BYTES);
    memcpy(b->path + length, name.at, *extended - length - 1);
    b->path[*extended - 1] = '.';
    return QDP_OK;
}

/* Adds the leaves and columns of the next element, whose parents' names fill `path_length` bytes of the path.
 */
static qdp_status add_columns(builder *b, int nesting, qdp_pq_leaf above, size_t path_length) {
    const qdp_pq_element *e = b->next;
    qdp_pq_column column = {.leaf = b->schema->leaf_count};
    QDP_TRY(add_leaves(b, nesting, above));
    bool is_struct = !is_leaf(e) && e->logical == QDP_PQ_UNMARKED && e->repetition != QDP_PQ_REPEATED;
    column.is_vector = is_struct && is_vector(b, e, column.leaf);
    if (!is_struct || column.is_vector) {
        if (path_length == 0) return add_column(b, e, e->name, column);
        size_t end;
        QDP_TRY(extend_path(b, path_length, e->name, &end));
        QDP_TRY(add_column(b, e, (qdp_bytes){(uint8_t *)b->path, (uint8_t *)b->path + end - 1}, column));
        qdp_column *added = &b->columns->items[b->columns->count - 1];
        added->member_at = strnlen(added->name, path_length); /* a name ends at a NUL */
        return QDP_OK;
    }
    b->next = e;
    b->schema->leaf_count = column.leaf;
    QDP_TRY(enter(b, nesting, &above, &e));
    QDP_TRY(extend_path(b, path_length, e->name, &path_length));
    for (int64_t i = 0; i < e->children; i++) QDP_TRY(add_columns(b, nesting + 1, above, path_length));
    return QDP_OK;
}

qdp_status qdp_pq_schema_build(const qdp_pq_footer *footer, qdp_pq_schema *schema, qdp_columns *columns,
                               qdp_error *err) {
    size_t count = footer->element_count;
    schema->leaves = qdp_malloc(count * sizeof *schema->leaves);
    schema->columns = qdp_malloc(count * sizeof *schema->columns);
    if (!schema->leaves || !schema->columns) return qdp_fail_alloc(err, count * sizeof *schema->leaves);
    builder b = {footer->elements + 1, footer->elements + count, schema, columns, .err = err};
    for (int64_t i = 0; i < footer->elements[0].children; i++)
        QDP_TRY(add_columns(&b, 0, (qdp_pq_leaf){0}, 0));
    if (b.next != b.end || footer->chunk_count != footer->group_count * schema->leaf_count)
        return qdp_pq_corrupt(err, "its schema does not match its row groups");
    if (footer->pandas.at)
        qdp_columns_mark_pandas_index(columns, (const char *)footer->pandas.at,
                                      (size_t)qdp_bytes_left(&footer->pandas));
    return QDP_OK;
}

void qdp_pq_schema_clear(qdp_pq_schema *schema) {
    for (size_t i = 0; i < schema->leaf_count; i++) free(schema->leaves[i].order);
    free(schema->leaves);
    free(schema->columns);
    *schema = (qdp_pq_schema){0};
}
