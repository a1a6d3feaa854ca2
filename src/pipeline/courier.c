/* A ring of parcels that readers add to. The courier delivers each, and returns its slot once it is copied.
 */
#include "pipeline/courier.h"

#include <sched.h>

#include "base/alloc.h"
#include "base/assert.h"
#include "base/system.h"
#include "pipeline/slots.h"

/* With nothing to do for this long, it sleeps. */
#define PATIENCE QDP_MILLISECOND

struct qdp_courier {
    qdp_slots *slots;
    qdp_queue *queue;
    const qdp_delivery *delivery;
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    atomic_bool is_closed;
    /* Counts of parcels, each at most the one before. Each parcel holds a slot, so the ring cannot fill. */
    _Atomic int64_t sent, delivered, returned;
    int capacity;
    qdp_parcel ring[];
};

qdp_status qdp_courier_create(qdp_slots *slots, const qdp_delivery *delivery, qdp_courier **out,
                              qdp_error *err) {
    int capacity = qdp_slots_capacity(slots);
    qdp_courier *courier = *out = qdp_calloc(1, sizeof *courier + (size_t)capacity * sizeof *courier->ring);
    if (!courier) return qdp_fail_alloc(err, sizeof *courier);
    courier->slots = slots;
    courier->queue = delivery->dispatcher->route->queue;
    courier->delivery = delivery;
    courier->capacity = capacity;
    qdp_mutex_init(&courier->lock);
    qdp_cond_init(&courier->arrived);
    return QDP_OK;
}

void qdp_courier_destroy(qdp_courier *courier) {
    if (!courier) return;
    pthread_cond_destroy(&courier->arrived);
    pthread_mutex_destroy(&courier->lock);
    free(courier);
}

void qdp_courier_send(qdp_courier *courier, const qdp_parcel *parcel) {
    qdp_mutex_lock(&courier->lock);
    (void)atomic_load(&courier->returned); /* orders this write after the last read of its place */
    QDP_ASSERT(parcel->slot && !courier->is_closed && courier->sent - courier->returned < courier->capacity);
    courier->ring[courier->sent % courier->capacity] = *parcel;
    courier->sent++;
    pthread_cond_signal(&courier->arrived);
    pthread_mutex_unlock(&courier->lock);
}

void qdp_courier_close(qdp_courier *courier) {
    qdp_mutex_lock(&courier->lock);
    courier->is_closed = true;
    pthread_cond_signal(&courier->arrived);
    pthread_mutex_unlock(&courier->lock);
}

/* With `all`, also those whose copies are not complete; whoever takes one then waits for it. */
static bool return_slots(qdp_courier *courier, bool all) {
    int64_t before = courier->returned;
    while (courier->returned < courier->delivered) {
        const qdp_parcel *parcel = &courier->ring[courier->returned % courier->capacity];
        qdp_buffer *slot = parcel->slot;
        int64_t bytes = (int64_t)parcel->block.bytes;
        if (!all && !qdp_buffer_is_ready(slot, QDP_WRITE)) break;
        courier->returned++;
        if (all)
            qdp_slots_release(courier->slots, slot, true);
        else
            qdp_slots_release_uploaded(courier->slots, slot, bytes);
    }
    if (all) qdp_slots_note_break(courier->slots);
    return courier->returned > before;
}

static bool deliver_parcels(qdp_courier *courier) {
    int64_t sent = courier->sent;
    if (courier->delivered == sent) return false;
    (void)qdp_queue_await_room(courier->queue, NULL, NULL);
    for (; courier->delivered < sent; courier->delivered++)
        qdp_deliver(courier->delivery, &courier->ring[courier->delivered % courier->capacity]);
    qdp_queue_keep_busy(courier->queue);
    return true;
}

static void sleep_until_needed(qdp_courier *courier) {
    pthread_mutex_lock(&courier->lock);
    while (courier->delivered == courier->sent && !courier->is_closed)
        pthread_cond_wait(&courier->arrived, &courier->lock);
    pthread_mutex_unlock(&courier->lock);
}

void qdp_courier_run(qdp_courier *courier) {
    int64_t last_busy = qdp_now();
    while (!courier->is_closed || courier->delivered < courier->sent) {
        bool has_delivered = deliver_parcels(courier), has_returned = return_slots(courier, false);
        if (has_returned) qdp_queue_keep_busy(courier->queue);
        if (has_delivered || has_returned) {
            last_busy = qdp_now();
        } else if (qdp_now() - last_busy < PATIENCE) {
            sched_yield();
        } else {
            return_slots(courier, true);
            sleep_until_needed(courier);
        }
    }
    return_slots(courier, true);
}
