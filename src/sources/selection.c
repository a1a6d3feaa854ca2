/* Decides which columns of a table are the features, whatever its format. docs/formats.md states the rules.
 */
#include "base/alloc.h"
#include "base/dtype.h"
#include "base/error.h"
#include "sources/column_signs.h"
#include "sources/limits.h"

#define CHOOSE_OTHERS "choose other columns with `columns` (--columns) or `exclude` (--exclude)"

static qdp_name_list list_all(const qdp_columns *columns) {
    qdp_name_list list = {0};
    for (size_t i = 0; i < columns->count; i++) qdp_name_list_add(&list, columns->items[i].name);
    return list;
}

static qdp_status fail_kind(const qdp_column *column, const char *wanted, qdp_error *err) {
    return qdp_fail(err, QDP_ERR_DATA, "column '%s' has the type %s; %s",
                    qdp_printable_string(column->name).text, qdp_printable_string(column->type).text, wanted);
}

static qdp_status fail_unreadable(const qdp_column *column, qdp_error *err) {
    static const char *const advice[] = {
        [QDP_FORM_NESTED] = "its numbers cannot be read in that form, so save them as a list of numbers",
        [QDP_FORM_WIDE_INTEGER] = "its numbers cannot be read in that form. Cast it to float64",
        [QDP_FORM_JSON] =
            "it may hold numbers, which cannot be read in that form. Save them as a list of numbers "
            "(in pandas, with engine=\"pyarrow\")",
        [QDP_FORM_DECORATED] = "it holds numbers with a unit, in a wrapper such as tensor(...), or several "
                               "to a cell. Save plain numbers, one to a cell",
        [QDP_FORM_SPARK_VECTOR] =
            "such vectors are read from Parquet only, so pass the path of the Parquet file "
            "or directory",
    };
    return qdp_fail(err, QDP_ERR_DATA, "column '%s' has the type %s; %s, or " CHOOSE_OTHERS,
                    qdp_printable_string(column->name).text, qdp_printable_string(column->type).text,
                    advice[column->form]);
}

static bool holds_bytes(const qdp_column *column) {
    return column->kind == QDP_COLUMN_BLOB || (column->kind == QDP_COLUMN_TEXT && column->is_binary);
}

/* The Python package takes this error as its cue to decode the column. */
static qdp_status fail_blob(const qdp_column *column, const char *reason, qdp_error *err) {
    qdp_status status = holds_bytes(column) ? QDP_ERR_UNSUPPORTED : QDP_ERR_DATA;
    return qdp_fail(
        err, status,
        "column '%s' holds images, sound or other packed bytes, and %s. Only the Python package "
        "decodes images, from the bytes in a Parquet or Arrow file or in a table; otherwise save the "
        "values as a list of numbers, or " CHOOSE_OTHERS,
        qdp_printable_string(column->name).text, reason);
}

static qdp_status take(qdp_columns *columns, qdp_column *column, qdp_error *err) {
    size_t count = columns->feature_count;
    if (count >= (size_t)QDP_LIMIT_COLUMNS)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "`columns` has more names than the limit of %" PRId64,
                        QDP_LIMIT_COLUMNS);
    if (!qdp_grow(&columns->features, &columns->feature_capacity, count + 1, sizeof *columns->features))
        return qdp_fail_alloc(err, (count + 1) * sizeof *columns->features);
    columns->dtype = count ? qdp_dtype_common(columns->dtype, column->dtype) : column->dtype;
    if (column->feature < 0) column->feature = (int)count;
    columns->features[columns->feature_count++] = (size_t)(column - columns->items);
    return QDP_OK;
}

/* ---- Columns that the options name ---- */

/* Equal names keep the file's order. */
static int compare_names(const void *a, const void *b) {
    const qdp_column *x = *(const qdp_column *const *)a, *y = *(const qdp_column *const *)b;
    int order = strcmp(x->name, y->name);
    return order ? order : (x > y) - (x < y);
}

