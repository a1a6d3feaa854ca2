/* A subset whose numbers rise. Its rows are sifted out of the whole's as those are read, so it holds nothing,
 * and costs no more than the whole does. A bad row that it leaves out is passed over. */
#ifndef QDP_SOURCES_SUBSET_RISING_H
#define QDP_SOURCES_SUBSET_RISING_H

#include "sources/source.h"

/* The error is explained, and *out is then to be destroyed. */
qdp_status qdp_open_rising(qdp_source *whole, const int64_t *rows, int64_t count, qdp_source **out,
                           qdp_error *err);

#endif
