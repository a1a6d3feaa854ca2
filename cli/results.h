/* The files that encode and measure write: the result, and perhaps the labels beside it. */
#ifndef QDP_CLI_RESULTS_H
#define QDP_CLI_RESULTS_H

#include "job.h"
#include "writer.h"

typedef struct {
    writer values, labels;
    const qdp_loader *classes; /* what names the labels, if they are text and go to CSV */
} results;                     /* zeroed is empty */

/* Close them whatever the result. */
qdp_status results_open(results *r, const arguments *args, qdp_error *err);
/* Checks that the disk has room, and writes the headers. */
qdp_status results_begin(results *r, const job *j, const qdp_loader *loader, const arguments *args,
                         qdp_error *err);
qdp_status results_put(results *r, const void *values, const void *labels, int64_t rows, qdp_error *err);
qdp_status results_commit(results *r, qdp_error *err);
void results_close(results *r);

#endif
