/* One reader's batches, epoch after epoch. For an epoch and a step it makes a source that holds exactly the
 * rows still to come, in their order, and runs that through one feed. Errors are explained. */
#ifndef QDP_PIPELINE_LOADER_BATCHES_H
#define QDP_PIPELINE_LOADER_BATCHES_H

#include "pipeline/loader/gathering.h"
#include "pipeline/loader/labels.h"
#include "pipeline/loader/lot.h"
#include "pipeline/loader/mixing.h"
#include "pipeline/loader/shuffle.h"

typedef struct {
    /* The owner sets these before qdp_batches_open, and keeps what they point to alive. */
    qdp_pipeline *pipeline;
    qdp_source *source; /* counted or one-shot */
    qdp_plan *plan;
    qdp_loader_options options; /* checked */
    void *stream;
    bool wait;

    int64_t epoch, step; /* of the next batch */
    qdp_labels labels;
    bool is_stream; /* the source is one-shot, and there is neither a schedule nor an order */
    qdp_schedule schedule;
    qdp_order order;
    int order_version; /* 2 if the order goes by how the source is stored, else 1 */
    qdp_cost cost;     /* of the features; zero if it plays no part */
    char warning[QDP_MIXING_WARNING_BYTES];
    /* A shuffle's rows lie in one of these. */
    qdp_shuffle_buffer buffer;
    qdp_gathering gathering;
    bool has_device_trays; /* its tranches go to the second */

    qdp_feed *feed;
    int64_t feed_step;                     /* where the feed began */
    int64_t lot_steps;                     /* the batches in each of its lots */
    qdp_lot lot;                           /* taken from the feed, and not yet handed out */
    bool avoids_lots, avoids_device_trays; /* after they have failed, until the next pause */
    bool is_spent;                         /* a stream that has been started */
    int64_t streamed_rows;
} qdp_batches;

/* `labels` as in qdp_labels_open. Close it even if this fails. */
qdp_status qdp_batches_open(qdp_batches *batches, const qdp_memory *labels, qdp_progress *progress,
                            qdp_error *err);
void qdp_batches_close(qdp_batches *batches);

/* The next batch, with its labels in batches->labels.batch. At the end of an epoch result->rows is 0, and the
 * position moves to the next. After a failure it stays, so the next call tries the same batch again. */
qdp_status qdp_batches_next(qdp_batches *batches, qdp_progress *progress, qdp_result *result, qdp_error *err);

/* Steps back over a batch that could not be handed on. */
void qdp_batches_take_back(qdp_batches *batches);

/* Takes a checkpoint's order in place of its own. Seek next. */
void qdp_batches_adopt_order(qdp_batches *batches, const qdp_order *order, int version);

qdp_status qdp_batches_seek(qdp_batches *batches, int64_t epoch, int64_t step, qdp_error *err);

/* Stops reading ahead, and frees the rows and labels that are kept. */
void qdp_batches_pause(qdp_batches *batches);

/* The error for something that a one-shot stream cannot do. */
qdp_status qdp_fail_one_shot(const char *what, qdp_error *err);

#endif
