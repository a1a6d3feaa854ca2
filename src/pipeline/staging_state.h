/* What the consumer's side (staging.c) and the readers' side (reader.c) of staging share. */
#ifndef QDP_PIPELINE_STAGING_STATE_H
#define QDP_PIPELINE_STAGING_STATE_H

#include "pipeline/courier.h"
#include "pipeline/staging.h"
#include "pipeline/windows.h"
#include "sources/reading.h"

struct qdp_staging {
    const qdp_route *route;
    qdp_reading reading;
    qdp_crew crew;
    qdp_courier *courier; /* if there are slots and a crew; it is the crew's first thread */
    bool has_begun;
    _Atomic int64_t horizon; /* see qdp_windows_horizon */

    pthread_mutex_t lock;
    pthread_cond_t for_readers, for_consumer;
    qdp_windows windows;
    qdp_feed_batch *first_batch, *last_batch;
    int64_t wanted; /* the position after the last batch */
    int threads_left;
    bool has_ended; /* every reader has returned, and the next two are set */
    int64_t end;    /* the position after the last whole row that was read */
    qdp_error read_failure;
    qdp_error queue_failure; /* commands were lost, so no batch that is still here can be trusted */
};

/* With the lock held: queues the kernels of every full window for the batches that wait, and commits. */
void qdp_staging_encode(qdp_staging *staging);

/* Counts threads as gone. The last to go settles where the source ends, and encodes what is left. */
void qdp_staging_dismiss(qdp_staging *staging, int threads);

/* In the next two, `arg` is the staging. */

/* Moves values to their windows, as a qdp_deliver_fn. Without a slot, the host writes them there. */
void qdp_staging_deliver(void *arg, const qdp_parcel *parcel);

/* One thread of the crew, as a qdp_work_fn. */
void qdp_staging_read(void *arg, int worker, qdp_scratch *scratch);

#endif
