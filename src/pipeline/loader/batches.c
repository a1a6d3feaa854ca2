#include "pipeline/loader/batches.h"

#include "sources/formats.h"

/* Small batches need many in flight to keep the readers busy; large ones must not crowd the device. */
#define PREFETCH_BYTES (96 * QDP_MIB)
enum { MOST_PREFETCH = 16 };

qdp_status qdp_fail_one_shot(const char *what, qdp_error *err) {
    return qdp_fail(err, QDP_ERR_ARGUMENT,
                    "%s is not possible with a one-shot stream, which can be read only once and in order; "
                    "read it into a table or a file first",
                    what);
}

static qdp_status check_stream_options(const qdp_loader_options *opt, qdp_error *err) {
    if (opt->shuffle) return qdp_fail_one_shot("shuffle", err);
    if (opt->world_size > 1) return qdp_fail_one_shot("sharding by rank and world_size", err);
    if (opt->worker_count > 1) return qdp_fail_one_shot("sharding among workers", err);
    return QDP_OK;
}

static void settle_order(qdp_batches *batches) {
    const qdp_label_column *column = &batches->labels.column;
    bool is_small = column->source && qdp_blocks_reads_whole(batches->source);
    batches->labels.wants_whole = is_small || qdp_mixing_holds_labels(&batches->order, column);
    qdp_mixing_warn(&batches->order, &batches->cost, batches->warning);
}

static qdp_status choose_order(qdp_batches *batches, qdp_error *err) {
    qdp_source *source = batches->source;
    bool has_costs = batches->options.shuffle && !source->memory && source->ops->estimate &&
                     !qdp_blocks_reads_whole(source);
    qdp_order_init(&batches->order, source, &batches->schedule, &batches->options);
    batches->order_version = has_costs && batches->options.order_version != 1 ? 2 : 1;
    if (has_costs && qdp_order_starts_at_random(&batches->order))
        QDP_TRY(qdp_source_explain(
            source, qdp_source_estimate(source, QDP_COST_OF_FEATURES, &batches->cost, err), err));
    if (batches->order_version == 2) qdp_mixing_fit(&batches->order, &batches->cost, &batches->labels.column);
    settle_order(batches);
    return QDP_OK;
}

qdp_status qdp_batches_open(qdp_batches *batches, const qdp_memory *labels, qdp_progress *progress,
                            qdp_error *err) {
    batches->is_stream = batches->source->one_shot;
    if (batches->is_stream)
        QDP_TRY(check_stream_options(&batches->options, err));
    else
        QDP_TRY(qdp_schedule_init(&batches->schedule, batches->source->rows, &batches->options, err));
    QDP_TRY(qdp_labels_open(&batches->labels, batches->source, labels, progress, err));
    return batches->is_stream ? QDP_OK : choose_order(batches, err);
}

static void stop(qdp_batches *batches) {
    batches->buffer.stopping = true;
    qdp_result_abandon(&batches->pending);
    qdp_result_clear(&batches->pending);
    qdp_feed_close(batches->feed);
    batches->feed = NULL;
}

void qdp_batches_pause(qdp_batches *batches) {
    stop(batches);
    qdp_shuffle_buffer_clear(&batches->buffer);
    qdp_labels_trim(&batches->labels);
}

void qdp_batches_close(qdp_batches *batches) {
    qdp_batches_pause(batches);
    qdp_labels_close(&batches->labels);
}

void qdp_batches_take_back(qdp_batches *batches) {
    stop(batches);
    batches->step--;
}

void qdp_batches_adopt_order(qdp_batches *batches, const qdp_order *order, int version) {
    batches->order_version = version;
    batches->options.order_version = version == 1;
    if (order->stratum_count == batches->order.stratum_count && order->trays == batches->order.trays) return;
    qdp_batches_pause(batches);
    batches->order = *order;
    settle_order(batches);
}

qdp_status qdp_batches_seek(qdp_batches *batches, int64_t epoch, int64_t step, qdp_error *err) {
    if (batches->is_spent) return qdp_fail_one_shot("a second pass", err);
    stop(batches);
    batches->epoch = epoch;
    batches->step = step;
    return QDP_OK;
}

static int64_t batch_rows(void *arg, int64_t step) {
    const qdp_batches *batches = arg;
    step += batches->feed_step;
    if (batches->is_stream || step >= batches->schedule.steps.count) return batches->options.batch_size;
    return qdp_schedule_batches(&batches->schedule, step, 1).count;
}

static int choose_prefetch(const qdp_batches *batches) {
    if (batches->options.prefetch >= 0) return batches->options.prefetch;
    int64_t rows = PREFETCH_BYTES / qdp_plan_result_bytes(batches->plan);
    return (int)qdp_clamp(rows / batches->options.batch_size, 1, MOST_PREFETCH);
}

