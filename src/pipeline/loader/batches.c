/* Chooses the order, starts each epoch's feed, and takes batches out of its lots. */
#include "pipeline/loader/batches.h"

#include "pipeline/lend.h"
#include "sources/formats.h"

/* Small lots need many in flight to keep the readers busy; large ones must not crowd the device. */
#define PREFETCH_BYTES (96 * QDP_MIB)
enum { MOST_PREFETCH = 16 };
/* One goes out, one is encoded, and one is read. */
enum { LEAST_LOTS = 3 };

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
    batches->gathering =
        (qdp_gathering){.pipeline = batches->pipeline, .source = batches->source, .order = &batches->order};
    if (batches->options.shuffle) QDP_TRY(qdp_gathering_lend(&batches->gathering, err));
    if (batches->is_stream)
        QDP_TRY(check_stream_options(&batches->options, err));
    else
        QDP_TRY(qdp_schedule_init(&batches->schedule, batches->source->rows, &batches->options, err));
    QDP_TRY(qdp_labels_open(&batches->labels, batches->source, labels, progress, err));
    return batches->is_stream ? QDP_OK : choose_order(batches, err);
}

static void stop(qdp_batches *batches) {
    batches->buffer.stopping = true;
    qdp_lot_clear(&batches->lot);
    qdp_feed_close(batches->feed);
    batches->feed = NULL;
    qdp_gathering_stop(&batches->gathering);
}

