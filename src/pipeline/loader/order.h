/* Which row of the source stands at each place of an epoch. It depends on the seed, the epoch, the settings,
 * the source's shape and how far it is coarsened (see mixing.h), and on nothing else.
 *
 * The source is cut into equal strata, which are dealt to the places in turn, a row at a time, each from a
 * random start and wrapping around. Consecutive places thus get one block of rows from every stratum: few
 * reads, and a fair sample even of a sorted file. A reader's places are split into tranches that fit in
 * memory. A tranche's rows are read into pockets, block after block, and go out in a random order. */
#ifndef QDP_PIPELINE_LOADER_ORDER_H
#define QDP_PIPELINE_LOADER_ORDER_H

#include "base/permutation.h"
#include "pipeline/loader/schedule.h"
#include "sources/source.h"

/* Those of an order that is not coarsened. */
enum { QDP_LEAST_STRATA = 32, QDP_MAX_STRATA = 256 };

typedef enum {
    QDP_ORDER_SOURCE,   /* not shuffled; only the labels use the tranches */
    QDP_ORDER_IN_PLACE, /* an array: one tranche for all readers, whose pockets are the rows themselves */
    QDP_ORDER_KEPT,     /* one tranche for each reader, with the same rows in every epoch */
    QDP_ORDER_BLOCKS    /* one or two tranches in memory at a time, and a new deal in each epoch */
} qdp_order_kind;

typedef struct {
    qdp_order_kind kind;
    uint64_t seed;
    int64_t rows;
    qdp_interval places; /* those that the tranches cover */
    int64_t tranche_count;
    int64_t tranche_limit; /* the most rows that the settings allow in a tranche; 0 if they play no part */
    int64_t stratum_count;
    int trays; /* the tranches that share the memory */
    /* What the above are worked out from. These are the same for every reader. */
    int64_t readers, reader_rows; /* ranks times workers, and the places of the one with most */
    int64_t budget_rows;          /* that fit in a reader's memory */
    int64_t label_rows;           /* in a tranche, if the rows are not shuffled */
    int64_t most_strata;
    /* Set for each epoch. */
    uint64_t epoch_key;
    uint64_t deal_key; /* while it stays the same, so do the rows in each tranche's pockets */
    struct {
        qdp_interval rows;
        int64_t start; /* of the deal, within those */
    } strata[QDP_MAX_STRATA];
} qdp_order;

typedef struct {
    int64_t index;
    qdp_interval places;
    int64_t blocks;
    qdp_permutation pockets; /* of the places, counted from the first */
} qdp_shuffle_tranche;

/* For a counted source: the finest order, and the only one of checkpoint version 1. Call qdp_order_set_epoch
 * before use. */
void qdp_order_init(qdp_order *order, const qdp_source *source, const qdp_schedule *schedule,
                    const qdp_loader_options *opt);
/* Sets at most so many strata, and 1 or 2 trays. It may be called again. */
void qdp_order_coarsen(qdp_order *order, int64_t strata, int trays);
void qdp_order_set_epoch(qdp_order *order, int64_t epoch);

/* Whether the deal of each stratum does. If not, each reader's rows are one block. */
static inline bool qdp_order_starts_at_random(const qdp_order *order) {
    return order->stratum_count > 1 || order->kind == QDP_ORDER_BLOCKS;
}

qdp_shuffle_tranche qdp_order_tranche(const qdp_order *order, int64_t index);
qdp_shuffle_tranche qdp_order_tranche_at(const qdp_order *order, int64_t place);
/* The pockets of the largest tranche. */
int64_t qdp_order_pockets(const qdp_order *order);

/* The row in a pocket, and how many of the rows after it lie in the pockets after it, itself included. */
qdp_interval qdp_order_rows(const qdp_order *order, const qdp_shuffle_tranche *tranche, int64_t pocket);
/* The rows at `count` consecutive places. */
void qdp_order_list(const qdp_order *order, int64_t place, int count, int64_t *rows);

#endif
