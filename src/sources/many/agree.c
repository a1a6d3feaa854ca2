#include "sources/many/agree.h"

#include "base/alloc.h"
#include "sources/many/hive.h"
#include "sources/many/parts.h"

qdp_status qdp_names_append(qdp_names *names, const char *name, qdp_error *err) {
    if (!qdp_grow(&names->items, &names->capacity, names->count + 1, sizeof name))
        return qdp_fail_alloc(err, (names->count + 1) * sizeof name);
    names->items[names->count++] = name;
    return QDP_OK;
}

static bool is_void(const qdp_column *column) { return column->is_empty || column->kind == QDP_COLUMN_NULL; }

/* Most parts have their columns in the same places, so this looks at `place` first. */
static const qdp_column *find_column(const qdp_columns *columns, const char *name, size_t place) {
    if (place < columns->count && strcmp(columns->items[place].name, name) == 0)
        return &columns->items[place];
    return qdp_columns_find(columns, name);
}

/* The first part that has values in a column decides whether it is a feature. If none has, any part
 * may leave it out. */
static bool is_feature(qdp_source *const *sources, size_t count, size_t place) {
    const qdp_column *column = &sources[0]->columns.items[place];
    for (size_t i = 1; is_void(column) && i < count; i++) {
        if (!qdp_is_table_with_rows(sources[i])) continue;
        const qdp_column *other = find_column(&sources[i]->columns, column->name, place);
        if (other && (!is_void(other) || other->feature < 0)) column = other;
    }
    return column->feature >= 0;
}

qdp_status qdp_agree_on_features(qdp_source *const *sources, size_t count, const char *path,
                                 qdp_names *features, qdp_error *err) {
    const qdp_columns *columns = &sources[0]->columns;
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i].name;
        if (is_feature(sources, count, i) && !qdp_hive_has_key(path, name))
            QDP_TRY(qdp_names_append(features, name, err));
    }
    return QDP_OK;
}

static bool is_listed(const qdp_names *names, const char *name) {
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0) return true;
    return false;
}

/* Whether the features are those that the part keeps, and some in which it has only nulls. */
static bool can_give(const qdp_columns *columns, size_t kept, const qdp_names *features) {
    size_t shared = 0;
    for (size_t i = 0; i < features->count; i++) {
        const qdp_column *column = find_column(columns, features->items[i], i);
        if (!column || (column->feature < 0 && !is_void(column))) return false;
        shared += column->feature >= 0;
    }
    return shared == kept;
}

qdp_status qdp_align_part(const qdp_columns *columns, const char *path, const qdp_names *features,
                          qdp_names *unwanted, bool *needs_names, qdp_error *err) {
    size_t kept = 0;
    bool is_in_order = true;
    *needs_names = false;
    if (features->count == 0) return QDP_OK;
    for (size_t i = 0; i < columns->feature_count; i++) {
        const qdp_column *column = &columns->items[columns->features[i]];
        if (qdp_hive_has_key(path, column->name) || (is_void(column) && !is_listed(features, column->name))) {
            QDP_TRY(qdp_names_append(unwanted, column->name, err));
            continue;
        }
        is_in_order &= kept < features->count && strcmp(features->items[kept], column->name) == 0;
        kept++;
    }
    *needs_names = !(is_in_order && kept == features->count) && can_give(columns, kept, features);
    if (kept == 0) unwanted->count = 0;
    return QDP_OK;
}
