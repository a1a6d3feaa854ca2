/* Device memory to any host memory, through the slots and on all threads. */
#ifndef QDP_PIPELINE_DOWNLOAD_H
#define QDP_PIPELINE_DOWNLOAD_H

#include "pipeline/pipeline.h"
#include "runtime/buffer.h"

/* Follows the range's writers, and the work on `stream` if that is not NULL. */
qdp_status qdp_download(qdp_pipeline *pipeline, qdp_range from, void *stream, void *to,
                        qdp_progress *progress, qdp_error *err);

typedef struct {
    char *data;
    int64_t row_bytes, row_stride;
} qdp_host_rows;

/* The same, into rows that may lie apart. */
qdp_status qdp_download_rows(qdp_pipeline *pipeline, qdp_range from, void *stream, qdp_host_rows to,
                             qdp_progress *progress, qdp_error *err);

#endif
