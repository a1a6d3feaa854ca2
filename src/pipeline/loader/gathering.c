/* Tranches come from a feed of their own, whose plan only copies and whose batches are the tranches. It reads
 * the next while this one is gathered from, if the order has two trays. */
#include "pipeline/loader/gathering.h"

#include "pipeline/lend.h"
#include "pipeline/loader/pockets.h"

/* The model that is being trained needs the device's memory more. */
enum { SHARE_OF_SPARE_MEMORY = 8 };

bool qdp_gathering_suits(const qdp_gathering *gathering, const qdp_blocks *blocks) {
    const qdp_order *order = gathering->order;
    const qdp_source *source = gathering->source;
    if (!gathering->pipeline->slots || source->memory || qdp_blocks_are_swept(blocks)) return false;
    /* Rows that are kept stay where they are. */
    if (blocks->buffer->values) return false;
    if (gathering->rows.buffer) return true;
    int64_t rows = qdp_min(order->tranche_count, order->trays) * qdp_order_pockets(order);
    return rows * qdp_source_row_bytes(source) <=
           qdp_runtime_spare_bytes(gathering->pipeline->runtime) / SHARE_OF_SPARE_MEMORY;
}

qdp_status qdp_gathering_lend(qdp_gathering *gathering, qdp_error *err) {
    qdp_source *source = gathering->source;
    if (!qdp_gathering_is_needed(source) || gathering->rows.buffer) return QDP_OK;
    gathering->view = source->memory->view;
    return qdp_lend(gathering->pipeline->runtime, source->memory, "the input", qdp_source_release_owner,
                    qdp_source_retain(source), &gathering->rows, err);
}

static void drop_rows(qdp_gathering *gathering) {
    qdp_buffer_release(gathering->rows.buffer);
    gathering->rows = (qdp_range){0};
}

static void end_uploads(qdp_gathering *gathering) {
    qdp_feed_close(gathering->uploads);
    gathering->uploads = NULL;
}

void qdp_gathering_stop(qdp_gathering *gathering) {
    end_uploads(gathering);
    if (gathering->rows.buffer && gathering->order->kind == QDP_ORDER_BLOCKS) drop_rows(gathering);
}

void qdp_gathering_clear(qdp_gathering *gathering) {
    end_uploads(gathering);
    drop_rows(gathering);
    gathering->has_failed = false;
}

/* ---- Uploading tranches ---- */

static int64_t tranche_rows(void *arg, int64_t step) {
    const qdp_gathering *gathering = arg;
    return qdp_order_tranche(gathering->order, gathering->first_upload + step).places.count;
}

static qdp_status plan_copy(const qdp_route *route, qdp_plan **plan, qdp_error *err) {
    qdp_row_type type = qdp_plan_type(route->plan, QDP_INPUT);
    QDP_TRY(qdp_plan_create(&route->plan->encoder, type, type, plan, err));
    qdp_stage copy = {
        .kernel = QDP_KERNEL_GATHER,
        .uses = {[QDP_BIND_INPUT] = qdp_reads(QDP_INPUT), [QDP_BIND_OUTPUT] = qdp_writes(QDP_RESULT)},
        .has_small_scratch = true};
    qdp_plan_add_stage(*plan, &copy);
    return QDP_OK;
}

/* The place after the last tranche that is wanted. */
static int64_t end_of_uploads(const qdp_gathering *gathering) {
    int64_t last_place = qdp_interval_end(gathering->places) - 1;
    return qdp_interval_end(qdp_order_tranche_at(gathering->order, last_place).places);
}

