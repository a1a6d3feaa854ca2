#include "sources/columns.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/dtype.h"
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

typedef struct {
    char text[512];
} name_list;

/* The names of the columns whose kind is in the mask, as many as fit a message. */
static name_list list_names(const qdp_columns *columns, unsigned kinds) {
    name_list list = {""};
    size_t used = 0, left_out = 0;
    for (size_t i = 0; i < columns->count; i++) {
        if (!(kinds >> columns->items[i].kind & 1)) continue;
        if (used > sizeof list.text - sizeof(qdp_text) - 40)
            left_out++;
        else
            used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s'%s'", used ? ", " : "",
                                     qdp_printable_string(columns->items[i].name).text);
    }
    if (left_out) (void)snprintf(list.text + used, sizeof list.text - used, " and %zu more", left_out);
    return list;
}

/* Equal names keep the file's order. */
static int compare_names(const void *a, const void *b) {
    const qdp_column *x = *(const qdp_column *const *)a, *y = *(const qdp_column *const *)b;
    int order = strcmp(x->name, y->name);
    return order ? order : (x > y) - (x < y);
}

static qdp_status find(const qdp_columns *columns, qdp_column *const *sorted, const char *name,
                       qdp_column **found, qdp_error *err) {
    if (!name) return qdp_fail(err, QDP_ERR_ARGUMENT, "a column's name is NULL");
    size_t low = 0, high = columns->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(sorted[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == columns->count || strcmp(sorted[low]->name, name) != 0)
        return qdp_fail(err, QDP_ERR_DATA, "there is no column '%s'; the columns are %s",
                        qdp_printable_string(name).text, list_names(columns, ~0U).text);
    if (low + 1 < columns->count && strcmp(sorted[low + 1]->name, name) == 0)
        return qdp_fail(err, QDP_ERR_DATA, "more than one column is named '%s'",
                        qdp_printable_string(name).text);
    *found = sorted[low];
    return QDP_OK;
}

static void take(qdp_columns *columns, qdp_column *column) {
    columns->dtype = columns->feature_count ? qdp_dtype_common(columns->dtype, column->dtype) : column->dtype;
    if (column->feature < 0) column->feature = (int)columns->feature_count;
    columns->features[columns->feature_count++] = (size_t)(column - columns->items);
}

static qdp_status fail_kind(const qdp_column *column, const char *wanted, qdp_error *err) {
    return qdp_fail(err, QDP_ERR_DATA, "column '%s' has the type %s; %s",
                    qdp_printable_string(column->name).text, qdp_printable_string(column->type).text, wanted);
}

static qdp_status fail_unreadable(const qdp_column *column, qdp_error *err) {
    static const char *const advice[] = {
        [QDP_FORM_STRUCT] =
            "its numbers cannot be read in that form, so flatten it into a column for each member",
        [QDP_FORM_NESTED] = "its numbers cannot be read in that form, so save them as a list of numbers",
        [QDP_FORM_WIDE_INTEGER] = "its numbers cannot be read in that form. Cast it to float64",
        [QDP_FORM_JSON] =
            "it may hold numbers, which cannot be read in that form. Save them as a list of numbers "
            "(in pandas, with engine=\"pyarrow\"), drop the column",
        [QDP_FORM_DECORATED] = "it holds numbers with a unit, in a wrapper such as tensor(...), or several "
                               "to a cell. Save plain numbers, one to a cell",
        [QDP_FORM_SPARK_VECTOR] =
            "such vectors are read from Parquet only, so pass the path of the Parquet file "
            "or directory",
    };
    return qdp_fail(err, QDP_ERR_DATA,
                    "column '%s' has the type %s; %s, or choose other columns with `columns` (--columns)",
                    qdp_printable_string(column->name).text, qdp_printable_string(column->type).text,
                    advice[column->form]);
}

static qdp_status take_named(qdp_columns *columns, const qdp_source_options *opt, qdp_error *err) {
    qdp_status rc = QDP_OK;
    qdp_column *column, **sorted = qdp_calloc(columns->count, sizeof *sorted);
    if (!sorted) return qdp_fail_alloc(err, columns->count * sizeof *sorted);
    for (size_t i = 0; i < columns->count; i++) sorted[i] = &columns->items[i];
    qsort(sorted, columns->count, sizeof *sorted, compare_names);

    if (opt->labels && !(rc = find(columns, sorted, opt->labels, &column, err))) {
        columns->labels = column;
        if (column->kind != QDP_COLUMN_NUMBER && column->kind != QDP_COLUMN_TEXT)
            rc = fail_kind(column, "a label must be one number or text", err);
    }
    for (size_t i = 0; !rc && i < opt->exclude_count; i++)
        if (!(rc = find(columns, sorted, opt->exclude[i], &column, err))) column->is_excluded = true;
    for (size_t i = 0; !rc && opt->columns && i < opt->column_count; i++) {
        if ((rc = find(columns, sorted, opt->columns[i], &column, err))) break;
        if (column->is_excluded) continue;
        if (column->kind == QDP_COLUMN_NUMBER || column->kind == QDP_COLUMN_LIST)
            take(columns, column);
        else if (column->kind == QDP_COLUMN_UNREADABLE)
            rc = fail_unreadable(column, err);
        else
            rc = fail_kind(column, "features must be numeric: numbers, or lists of numbers", err);
    }
    free(sorted);
    if (!rc && opt->columns && columns->feature_count == 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "`exclude` leaves none of `columns`");
    return rc;
}

static void take_all(qdp_columns *columns, qdp_column_kind kind) {
    for (qdp_column *column = columns->items; column < columns->items + columns->count; column++)
        if (column->kind == kind && !column->is_index && !column->is_excluded && column != columns->labels) take(columns, column);
}

/* Passing over such a column could leave an id or a label as the only feature. A list column settles it, but
 * not against a vector, which has the same claim. */
static qdp_status refuse_unreadable(const qdp_columns *columns, bool has_list, qdp_error *err) {
    for (const qdp_column *column = columns->items; column < columns->items + columns->count; column++)
        if (column->kind == QDP_COLUMN_UNREADABLE && !column->is_index && !column->is_excluded &&
            (!has_list || column->form == QDP_FORM_SPARK_VECTOR))
            return fail_unreadable(column, err);
    return QDP_OK;
}

static qdp_status take_defaults(qdp_columns *columns, qdp_error *err) {
    take_all(columns, QDP_COLUMN_LIST);
    if (columns->feature_count > 1)
        return qdp_fail(err, QDP_ERR_DATA,
                        "there is more than one list column (%s); choose with `columns` (--columns)",
                        list_names(columns, 1U << QDP_COLUMN_LIST).text);
    QDP_TRY(refuse_unreadable(columns, columns->feature_count == 1, err));
    if (columns->feature_count == 1) return QDP_OK;
    take_all(columns, QDP_COLUMN_NUMBER);
    if (columns->feature_count == 0)
        return qdp_fail(err, QDP_ERR_DATA, "there is no numeric column to take as features among %s",
                        list_names(columns, ~0U).text);
    return QDP_OK;
}

qdp_status qdp_columns_select(qdp_columns *columns, const qdp_source_options *opt, qdp_error *err) {
    if (columns->count == 0) return qdp_fail(err, QDP_ERR_DATA, "the input is empty: it has no columns");
    if (opt->columns && opt->column_count == 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "`columns` is empty; name at least one, or leave it out");
    size_t most = opt->columns ? opt->column_count : columns->count;
    if (most > (size_t)QDP_LIMIT_COLUMNS)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "`columns` has more names than the limit of %" PRId64,
                        QDP_LIMIT_COLUMNS);
    if (!(columns->features = qdp_calloc(most, sizeof *columns->features)))
        return qdp_fail_alloc(err, most * sizeof *columns->features);
    if (opt->columns || opt->labels || opt->exclude_count) QDP_TRY(take_named(columns, opt, err));
    QDP_TRY(qdp_columns_set_classes(columns, opt->classes, opt->class_count, err));
    return opt->columns ? QDP_OK : take_defaults(columns, err);
}

qdp_status qdp_refuse_text_options(const qdp_source_options *opt, const char *what, qdp_error *err) {
    const char *name = NULL;
    if (opt->has_skip) name = "skip";
    if (opt->header != QDP_HEADER_GUESS) name = "header";
    if (opt->delimiter) name = "delimiter";
    if (!name) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "`%s` (--%s) is for text files such as CSV, and this is %s", name,
                    name, what);
}

qdp_status qdp_columns_refuse(const qdp_source_options *opt, const char *what, qdp_error *err) {
    const char *name = NULL;
    if (opt->exclude_count) name = "exclude";
    if (opt->labels) name = "labels";
    if (opt->columns) name = "columns";
    if (!name) return qdp_refuse_text_options(opt, what, err);
    return qdp_fail(err, QDP_ERR_ARGUMENT, "%s has no named columns, so `%s` cannot name one", what, name);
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
    to->feature_count = from->feature_count;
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
