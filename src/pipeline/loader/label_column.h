/* A source's label column as numbers. Errors are not explained. */
#ifndef QDP_PIPELINE_LOADER_LABEL_COLUMN_H
#define QDP_PIPELINE_LOADER_LABEL_COLUMN_H

#include "pipeline/loader/classes.h"
#include "pipeline/loader/share.h"
#include "sources/source.h"

typedef struct {
    qdp_source *source; /* borrowed */
    qdp_dtype dtype;    /* int64, float32 or float64 */
    qdp_classes classes;
    qdp_classes numbers; /* for a numeric column with given classes: each one's number, as a key */
    qdp_cost cost;       /* zero for a one-shot source */
    void *held;          /* every row's label, or NULL */
} qdp_label_column;      /* zeroed is empty */

/* Finds the labels' type and, unless the source is one-shot, their classes. It reads the column only as far
 * as that takes. If that is all of it, and reading it again would be costly, the labels are held. Close it
 * even if this fails. */
qdp_status qdp_label_column_open(qdp_label_column *column, qdp_source *source, qdp_progress *progress,
                                 qdp_error *err);
void qdp_label_column_close(qdp_label_column *column);

/* Whether a loader may hold every row's label. */
bool qdp_label_column_fits(const qdp_label_column *column);
/* Whether reading so many bytes is worth avoiding, beside the size of the input. */
bool qdp_label_column_is_costly(const qdp_label_column *column, double bytes);
/* How many rows one thread should read at a time. */
int64_t qdp_label_column_part_rows(const qdp_label_column *column);

/* Reads all labels of a counted source into column->held, unless they are there. */
qdp_status qdp_label_column_hold(qdp_label_column *column, qdp_workers *workers, qdp_progress *progress,
                                 qdp_error *err);

/* Writes the labels of some rows; on failure, *good of them. A one-shot source adds to the classes. Any other
 * may be read by several threads at once. */
qdp_status qdp_label_column_read(qdp_label_column *column, qdp_interval rows, qdp_scratch *scratch,
                                 void *values, int64_t *good, qdp_error *err);

#endif
