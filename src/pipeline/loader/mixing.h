/* Chooses how finely a shuffle mixes a source, so that an epoch reads it at most three times over.
 *
 * More strata mix better, and each costs a jump in every tranche. The bound is on the sum over all ranks and
 * workers. Where they are too many for that, because the source has so few parts that can be read alone, they
 * may read it once each. Every reader comes to the same choice. */
#ifndef QDP_PIPELINE_LOADER_MIXING_H
#define QDP_PIPELINE_LOADER_MIXING_H

#include "pipeline/loader/label_column.h"
#include "pipeline/loader/order.h"

/* Coarsens an order from qdp_order_init as far as the bound needs, which may be not at all. */
void qdp_mixing_fit(qdp_order *order, const qdp_cost *features, const qdp_label_column *labels);

/* Whether one thread should read through all rows for each tranche, since to share that costs too much. */
bool qdp_mixing_reads_alone(const qdp_order *order, const qdp_cost *features);

/* Whether it pays for each reader to read all labels once, and not those of each tranche. */
bool qdp_mixing_holds_labels(const qdp_order *order, const qdp_label_column *labels);

enum { QDP_MIXING_WARNING_BYTES = 512 };

/* Writes "" unless the order has been coarsened so far that a sorted source comes out poorly mixed. */
void qdp_mixing_warn(const qdp_order *order, const qdp_cost *features, char text[QDP_MIXING_WARNING_BYTES]);

#endif
