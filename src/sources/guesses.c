/* Says what the rules guessed about a table's columns: one note or warning for each kind of guess. */
#include <string.h>

#include "sources/column_signs.h"
#include "sources/notes.h"
#include "sources/source.h"

typedef enum {
    NO_GUESS,
    TAKEN_ID,
    TAKEN_LABEL,
    TAKEN_EMPTY,
    TAKEN_CATEGORY,
    LEFT_BLOB,
    LEFT_VECTORS,
    LEFT_NUMBERS,
    LEFT_CATEGORY,
    LEFT_EMPTY,
    LEFT_INDEX,
    LEFT_CODES,
    GUESS_COUNT
} guess;

#define EXCLUDE "`exclude` (--exclude)"
#define COLUMNS "`columns` (--columns)"

/* What follows "column 'a'", and what follows "columns 'a', 'b'". */
static const struct {
    const char *one, *many;
    bool is_warning;
} sayings[GUESS_COUNT] = {
    [TAKEN_ID] =
        {.one = "looks like an id or a row number, but is among the features; leave it out with " EXCLUDE
                ", or name the features with " COLUMNS,
         .many = "look like ids or row numbers, but are among the features; leave them out with " EXCLUDE
                 ", or name the features with " COLUMNS,
         .is_warning = true},
    [TAKEN_LABEL] =
        {.one = "looks like a label, but is among the features; name it as `labels` (--labels), leave "
                "it out with " EXCLUDE ", or name the features with " COLUMNS,
         .many = "look like labels, but are among the features; name one as `labels` (--labels), "
                 "leave them out with " EXCLUDE ", or name the features with " COLUMNS,
         .is_warning = true},
    [TAKEN_EMPTY] = {.one = "holds only nulls, but is among the features; leave it out with " EXCLUDE
                            ", or name the features with " COLUMNS,
                     .many = "hold only nulls, but are among the features; leave them out with " EXCLUDE
                             ", or name the features with " COLUMNS,
                     .is_warning = true},
    [TAKEN_CATEGORY] = {.one = "was a categorical, but is stored as plain numbers and is among the features; "
                               "leave it out with " EXCLUDE ", or name the features with " COLUMNS,
                        .many =
                            "were categoricals, but are stored as plain numbers and are among the features; "
                            "leave them out with " EXCLUDE ", or name the features with " COLUMNS,
                        .is_warning = true},
    [LEFT_BLOB] =
        {.one = "holds images, sound or other packed bytes, and is left out; save its values as a list "
                "of numbers, or confirm it with " EXCLUDE " or " COLUMNS
                ". In Python, images that are named alone are decoded",
         .many = "hold images, sound or other packed bytes, and are left out; save their values as "
                 "lists of numbers, or confirm it with " EXCLUDE " or " COLUMNS,
         .is_warning = true},
    [LEFT_VECTORS] =
        {.one = "holds vectors as text, and is left out; save it as lists of numbers, or confirm it "
                "with " EXCLUDE " or " COLUMNS,
         .many = "hold vectors as text, and are left out; save them as lists of numbers, or confirm "
                 "it with " EXCLUDE " or " COLUMNS,
         .is_warning = true},
    [LEFT_NUMBERS] =
        {.one = "holds numbers but is taken for text, and is left out; make it plain numbers, or "
                "confirm it with " EXCLUDE " or " COLUMNS,
         .many = "hold numbers but are taken for text, and are left out; make them plain numbers, or "
                 "confirm it with " EXCLUDE " or " COLUMNS,
         .is_warning = true},
    [LEFT_CATEGORY] = {.one = "is a categorical of numbers, and is left out; take it with " COLUMNS
                              ", or confirm it with " EXCLUDE,
                       .many = "are categoricals of numbers, and are left out; take them with " COLUMNS
                               ", or confirm it with " EXCLUDE,
                       .is_warning = true},
    [LEFT_EMPTY] = {.one = "holds only nulls, and is left out; name the features with " COLUMNS
                           ", or confirm it with " EXCLUDE,
                    .many = "hold only nulls, and are left out; name the features with " COLUMNS
                            ", or confirm it with " EXCLUDE,
                    .is_warning = true},
    [LEFT_INDEX] = {.one = "is taken for an index", .many = "are taken for an index"},
    [LEFT_CODES] = {.one = "has more words or codes than plain numbers, so it is taken for text",
                    .many = "have more words or codes than plain numbers, so they are taken for text"},
};

