/* Adds finished spans to the statistics. */
#ifndef QDP_RUNTIME_TIMING_H
#define QDP_RUNTIME_TIMING_H

#include "runtime/state.h"

/* Takes the span's fence as the anchor, in exchange for the last. */
void qdp_timing_add(qdp_runtime *runtime, qdp_span *span);

#endif
