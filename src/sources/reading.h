/* Drives one scan from several threads, and finds the first failure in the source's order. */
#ifndef QDP_SOURCES_READING_H
#define QDP_SOURCES_READING_H

#include "sources/source.h"

typedef struct {
    qdp_source *source;
    void *scan;
    int readers;
    bool is_small;           /* over so soon that the calling thread may do it without polling */
    int64_t start, bound;    /* the request's positions; the bound is INT64_MAX if uncounted */
    _Atomic int64_t wanted;  /* values from this position on are of no use any more */
    _Atomic int64_t written; /* a count of values */
    atomic_bool closed;      /* no more pieces are handed out */
    atomic_bool cancelled;   /* nor are those that are out of any use */
    /* Optional: called when `wanted` falls, so that sinks stop waiting. */
    void (*on_stop)(void *arg);
    void *on_stop_arg;

    pthread_mutex_t order; /* held across scan_next */
    int64_t issued;

    pthread_mutex_t lock;
    int64_t end;
    int64_t failed_piece; /* INT64_MAX if none */
    qdp_error error;
} qdp_reading;

/* `rows` as in qdp_scan_request. Sets reading->readers to the threads worth using, at most `readers`. */
qdp_status qdp_reading_begin(qdp_reading *reading, qdp_source *source, int64_t first_row, int64_t rows,
                             int readers, qdp_error *err);
/* One reader's loop. A sink that waits should give up at or past reading->wanted. */
void qdp_reading_work(qdp_reading *reading, qdp_sink *sink, qdp_scratch *scratch);
void qdp_reading_cancel(qdp_reading *reading);
/* After every reader has returned: the first failure, unexplained. All values before *end are written. */
qdp_status qdp_reading_verdict(qdp_reading *reading, int64_t *end, qdp_error *err);
void qdp_reading_end(qdp_reading *reading);

/* Reads rows of a counted source into host memory, row-major. The error is unexplained. If it is about a
 * row, the rows before that one are in place. */
qdp_status qdp_read_rows(qdp_source *source, int64_t first_row, int64_t rows, qdp_workers *workers,
                         qdp_progress *progress, void *values, qdp_error *err);
/* The same on the calling thread alone, with its scratch. */
qdp_status qdp_read_rows_here(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                              void *values, qdp_error *err);

/* The same into a sink, at the rows' own positions. */
qdp_status qdp_scan_here(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                         qdp_sink *sink, qdp_error *err);

/* For a message: reads one row of a table of numbers again, and names its first column that is NaN or
 * infinite. NULL if there is none, or the row cannot be read. */
const char *qdp_find_nonfinite_column(qdp_source *source, int64_t row);

#endif
