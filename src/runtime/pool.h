/* Takes memory from the caches or the system, and gives it back to the system. */
#ifndef QDP_RUNTIME_POOL_H
#define QDP_RUNTIME_POOL_H

#include "runtime/state.h"

typedef enum { QDP_LEAVE_GATES, QDP_POLL_GATES, QDP_AWAIT_GATES } qdp_gate_policy;

/* These two may drop the lock. */
qdp_status qdp_pool_take(qdp_runtime *runtime, qdp_mem kind, int64_t bytes, qdp_buffer **out, qdp_error *err);
/* Frees the oldest cached memory down to `keep` bytes, but for what is still behind a gate. */
void qdp_pool_shrink(qdp_runtime *runtime, qdp_mem kind, int64_t keep, qdp_gate_policy gates);
void qdp_pools_clear(qdp_runtime *runtime);

#endif
