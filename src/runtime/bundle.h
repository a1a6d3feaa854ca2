/* Issues committed commands to the lanes. */
#ifndef QDP_RUNTIME_BUNDLE_H
#define QDP_RUNTIME_BUNDLE_H

#include "runtime/state.h"

/* Commits the queue's open bundle, if there is one. Every span is closed when this returns. */
void qdp_bundle_commit(qdp_queue *queue);

#endif
