/* The unpack stage. It comes before every plan's own, for the windows that need it: it turns the blocks that
 * crossed the link in a smaller format into plain values. */
#ifndef QDP_PIPELINE_UNPACK_H
#define QDP_PIPELINE_UNPACK_H

#include "pages/load.h"
#include "pipeline/batch.h"
#include "pipeline/windows.h"

/* Appends the kernels, after which the window's buffer holds plain values up to position `end`. All of those
 * must be counted in, and no more may come. */
qdp_status qdp_unpack(const qdp_route *route, qdp_windows *windows, qdp_window *window, int64_t end,
                      qdp_error *err);

/* What a block of QDP_BLOCK_PAGES holds: a load that has been opened, and where the block starts in it. */
typedef struct {
    qdp_buffer *load;
    qdp_load_rows rows;
} qdp_opened_rows;

/* Appends the kernel that writes so many of those rows as plain values. */
qdp_status qdp_unpack_rows(const qdp_route *route, const qdp_opened_rows *opened, int64_t rows,
                           qdp_binding to, qdp_error *err);

#endif
