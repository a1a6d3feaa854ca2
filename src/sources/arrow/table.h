/* What an Arrow file and an Arrow stream share: a source made of record batches. */
#ifndef QDP_SOURCES_ARROW_TABLE_H
#define QDP_SOURCES_ARROW_TABLE_H

#include "sources/arrow/batch.h"
#include "sources/source.h"

typedef enum { QDP_ARROW_FOR_VALUES, QDP_ARROW_FOR_LABELS, QDP_ARROW_FOR_SHAPE } qdp_arrow_use;

typedef struct qdp_arrow_table qdp_arrow_table;

/* Gives a reference to the batch that holds a row, or NULL past the last row. From any thread. */
typedef qdp_status qdp_arrow_batch_fn(qdp_arrow_table *table, qdp_arrow_use use, int64_t row,
                                      qdp_arrow_batch **out, qdp_error *err);

struct qdp_arrow_table {
    qdp_source base;
    qdp_arrow_batch_fn *get_batch;
    qdp_file *file;         /* or NULL */
    qdp_arrow_field schema; /* its children are the columns */
    bool zero_nulls;
    int64_t *feature_starts; /* where each feature column begins in a row, and then the width */
    /* The batch in which the last scan, and the last reading of labels, stopped. The next is likely to go on
     * there, and need not unpack it again. */
    qdp_arrow_batch *_Atomic unfinished[2];
};

static inline qdp_arrow_field *qdp_arrow_feature(const qdp_arrow_table *table, size_t index) {
    return &table->schema.children[table->base.columns.features[index]];
}

/* The steps of opening, once the schema and the columns are in place. This one marks the fields that batches
 * are to hold for the look. */
qdp_status qdp_arrow_table_foresee(qdp_arrow_table *table, const qdp_source_options *opt, qdp_error *err);
/* Chooses the features and labels, after the look of look.h. */
qdp_status qdp_arrow_table_select(qdp_arrow_table *table, const qdp_source_options *opt, qdp_error *err);
/* Finds the width, from as few batches as it takes. */
qdp_status qdp_arrow_table_measure(qdp_arrow_table *table, qdp_error *err);
qdp_status qdp_arrow_table_check_rows(const qdp_arrow_table *table, int64_t rows, qdp_error *err);
void qdp_arrow_table_clear(qdp_arrow_table *table);

/* get_batch, by way of the unfinished batches. */
qdp_status qdp_arrow_table_take(qdp_arrow_table *table, qdp_arrow_use use, int64_t row, qdp_arrow_batch **out,
                                qdp_error *err);
/* Gives the reference back, with the row at which its user stopped. */
void qdp_arrow_table_leave(qdp_arrow_table *table, qdp_arrow_use use, qdp_arrow_batch *batch, int64_t row);

/* Puts the column's name in front of a decoder's error. */
qdp_status qdp_arrow_name_column(const qdp_column *column, qdp_status status, qdp_error *err);

/* A file that has changed explains any fault in it, and is one itself. */
qdp_status qdp_arrow_table_verify(const qdp_arrow_table *table, qdp_status status, qdp_error *err);

/* For qdp_source_ops. */
qdp_status qdp_arrow_read_labels(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                                 qdp_label_fn *put, void *arg, qdp_error *err);

#endif
