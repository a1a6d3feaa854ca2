/* The labels of a loader's batches, from an array or from the source's column. A column is read one tranche
 * at a time, or whole where that saves reading. Errors are explained. */
#ifndef QDP_PIPELINE_LOADER_LABELS_H
#define QDP_PIPELINE_LOADER_LABELS_H

#include "pipeline/loader/fill.h"
#include "pipeline/loader/label_column.h"

typedef struct {
    qdp_dtype dtype; /* 0 without labels */
    int64_t width;
    void *batch; /* the labels that were last asked for */
    size_t batch_capacity;

    qdp_source *source; /* borrowed */
    bool is_column;
    qdp_memory array;
    qdp_label_column column;
    bool wants_whole; /* the owner sets it: read the whole column for the next batch */

    /* A column's current tranche. */
    char *pockets;
    bool is_held;
    uint64_t deal_key;
    qdp_fill fill;
    qdp_scratch scratch;
} qdp_labels; /* zeroed is none */

/* `array` is host memory with a row for each of the source's, or NULL for the source's column if it has one.
 * The whole column is read here if only that can tell its classes, or whether its numbers are integers. */
qdp_status qdp_labels_open(qdp_labels *labels, qdp_source *source, const qdp_memory *array,
                           qdp_progress *progress, qdp_error *err);
void qdp_labels_close(qdp_labels *labels);

/* Call this before places that do not follow the last ones, or that belong to another epoch. */
void qdp_labels_rewind(qdp_labels *labels);
/* Frees the tranche. */
void qdp_labels_trim(qdp_labels *labels);

/* These two put the labels in labels->batch. */
qdp_status qdp_labels_at(qdp_labels *labels, const qdp_order *order, qdp_interval places,
                         qdp_workers *workers, qdp_progress *progress, qdp_error *err);
/* For the next rows of a one-shot source. */
qdp_status qdp_labels_of_stream(qdp_labels *labels, qdp_interval rows, qdp_error *err);

/* The labels of some of the source's rows. This error is not explained. */
qdp_status qdp_labels_read(qdp_labels *labels, qdp_interval rows, void *values, qdp_error *err);

/* Fails if the labels are an array, and do not have this many rows. */
qdp_status qdp_labels_check_count(const qdp_labels *labels, int64_t rows, qdp_error *err);

#endif