/* The rows that are still to come in this epoch. */
static qdp_status open_remainder(qdp_batches *batches, qdp_source **out, qdp_error *err) {
    if (batches->is_stream) {
        if (batches->is_spent) return qdp_fail_one_shot("a second pass, or going on after a stop,", err);
        *out = qdp_source_retain(batches->source);
        return QDP_OK;
    }
    qdp_interval places = qdp_schedule_batches(&batches->schedule, batches->step,
                                               batches->schedule.steps.count - batches->step);
    qdp_order_set_epoch(&batches->order, batches->epoch);
    qdp_labels_rewind(&batches->labels);
    if (!batches->options.shuffle)
        return qdp_open_slice(batches->source, places.first, places.count, out, err);
    qdp_blocks blocks = {.source = batches->source,
                         .order = &batches->order,
                         .jump_rows = qdp_cost_jump_rows(&batches->cost, batches->source->rows),
                         .threads = qdp_workers_count(batches->pipeline->workers),
                         .buffer = &batches->buffer,
                         .workers = batches->pipeline->workers};
    if (qdp_mixing_reads_alone(&batches->order, &batches->cost)) {
        blocks.jump_rows = batches->source->rows;
        blocks.threads = 1;
    }
    return qdp_open_shuffled(&blocks, places, out, err);
}

/* Each place of each epoch draws its own shots, whichever reader takes it and wherever that resumed. */
static uint64_t first_sample(const qdp_batches *batches) {
    if (batches->is_stream) return 0;
    int64_t place = qdp_schedule_batches(&batches->schedule, batches->step, 0).first;
    return (uint64_t)batches->epoch * (uint64_t)batches->source->rows + (uint64_t)place;
}

static qdp_status start(qdp_batches *batches, qdp_error *err) {
    qdp_source *remainder;
    QDP_TRY(open_remainder(batches, &remainder, err));
    batches->feed_step = batches->step;
    batches->is_spent = batches->is_stream;
    qdp_feed_options opt = {.batch_rows = batch_rows,
                            .arg = batches,
                            .prefetch = choose_prefetch(batches),
                            .stream = batches->stream,
                            .first_sample = first_sample(batches)};
    qdp_status rc = qdp_feed_open(batches->pipeline, remainder, batches->plan, &opt, &batches->feed, err);
    qdp_source_destroy(remainder);
    return rc;
}

static qdp_status take_states(qdp_batches *batches, qdp_progress *progress, qdp_error *err) {
    if (!batches->feed) QDP_TRY(start(batches, err));
    return batches->pending.rows ? QDP_OK : qdp_feed_next(batches->feed, progress, &batches->pending, err);
}

static qdp_status await_states(qdp_batches *batches, qdp_progress *progress, qdp_error *err) {
    return batches->wait && batches->pending.rows ? qdp_result_wait(&batches->pending, progress, err)
                                                  : QDP_OK;
}

/* These two leave the batch in `pending`, or nothing at the end of the epoch. */

static qdp_status take_from_stream(qdp_batches *batches, qdp_progress *progress, qdp_error *err) {
    QDP_TRY(take_states(batches, progress, err));
    QDP_TRY(await_states(batches, progress, err)); /* a stream gives its labels once, so they come last */
    qdp_interval rows = {batches->pending.first_row, batches->pending.rows};
    int64_t least = batches->options.drop_last ? batches->options.batch_size : 1;
    batches->streamed_rows += rows.count;
    if (rows.count >= least) return qdp_labels_of_stream(&batches->labels, rows, err);
    qdp_result_clear(&batches->pending);
    return qdp_labels_check_count(&batches->labels, batches->streamed_rows, err);
}

static qdp_status take_scheduled(qdp_batches *batches, qdp_progress *progress, qdp_error *err) {
    if (batches->step == batches->schedule.steps.count) return QDP_OK;
    QDP_TRY(take_states(batches, progress, err));
    QDP_TRY(qdp_labels_at(&batches->labels, &batches->order,
                          qdp_schedule_batches(&batches->schedule, batches->step, 1),
                          batches->pipeline->workers, progress, err));
    return await_states(batches, progress, err);
}

qdp_status qdp_batches_next(qdp_batches *batches, qdp_progress *progress, qdp_result *result,
                            qdp_error *err) {
    *result = (qdp_result){0};
    qdp_status rc = (batches->is_stream ? take_from_stream : take_scheduled)(batches, progress, err);
    if (rc) {
        if (rc != QDP_ERR_INTERRUPTED) stop(batches);
        return rc;
    }
    if (batches->pending.rows) {
        *result = batches->pending;
        batches->pending = (qdp_result){0};
        batches->step++;
    } else {
        stop(batches);
        batches->epoch++;
        batches->step = 0;
    }
    return QDP_OK;
}
