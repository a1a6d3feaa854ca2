/* Reads pockets a run of rows at a time, and notes the gaps that bad rows leave. */
#include "pipeline/loader/fill.h"

void qdp_fill_init(qdp_fill *fill, const qdp_order *order, int64_t tranche, int64_t from, qdp_fill_fn *read,
                   void *arg, pthread_mutex_t *lock) {
    *fill = (qdp_fill){
        .order = order, .tranche = qdp_order_tranche(order, tranche), .read = read, .arg = arg, .lock = lock};
    fill->from = qdp_max(from, fill->tranche.places.first);
    fill->flaw = INT64_MAX;
}

static int64_t first_wanted_place(const qdp_fill *fill, qdp_interval pockets) {
    int64_t first = INT64_MAX;
    for (int64_t pocket = pockets.first; pocket < qdp_interval_end(pockets); pocket++) {
        int64_t place = fill->tranche.places.first + qdp_permutation_find(&fill->tranche.pockets, pocket);
        if (place >= fill->from) first = qdp_min(first, place);
    }
    return first;
}

static void note_gap(qdp_fill *fill, qdp_interval pockets, const qdp_error *error) {
    int64_t place = error->row < 0 ? fill->from : first_wanted_place(fill, pockets);
    pthread_mutex_lock(fill->lock);
    fill->has_gaps = true;
    if (place < fill->flaw) {
        fill->flaw = place;
        fill->error = *error;
    }
    pthread_mutex_unlock(fill->lock);
}

bool qdp_fill_pockets(qdp_fill *fill, qdp_interval pockets, qdp_scratch *scratch) {
    int skips = 0;
    for (int64_t pocket = pockets.first, end = qdp_interval_end(pockets); pocket < end;) {
        qdp_error error;
        int64_t good = 0;
        qdp_interval rows = qdp_order_rows(fill->order, &fill->tranche, pocket);
        rows.count = qdp_min(rows.count, end - pocket);
        if (!fill->read(fill->arg, pocket, rows, scratch, &good, &error)) {
            pocket += rows.count;
            continue;
        }
        bool can_skip = good < rows.count && error.row == rows.first + good && skips++ < QDP_MOST_SKIPS;
        qdp_interval gap = {pocket + good, can_skip ? 1 : end - pocket - good};
        note_gap(fill, gap, &error);
        if (error.row < 0) return false;
        pocket = qdp_interval_end(gap);
    }
    return true;
}

void qdp_fill_part(qdp_fill *fill, int64_t part, int64_t parts, qdp_scratch *scratch) {
    (void)qdp_fill_pockets(fill, qdp_even_share(fill->tranche.places.count, parts, part), scratch);
}
