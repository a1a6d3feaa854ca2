/* A source that holds the rows at some places of a shuffled epoch. Its scan reads each tranche into a buffer,
 * the next one while this one goes out if there is room, and gathers rows from there. An array needs no
 * buffer. */
#ifndef QDP_PIPELINE_LOADER_SHUFFLE_H
#define QDP_PIPELINE_LOADER_SHUFFLE_H

#include "pipeline/loader/blocks.h"

/* Unless the source is on a GPU, the new one can be scanned by one feed, while the
 * buffer and the workers live; it names rows for as long as it lives itself. */
qdp_status qdp_open_shuffled(const qdp_blocks *blocks, qdp_interval places, qdp_source **out, qdp_error *err);

#endif
