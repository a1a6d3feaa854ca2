/* Lists the fields of an Arrow schema as a table's columns. */
#include "sources/arrow/column.h"

#include <stdio.h>

#include "base/alloc.h"
#include "sources/limits.h"

static qdp_text describe(const qdp_arrow_field *field) {
    qdp_text out;
    const qdp_arrow_field *inner = qdp_arrow_inner(field);
    if (field->layout == QDP_ARROW_FIXED_LIST)
        (void)snprintf(out.text, sizeof out.text, "%s<%s>[%" PRId64 "]", field->type_name,
                       describe(inner).text, field->length);
    else if (inner)
        (void)snprintf(out.text, sizeof out.text, "%s<%s>", field->type_name, describe(inner).text);
    else
        (void)snprintf(out.text, sizeof out.text, "%s",
                       qdp_arrow_is_spark_vector(field) ? "Spark ML vector" : field->type_name);
    return out;
}

/* We read any depth of lists, around numbers or text that may be encoded once. */
static const qdp_arrow_field *leaf_of(const qdp_arrow_field *field) {
    while (qdp_arrow_is_list(field) && !field->is_opaque) field = qdp_arrow_inner(field);
    return qdp_arrow_is_encoded(field) && !field->is_opaque ? qdp_arrow_inner(field) : field;
}

static bool is_number(const qdp_arrow_field *field) {
    return field->layout >= QDP_ARROW_BITS && field->layout <= QDP_ARROW_DECIMAL && !field->is_opaque;
}

static bool is_type(const qdp_arrow_field *field, const char *name) {
    return strcmp(field->type_name, name) == 0;
}

bool qdp_arrow_is_wide_integer(const qdp_arrow_field *field) {
    return is_type(field, "int128") || is_type(field, "uint128");
}

/* A map's keys and the ends of runs are not its contents. */
static bool holds_numbers(const qdp_arrow_field *field) {
    if (field->is_opaque) return false;
    if (is_number(field) || qdp_arrow_is_wide_integer(field)) return true;
    size_t first = field->layout == QDP_ARROW_RUN_END;
    if (is_type(field, "map")) {
        field = field->children; /* a struct of the key and the value */
        first = 1;
    }
    for (size_t i = first; i < field->child_count; i++)
        if (holds_numbers(&field->children[i])) return true;
    return false;
}

static qdp_column_form form_of(const qdp_arrow_field *field) {
    if (qdp_arrow_is_spark_vector(field)) return QDP_FORM_SPARK_VECTOR;
    return qdp_arrow_is_wide_integer(leaf_of(field)) ? QDP_FORM_WIDE_INTEGER : QDP_FORM_NESTED;
}

bool qdp_arrow_holds_bytes(const qdp_arrow_field *field) {
    if (field->is_opaque || is_type(field, "map")) return false;
    for (size_t i = 0; i < field->child_count; i++)
        if (qdp_arrow_holds_bytes(&field->children[i])) return true;
    return strstr(field->type_name, "binary") != NULL;
}

static qdp_column_kind kind_of(const qdp_arrow_field *field) {
    const qdp_arrow_field *leaf = leaf_of(field);
    bool is_list = qdp_arrow_is_list(field);
    bool has_bytes = leaf->layout == QDP_ARROW_BYTES || leaf->layout == QDP_ARROW_BYTES_VIEW;
    if (is_number(leaf)) return is_list ? QDP_COLUMN_LIST : QDP_COLUMN_NUMBER;
    if (has_bytes && !is_list) return QDP_COLUMN_TEXT;
    if (field->layout == QDP_ARROW_NULL) return QDP_COLUMN_NULL;
    return qdp_arrow_holds_bytes(field) ? QDP_COLUMN_BLOB : QDP_COLUMN_OTHER;
}

