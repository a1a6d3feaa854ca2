/* What must be known of a label column before its first batch: the type, and the classes. */
#ifndef QDP_PIPELINE_LOADER_LABEL_SURVEY_H
#define QDP_PIPELINE_LOADER_LABEL_SURVEY_H

#include "pipeline/loader/label_column.h"

/* Sets the column's dtype and classes. With `keep`, it holds the labels too if it reads them all and none is
 * bad. Errors are not explained. */
qdp_status qdp_label_survey(qdp_label_column *column, bool keep, qdp_progress *progress, qdp_error *err);

#endif
