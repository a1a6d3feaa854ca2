/* Hashes that tell one data set from another of the same shape. They cover a few runs of rows spread over the
 * source (all of a small one), and nothing of its name, format or place. */
#ifndef QDP_PIPELINE_LOADER_FINGERPRINT_H
#define QDP_PIPELINE_LOADER_FINGERPRINT_H

#include "pipeline/loader/labels.h"

typedef struct {
    uint64_t values, labels;
} qdp_fingerprint;

/* Reads some of the source's rows into host memory, as qdp_read_rows does. */
typedef qdp_status qdp_sample_fn(void *arg, qdp_interval rows, void *values, qdp_error *err);

typedef struct {
    qdp_sample_fn *read;
    void *arg;
    qdp_workers *workers; /* these two serve a source that is cheaper to sweep */
    qdp_progress *progress;
} qdp_sampler;

/* For labels->source, which is counted. A bad row is part of the data and no error. Errors are explained. */
qdp_status qdp_fingerprint_take(qdp_labels *labels, const qdp_sampler *sampler, qdp_fingerprint *print,
                                qdp_error *err);

#endif
