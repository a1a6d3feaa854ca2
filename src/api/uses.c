/* A list of events, kept short: a write stands for all before it, and a read for those before it on its lane.
 * Its lock is taken before a runtime's, and is never held across a wait. */
#include "api/uses.h"

#include "base/alloc.h"
#include "base/system.h"

typedef struct {
    qdp_core *core; /* a reference, since the event needs its runtime */
    qdp_event event;
    qdp_role role;
} use;

struct qdp_uses {
    atomic_int references;
    pthread_mutex_t lock;
    use *items;
    size_t count, capacity;
};

qdp_status qdp_uses_create(qdp_uses **out, qdp_error *err) {
    qdp_uses *uses = *out = qdp_calloc(1, sizeof *uses);
    if (!uses) return qdp_fail_alloc(err, sizeof *uses);
    atomic_init(&uses->references, 1);
    qdp_mutex_init(&uses->lock);
    return QDP_OK;
}

qdp_uses *qdp_uses_retain(qdp_uses *uses) {
    if (uses) uses->references++;
    return uses;
}

void qdp_uses_release(qdp_uses *uses) {
    if (!uses || --uses->references > 0) return;
    for (size_t i = 0; i < uses->count; i++) qdp_core_release_quietly(uses->items[i].core);
    pthread_mutex_destroy(&uses->lock);
    free(uses->items);
    free(uses);
}

static bool must_precede(const use *earlier, qdp_role role) {
    return earlier->role == QDP_WRITE || role == QDP_WRITE;
}

static bool is_superseded(const use *earlier, const use *later) {
    if (later->role == QDP_WRITE) return true;
    if (earlier->role == QDP_READ && qdp_event_implies(&later->event, &earlier->event)) return true;
    return qdp_event_is_reached(&earlier->event);
}

static void drop_superseded(qdp_uses *uses, const use *later) {
    size_t kept = 0;
    for (size_t i = 0; i < uses->count; i++) {
        if (is_superseded(&uses->items[i], later))
            qdp_core_release_quietly(uses->items[i].core);
        else
            uses->items[kept++] = uses->items[i];
    }
    uses->count = kept;
}

void qdp_uses_note(qdp_uses *uses, qdp_core *core, const qdp_event *event, qdp_role role) {
    if (!uses || event->count == 0) return;
    use added = {core, *event, role};
    pthread_mutex_lock(&uses->lock);
    drop_superseded(uses, &added);
    bool has_room = qdp_grow(&uses->items, &uses->capacity, uses->count + 1, sizeof *uses->items);
    if (has_room) {
        qdp_core_retain(core);
        uses->items[uses->count++] = added;
    }
    pthread_mutex_unlock(&uses->lock);
    /* The work is queued by now, so if it cannot be remembered it has to be over. */
    if (!has_room) (void)qdp_event_wait(event, NULL, NULL);
}

qdp_status qdp_uses_follow(qdp_uses *uses, qdp_role role, qdp_queue *queue, qdp_error *err) {
    if (!uses) return QDP_OK;
    qdp_status rc = QDP_OK;
    pthread_mutex_lock(&uses->lock);
    for (size_t i = 0; i < uses->count && !rc; i++)
        if (must_precede(&uses->items[i], role)) rc = qdp_queue_follow(queue, &uses->items[i].event, err);
    pthread_mutex_unlock(&uses->lock);
    return rc;
}

/* If there is one, *found holds a reference to its core. */
static bool find_unfinished(qdp_uses *uses, qdp_role role, use *found) {
    bool is_found = false;
    pthread_mutex_lock(&uses->lock);
    for (size_t i = 0; i < uses->count && !is_found; i++) {
        *found = uses->items[i];
        is_found = must_precede(found, role) && !qdp_event_is_reached(&found->event);
    }
    if (is_found) qdp_core_retain(found->core);
    pthread_mutex_unlock(&uses->lock);
    return is_found;
}

qdp_status qdp_uses_wait(qdp_uses *uses, qdp_role role, qdp_progress *progress, qdp_error *err) {
    qdp_status rc = QDP_OK;
    use unfinished;
    while (!rc && uses && find_unfinished(uses, role, &unfinished)) {
        rc = qdp_event_wait(&unfinished.event, progress, err);
        qdp_core_release(unfinished.core);
    }
    return rc;
}
