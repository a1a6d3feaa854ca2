/* A table's columns, and the rules that decide which of them are the features. A format lists its columns
 * with what it knows of them, and then calls qdp_source_choose_columns. */
#ifndef QDP_SOURCES_COLUMNS_H
#define QDP_SOURCES_COLUMNS_H

#include <stdbool.h>

#include <qdp/qdp.h>

/* What every format says of a null among the features, after "column 'x' ". */
#define QDP_HOLDS_NULL "holds a null; to read what is null as 0, pass nulls=\"zero\" (--nulls zero)"

enum { QDP_MEMBER_NAME_BYTES = 4096 }; /* the longest dotted name of a struct's member */

typedef enum {
    QDP_COLUMN_NUMBER,     /* bool and decimal too */
    QDP_COLUMN_LIST,       /* a list, tensor or vector of numbers, nested or not */
    QDP_COLUMN_TEXT,       /* or bytes; may be the labels */
    QDP_COLUMN_UNREADABLE, /* holds numbers in a form that is not read */
    QDP_COLUMN_BLOB,       /* images, sound or packed bytes, which may well be the data */
    QDP_COLUMN_NULL,       /* has no type, and so nothing but nulls; it is read as numbers if it is named */
    QDP_COLUMN_OTHER
} qdp_column_kind;

/* The form in which an unreadable column holds its numbers, which decides the advice. */
typedef enum {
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
    float measures;    /* surely numbers, such as 5 kg or tensor(0.5) */
    float decorated;   /* perhaps numbers, such as 12A or 3 apples */
    float words;       /* all other text but nulls */
    float binary;      /* bytes that are not text, or text that spells such bytes */
    char null_word[8]; /* the first cell that spells a null, such as NA, or "" */
} qdp_column_cells;

typedef struct {
    char *name;
    char *type; /* for people, such as "list<float32>" */
    qdp_column_kind kind;
    qdp_dtype dtype;        /* of the numbers; float64 for decimals */
    qdp_column_form form;   /* if it is unreadable */
    size_t member_at;       /* in the name of a struct's member: where its own begins, after a dot; else 0 */
    bool is_index;          /* a pandas index or the like: a feature only if it is asked for */
    bool is_category;       /* its numbers may be names of classes: a feature only if it is asked for */
    bool was_category;      /* it was saved from a categorical, as plain numbers */
    bool is_binary;         /* text by its kind, but its type allows any bytes */
    bool is_whole;          /* its numbers are read as reals, but a sample shows only integers */
    bool is_empty;          /* the table has rows, and this column is null in all of them */
    qdp_column_cells cells; /* if it is text */
    /* Set by the rules. */
    bool is_excluded;
    bool is_wanted;  /* it may turn out to be a feature, or is the labels */
    bool needs_look; /* the rules want is_empty, and of text the cells too */
    int feature;     /* its first place in the selection, or -1 */
} qdp_column;

typedef struct {
    qdp_column *items;
    size_t count, capacity;
    /* Set by the rules. A row is the feature columns side by side, lists and numbers alike. */
    size_t *features;
    size_t feature_count, feature_capacity;
    qdp_dtype dtype;
    const qdp_column *labels; /* or NULL */
    char **classes;           /* those of the options, or NULL */
    size_t class_count;
    bool has_no_rows; /* so it may be without features too */
    bool has_one_row; /* so a null does not show that its column is unused */
} qdp_columns;        /* zeroed is empty */

/* ---- columns.c: the list ---- */

qdp_status qdp_columns_add(qdp_columns *columns, const char *name, size_t name_length, const char *type,
                           qdp_column_kind kind, qdp_dtype dtype, qdp_error *err);

static inline void qdp_column_set_unreadable(qdp_column *column, qdp_column_form form) {
    column->kind = QDP_COLUMN_UNREADABLE;
    column->form = form;
}

/* Sets is_index from the JSON that pandas stores under the metadata key "pandas". Ignores what it cannot
 * parse. */
void qdp_columns_mark_pandas_index(qdp_columns *columns, const char *json, size_t length);

/* Keeps a copy of the classes, in place of any that it has. */
qdp_status qdp_columns_set_classes(qdp_columns *columns, const char *const *classes, size_t count,
                                   qdp_error *err);

static inline const char *qdp_columns_feature_name(const qdp_columns *columns, size_t index) {
    return columns->items[columns->features[index]].name;
}

/* NULL if there is none of that name. */
const qdp_column *qdp_columns_find(const qdp_columns *columns, const char *name);

/* Quoted names for a message, as many as fit. */
typedef struct {
    char text[512];
    size_t count, shown, used;
} qdp_name_list; /* zeroed is empty */

void qdp_name_list_add(qdp_name_list *list, const char *name);

qdp_status qdp_columns_copy(qdp_columns *to, const qdp_columns *from, qdp_error *err);
void qdp_columns_clear(qdp_columns *columns);

/* ---- selection.c: the choice ---- */

/* For a format that has to read values to describe a column: sets is_wanted and needs_look. */
qdp_status qdp_columns_foresee(qdp_columns *columns, const qdp_source_options *opt, qdp_error *err);

/* Applies the options, after the last column is described. */
qdp_status qdp_columns_select(qdp_columns *columns, const qdp_source_options *opt, qdp_error *err);

/* For any format but text, where `what` is such as "a Parquet file": refuses the options of text files. */
qdp_status qdp_refuse_text_options(const qdp_source_options *opt, const char *what, qdp_error *err);

/* For a format without columns: refuses options that name any, and those of text files. */
qdp_status qdp_columns_refuse(const qdp_source_options *opt, const char *what, qdp_error *err);

/* ---- guesses.c: saying what was chosen ---- */

/* qdp_columns_select, and then the notes and warnings on what was taken and left out. source->rows is 0 only
 * if the table has none. */
qdp_status qdp_source_choose_columns(qdp_source *source, const qdp_source_options *opt, qdp_error *err);

/* Warns if a class of the text labels spells a null, unless the options gave the classes. */
qdp_status qdp_source_check_class(qdp_source *source, const char *text, size_t length, qdp_error *err);

#endif
