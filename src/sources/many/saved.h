/* The folders that save_to_disk of Hugging Face Datasets writes: numbered shards beside some JSON files. */
#ifndef QDP_SOURCES_MANY_SAVED_H
#define QDP_SOURCES_MANY_SAVED_H

#include "sources/many/listing.h"

/* Of each such folder among the paths from `first` on, which are in name order, keeps only the shards. Fails
 * if they are not one whole set, or if the paths take in several splits of a DatasetDict. */
qdp_status qdp_keep_saved_shards(qdp_listing *found, size_t first, qdp_error *err);

#endif
