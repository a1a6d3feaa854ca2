/* One scan of a range of rows, from which the caller takes blocks in rising order. The rows between them are
 * dropped. Its threads wait where they stand, so a page is decoded once however many blocks it holds. */
#ifndef QDP_PIPELINE_LOADER_SWEEP_H
#define QDP_PIPELINE_LOADER_SWEEP_H

#include "pipeline/loader/share.h"
#include "sources/source.h"

typedef struct qdp_sweep qdp_sweep;

/* NULL if it could not begin. The source and the workers must outlive it. */
qdp_sweep *qdp_sweep_begin(qdp_source *source, qdp_interval rows, qdp_workers *workers, int threads);
/* Accepts NULL. */
void qdp_sweep_end(qdp_sweep *sweep);

/* The rows that can still be taken. */
qdp_interval qdp_sweep_left(const qdp_sweep *sweep);

/* Copies some of those to `values`. Any failure but QDP_ERR_INTERRUPTED may be about a row that is not
 * wanted: read the rows alone to learn the cause. After a failure, end the sweep before `values` is used. */
qdp_status qdp_sweep_take(qdp_sweep *sweep, qdp_interval rows, qdp_progress *progress, void *values,
                          qdp_error *err);

#endif
