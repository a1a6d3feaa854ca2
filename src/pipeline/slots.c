/* Keeps the slots in a ring, so that the one whose copy is oldest is taken first. */
#include "pipeline/slots.h"

#include <sched.h>

#include "base/alloc.h"
#include "base/system.h"
#include "pipeline/gauge.h"
#include "runtime/buffer.h"
#include "sources/sink.h"

/* At the link's speed a slot comes back every 25 µs, and waking a reader for each would cost the courier more
 * than its own work. */
#define PATIENCE QDP_MILLISECOND

typedef struct {
    qdp_buffer *slot;
    bool may_be_busy;
} entry;

struct qdp_slots {
    qdp_runtime *runtime;
    pthread_mutex_t lock;
    pthread_cond_t released;
    int capacity, pinned, first;
    atomic_int waiting;
    atomic_int resting; /* of those, how many the gauge keeps out of use */
    qdp_gauge gauge;
    entry ring[]; /* the idle ones, and then the others in the order of their release */
};

qdp_status qdp_slots_create(qdp_runtime *runtime, int capacity, qdp_slots **out, qdp_error *err) {
    *out = NULL;
    if (capacity < 1) return qdp_fail(err, QDP_ERR_ARGUMENT, "a pool of slots cannot be empty");
    qdp_slots *slots = *out = qdp_calloc(1, sizeof *slots + (size_t)capacity * sizeof *slots->ring);
    if (!slots) return qdp_fail_alloc(err, sizeof *slots);
    slots->runtime = runtime;
    slots->capacity = capacity;
    qdp_mutex_init(&slots->lock);
    qdp_cond_init(&slots->released);
    return QDP_OK;
}

void qdp_slots_destroy(qdp_slots *slots) {
    if (!slots) return;
    qdp_slots_trim(slots);
    pthread_cond_destroy(&slots->released);
    pthread_mutex_destroy(&slots->lock);
    free(slots);
}

int qdp_slots_capacity(const qdp_slots *slots) { return slots->capacity; }

static entry pop(qdp_slots *slots) {
    entry first = slots->ring[slots->first];
    slots->first = (slots->first + 1) % slots->capacity;
    slots->waiting--;
    return first;
}

static void push(qdp_slots *slots, entry added) {
    if (!added.may_be_busy) slots->first = (slots->first + slots->capacity - 1) % slots->capacity;
    slots->ring[(slots->first + (added.may_be_busy ? slots->waiting : 0)) % slots->capacity] = added;
    slots->waiting++;
    pthread_cond_signal(&slots->released);
}

static bool has_one_to_give(const qdp_slots *slots) { return slots->waiting > slots->resting; }

static void follow_gauge(qdp_slots *slots) {
    int resting = slots->pinned - qdp_gauge_limit(&slots->gauge, slots->pinned);
    if (resting < slots->resting) pthread_cond_broadcast(&slots->released);
    slots->resting = resting;
}

static qdp_status pin_up_to(qdp_slots *slots, int count, qdp_error *err) {
    for (; slots->pinned < count && slots->pinned < slots->capacity; slots->pinned++) {
        qdp_buffer *slot;
        QDP_TRY(qdp_buffer_create(slots->runtime, QDP_MEM_PINNED, QDP_BLOCK_BYTES, &slot, err));
        push(slots, (entry){slot, false});
    }
    return QDP_OK;
}

qdp_status qdp_slots_reserve(qdp_slots *slots, int count, qdp_error *err) {
    qdp_mutex_lock(&slots->lock);
    qdp_status rc = pin_up_to(slots, count, err);
    follow_gauge(slots);
    pthread_mutex_unlock(&slots->lock);
    return rc;
}

void qdp_slots_trim(qdp_slots *slots) {
    qdp_mutex_lock(&slots->lock);
    for (; slots->waiting; slots->pinned--) qdp_buffer_release(pop(slots).slot);
    follow_gauge(slots);
    pthread_cond_broadcast(&slots->released);
    pthread_mutex_unlock(&slots->lock);
}

/* Drops the lock meanwhile. */
static void await_release(qdp_slots *slots, int64_t spin_until) {
    if (qdp_now() >= spin_until) {
        pthread_cond_wait(&slots->released, &slots->lock);
        return;
    }
    pthread_mutex_unlock(&slots->lock);
    while (!has_one_to_give(slots) && qdp_now() < spin_until) sched_yield();
    qdp_mutex_lock(&slots->lock);
}

qdp_status qdp_slots_acquire(qdp_slots *slots, qdp_buffer **slot, qdp_error *err) {
    int64_t spin_until = qdp_now() + PATIENCE;
    entry taken = {0};
    qdp_status rc;
    qdp_mutex_lock(&slots->lock);
    while (!(rc = pin_up_to(slots, 1, err)) && !has_one_to_give(slots)) await_release(slots, spin_until);
    if (!rc) taken = pop(slots);
    pthread_mutex_unlock(&slots->lock);
    if (taken.may_be_busy && (rc = qdp_buffer_wait(taken.slot, QDP_WRITE, NULL, err))) {
        qdp_slots_release(slots, taken.slot, true);
        taken.slot = NULL;
    }
    *slot = taken.slot;
    return rc;
}

qdp_buffer *qdp_slots_try_acquire(qdp_slots *slots) {
    qdp_mutex_lock(&slots->lock);
    qdp_buffer *slot = has_one_to_give(slots) ? pop(slots).slot : NULL;
    pthread_mutex_unlock(&slots->lock);
    return slot;
}

void qdp_slots_release(qdp_slots *slots, qdp_buffer *slot, bool may_be_busy) {
    qdp_mutex_lock(&slots->lock);
    push(slots, (entry){slot, may_be_busy});
    pthread_mutex_unlock(&slots->lock);
}

void qdp_slots_release_uploaded(qdp_slots *slots, qdp_buffer *slot, int64_t bytes) {
    qdp_mutex_lock(&slots->lock);
    push(slots, (entry){slot, false});
    qdp_gauge_count(&slots->gauge, bytes, qdp_now());
    follow_gauge(slots);
    pthread_mutex_unlock(&slots->lock);
}

void qdp_slots_note_break(qdp_slots *slots) {
    qdp_mutex_lock(&slots->lock);
    qdp_gauge_break(&slots->gauge);
    follow_gauge(slots);
    pthread_mutex_unlock(&slots->lock);
}
