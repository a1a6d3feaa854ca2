/* What a column's name and cells suggest that it is. */
#ifndef QDP_SOURCES_COLUMN_SIGNS_H
#define QDP_SOURCES_COLUMN_SIGNS_H

#include "sources/columns.h"

/* Whether it is left to the rules to take the column or not. */
static inline bool qdp_column_is_open(const qdp_columns *columns, const qdp_column *column) {
    return !column->is_index && !column->is_excluded && column != columns->labels;
}

/* ---- column_names.c ---- */

/* Applies the names that are sure signs: that of a pandas index, and that of an image's bytes. */
void qdp_column_read_name(qdp_column *column);

typedef enum { QDP_LIKELY_FEATURE, QDP_LIKELY_ID, QDP_LIKELY_LABEL } qdp_column_role;

qdp_column_role qdp_column_role_of(const qdp_columns *columns, const qdp_column *column);

/* ---- column_cells.c ---- */

/* A sample is the first rows, until either bound is reached. */
enum { QDP_SAMPLE_ROWS = 128, QDP_SAMPLE_BYTES = 256 * 1024 };

/* Adds a cell that is not null to the sample of a text column. */
void qdp_column_count_cell(qdp_column *column, const char *text, size_t length);
void qdp_cells_count_text(qdp_column_cells *cells, const char *text, size_t length);

/* A column that cannot be sampled does not spoil the rest. If it is read after all, it fails then. */
static inline qdp_status qdp_pass_over_damage(qdp_status status) {
    return status == QDP_ERR_DATA || status == QDP_ERR_UNSUPPORTED ? QDP_OK : status;
}

bool qdp_spells_null(const char *text, size_t length);

typedef enum {
    QDP_TEXT_OF_WORDS,
    QDP_TEXT_OF_BYTES, /* raw, or spelled out */
    QDP_TEXT_OF_CODES, /* with a few numbers, or with what may be numbers */
    QDP_TEXT_OF_NUMBERS,
    QDP_TEXT_OF_VECTORS
} qdp_column_text;

qdp_column_text qdp_column_text_of(const qdp_column *column);

/* Whether it holds bytes that may be the data. */
bool qdp_column_is_blob(const qdp_columns *columns, const qdp_column *column);

/* Whether the features are more than the labels, the number, and the height and width of what is left out.
 * One column of integers is a label or a row number under any name. */
bool qdp_columns_have_real_features(const qdp_columns *columns, const qdp_column *left_out);

#endif
