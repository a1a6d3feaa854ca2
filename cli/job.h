/* What encode, measure and inspect all need to know about their input. */
#ifndef QDP_CLI_JOB_H
#define QDP_CLI_JOB_H

#include "progress.h"
#include "stages.h"

typedef struct {
    qdp_source *source; /* NULL if only circuits are inspected */
    stages stages;
    qdp_engine *engine;
    qdp_source_info info;
    qdp_layout layout;
    double state_bytes; /* of one state; a double, since the qubits have no limit yet */
    qdp_dtype dtype;    /* of the result */
    double row_bytes;   /* of the result: a state, or what is measured of it */
    progress bar;
} job; /* zeroed is empty */

/* Starts the engine, and opens the stages and the input. */
qdp_status job_open(job *j, const arguments *args, qdp_error *err);
/* Counts the input, and completes `info`. */
qdp_status job_count(job *j, qdp_error *err);
/* Fills `layout` and the fields below it. */
qdp_status job_lay_out(job *j, qdp_error *err);
void job_close(job *j);

/* For an index below info.column_count. */
qdp_column_info job_column(const job *j, size_t index);

#endif
