/* Estimates the bytes that an order reads in an epoch, and finds the finest within the bound. */
#include "pipeline/loader/mixing.h"

#include <math.h>
#include <stdio.h>

/* Below 3, since the costs are estimates. */
#define MOST_PASSES 2.9
/* What a shuffle may always add to the cost of reading in order, which can itself be near the bound. */
#define LEAST_HEADROOM 1.25
/* With fewer strata, a tranche of a file sorted into ten classes is far from even. */
enum { FAIR_STRATA = 16 };

static double count_tranches(const qdp_order *order) {
    double per_reader = 1;
    if (order->kind == QDP_ORDER_BLOCKS)
        per_reader = (double)qdp_ceil_div(order->reader_rows, order->tranche_limit);
    if (order->kind == QDP_ORDER_SOURCE)
        per_reader = (double)qdp_ceil_div(order->reader_rows, order->label_rows);
    return per_reader * (double)order->readers;
}

/* The jumps if each of so many tranches reads its blocks alone. A deal that starts at random wraps around
 * once. */
static double count_jumps(const qdp_order *order, double tranches) {
    return (double)order->stratum_count * (tranches + qdp_order_starts_at_random(order)) - 1;
}

/* With one stratum, a reader goes on from one tranche to the next. */
static double count_sweeps(const qdp_order *order) {
    return order->stratum_count == 1 ? (double)order->readers : count_tranches(order);
}

/* If each sweep is one thread's pass through all rows. */
static double bytes_alone(const qdp_order *order, const qdp_cost *cost) {
    return count_sweeps(order) * cost->pass + (order->stratum_count == 1 ? cost->jump : 0);
}

static double bytes_shared(const qdp_order *order, const qdp_cost *cost) {
    double others = (double)order->readers - 1, sweeps = count_sweeps(order);
    double first_jumps = fmin(others * cost->pass, count_jumps(order, others + 1) * cost->first_jump);
    double by_blocks = cost->pass + cost->sharing + count_jumps(order, sweeps) * cost->jump + first_jumps;
    return fmin(by_blocks, bytes_alone(order, cost) + sweeps * cost->sharing);
}

bool qdp_mixing_reads_alone(const qdp_order *order, const qdp_cost *features) {
    double shared = bytes_shared(order, features);
    return shared + features->survey > MOST_PASSES * features->stored &&
           bytes_alone(order, features) < shared;
}

static double feature_bytes(const qdp_order *order, const qdp_cost *cost) {
    return cost->survey + (qdp_mixing_reads_alone(order, cost) ? bytes_alone : bytes_shared)(order, cost);
}

static double tranche_label_bytes(const qdp_order *order, const qdp_label_column *labels) {
    return labels->cost.pass + count_jumps(order, count_tranches(order)) * labels->cost.jump;
}

bool qdp_mixing_holds_labels(const qdp_order *order, const qdp_label_column *labels) {
    double saved = tranche_label_bytes(order, labels) - (double)order->readers * labels->cost.pass;
    return labels->source && qdp_label_column_fits(labels) && qdp_label_column_is_costly(labels, saved);
}

static double label_bytes(const qdp_order *order, const qdp_label_column *labels) {
    if (labels->held) return 0;
    if (qdp_mixing_holds_labels(order, labels)) return (double)order->readers * labels->cost.pass;
    return tranche_label_bytes(order, labels);
}

typedef struct {
    const qdp_cost *features;
    const qdp_label_column *labels;
    double bound;
} budget;

/* The most strata that stay within the bound, or 0. */
static int64_t most_strata(const qdp_order *finest, int trays, const budget *b) {
    qdp_order order = *finest;
    for (int64_t strata = finest->most_strata; strata > 0; strata--) {
        qdp_order_coarsen(&order, strata, trays);
        if (feature_bytes(&order, b->features) + label_bytes(&order, b->labels) <= b->bound) return strata;
    }
    return 0;
}

/* One tranche of twice the size needs half the jumps, but is not read while the one before goes out. */
static bool try_fit(qdp_order *order, const budget *b) {
    int64_t with_two = most_strata(order, 2, b), with_one = most_strata(order, 1, b);
    if (with_two < QDP_LEAST_STRATA && with_one > with_two)
        qdp_order_coarsen(order, with_one, 1);
    else
        qdp_order_coarsen(order, qdp_max(with_two, 1), 2);
    return with_two > 0 || with_one > 0;
}

void qdp_mixing_fit(qdp_order *order, const qdp_cost *features, const qdp_label_column *labels) {
    if (features->jump == 0 && labels->cost.jump == 0) return;
    double in_order = features->pass + features->survey + (labels->held ? 0 : labels->cost.pass);
    budget b = {features, labels, fmax(MOST_PASSES * features->stored, LEAST_HEADROOM * in_order)};
    if (try_fit(order, &b)) return;
    b.bound = fmax(b.bound, LEAST_HEADROOM * in_order * (double)order->readers);
    (void)try_fit(order, &b);
}

void qdp_mixing_warn(const qdp_order *order, const qdp_cost *features, char text[QDP_MIXING_WARNING_BYTES]) {
    text[0] = '\0';
    if (order->stratum_count >= qdp_min(FAIR_STRATA, order->most_strata)) return;
    (void)snprintf(
        text, QDP_MIXING_WARNING_BYTES,
        "if the rows are sorted, the shuffle leaves them poorly mixed: they are stored in parts of "
        "about %" PRId64 " rows that are read whole, so it draws on only %" PRId64
        " place%s in the input at a time. Save it with smaller row groups, batches or chunks%s; rows "
        "that were saved in a random order need neither",
        qdp_cost_jump_rows(features, order->rows), order->stratum_count, qdp_plural(order->stratum_count),
        order->kind == QDP_ORDER_BLOCKS ? ", or raise `shuffle_bytes`" : ", or use fewer ranks and workers");
}
