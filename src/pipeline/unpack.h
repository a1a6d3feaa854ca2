/* The unpack stage. It comes before every plan's own, for the windows that need it: it turns the blocks that
 * crossed the link in a smaller format into plain values. */
#ifndef QDP_PIPELINE_UNPACK_H
#define QDP_PIPELINE_UNPACK_H

#include "pipeline/batch.h"
#include "pipeline/windows.h"

/* Appends the kernels, after which the window's buffer holds plain values up to position `end`. All of those
 * must be counted in, and no more may come. */
qdp_status qdp_unpack(const qdp_route *route, qdp_windows *windows, qdp_window *window, int64_t end,
                      qdp_error *err);

#endif
