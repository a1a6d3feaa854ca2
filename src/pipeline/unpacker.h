/* Stands in for a source whose Parquet pages the device unpacks. Its scan gathers pages into loads, and
 * leaves to the source's own scan the rows that are declined and those of loads that are refused. So every
 * error is the source's own. */
#ifndef QDP_PIPELINE_UNPACKER_H
#define QDP_PIPELINE_UNPACKER_H

#include "pipeline/courier.h"

typedef struct qdp_unpacker qdp_unpacker;

/* Whether a feed with so many readers should use one, if its windows allow. */
bool qdp_unpacker_is_wanted(const qdp_route *route, int readers);

/* For one scan of all the rows, by readers whose sinks take QDP_BLOCK_PAGES. */
qdp_status qdp_unpacker_create(qdp_dispatcher *dispatcher, qdp_unpacker **out, qdp_error *err);
/* After the courier has returned. Accepts NULL. */
void qdp_unpacker_destroy(qdp_unpacker *unpacker);

/* It has the source's shape and scan operations, and nothing else. */
qdp_source *qdp_unpacker_source(qdp_unpacker *unpacker);
/* Before any piece is asked for. */
void qdp_unpacker_use(qdp_unpacker *unpacker, qdp_courier *courier);

#endif
