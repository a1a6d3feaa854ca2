/* Says what was guessed about a table's columns. */
#include "base/alloc.h"
#include "sources/csv/cell.h"
#include "sources/notes.h"
#include "sources/source.h"

qdp_status qdp_source_check_class(qdp_source *source, const char *text, size_t length, qdp_error *err) {
    char word[sizeof source->columns.items->cells.null_word + 32] = "";
    if (source->columns.classes || !source->columns.labels || length >= 8) return QDP_OK;
    memcpy(word, text, length);
    if (qdp_csv_read_cell(word, word + length).kind != QDP_CELL_NULL) return QDP_OK;
    return qdp_source_add_warning(source, err,
                                  "the labels in column '%s' hold '%s', which is taken for a class though it "
                                  "may mean a missing label; list the classes with `classes` (--classes)",
                                  qdp_printable_string(source->columns.labels->name).text,
                                  qdp_printable(text, length).text);
}

qdp_status qdp_source_choose_columns(qdp_source *source, const qdp_source_options *opt, qdp_error *err) {
    QDP_TRY(qdp_columns_select(&source->columns, opt, err));
    const qdp_column *labels = source->columns.labels;
    if (!labels) return QDP_OK;
    return qdp_source_check_class(source, labels->cells.null_word, strlen(labels->cells.null_word), err);
}
