/* A table's columns, and the one place that decides which of them are the features. */
#ifndef QDP_SOURCES_COLUMNS_H
#define QDP_SOURCES_COLUMNS_H

#include <stdbool.h>

#include <qdp/qdp.h>

typedef enum {
    QDP_COLUMN_NUMBER,     /* bool and decimal too */
    QDP_COLUMN_LIST,       /* a list, tensor or vector of numbers, nested or not */
    QDP_COLUMN_TEXT,       /* may be the labels */
    QDP_COLUMN_UNREADABLE, /* holds numbers in a form that is not read */
    QDP_COLUMN_BLOB,       /* images, sound or packed bytes, which may well be the data */
    QDP_COLUMN_NULL,       /* has no type, and so nothing but nulls; it is read as numbers if it is named */
    QDP_COLUMN_OTHER
} qdp_column_kind;

/* The form in which an unreadable column holds its numbers, which decides the advice. */
typedef enum {
    QDP_FORM_STRUCT,
    QDP_FORM_NESTED, /* a map, a union or a list of structs */
    QDP_FORM_WIDE_INTEGER,
    QDP_FORM_JSON,
    QDP_FORM_DECORATED, /* text such as "5 kg" */
    QDP_FORM_SPARK_VECTOR
} qdp_column_form;

/* What a sample of a text column holds. Only the proportions matter, so the counts may be estimates. */
typedef struct {
    float numbers;     /* also those that are never read, such as 12% */
    float vectors;     /* such as [1, 2] */
    float decorated;   /* such as 5 kg or tensor(0.5) */
    float words;       /* all else but nulls */
    float binary;      /* bytes that are not text */
    char null_word[8]; /* the first cell that spells a null, such as NA, or "" */
} qdp_column_cells;

typedef struct {
    char *name;
    char *type; /* for people, such as "list<float32>" */
    qdp_column_kind kind;
    qdp_dtype dtype;      /* of the numbers; float64 for decimals */
    bool is_index;        /* a pandas index or the like: a feature only if it is asked for */
    bool is_category;     /* its numbers may be names of classes: a feature only if it is asked for */
    bool is_empty;        /* the table has rows, and this column is null in all of them */
    bool is_excluded;     /* by the options; set by qdp_columns_select */
    qdp_column_cells cells; /* if it is text */
    int feature;          /* its first place in the selection, or -1 */
    qdp_column_form form; /* if it is unreadable */
} qdp_column;

typedef struct {
    qdp_column *items;
    size_t count, capacity;
    /* Set by qdp_columns_select. A row is the feature columns side by side, lists and numbers alike. */
    size_t *features;
    size_t feature_count;
    qdp_dtype dtype;
    const qdp_column *labels; /* or NULL */
    char **classes;           /* those of the options, or NULL */
    size_t class_count;
} qdp_columns;                /* zeroed is empty */

qdp_status qdp_columns_add(qdp_columns *columns, const char *name, size_t name_length, const char *type,
                           qdp_column_kind kind, qdp_dtype dtype, qdp_error *err);

static inline void qdp_column_set_unreadable(qdp_column *column, qdp_column_form form) {
    column->kind = QDP_COLUMN_UNREADABLE;
    column->form = form;
}

/* Sets is_index from the JSON that pandas stores under the metadata key "pandas". Ignores what it cannot
 * parse. */
void qdp_columns_mark_pandas_index(qdp_columns *columns, const char *json, size_t length);

/* Applies the options, after the last column is added. */
qdp_status qdp_columns_select(qdp_columns *columns, const qdp_source_options *opt, qdp_error *err);

/* What a format calls once it has described its columns: qdp_columns_select, and then the notes and warnings
 * on what was taken and left out. */
qdp_status qdp_source_choose_columns(qdp_source *source, const qdp_source_options *opt, qdp_error *err);

/* Warns if a class of the text labels spells a null, unless the options gave the classes. */
qdp_status qdp_source_check_class(qdp_source *source, const char *text, size_t length, qdp_error *err);

/* Keeps a copy of the classes, in place of any that it has. */
qdp_status qdp_columns_set_classes(qdp_columns *columns, const char *const *classes, size_t count,
                                   qdp_error *err);

/* For any format but text, where `what` is such as "a Parquet file": refuses the options of text files. */
qdp_status qdp_refuse_text_options(const qdp_source_options *opt, const char *what, qdp_error *err);

/* For a format without columns: refuses options that name any. */
qdp_status qdp_columns_refuse(const qdp_source_options *opt, const char *what, qdp_error *err);

static inline const char *qdp_columns_feature_name(const qdp_columns *columns, size_t index) {
    return columns->items[columns->features[index]].name;
}

/* NULL if there is none of that name. */
const qdp_column *qdp_columns_find(const qdp_columns *columns, const char *name);

qdp_status qdp_columns_copy(qdp_columns *to, const qdp_columns *from, qdp_error *err);
void qdp_columns_clear(qdp_columns *columns);

#endif
