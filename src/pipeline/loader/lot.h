/* A lot is several small batches that go through the feed as one, so that they share its launches, its wait
 * and its memory. Each is handed out as a part of that memory, and fails only for a row of its own. */
#ifndef QDP_PIPELINE_LOADER_LOT_H
#define QDP_PIPELINE_LOADER_LOT_H

#include "pipeline/feed.h"

typedef struct {
    qdp_result result;
    int64_t taken;     /* of its rows */
    qdp_error failure; /* to read the row after them, if there was one */
} qdp_lot;             /* zeroed is empty */

/* How many batches of this size a lot should have. */
int64_t qdp_lot_batches(const qdp_pipeline *pipeline, const qdp_plan *plan, int64_t batch_size);

static inline bool qdp_lot_is_empty(const qdp_lot *lot) { return lot->result.rows == 0; }

/* Takes the feed's next batch into an empty lot. If that `is_shared` by several, a failure to read is kept
 * for the one that it belongs to. */
qdp_status qdp_lot_fill(qdp_lot *lot, qdp_feed *feed, bool is_shared, qdp_progress *progress, qdp_error *err);
void qdp_lot_clear(qdp_lot *lot);

/* These are about its next rows, and are called in this order. */

/* Fails if they could not be read. */
qdp_status qdp_lot_check(const qdp_lot *lot, int64_t rows, qdp_error *err);
/* Waits for the kernels, and fails if one of the rows is bad. A lot of one batch may do without. */
qdp_status qdp_lot_await(qdp_lot *lot, int64_t rows, qdp_progress *progress, qdp_error *err);
qdp_status qdp_lot_take(qdp_lot *lot, int64_t rows, qdp_result *result, qdp_error *err);

#endif
