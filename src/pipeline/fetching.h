/* The way to the plan for rows that need no reader, because the device can fetch them by commands of its own:
 * copies from pinned memory, or a shuffle's gathers. They pass through a few windows in turn, and the queue's
 * hazards keep each until its kernels are done. All of this runs on the consumer's thread. */
#ifndef QDP_PIPELINE_FETCHING_H
#define QDP_PIPELINE_FETCHING_H

#include "pipeline/batch.h"

typedef struct {
    const qdp_route *route;
    int64_t position, count; /* whole rows, unless they are pinned */
    qdp_buffer *window;      /* to hold them, packed, from its start */
} qdp_fetch;

/* Appends the commands. It may lower the count to fewer rows, and may wait. After QDP_ERR_INTERRUPTED it is
 * asked for the same again. */
typedef qdp_status qdp_fetch_fn(void *arg, qdp_fetch *fetch, qdp_progress *progress, qdp_error *err);

enum { QDP_MOST_FETCHED_WINDOWS = 12 };

typedef struct {
    /* The owner sets these two, for commands on the compute lane, or calls qdp_fetching_try_pinned. */
    qdp_fetch_fn *fetch;
    void *arg;

    qdp_buffer *pinned; /* the source's memory, if that is what is fetched */
    int64_t window_values;
    bool splits_rows;
    int window_count, turn;
    qdp_buffer *windows[QDP_MOST_FETCHED_WINDOWS]; /* each is made at its first turn */
} qdp_fetching;                                    /* zeroed fetches nothing */

/* Leaves it zeroed unless the source is a packed array in pinned memory, and large enough to gain by it. */
qdp_status qdp_fetching_try_pinned(qdp_fetching *fetching, const qdp_route *route, qdp_error *err);
void qdp_fetching_clear(qdp_fetching *fetching);

/* Appends the commands for the batch's next window, or its next group if that is smaller. */
qdp_status qdp_fetching_run(qdp_fetching *fetching, qdp_feed_batch *batch, qdp_progress *progress,
                            qdp_error *err);

#endif
