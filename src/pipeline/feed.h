/* A feed turns all the rows of a source into consecutive batches of a plan's result. Readers run ahead of the
 * consumer by a bounded amount, and hold nothing that another feed needs while they wait for it. */
#ifndef QDP_PIPELINE_FEED_H
#define QDP_PIPELINE_FEED_H

#include "pipeline/fetching.h"

typedef struct qdp_feed qdp_feed;

typedef struct {
    /* The rows of batch number `step`, above 0; the source's end cuts the last one short. Called on the
     * consumer's thread, with rising steps. NULL: one batch, of a counted source. */
    int64_t (*batch_rows)(void *arg, int64_t step);
    /* Optional: puts the feed's queue behind other work, before it gets any command. */
    qdp_status (*order)(void *arg, qdp_queue *queue, qdp_error *err);
    qdp_fetch_fn *fetch;   /* optional: gets the rows, and the source then only gives their shape and names */
    void *arg;             /* for all three */
    qdp_event *input_read; /* optional: set at the close, if kernels read the source where it lies */
    int prefetch;          /* batches to encode ahead of the one that was taken last */
    qdp_buffer *out;       /* for the one batch; NULL: the pool */
    void *stream;          /* as in qdp_encode_options */
    bool is_unawaited;     /* the caller returns before the result is made */
    uint64_t first_sample; /* the number that the source's first row draws its shots by */
    bool skips_meter;      /* its rows are not counted as encoded */
    bool is_nested;        /* it is waited for within another feed, which counts that time */
} qdp_feed_options;

/* Holds references to the plan and the source, which may be one-shot. Any other source that is not counted
 * yet must be counted first. A source in the device's memory is encoded in place, and one in pinned memory is
 * uploaded from there. */
qdp_status qdp_feed_open(qdp_pipeline *pipeline, qdp_source *source, qdp_plan *plan,
                         const qdp_feed_options *opt, qdp_feed **out, qdp_error *err);

/* Waits until the next batch's kernels are queued; result->rows is 0 after the last. Errors are explained.
 * A failure to read is reported at the batch where it lies, and ends the feed. QDP_ERR_INTERRUPTED does
 * not: the call may be repeated. */
qdp_status qdp_feed_next(qdp_feed *feed, qdp_progress *progress, qdp_result *result, qdp_error *err);

/* After a failure to read: the rows before it in its batch, whose kernels have finished. There may be none.
 */
void qdp_feed_take_remains(qdp_feed *feed, qdp_result *result);

/* Stops the readers, waits for them, and frees everything. Accepts NULL. */
void qdp_feed_close(qdp_feed *feed);

/* The one batch of a counted source: opens a feed, takes it and closes the feed. */
qdp_status qdp_feed_once(qdp_pipeline *pipeline, qdp_source *source, qdp_plan *plan,
                         const qdp_feed_options *opt, qdp_progress *progress, qdp_result *result,
                         qdp_error *err);

#endif