static bool holds_only_nulls(const qdp_column *column) {
    return column->is_empty || column->kind == QDP_COLUMN_NULL;
}

static guess guess_of_feature(const qdp_columns *columns, const qdp_column *column) {
    if (holds_only_nulls(column)) return TAKEN_EMPTY;
    if (columns->count == 1) return NO_GUESS;
    switch (qdp_column_role_of(columns, column)) {
    case QDP_LIKELY_ID: return TAKEN_ID;
    case QDP_LIKELY_LABEL: return TAKEN_LABEL;
    default: return column->was_category ? TAKEN_CATEGORY : NO_GUESS;
    }
}

/* Beside a list, other numbers are no features either, so their form does not matter. Nor is anything lost
 * with an id or a label. */
static guess guess_of_other(const qdp_columns *columns, const qdp_column *column) {
    if (column->is_excluded || column == columns->labels) return NO_GUESS;
    if (column->is_index) return LEFT_INDEX;
    bool has_list = columns->items[columns->features[0]].kind == QDP_COLUMN_LIST;
    bool is_plain_text = column->kind == QDP_COLUMN_TEXT && !column->is_binary;
    if (qdp_column_is_blob(columns, column) && !(has_list && is_plain_text)) return LEFT_BLOB;
    if (has_list) return NO_GUESS;
    if (qdp_column_role_of(columns, column) != QDP_LIKELY_FEATURE) return NO_GUESS;
    if (holds_only_nulls(column)) return LEFT_EMPTY;
    if (column->is_category) return LEFT_CATEGORY;
    switch (qdp_column_text_of(column)) {
    case QDP_TEXT_OF_VECTORS: return LEFT_VECTORS;
    case QDP_TEXT_OF_NUMBERS: return LEFT_NUMBERS;
    case QDP_TEXT_OF_CODES:
        return qdp_columns_have_real_features(columns, column) ? LEFT_CODES : LEFT_NUMBERS;
    default: return NO_GUESS;
    }
}

static qdp_status tell_guesses(qdp_source *source, qdp_nulls nulls, qdp_error *err) {
    const qdp_columns *columns = &source->columns;
    qdp_name_list lists[GUESS_COUNT] = {0};
    for (const qdp_column *column = columns->items; column < columns->items + columns->count; column++) {
        guess made =
            column->feature >= 0 ? guess_of_feature(columns, column) : guess_of_other(columns, column);
        if (made == TAKEN_EMPTY && nulls == QDP_NULLS_REJECT) continue; /* reading it is an error */
        if (made != NO_GUESS) qdp_name_list_add(&lists[made], column->name);
    }
    for (size_t i = 0; i < GUESS_COUNT; i++) {
        if (lists[i].count == 0) continue;
        const char *noun = lists[i].count == 1 ? "column" : "columns";
        const char *saying = lists[i].count == 1 ? sayings[i].one : sayings[i].many;
        if (sayings[i].is_warning)
            QDP_TRY(qdp_source_add_warning(source, err, "%s %s %s", noun, lists[i].text, saying));
        else
            QDP_TRY(qdp_source_add_note(source, err, "%s %s %s", noun, lists[i].text, saying));
    }
    return QDP_OK;
}

qdp_status qdp_source_check_class(qdp_source *source, const char *text, size_t length, qdp_error *err) {
    const qdp_columns *columns = &source->columns;
    if (columns->classes || !columns->labels || !qdp_spells_null(text, length)) return QDP_OK;
    return qdp_source_add_warning(source, err,
                                  "the labels in column '%s' hold '%s', which is taken for a class though it "
                                  "may mean a missing label; list the classes with `classes` (--classes)",
                                  qdp_printable_string(columns->labels->name).text,
                                  qdp_printable(text, length).text);
}

qdp_status qdp_source_choose_columns(qdp_source *source, const qdp_source_options *opt, qdp_error *err) {
    qdp_columns *columns = &source->columns;
    columns->has_no_rows |= source->rows == 0;
    columns->has_one_row |= source->rows == 1;
    QDP_TRY(qdp_columns_select(columns, opt, err));
    if (columns->has_no_rows) return QDP_OK;
    if (!opt->columns) QDP_TRY(tell_guesses(source, opt->nulls, err));
    const char *null_word = columns->labels ? columns->labels->cells.null_word : "";
    return qdp_source_check_class(source, null_word, strlen(null_word), err);
}
