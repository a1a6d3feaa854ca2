/* What `qdp encode` tells of its input and its result. */
#ifndef QDP_CLI_REPORT_H
#define QDP_CLI_REPORT_H

#include "job.h"

/* Where the closing lines go, or NULL if that stream is closed. */
FILE *report_stream(bool stdout_is_taken);

/* The source's notes, on standard error. */
void report_notes(const job *j);
/* Such as "3 columns: a, b, c". */
void report_features(FILE *out, const job *j, const arguments *args);
/* Such as ", numbering from 0 the classes cat, dog"; nothing for numeric labels. */
void report_classes(FILE *out, const qdp_loader *loader);

#endif
