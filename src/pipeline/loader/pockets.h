/* A source that holds a shuffle's tranches one after another, each in the order of its pockets. */
#ifndef QDP_PIPELINE_LOADER_POCKETS_H
#define QDP_PIPELINE_LOADER_POCKETS_H

#include "pipeline/loader/order.h"

/* `places` are those of whole tranches, whose blocks are not to be swept. The order must stay as it is while
 * the new source is scanned. Errors name no row that a user could find. */
qdp_status qdp_open_pockets(qdp_source *source, const qdp_order *order, qdp_interval places, qdp_source **out,
                            qdp_error *err);

#endif
