#include "pipeline/loader/fill.h"

void qdp_fill_init(qdp_fill *fill, const qdp_order *order, int64_t window, int64_t from, qdp_fill_fn *read,
                   void *arg, pthread_mutex_t *lock) {
    *fill = (qdp_fill){
        .order = order, .window = qdp_order_window(order, window), .read = read, .arg = arg, .lock = lock};
    fill->from = qdp_max(from, fill->window.places.first);
    fill->flaw = INT64_MAX;
}

static int64_t first_wanted_place(const qdp_fill *fill, qdp_interval slots) {
    int64_t first = INT64_MAX;
    for (int64_t slot = slots.first; slot < qdp_interval_end(slots); slot++) {
        int64_t place = fill->window.places.first + qdp_permutation_find(&fill->window.slots, slot);
        if (place >= fill->from) first = qdp_min(first, place);
    }
    return first;
}

static void note_gap(qdp_fill *fill, qdp_interval slots, const qdp_error *error) {
    int64_t place = error->row < 0 ? fill->from : first_wanted_place(fill, slots);
    pthread_mutex_lock(fill->lock);
    fill->has_gaps = true;
    if (place < fill->flaw) {
        fill->flaw = place;
        fill->error = *error;
    }
    pthread_mutex_unlock(fill->lock);
}

bool qdp_fill_slots(qdp_fill *fill, qdp_interval slots, qdp_scratch *scratch) {
    int skips = 0;
    for (int64_t slot = slots.first, end = qdp_interval_end(slots); slot < end;) {
        qdp_error error;
        int64_t good = 0;
        qdp_interval rows = qdp_order_rows(fill->order, &fill->window, slot);
        rows.count = qdp_min(rows.count, end - slot);
        if (!fill->read(fill->arg, slot, rows, scratch, &good, &error)) {
            slot += rows.count;
            continue;
        }
        bool can_skip = good < rows.count && error.row == rows.first + good && skips++ < QDP_MOST_SKIPS;
        qdp_interval gap = {slot + good, can_skip ? 1 : end - slot - good};
        note_gap(fill, gap, &error);
        if (error.row < 0) return false;
        slot = qdp_interval_end(gap);
    }
    return true;
}

void qdp_fill_part(qdp_fill *fill, int64_t part, int64_t parts, qdp_scratch *scratch) {
    (void)qdp_fill_slots(fill, qdp_share(fill->window.places.count, parts, part), scratch);
}
