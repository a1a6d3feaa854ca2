/* Hazards order the work of one runtime. An event carries that order to another, which shares some memory
 * with it but neither buffers nor a lock: see qdp_queue_follow. */
#ifndef QDP_RUNTIME_EVENT_H
#define QDP_RUNTIME_EVENT_H

#include "base/progress.h"
#include "runtime/types.h"

/* The end of all that was submitted with the buffer so far. It commits whatever that takes. */
void qdp_event_record(qdp_buffer *buffer, qdp_event *event);
bool qdp_event_is_reached(const qdp_event *event);
/* Whether reaching `later` means that `earlier` is reached, by the order of their lanes alone. */
bool qdp_event_implies(const qdp_event *later, const qdp_event *earlier);
/* On the host. It fails if the device has faulted. */
qdp_status qdp_event_wait(const qdp_event *event, qdp_progress *progress, qdp_error *err);

#endif
