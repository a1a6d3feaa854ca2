/* Reads the blocks of a shuffle's tranches from the source, in the way that wastes least.
 *
 * Many blocks that lie far apart are each read alone, by different threads. Otherwise one thread takes a
 * whole tranche, and sweeps the source with all workers: through the gaps that are cheaper to read than to
 * jump, and with one stratum on into the next tranche. */
#ifndef QDP_PIPELINE_LOADER_BLOCKS_H
#define QDP_PIPELINE_LOADER_BLOCKS_H

#include "pipeline/loader/fill.h"
#include "pipeline/loader/sweep.h"

/* What lasts from one epoch to the next. */
typedef struct {
    char *values;
    bool is_full;         /* it holds every row of a QDP_ORDER_KEPT tranche */
    char *whole;          /* a small source's rows, or NULL */
    atomic_bool stopping; /* set it before ending a scan early, to cut a long read short */
} qdp_shuffle_buffer;     /* zeroed is empty */

void qdp_shuffle_buffer_clear(qdp_shuffle_buffer *buffer);

typedef struct {
    /* The owner sets these, and keeps what they point to alive. The rest starts zeroed. */
    qdp_source *source;
    const qdp_order *order;
    int64_t jump_rows; /* a sweep reads through gaps of up to so many */
    int threads;       /* of a sweep */
    qdp_shuffle_buffer *buffer;
    qdp_workers *workers;

    qdp_sweep *sweep;
    int64_t sweep_end; /* the row at which one that begins with the current block should end */
    bool has_tried_whole;
} qdp_blocks;

/* Whether jumps cost something, and the source is so small that it is read whole in spite of `shuffle_bytes`.
 */
bool qdp_blocks_reads_whole(const qdp_source *source);

/* Whether each tranche is one part. Those must be filled one after another; other parts may be filled at
 * once.
 */
bool qdp_blocks_are_swept(const qdp_blocks *blocks);

/* Reads some rows, for a qdp_fill_fn. */
qdp_status qdp_blocks_read(qdp_blocks *blocks, qdp_interval rows, qdp_scratch *scratch, void *values,
                           qdp_error *err);
/* Fills a part of a tranche, whose `read` calls qdp_blocks_read. */
void qdp_blocks_fill(qdp_blocks *blocks, qdp_fill *fill, int64_t part, qdp_scratch *scratch);

void qdp_blocks_close(qdp_blocks *blocks);

#endif
