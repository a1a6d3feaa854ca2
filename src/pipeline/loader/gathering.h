/* Shuffling on the device: a gather stage takes each batch's rows from an array that lies there, or from a
 * tranche that was uploaded in the order of its pockets. So no host thread touches a row twice, and rows that
 * are kept cross the link only once.
 *
 * A tranche that cannot be read whole is not served at all. The host's shuffle then takes over, which goes on
 * past bad rows, and finds the batch that each belongs to. */
#ifndef QDP_PIPELINE_LOADER_GATHERING_H
#define QDP_PIPELINE_LOADER_GATHERING_H

#include "pipeline/feed.h"
#include "pipeline/loader/blocks.h"

typedef struct {
    /* The owner sets these, and keeps what they point to alive. */
    qdp_pipeline *pipeline;
    qdp_source *source;
    const qdp_order *order;

    qdp_interval places; /* that the feed's rows stand for */
    qdp_range rows;      /* of the array, or of a tranche */
    qdp_view view;
    int64_t tranche; /* the one in `rows`, if that has a buffer */
    qdp_feed *uploads;
    int64_t first_upload; /* the tranche that they began with */
    bool has_failed;      /* to get a tranche */
} qdp_gathering;

static inline bool qdp_gathering_is_needed(const qdp_source *source) {
    return source->memory && source->memory->device >= 0;
}

/* Whether tranches of these blocks may go to the device, and it has memory to spare for them. */
bool qdp_gathering_suits(const qdp_gathering *gathering, const qdp_blocks *blocks);

/* Checks an array on a GPU and takes hold of it. It does nothing for another source. */
qdp_status qdp_gathering_lend(qdp_gathering *gathering, qdp_error *err);

/* For a feed's fetch, once `places` is set. Places must rise until the next stop. */
qdp_status qdp_gathering_fetch(qdp_gathering *gathering, qdp_fetch *fetch, qdp_progress *progress,
                               qdp_error *err);

/* Stops uploading, and frees the rows unless every epoch has the same. */
void qdp_gathering_stop(qdp_gathering *gathering);
/* Frees those too, and forgets a failure. */
void qdp_gathering_clear(qdp_gathering *gathering);

#endif
