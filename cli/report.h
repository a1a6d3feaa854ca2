/* What encode and measure tell of their input and their result. */
#ifndef QDP_CLI_REPORT_H
#define QDP_CLI_REPORT_H

#include "job.h"

/* Where the closing lines go, or NULL if that stream is closed. */
FILE *report_stream(bool stdout_is_taken);

/* Such as "3 columns: a, b, c". */
void report_features(FILE *out, const job *j);
/* Such as ", numbering from 0 the classes cat, dog"; nothing for numeric labels. */
void report_classes(FILE *out, const qdp_loader *loader);

#endif
