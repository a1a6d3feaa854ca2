/* One batch of a feed's result, from its memory to the commands that fill it. */
#ifndef QDP_PIPELINE_BATCH_H
#define QDP_PIPELINE_BATCH_H

#include "pipeline/result.h"
#include "runtime/queue.h"

/* What the batches of one feed share. It holds a reference to each of its parts. */
typedef struct {
    qdp_pipeline *pipeline;
    qdp_source *source;
    qdp_plan *plan;
    qdp_queue *queue;
    uint64_t first_sample; /* as in the feed's options */
    /* The first batch sets these. */
    int64_t group_rows;
    qdp_buffer *row_temporaries;
} qdp_route;

typedef struct qdp_feed_batch {
    struct qdp_feed_batch *next;
    const qdp_route *route;
    qdp_result result;
    qdp_buffer *whole_temporaries;
    qdp_buffer *records; /* of rows that come in parts */
    int64_t queued;      /* input values whose kernels are queued */
    bool is_finished;    /* so are its last stages */
    bool is_cut_short;   /* by a failure to read; the rows that it has left are written */
} qdp_feed_batch;

/* Appends the stages that start a batch. `out` may be NULL. */
qdp_status qdp_feed_batch_create(qdp_route *route, int64_t first_row, int64_t rows, qdp_buffer *out,
                                 bool in_parts, qdp_feed_batch **created, qdp_error *err);
/* Abandons the result, unless it has been moved out. Accepts NULL. */
void qdp_feed_batch_destroy(qdp_feed_batch *batch);

static inline int64_t qdp_feed_batch_end(const qdp_feed_batch *batch) {
    return batch->result.first_row + batch->result.rows;
}

static inline bool qdp_feed_batch_is_queued(const qdp_feed_batch *batch) {
    return batch->queued == batch->result.rows * batch->route->source->width;
}

/* These append kernels without blocking or committing. Rows are counted in the source, and `input` starts at
 * the view's first element. */
qdp_status qdp_feed_batch_run(qdp_feed_batch *batch, int64_t first_row, const qdp_view *view, qdp_range input,
                              qdp_error *err);
qdp_status qdp_feed_batch_store_part(qdp_feed_batch *batch, int64_t row, int64_t part_start,
                                     const qdp_view *view, qdp_range input, qdp_error *err);
/* Follows the last of result.rows, which may have been cut short. A second call does nothing. */
qdp_status qdp_feed_batch_finish(qdp_feed_batch *batch, qdp_error *err);

/* Narrows a view and its range to some of their rows. */
void qdp_take_rows(qdp_view *view, qdp_range *range, int64_t first, int64_t rows);

#endif
