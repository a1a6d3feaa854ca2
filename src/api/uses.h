/* The unfinished work, of any engine, on the memory of some states. Threads may share it. */
#ifndef QDP_API_USES_H
#define QDP_API_USES_H

#include "api/core.h"
#include "runtime/queue.h"

typedef struct qdp_uses qdp_uses;

qdp_status qdp_uses_create(qdp_uses **out, qdp_error *err);

/* The rest accept NULL, which has no work and notes none. A role is QDP_READ or QDP_WRITE. */

qdp_uses *qdp_uses_retain(qdp_uses *uses);
/* It calls no GPU driver. */
void qdp_uses_release(qdp_uses *uses);

/* Adds work of that core, which must have followed all that its role demands. */
void qdp_uses_note(qdp_uses *uses, qdp_core *core, const qdp_event *event, qdp_role role);
/* Puts the queue behind the work that must precede a use in that role. */
qdp_status qdp_uses_follow(qdp_uses *uses, qdp_role role, qdp_queue *queue, qdp_error *err);
/* Waits for the same on the host. */
qdp_status qdp_uses_wait(qdp_uses *uses, qdp_role role, qdp_progress *progress, qdp_error *err);

#endif
