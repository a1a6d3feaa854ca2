/* One device's buffers, queues and events. Every function is safe to call from any thread. */
#ifndef QDP_RUNTIME_RUNTIME_H
#define QDP_RUNTIME_RUNTIME_H

#include "runtime/types.h"

/* Takes the back end, even on failure. */
qdp_status qdp_runtime_create(qdp_backend *backend, const qdp_runtime_options *opt, qdp_runtime **out,
                              qdp_error *err);
/* Drains it. Every queue must have been released, and every buffer that no bundle holds. */
void qdp_runtime_destroy(qdp_runtime *runtime);
qdp_backend *qdp_runtime_backend(const qdp_runtime *runtime);

/* Waits for all committed work. */
void qdp_runtime_drain(qdp_runtime *runtime);

/* Retires finished bundles, calls the release callbacks that are due, and shrinks the caches to their
 * limits. Callbacks run nowhere else, so hold no lock. */
void qdp_runtime_collect(qdp_runtime *runtime);
/* As much of that as needs no call to a GPU's driver, other than to free memory if `may_free`. */
void qdp_runtime_collect_quietly(qdp_runtime *runtime, bool may_free);

/* Frees the caches and idle lanes. With `for_good`, nothing is cached afterwards either. */
void qdp_runtime_trim(qdp_runtime *runtime, bool for_good);

/* The device memory that could be had now, cached or new, within the limit. */
int64_t qdp_runtime_spare_bytes(qdp_runtime *runtime);

qdp_runtime_stats qdp_runtime_read_stats(qdp_runtime *runtime);

/* In test builds only: stops ordering these hazards, so that a test can show that it would notice. */
void qdp_runtime_ignore_hazards(qdp_runtime *runtime, unsigned hazards);

#endif
