/* What must be known of a label column before its first batch: the type, and the classes. */
#ifndef QDP_PIPELINE_LOADER_LABEL_SURVEY_H
#define QDP_PIPELINE_LOADER_LABEL_SURVEY_H

#include "pipeline/loader/classes.h"
#include "sources/source.h"

typedef struct {
    qdp_dtype dtype; /* int64, float32 or float64 */
    qdp_classes classes;
    void *held; /* every row's label, from qdp_bulk_alloc; or NULL */
} qdp_label_findings;

/* Fills in zeroed findings, which are the caller's to free even if it fails. With `keep`, it holds the labels
 * too if it reads them all and none is bad. Errors are not explained. */
qdp_status qdp_label_survey(qdp_source *source, bool keep, qdp_progress *progress, qdp_label_findings *found,
                            qdp_error *err);

#endif