static qdp_status add_column(const qdp_arrow_field *field, const char *name, size_t member_at,
                             qdp_columns *columns, qdp_error *err) {
    const qdp_arrow_field *leaf = leaf_of(field);
    bool numeric = is_number(leaf);
    qdp_column_kind kind = kind_of(field);
    qdp_dtype dtype = numeric ? leaf->dtype : 0;
    if (kind == QDP_COLUMN_NULL) dtype = QDP_FLOAT64;
    QDP_TRY(qdp_columns_add(columns, name, strlen(name), describe(field).text, kind, dtype, err));
    qdp_column *column = &columns->items[columns->count - 1];
    column->member_at = member_at;
    if (!numeric && holds_numbers(field)) qdp_column_set_unreadable(column, form_of(field));
    if (is_type(leaf, "json")) qdp_column_set_unreadable(column, QDP_FORM_JSON);
    column->is_category = field->layout == QDP_ARROW_DICTIONARY && numeric;
    column->is_binary = kind == QDP_COLUMN_TEXT && qdp_arrow_holds_bytes(field);
    return QDP_OK;
}

/* ---- Structs ---- */

typedef struct {
    qdp_arrow_field *fields; /* one for each column so far */
    size_t count, capacity;
    int64_t wrappers;
    qdp_columns *columns;
    /* The way from the schema to the field at hand: each parent, and which of its children was taken. */
    struct {
        size_t member, member_count;
    } path[QDP_LIMIT_NESTING + 2];
    char name[QDP_MEMBER_NAME_BYTES];
} lister;

static bool is_split(const qdp_arrow_field *field) {
    return field->layout == QDP_ARROW_STRUCT && field->child_count > 0 && !field->is_opaque &&
           !qdp_arrow_is_spark_vector(field);
}

/* Moves a field into the list, inside a wrapper for each struct around it. */
static qdp_status move_field(lister *l, qdp_arrow_field *field, int depth, qdp_error *err) {
    l->wrappers += depth;
    if (l->wrappers > QDP_LIMIT_COLUMNS)
        return qdp_fail(err, QDP_ERR_DATA, "structs have more members than the limit of %" PRId64,
                        QDP_LIMIT_COLUMNS);
    if (!qdp_grow(&l->fields, &l->capacity, l->count + 1, sizeof *field))
        return qdp_fail_alloc(err, (l->count + 1) * sizeof *field);
    qdp_arrow_field *top = &l->fields[l->count++], *element = top;
    int opened = depth;
    while (opened > 0 && l->path[opened].member == 0) opened--;
    for (int d = 1; d <= depth; d++) {
        *element = (qdp_arrow_field){.layout = QDP_ARROW_FIXED_LIST,
                                     .type_name = "struct",
                                     .length = 1,
                                     .reach = 1,
                                     .member = l->path[d].member,
                                     .member_count = l->path[d].member_count,
                                     .opens_struct = d > opened};
        QDP_TRY(qdp_arrow_field_add_children(element, 1, 0, err));
        element = element->children;
    }
    *element = *field;
    *field = (qdp_arrow_field){0};
    top->place = l->path[0].member;
    return QDP_OK;
}

/* The names of the structs around the field fill `prefix` bytes of l->name. */
static qdp_status list_field(lister *l, qdp_arrow_field *field, int depth, size_t prefix, qdp_error *err) {
    const char *name = field->name ? field->name : "values";
    size_t length = strlen(name);
    if (prefix > 0 || is_split(field)) {
        if (prefix + length >= sizeof l->name)
            return qdp_fail(err, QDP_ERR_DATA, "a nested column's name is past the limit of %d bytes",
                            QDP_MEMBER_NAME_BYTES);
        memcpy(l->name + prefix, name, length + 1);
        name = l->name;
    }
    if (!is_split(field)) {
        if (l->columns) QDP_TRY(add_column(field, name, prefix, l->columns, err));
        return move_field(l, field, depth, err);
    }
    l->name[prefix + length] = '.';
    l->path[depth + 1].member_count = field->child_count;
    for (size_t i = 0; i < field->child_count; i++) {
        l->path[depth + 1].member = i;
        QDP_TRY(list_field(l, &field->children[i], depth + 1, prefix + length + 1, err));
    }
    return QDP_OK;
}

qdp_status qdp_arrow_list_columns(qdp_arrow_field *schema, qdp_columns *columns, qdp_error *err) {
    lister l = {.columns = columns};
    qdp_status rc = QDP_OK;
    size_t given = schema->child_count;
    for (size_t i = 0; !rc && i < given; i++) {
        l.path[0].member = i;
        rc = list_field(&l, &schema->children[i], 0, 0, err);
    }
    qdp_arrow_field_clear(schema);
    *schema = (qdp_arrow_field){.children = l.fields, .child_count = l.count, .member_count = given};
    return rc;
}
