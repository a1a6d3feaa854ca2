/* A reader thread's sink, and the life of the crew. */
#include "pipeline/readers.h"

#include "base/assert.h"
#include "base/system.h"
#include "pipeline/slots.h"

/* One being filled, one being copied, and one to even out the two. */
enum { SLOTS_PER_READER = 3 };

typedef struct {
    qdp_sink base;
    qdp_readers *readers;
    qdp_slots *slots;
    qdp_scratch *scratch;
    qdp_parcel parcel; /* the block that is reserved, and its slot */
    int64_t stall_time;
} reader;

static void drop_slot(reader *self) {
    if (self->parcel.slot) qdp_slots_release(self->slots, self->parcel.slot, false);
    self->parcel.slot = NULL;
}

static qdp_status find_room(reader *self, void **memory, qdp_error *err) {
    qdp_readers *readers = self->readers;
    qdp_dispatcher *dispatcher = readers->delivery.dispatcher;
    const qdp_block *block = &self->parcel.block;
    /* Before taking a slot, so that a reader that waits for its consumer holds none. */
    if (!qdp_dispatcher_await_horizon(dispatcher, block->position, block->position + block->count,
                                      &readers->reading.wanted))
        return qdp_fail_interrupted(err);
    if (!readers->courier) QDP_TRY(qdp_queue_await_room(dispatcher->route->queue, NULL, err));
    if (self->slots) {
        QDP_TRY(qdp_slots_acquire(self->slots, &self->parcel.slot, err));
        *memory = qdp_buffer_data(self->parcel.slot);
        return QDP_OK;
    }
    QDP_TRY(qdp_delivery_find_place(&readers->delivery, block, memory, err));
    if (!*memory) *memory = qdp_scratch_get(self->scratch, QDP_SCRATCH_SINK, block->bytes);
    return *memory ? QDP_OK : qdp_fail_alloc(err, block->bytes);
}

static qdp_status reserve(qdp_sink *base, qdp_block block, void **memory, qdp_error *err) {
    reader *self = (reader *)base;
    QDP_ASSERT(qdp_sink_takes(base, block.format) && block.bytes <= QDP_BLOCK_BYTES);
    int64_t began = qdp_now();
    drop_slot(self);
    self->parcel.block = block;
    qdp_status rc = find_room(self, memory, err);
    self->stall_time += qdp_now() - began;
    return rc;
}

static qdp_status commit(qdp_sink *base, const void *memory, int64_t count, qdp_error *err) {
    (void)err;
    reader *self = (reader *)base;
    qdp_parcel parcel = self->parcel;
    parcel.block = qdp_block_of(parcel.block.format, parcel.block.position, count, base->value_bytes);
    parcel.memory = memory;
    self->parcel.slot = NULL;
    if (self->readers->courier) {
        qdp_courier_send(self->readers->courier, &parcel);
        return QDP_OK;
    }
    qdp_deliver(&self->readers->delivery, &parcel);
    if (parcel.slot) qdp_slots_release(self->slots, parcel.slot, true);
    return QDP_OK;
}

static void read_pieces(qdp_readers *readers, qdp_scratch *scratch) {
    const qdp_route *route = readers->delivery.dispatcher->route;
    qdp_pipeline *pipeline = route->pipeline;
    /* Only the link is worth sparing: without one, a reader may as well write the values themselves. */
    reader self = {.base = {.reserve = reserve,
                            .commit = commit,
                            .value_bytes = qdp_dtype_size(route->source->dtype),
                            .formats = pipeline->slots ? 1U << QDP_BLOCK_NARROW | 1U << QDP_BLOCK_PAGES : 0},
                   .readers = readers,
                   .slots = pipeline->slots,
                   .scratch = scratch};
    int64_t began = qdp_now();
    qdp_reading_work(&readers->reading, &self.base, scratch);
    drop_slot(&self);
    int64_t read_time = qdp_now() - began - self.stall_time;
    pipeline->meter.read_time += read_time;
    pipeline->meter.read_time_each += read_time / readers->reading.readers;
    pipeline->meter.stall_time += self.stall_time;
}

/* Counts threads as gone. The courier is the last. */
static void dismiss(qdp_readers *readers, int threads) {
    int left = atomic_fetch_sub(&readers->threads_left, threads) - threads;
    QDP_ASSERT(left >= 0);
    if (left == 1 && readers->courier) qdp_courier_close(readers->courier);
    if (left > 0) return;
    int64_t end;
    (void)qdp_reading_verdict(&readers->reading, &end, &readers->failure);
    qdp_dispatcher_end(readers->delivery.dispatcher, end);
}

static void work(void *arg, int worker, qdp_scratch *scratch) {
    qdp_readers *readers = arg;
    if (readers->courier && worker == 0)
        qdp_courier_run(readers->courier);
    else
        read_pieces(readers, scratch);
    dismiss(readers, 1);
}

static qdp_status start_crew(qdp_readers *readers, const qdp_pipeline *pipeline, qdp_error *err) {
    if (pipeline->slots)
        QDP_TRY(qdp_courier_create(pipeline->slots, &readers->delivery, &readers->courier, err));
    if (readers->unpacker) qdp_unpacker_use(readers->unpacker, readers->courier);
    int couriers = readers->courier != NULL, wanted = readers->reading.readers + couriers;
    /* Those that never start are taken off afterwards, together with one that stands for this thread. */
    readers->threads_left = wanted + 1;
    int started = qdp_crew_start(&readers->crew, pipeline->workers, wanted, work, readers);
    dismiss(readers, wanted + 1 - started);
    return started > couriers ? QDP_OK : qdp_fail(err, QDP_ERR_MEMORY, "cannot start a thread");
}

qdp_status qdp_readers_start(qdp_readers *readers, qdp_dispatcher *dispatcher, qdp_error *err) {
    const qdp_route *route = dispatcher->route;
    qdp_pipeline *pipeline = route->pipeline;
    qdp_source *source = route->source;
    qdp_reading *reading = &readers->reading;
    qdp_source *scanned = readers->unpacker ? qdp_unpacker_source(readers->unpacker) : source;
    qdp_status rc = qdp_reading_begin(reading, scanned, 0, source->rows, dispatcher->windows.readers, err);
    if (rc) return qdp_source_explain(source, rc, err);
    readers->delivery = (qdp_delivery){.dispatcher = dispatcher, .reading = reading};
    reading->on_stop = qdp_dispatcher_wake_readers;
    reading->on_stop_arg = dispatcher;
    if (pipeline->slots)
        QDP_TRY(qdp_slots_reserve(pipeline->slots,
                                  reading->is_small ? 2 : SLOTS_PER_READER * reading->readers, err));

    bool never_waits = dispatcher->horizon == INT64_MAX && source->rows <= route->group_rows;
    if (!reading->is_small || !never_waits || readers->unpacker) return start_crew(readers, pipeline, err);
    readers->threads_left = 1;
    qdp_workers_run_here(pipeline->workers, work, readers);
    return QDP_OK;
}

void qdp_readers_stop(qdp_readers *readers) {
    if (!readers->delivery.dispatcher) return;
    qdp_reading_cancel(&readers->reading);
    qdp_crew_join(&readers->crew, INT64_MAX);
    qdp_reading_end(&readers->reading);
    qdp_courier_destroy(readers->courier);
}
