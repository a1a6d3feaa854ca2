/* Reading a tranche's rows, or their labels, into its pockets. A bad row must fail its own batch and no
 * earlier one, so reading goes on past it, and what remains is the first place that cannot be served. */
#ifndef QDP_PIPELINE_LOADER_FILL_H
#define QDP_PIPELINE_LOADER_FILL_H

#include "pipeline/loader/order.h"

/* Going on past a bad row may mean decoding its page again, so one pass does it only this often. */
enum { QDP_MOST_SKIPS = 64 };

/* Reads rows into consecutive pockets. On failure *good says how many of them are in place. */
typedef qdp_status qdp_fill_fn(void *arg, int64_t pocket, qdp_interval rows, qdp_scratch *scratch,
                               int64_t *good, qdp_error *err);

typedef struct {
    const qdp_order *order;
    qdp_shuffle_tranche tranche;
    int64_t from; /* earlier places are not wanted */
    qdp_fill_fn *read;
    void *arg;
    pthread_mutex_t *lock; /* guards the rest while parts are being read */
    int64_t flaw;          /* the first wanted place without its row, or INT64_MAX */
    qdp_error error;       /* the reason, unexplained, as the source gave it */
    bool has_gaps;         /* some pocket lacks its row, wanted or not */
} qdp_fill;

void qdp_fill_init(qdp_fill *fill, const qdp_order *order, int64_t tranche, int64_t from, qdp_fill_fn *read,
                   void *arg, pthread_mutex_t *lock);

/* Reads some consecutive pockets. False if that failed for no row's fault, so that the tranche is lost. */
bool qdp_fill_pockets(qdp_fill *fill, qdp_interval pockets, qdp_scratch *scratch);

/* Reads one of `parts` even shares of the pockets, which for tranche.blocks parts is one block. Threads may
 * read different ones at once. */
void qdp_fill_part(qdp_fill *fill, int64_t part, int64_t parts, qdp_scratch *scratch);

#endif