static bool is_member_of(const qdp_column *column, const char *name) {
    size_t length = strlen(name);
    return column->member_at > length && strncmp(column->name, name, length) == 0 &&
           column->name[length] == '.';
}

/* Where the columns of a name are in `sorted`, and how many. */
static size_t find(const qdp_columns *columns, qdp_column *const *sorted, const char *name, size_t *count) {
    size_t low = 0, high = columns->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(sorted[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *count = 0;
    while (low + *count < columns->count && strcmp(sorted[low + *count]->name, name) == 0) ++*count;
    return low;
}

typedef enum { AS_LABELS, AS_EXCLUDED, AS_FEATURE, AS_FORESEEN } role;

static qdp_status give_role(qdp_columns *columns, qdp_column *column, role as, qdp_error *err) {
    bool has_numbers = column->kind == QDP_COLUMN_NUMBER || column->kind == QDP_COLUMN_NULL;
    switch (as) {
    case AS_LABELS:
        columns->labels = column;
        if (has_numbers || column->kind == QDP_COLUMN_TEXT) return QDP_OK;
        return fail_kind(column, "a label must be one number or text", err);
    case AS_EXCLUDED: column->is_excluded = true; return QDP_OK;
    default: break;
    }
    if (column->is_excluded) return QDP_OK;
    if (column->kind == QDP_COLUMN_UNREADABLE) return fail_unreadable(column, err);
    if (holds_bytes(column)) return fail_blob(column, "features must be numeric", err);
    if (!has_numbers && column->kind != QDP_COLUMN_LIST)
        return fail_kind(column, "features must be numeric: numbers, or lists of numbers", err);
    column->is_wanted = true;
    return as == AS_FEATURE ? take(columns, column, err) : QDP_OK;
}

/* Where one end of a range is: at the column of that name, or else of that number, or without either at
 * `open_end`. -1 if there is none. */
static int64_t find_end(const qdp_columns *columns, const char *name, size_t length, int64_t open_end) {
    if (length == 0) return open_end;
    for (size_t i = 0; i < columns->count; i++)
        if (strncmp(columns->items[i].name, name, length) == 0 && !columns->items[i].name[length])
            return (int64_t)i;
    if (strspn(name, "0123456789") != length) return -1;
    unsigned long long number = strtoull(name, NULL, 10);
    return number < columns->count ? (int64_t)number : -1;
}

/* "b:e" stands for those two and the columns between them, but not for the labels. Names may hold colons. */
static qdp_status apply_range(qdp_columns *columns, const char *range, role as, bool *is_range,
                              qdp_error *err) {
    for (const char *colon = strchr(range, ':'); colon && !*is_range; colon = strchr(colon + 1, ':')) {
        int64_t first = find_end(columns, range, (size_t)(colon - range), 0);
        int64_t last = find_end(columns, colon + 1, strlen(colon + 1), (int64_t)columns->count - 1);
        *is_range = first >= 0 && last >= 0;
        if (*is_range && first > last)
            return qdp_fail(err, QDP_ERR_DATA, "the range '%s' ends before it starts; the columns are %s",
                            qdp_printable_string(range).text, list_all(columns).text);
        for (int64_t i = first; *is_range && i <= last; i++)
            if (&columns->items[i] != columns->labels)
                QDP_TRY(give_role(columns, &columns->items[i], as, err));
    }
    return QDP_OK;
}

/* The name of a struct stands for its members. */
static qdp_status apply_name(qdp_columns *columns, qdp_column *const *sorted, const char *name, role as,
                             qdp_error *err) {
    if (!name) return qdp_fail(err, QDP_ERR_ARGUMENT, "a column's name is NULL");
    size_t count, first = find(columns, sorted, name, &count);
    if (count > 1 && as != AS_EXCLUDED)
        return qdp_fail(err, QDP_ERR_DATA, "there are %zu columns named '%s'", count,
                        qdp_printable_string(name).text);
    for (size_t i = 0; i < count; i++) QDP_TRY(give_role(columns, sorted[first + i], as, err));
    if (count > 0) return QDP_OK;
    for (size_t i = 0; as != AS_LABELS && i < columns->count; i++) {
        if (!is_member_of(&columns->items[i], name)) continue;
        QDP_TRY(give_role(columns, &columns->items[i], as, err));
        count++;
    }
    bool is_found = count > 0;
    if (!is_found && as != AS_LABELS) QDP_TRY(apply_range(columns, name, as, &is_found, err));
    if (is_found) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA, "there is no column '%s'; the columns are %s",
                    qdp_printable_string(name).text, list_all(columns).text);
}

static qdp_status apply_options(qdp_columns *columns, const qdp_source_options *opt, role of_columns,
                                qdp_error *err) {
    if (opt->columns && opt->column_count == 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "`columns` is empty; name at least one, or leave it out");
    for (size_t i = 0; i < columns->count; i++) qdp_column_read_name(&columns->items[i]);
    if (!opt->columns && !opt->labels && !opt->exclude_count) return QDP_OK;

    qdp_column **sorted = qdp_calloc(columns->count, sizeof *sorted);
    if (!sorted) return qdp_fail_alloc(err, columns->count * sizeof *sorted);
    for (size_t i = 0; i < columns->count; i++) sorted[i] = &columns->items[i];
    qsort(sorted, columns->count, sizeof *sorted, compare_names);
    qdp_status rc = opt->labels ? apply_name(columns, sorted, opt->labels, AS_LABELS, err) : QDP_OK;
    for (size_t i = 0; !rc && i < opt->exclude_count; i++)
        rc = apply_name(columns, sorted, opt->exclude[i], AS_EXCLUDED, err);
    for (size_t i = 0; !rc && opt->columns && i < opt->column_count; i++)
        rc = apply_name(columns, sorted, opt->columns[i], of_columns, err);
    free(sorted);
    return rc;
}

/* ---- With no `columns` ---- */

static bool is_open_list(const qdp_columns *columns, const qdp_column *column) {
    return column->kind == QDP_COLUMN_LIST && qdp_column_is_open(columns, column);
}

/* The lists that may be the features. One inside a struct gives way to one outside. */
static qdp_name_list find_lists(const qdp_columns *columns, qdp_column **last) {
    qdp_name_list lists = {0};
    for (int pass = 0; pass < 2 && lists.count == 0; pass++) {
        for (qdp_column *column = columns->items; column < columns->items + columns->count; column++) {
            if (!is_open_list(columns, column) || (pass == 0 && column->member_at)) continue;
            qdp_name_list_add(&lists, column->name);
            *last = column;
        }
    }
    return lists;
}

/* Passing over such a column could leave an id or a label as the only feature. A list column settles it, but
 * not against a vector, which has the same claim. */
static qdp_status refuse_unreadable(const qdp_columns *columns, bool has_list, qdp_error *err) {
    for (const qdp_column *column = columns->items; column < columns->items + columns->count; column++)
        if (column->kind == QDP_COLUMN_UNREADABLE && qdp_column_is_open(columns, column) &&
            (!has_list || (column->form == QDP_FORM_SPARK_VECTOR && !column->member_at)))
            return fail_unreadable(column, err);
    return QDP_OK;
}

static qdp_status take_numbers(qdp_columns *columns, bool with_empty, bool with_untyped, qdp_error *err) {
    for (qdp_column *column = columns->items; column < columns->items + columns->count; column++) {
        if (!qdp_column_is_open(columns, column) || column->is_category) continue;
        bool is_number = column->kind == QDP_COLUMN_NUMBER && (with_empty || !column->is_empty);
        if (is_number || (column->kind == QDP_COLUMN_NULL && with_untyped))
            QDP_TRY(take(columns, column, err));
    }
    return QDP_OK;
}

static qdp_status refuse_blobs(const qdp_columns *columns, qdp_error *err) {
    for (const qdp_column *column = columns->items; column < columns->items + columns->count; column++)
        if (qdp_column_is_open(columns, column) && qdp_column_is_blob(columns, column))
            return qdp_columns_have_real_features(columns, column)
                       ? QDP_OK
                       : fail_blob(column, "no other column looks like features", err);
    return QDP_OK;
}

static qdp_status fail_no_numbers(const qdp_columns *columns, qdp_error *err) {
    for (const qdp_column *column = columns->items; column < columns->items + columns->count; column++)
        if (qdp_column_is_open(columns, column) && qdp_column_text_of(column) >= QDP_TEXT_OF_NUMBERS)
            return qdp_fail(
                err, QDP_ERR_DATA,
                "there is no numeric column to take as features among %s; column '%s' holds numbers "
                "as text, so convert it",
                list_all(columns).text, qdp_printable_string(column->name).text);
    return qdp_fail(err, QDP_ERR_DATA, "there is no numeric column to take as features among %s",
                    list_all(columns).text);
}

static qdp_status take_defaults(qdp_columns *columns, const qdp_source_options *opt, qdp_error *err) {
    qdp_column *list = NULL;
    qdp_name_list lists = find_lists(columns, &list);
    if (lists.count > 1)
        return qdp_fail(err, QDP_ERR_DATA,
                        "there is more than one list column (%s); choose with `columns` (--columns)",
                        lists.text);
    QDP_TRY(refuse_unreadable(columns, list != NULL, err));
    bool with_empty = opt->nulls == QDP_NULLS_ZERO || columns->has_one_row;
    QDP_TRY(list ? take(columns, list, err) : take_numbers(columns, with_empty, false, err));
    if (columns->feature_count == 0) QDP_TRY(take_numbers(columns, true, true, err));
    if (columns->has_no_rows) return QDP_OK;
    QDP_TRY(refuse_blobs(columns, err));
    return columns->feature_count ? QDP_OK : fail_no_numbers(columns, err);
}

/* ---- What formats call ---- */

qdp_status qdp_columns_foresee(qdp_columns *columns, const qdp_source_options *opt, qdp_error *err) {
    if (columns->count == 0) return QDP_OK;
    QDP_TRY(apply_options(columns, opt, AS_FORESEEN, err));
    qdp_column *list = NULL;
    (void)find_lists(columns, &list);
    for (qdp_column *column = columns->items; column < columns->items + columns->count; column++) {
        bool is_text = column->kind == QDP_COLUMN_TEXT;
        if (column == columns->labels) {
            column->is_wanted = true;
            column->needs_look = is_text && !opt->classes;
        } else if (!opt->columns && qdp_column_is_open(columns, column)) {
            bool is_number = (column->kind == QDP_COLUMN_NUMBER && !column->is_category) ||
                             column->kind == QDP_COLUMN_NULL;
            column->is_wanted = list ? column == list : is_number;
            column->needs_look = list ? is_text && column->is_binary : is_text || is_number;
        }
    }
    return QDP_OK;
}

qdp_status qdp_columns_select(qdp_columns *columns, const qdp_source_options *opt, qdp_error *err) {
    columns->dtype = QDP_FLOAT64;
    if (columns->count == 0 && columns->has_no_rows) return QDP_OK; /* it may be one part of many */
    if (columns->count == 0) return qdp_fail(err, QDP_ERR_DATA, "the input is empty: it has no columns");
    QDP_TRY(apply_options(columns, opt, AS_FEATURE, err));
    QDP_TRY(qdp_columns_set_classes(columns, opt->classes, opt->class_count, err));
    if (!opt->columns) return take_defaults(columns, opt, err);
    if (columns->feature_count > 0) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT, "%s leaves none of `columns`",
                    opt->exclude_count ? "`exclude`" : "`labels`");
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
