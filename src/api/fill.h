/* Runs a plan to its end, for calls that give no states. Their rows are not counted as encoded. */
#ifndef QDP_API_FILL_H
#define QDP_API_FILL_H

#include "api/core.h"

typedef struct {
    qdp_core *core;
    void *stream; /* as in qdp_encode_options */
    qdp_progress *progress;
} qdp_filler;

/* Into a new buffer on the engine's device, which is NULL on failure. */
qdp_status qdp_fill_new(const qdp_filler *filler, qdp_source *source, qdp_plan *plan, qdp_buffer **values,
                        qdp_error *err);

/* Into packed memory of the result's type: on the engine's device, or on the host, where a GPU sends one
 * batch while it makes the next. `release` and `role` are as in qdp_lend. */
qdp_status qdp_fill_memory(const qdp_filler *filler, qdp_source *source, qdp_plan *plan,
                           const qdp_memory *memory, const char *role, void (*release)(void *), void *owner,
                           qdp_error *err);

#endif