void qdp_batches_pause(qdp_batches *batches) {
    stop(batches);
    qdp_shuffle_buffer_clear(&batches->buffer);
    qdp_gathering_clear(&batches->gathering);
    qdp_labels_trim(&batches->labels);
    batches->avoids_lots = batches->avoids_device_trays = false;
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

/* ---- Starting a feed ---- */

/* Without a wait, each batch needs a verdict of its own. A stream's batch must not wait for later rows. */
static int64_t choose_lot_steps(const qdp_batches *batches) {
    if (!batches->wait || batches->is_stream || batches->avoids_lots) return 1;
    int64_t steps = qdp_lot_batches(batches->pipeline, batches->plan, batches->options.batch_size);
    int64_t prefetch = batches->options.prefetch;
    return prefetch < 0 ? steps : qdp_clamp((prefetch + 1) / LEAST_LOTS, 1, steps);
}

/* In lots. The rest of the one that is going out counts against the caller's number. */
static int choose_prefetch(const qdp_batches *batches) {
    int64_t prefetch = batches->options.prefetch;
    if (prefetch >= 0) return (int)((prefetch + 1) / batches->lot_steps - 1);
    int64_t rows = PREFETCH_BYTES / qdp_plan_result_bytes(batches->plan);
    return (int)qdp_clamp(rows / batches->options.batch_size / batches->lot_steps, 1, MOST_PREFETCH);
}

/* The last step is a lot by itself: it may start at half a batch, and it bears what the readers find at the
 * end of the source. */
static int64_t steps_of_lot(const qdp_batches *batches, int64_t first_step) {
    return qdp_clamp(batches->schedule.steps.count - 1 - first_step, 1, batches->lot_steps);
}

static int64_t lot_rows(void *arg, int64_t lot) {
    const qdp_batches *batches = arg;
    int64_t step = batches->feed_step + lot * batches->lot_steps;
    if (batches->is_stream || step >= batches->schedule.steps.count) return batches->options.batch_size;
    return qdp_schedule_batches(&batches->schedule, step, steps_of_lot(batches, step)).count;
}

static qdp_status gather(void *arg, qdp_fetch *fetch, qdp_progress *progress, qdp_error *err) {
    return qdp_gathering_fetch(&((qdp_batches *)arg)->gathering, fetch, progress, err);
}

static qdp_status open_shuffle(qdp_batches *batches, qdp_interval places, qdp_feed_options *opt,
                               qdp_source **out, qdp_error *err) {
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
    batches->gathering.places = places;
    bool is_on_gpu = qdp_gathering_is_needed(batches->source);
    batches->has_device_trays =
        !batches->avoids_device_trays && qdp_gathering_suits(&batches->gathering, &blocks);
    if (is_on_gpu || batches->has_device_trays) opt->fetch = gather;
    if (is_on_gpu) opt->stream = qdp_stream_or_default(opt->stream);
    return qdp_open_shuffled(&blocks, places, out, err);
}

/* The rows that are still to come in this epoch. */
static qdp_status open_remainder(qdp_batches *batches, qdp_feed_options *opt, qdp_source **out,
                                 qdp_error *err) {
    if (batches->is_stream) {
        if (batches->is_spent) return qdp_fail_one_shot("a second pass, or going on after a stop,", err);
        *out = qdp_source_retain(batches->source);
        return QDP_OK;
    }
    qdp_interval places = qdp_schedule_batches(&batches->schedule, batches->step,
                                               batches->schedule.steps.count - batches->step);
    qdp_order_set_epoch(&batches->order, batches->epoch);
    qdp_labels_rewind(&batches->labels);
    if (batches->options.shuffle) return open_shuffle(batches, places, opt, out, err);
    return qdp_open_slice(batches->source, places.first, places.count, out, err);
}

/* Each place of each epoch draws its own shots, whichever reader takes it and wherever that resumed. */
static uint64_t first_sample(const qdp_batches *batches) {
    if (batches->is_stream) return 0;
    int64_t place = qdp_schedule_batches(&batches->schedule, batches->step, 0).first;
    return (uint64_t)batches->epoch * (uint64_t)batches->source->rows + (uint64_t)place;
}

static qdp_status start(qdp_batches *batches, qdp_error *err) {
    batches->feed_step = batches->step;
    batches->lot_steps = choose_lot_steps(batches);
    qdp_feed_options opt = {.batch_rows = lot_rows,
                            .arg = batches,
                            .prefetch = choose_prefetch(batches),
                            .stream = batches->stream,
                            .first_sample = first_sample(batches)};
    qdp_source *remainder;
    QDP_TRY(open_remainder(batches, &opt, &remainder, err));
    batches->is_spent = batches->is_stream;
    qdp_status rc = qdp_feed_open(batches->pipeline, remainder, batches->plan, &opt, &batches->feed, err);
    qdp_source_destroy(remainder);
    return rc;
}

/* ---- Taking batches ---- */

static qdp_status fill_lot(qdp_batches *batches, qdp_progress *progress, qdp_error *err) {
    if (!batches->feed) QDP_TRY(start(batches, err));
    bool is_shared = steps_of_lot(batches, batches->step) > 1;
    return qdp_lot_fill(&batches->lot, batches->feed, is_shared, progress, err);
}

/* After a lot could not be had: gives up the lots and the tranches on the device, where that may help. False
 * if another try would be the same. */
static bool fall_back(qdp_batches *batches, qdp_status rc) {
    if (!rc) return true; /* an interruption has ended the feed */
    if (rc == QDP_ERR_INTERRUPTED) return false;
    bool lacks_memory = rc == QDP_ERR_MEMORY;
    if (lacks_memory && batches->lot_steps > 1 && !batches->avoids_lots) {
        batches->avoids_lots = true;
        return true;
    }
    if (!batches->has_device_trays || !(lacks_memory || batches->gathering.has_failed)) return false;
    batches->avoids_device_trays = true;
    batches->has_device_trays = false;
    qdp_gathering_clear(&batches->gathering);
    return true;
}

static qdp_status take_from_stream(qdp_batches *batches, qdp_progress *progress, qdp_result *result,
                                   qdp_error *err) {
    qdp_lot *lot = &batches->lot;
    if (qdp_lot_is_empty(lot)) QDP_TRY(fill_lot(batches, progress, err));
    qdp_interval rows = {lot->result.first_row, lot->result.rows};
    /* A stream gives its labels once, so they come last. */
    if (batches->wait) QDP_TRY(qdp_lot_await(lot, rows.count, progress, err));
    int64_t least = batches->options.drop_last ? batches->options.batch_size : 1;
    batches->streamed_rows += rows.count;
    if (rows.count < least) return qdp_labels_check_count(&batches->labels, batches->streamed_rows, err);
    QDP_TRY(qdp_labels_of_stream(&batches->labels, rows, err));
    return qdp_lot_take(lot, rows.count, result, err);
}

static qdp_status take_scheduled(qdp_batches *batches, qdp_progress *progress, qdp_result *result,
                                 qdp_error *err) {
    qdp_lot *lot = &batches->lot;
    if (batches->step == batches->schedule.steps.count) return QDP_OK;
    while (qdp_lot_is_empty(lot)) {
        qdp_status rc = fill_lot(batches, progress, err);
        if (!qdp_lot_is_empty(lot)) break;
        if (!fall_back(batches, rc)) return rc;
        stop(batches);
    }
    qdp_interval places = qdp_schedule_batches(&batches->schedule, batches->step, 1);
    QDP_TRY(qdp_lot_check(lot, places.count, err));
    QDP_TRY(
        qdp_labels_at(&batches->labels, &batches->order, places, batches->pipeline->workers, progress, err));
    if (batches->wait) QDP_TRY(qdp_lot_await(lot, places.count, progress, err));
    if (lot->taken) batches->pipeline->meter.calls++; /* the feed has counted the lot's first batch */
    return qdp_lot_take(lot, places.count, result, err);
}

qdp_status qdp_batches_next(qdp_batches *batches, qdp_progress *progress, qdp_result *result,
                            qdp_error *err) {
    *result = (qdp_result){0};
    if (qdp_lot_is_empty(&batches->lot)) qdp_runtime_collect(batches->pipeline->runtime);
    qdp_status rc = (batches->is_stream ? take_from_stream : take_scheduled)(batches, progress, result, err);
    if (rc) {
        if (rc != QDP_ERR_INTERRUPTED) stop(batches);
        return rc;
    }
    if (result->rows) {
        batches->step++;
    } else {
        stop(batches);
        batches->epoch++;
        batches->step = 0;
    }
    return QDP_OK;
}
