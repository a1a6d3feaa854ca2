/* Sizes the strata and tranches, and maps places to rows. Checkpoints depend on every formula here. */
#include "pipeline/loader/order.h"

#include "base/hash.h"

/* Blocks of this size cost little more to read than one pass does, since a page is about 1 MiB. Enough
 * strata to mix a sorted file come first, though. */
#define BLOCK_BYTES (2 * QDP_MIB)
/* A row counts as at least this, so that the labels of a tranche stay small beside the budget. */
enum { LEAST_ROW_BYTES = 16 };

/* Without shuffling, labels are read for about 256 MiB of features at a time. */
static int64_t label_tranche_rows(int64_t row_bytes) {
    return qdp_clamp(256 * QDP_MIB / row_bytes, 4 * QDP_KIB, 256 * QDP_KIB);
}

static int64_t count_strata(int64_t rows, int64_t tranche_bytes) {
    return qdp_min(rows, qdp_clamp(tranche_bytes / BLOCK_BYTES, QDP_LEAST_STRATA, QDP_MAX_STRATA));
}

void qdp_order_init(qdp_order *order, const qdp_source *source, const qdp_schedule *schedule,
                    const qdp_loader_options *opt) {
    int64_t rows = source->rows;
    int64_t row_bytes = qdp_max(qdp_source_row_bytes(source), LEAST_ROW_BYTES);
    int64_t budget = opt->shuffle_bytes > INT64_MAX ? INT64_MAX : (int64_t)opt->shuffle_bytes;
    /* The deal must be the same on every rank, so it depends on the largest shard and not on this one. */
    int64_t shard_rows = qdp_ceil_div(rows, opt->world_size);
    int64_t reader_steps = qdp_ceil_div(schedule->shard_steps, opt->worker_count);
    *order = (qdp_order){.seed = opt->seed,
                         .rows = rows,
                         .places = schedule->places,
                         .tranche_count = 1,
                         .readers = (int64_t)opt->world_size * opt->worker_count,
                         .reader_rows = opt->worker_count == 1
                                            ? shard_rows
                                            : reader_steps * qdp_min(opt->batch_size, shard_rows),
                         .budget_rows = budget / opt->worker_count / row_bytes,
                         .label_rows = label_tranche_rows(row_bytes),
                         .most_strata = 1};
    if (!opt->shuffle) {
        order->kind = QDP_ORDER_SOURCE;
        order->tranche_count = qdp_ceil_div(order->places.count, order->label_rows);
    } else if (source->memory) {
        order->kind = QDP_ORDER_IN_PLACE;
        order->places = (qdp_interval){0, rows};
    } else if (shard_rows <= budget / row_bytes) {
        order->kind = QDP_ORDER_KEPT;
        if (order->readers > 1) order->most_strata = count_strata(rows, shard_rows * row_bytes);
    } else {
        order->kind = QDP_ORDER_BLOCKS;
        order->most_strata = count_strata(rows, budget / 2);
    }
    qdp_order_coarsen(order, order->most_strata, 2);
}

void qdp_order_coarsen(qdp_order *order, int64_t strata, int trays) {
    order->stratum_count = qdp_min(strata, order->most_strata);
    order->trays = order->kind == QDP_ORDER_BLOCKS ? trays : 2;
    if (order->kind != QDP_ORDER_BLOCKS) return;
    order->tranche_limit = qdp_max(1, order->budget_rows / trays);
    order->tranche_count = qdp_ceil_div(order->places.count, order->tranche_limit);
}

void qdp_order_set_epoch(qdp_order *order, int64_t epoch) {
    uint64_t seed_key = qdp_hash_word(0, order->seed);
    order->epoch_key = qdp_hash_word(seed_key, (uint64_t)epoch);
    order->deal_key = order->kind == QDP_ORDER_BLOCKS ? ~order->epoch_key : ~seed_key;
    qdp_permutation turns = qdp_permutation_make(order->stratum_count, order->deal_key);
    for (int64_t i = 0, first = 0; i < order->stratum_count; i++) {
        int64_t turn = qdp_permutation_at(&turns, i);
        int64_t count = qdp_even_share(order->rows, order->stratum_count, turn).count;
        uint64_t random =
            qdp_order_starts_at_random(order) ? qdp_hash_word(order->deal_key + 1, (uint64_t)i) : 0;
        order->strata[turn].rows = (qdp_interval){first, count};
        order->strata[turn].start = (int64_t)(random % (uint64_t)count);
        first += count;
    }
}

qdp_shuffle_tranche qdp_order_tranche(const qdp_order *order, int64_t index) {
    qdp_shuffle_tranche tranche = {
        .index = index, .places = qdp_even_share(order->places.count, order->tranche_count, index)};
    tranche.places.first += order->places.first;
    tranche.blocks = qdp_min(order->stratum_count, tranche.places.count);
    if (order->kind != QDP_ORDER_SOURCE)
        tranche.pockets = qdp_permutation_make(
            tranche.places.count, qdp_hash_word(order->epoch_key, (uint64_t)tranche.places.first));
    return tranche;
}

qdp_shuffle_tranche qdp_order_tranche_at(const qdp_order *order, int64_t place) {
    return qdp_order_tranche(
        order, qdp_even_share_of(order->places.count, order->tranche_count, place - order->places.first));
}

int64_t qdp_order_pockets(const qdp_order *order) {
    return qdp_even_share(order->places.count, order->tranche_count, 0).count;
}

qdp_interval qdp_order_rows(const qdp_order *order, const qdp_shuffle_tranche *tranche, int64_t pocket) {
    int64_t strata = order->stratum_count;
    if (!qdp_order_starts_at_random(order))
        return (qdp_interval){tranche->places.first + pocket, tranche->places.count - pocket};
    int64_t block = qdp_even_share_of(tranche->places.count, strata, pocket);
    qdp_interval pockets = qdp_even_share(tranche->places.count, strata, block);
    int64_t turn = (tranche->places.first + block) % strata;
    int64_t dealt = (tranche->places.first + block) / strata + pocket - pockets.first;
    qdp_interval rows = order->strata[turn].rows;
    int64_t offset = (order->strata[turn].start + dealt) % rows.count;
    return (qdp_interval){rows.first + offset,
                          qdp_min(qdp_interval_end(pockets) - pocket, rows.count - offset)};
}

void qdp_order_list(const qdp_order *order, int64_t place, int count, int64_t *rows) {
    for (int done = 0; done < count;) {
        qdp_shuffle_tranche tranche = qdp_order_tranche_at(order, place + done);
        int run = (int)qdp_min(count - done, qdp_interval_end(tranche.places) - place - done);
        qdp_permutation_list(&tranche.pockets, place + done - tranche.places.first, run, rows + done);
        for (; run > 0; run--, done++) rows[done] = qdp_order_rows(order, &tranche, rows[done]).first;
    }
}
