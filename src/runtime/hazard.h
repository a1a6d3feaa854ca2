/* What a use of a buffer must follow, by what the buffer has been through. */
#ifndef QDP_RUNTIME_HAZARD_H
#define QDP_RUNTIME_HAZARD_H

#include "runtime/state.h"

/* Tells qdp_lane_need all that the binding must follow. */
void qdp_hazards_find(qdp_runtime *runtime, const qdp_binding *binding);
/* Notes that the binding is used up to `mark`. Follows qdp_hazards_find. */
void qdp_hazards_note(qdp_runtime *runtime, const qdp_binding *binding, qdp_mark mark);
/* A pending mark that keeps the host from using the buffer in that role, or a zeroed one. */
qdp_mark qdp_hazards_first(const qdp_buffer *buffer, qdp_role role);

#endif
