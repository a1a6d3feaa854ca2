/* Keeps the list of a table's columns. */
#include "sources/columns.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/error.h"
#include "sources/limits.h"

qdp_status qdp_columns_add(qdp_columns *columns, const char *name, size_t name_length, const char *type,
                           qdp_column_kind kind, qdp_dtype dtype, qdp_error *err) {
    if ((int64_t)columns->count >= QDP_LIMIT_COLUMNS)
        return qdp_fail(err, QDP_ERR_DATA, "there are more columns than the limit of %" PRId64,
                        QDP_LIMIT_COLUMNS);
    if (!qdp_grow(&columns->items, &columns->capacity, columns->count + 1, sizeof *columns->items))
        return qdp_fail_alloc(err, (columns->count + 1) * sizeof *columns->items);
    qdp_column column = {qdp_strndup(name, name_length), qdp_strdup(type), kind, dtype, .feature = -1};
    if (!column.name || !column.type) {
        free(column.name);
        free(column.type);
        return qdp_fail_alloc(err, name_length + 1);
    }
    columns->items[columns->count++] = column;
    return QDP_OK;
}

void qdp_name_list_add(qdp_name_list *list, const char *name) {
    enum { TAIL_BYTES = 40 };
    char *end = list->text + list->used;
    size_t room = sizeof list->text - list->used;
    list->count++;
    if (room < sizeof(qdp_text) + TAIL_BYTES) {
        (void)snprintf(end, room, " and %zu more", list->count - list->shown);
        return;
    }
    list->used +=
        (size_t)snprintf(end, room, "%s'%s'", list->shown ? ", " : "", qdp_printable_string(name).text);
    list->shown++;
}

static void clear_classes(qdp_columns *columns) {
    for (size_t i = 0; i < columns->class_count; i++) free(columns->classes[i]);
    free(columns->classes);
    columns->classes = NULL;
    columns->class_count = 0;
}

qdp_status qdp_columns_set_classes(qdp_columns *columns, const char *const *classes, size_t count,
                                   qdp_error *err) {
    clear_classes(columns);
    if (!classes) return QDP_OK;
    columns->classes = qdp_calloc(count, sizeof *columns->classes);
    if (!columns->classes) return qdp_fail_alloc(err, count * sizeof *columns->classes);
    columns->class_count = count;
    for (size_t i = 0; i < count; i++) {
        columns->classes[i] = qdp_strdup(classes[i]);
        if (!columns->classes[i]) return qdp_fail_alloc(err, strlen(classes[i]) + 1);
    }
    return QDP_OK;
}

const qdp_column *qdp_columns_find(const qdp_columns *columns, const char *name) {
    for (size_t i = columns->count; i-- > 0;)
        if (strcmp(columns->items[i].name, name) == 0) return &columns->items[i];
    return NULL;
}

qdp_status qdp_columns_copy(qdp_columns *to, const qdp_columns *from, qdp_error *err) {
    QDP_TRY(qdp_columns_set_classes(to, (const char *const *)from->classes, from->class_count, err));
    if (from->count == 0) return QDP_OK;
    for (size_t i = 0; i < from->count; i++) {
        const qdp_column *c = &from->items[i];
        QDP_TRY(qdp_columns_add(to, c->name, strlen(c->name), c->type, c->kind, c->dtype, err));
        qdp_column copy = *c;
        copy.name = to->items[i].name;
        copy.type = to->items[i].type;
        to->items[i] = copy;
    }
    size_t bytes = from->feature_count * sizeof *from->features;
    if (!(to->features = qdp_malloc(bytes))) return qdp_fail_alloc(err, bytes);
    if (bytes) memcpy(to->features, from->features, bytes);
    to->feature_count = to->feature_capacity = from->feature_count;
    to->dtype = from->dtype;
    to->labels = from->labels ? to->items + (from->labels - from->items) : NULL;
    return QDP_OK;
}

void qdp_columns_clear(qdp_columns *columns) {
    for (size_t i = 0; i < columns->count; i++) {
        free(columns->items[i].name);
        free(columns->items[i].type);
    }
    free(columns->items);
    free(columns->features);
    clear_classes(columns);
    *columns = (qdp_columns){0};
}