static qdp_status begin_uploads(qdp_gathering *gathering, const qdp_route *route,
                                const qdp_shuffle_tranche *first, qdp_error *err) {
    qdp_interval places = {first->places.first, end_of_uploads(gathering) - first->places.first};
    qdp_feed_options opt = {.batch_rows = tranche_rows,
                            .arg = gathering,
                            .prefetch = gathering->order->trays - 1,
                            .skips_meter = true,
                            .is_nested = true};
    qdp_source *pockets;
    qdp_plan *plan = NULL;
    gathering->first_upload = first->index;
    QDP_TRY(qdp_open_pockets(gathering->source, gathering->order, places, &pockets, err));
    qdp_status rc = plan_copy(route, &plan, err);
    if (!rc) rc = qdp_feed_open(gathering->pipeline, pockets, plan, &opt, &gathering->uploads, err);
    qdp_plan_release(plan);
    qdp_source_destroy(pockets);
    return rc;
}

static qdp_status take_tranche(qdp_gathering *gathering, const qdp_route *route,
                               const qdp_shuffle_tranche *tranche, qdp_progress *progress, qdp_error *err) {
    /* The feed allocates a tray as it hands one over, and should find this one free. */
    if (gathering->rows.buffer) QDP_TRY(qdp_buffer_wait(gathering->rows.buffer, QDP_WRITE, progress, err));
    drop_rows(gathering);
    if (!gathering->uploads) QDP_TRY(begin_uploads(gathering, route, tranche, err));
    qdp_result taken;
    QDP_TRY(qdp_feed_next(gathering->uploads, progress, &taken, err));
    if (taken.rows == 0) return qdp_fail(err, QDP_ERR_IO, "the reading was interrupted");
    gathering->rows = qdp_buffer_whole(qdp_buffer_retain(taken.values));
    gathering->view = qdp_view_packed(taken.dtype, taken.rows, taken.width);
    gathering->tranche = tranche->index;
    qdp_result_clear(&taken);
    if (qdp_interval_end(tranche->places) == end_of_uploads(gathering)) end_uploads(gathering);
    return QDP_OK;
}

/* ---- The gather stage ---- */

static qdp_status append_gather(const qdp_gathering *gathering, const qdp_fetch *fetch,
                                const qdp_gather_settings *settings, qdp_error *err) {
    const qdp_plan *plan = fetch->route->plan;
    qdp_kernel kernel = {.id = QDP_KERNEL_GATHER,
                         .input = gathering->view,
                         .types[QDP_BIND_OUTPUT] = qdp_plan_type(plan, QDP_INPUT),
                         .settings.gather = *settings,
                         .encoder = plan->encoder};
    qdp_range from = gathering->rows;
    qdp_take_rows(&kernel.input, &from, 0, fetch->count / kernel.input.width);
    qdp_range to = {fetch->window, 0, fetch->count * (int64_t)qdp_dtype_size(kernel.input.dtype)};
    qdp_command command = {QDP_COMMAND_KERNEL, QDP_LANE_COMPUTE, .kernel = &kernel,
                           .kernel_bytes = sizeof kernel};
    command.bindings[QDP_BIND_INPUT] = (qdp_binding){from, QDP_READ, 0};
    command.bindings[QDP_BIND_OUTPUT] = (qdp_binding){to, QDP_WRITE, 0};
    return qdp_queue_append(fetch->route->queue, &command, 1, err);
}

qdp_status qdp_gathering_fetch(qdp_gathering *gathering, qdp_fetch *fetch, qdp_progress *progress,
                               qdp_error *err) {
    int64_t width = gathering->source->width, place = gathering->places.first + fetch->position / width;
    qdp_shuffle_tranche tranche = qdp_order_tranche_at(gathering->order, place);
    QDP_TRY(qdp_gathering_lend(gathering, err));
    if (!gathering->rows.buffer || gathering->tranche != tranche.index) {
        qdp_status rc = take_tranche(gathering, fetch->route, &tranche, progress, err);
        gathering->has_failed = rc && rc != QDP_ERR_INTERRUPTED;
        if (rc) return rc;
    }
    fetch->count = qdp_min(fetch->count, (qdp_interval_end(tranche.places) - place) * width);
    qdp_gather_settings settings = {.permutation = tranche.pockets, .first = place - tranche.places.first};
    return append_gather(gathering, fetch, &settings, err);
}
