/* The left half of the path: readers decode a source into slots, the courier delivers those to
 * windows, and the dispatcher queues the kernels for the batches that wait. These functions are for one
 * thread, the consumer. */
#ifndef QDP_PIPELINE_STAGING_H
#define QDP_PIPELINE_STAGING_H

#include "pipeline/batch.h"

typedef struct qdp_staging qdp_staging;

/* Reads nothing yet. The route must outlive it. */
qdp_status qdp_staging_create(const qdp_route *route, qdp_staging **out, qdp_error *err);
/* Stops the readers. Accepts NULL. */
void qdp_staging_destroy(qdp_staging *staging);

/* Whether a row is too wide for a window. */
bool qdp_staging_splits_rows(const qdp_staging *staging);

/* Adds the batch that follows the last. It stays the caller's, who must not touch it until it is taken. */
void qdp_staging_add(qdp_staging *staging, qdp_feed_batch *batch);

/* Waits until the oldest batch's kernels are committed, and takes it out; the end of an uncounted source
 * cuts its rows short, perhaps to none. Errors are explained, and all but QDP_ERR_INTERRUPTED from the
 * progress callback are final. */
qdp_status qdp_staging_take(qdp_staging *staging, qdp_progress *progress, bool *is_final, qdp_error *err);

#endif
