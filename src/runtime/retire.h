/* The end of buffers and bundles. Nothing here calls the back end or drops the lock. */
#ifndef QDP_RUNTIME_RETIRE_H
#define QDP_RUNTIME_RETIRE_H

#include "runtime/state.h"

/* For a buffer whose last reference has gone: puts it in its pool's cache, or makes its release due. */
void qdp_buffer_retire(qdp_buffer *buffer);
/* Accepts NULL. */
void qdp_buffer_release_locked(qdp_buffer *buffer);
/* With the last hold, the bundle lets go of its buffers and is freed. */
void qdp_bundle_drop_hold(qdp_bundle *bundle);

#endif
