/* A bounded pool of pinned buffers of QDP_BLOCK_BYTES, shared by all the calls on an engine. */
#ifndef QDP_PIPELINE_SLOTS_H
#define QDP_PIPELINE_SLOTS_H

#include "pipeline/pipeline.h"

/* Pins nothing yet. A capacity of 0 is refused. */
qdp_status qdp_slots_create(qdp_runtime *runtime, int capacity, qdp_slots **out, qdp_error *err);
void qdp_slots_destroy(qdp_slots *slots); /* accepts NULL */
int qdp_slots_capacity(const qdp_slots *slots);

/* Pins slots until there are `count`. Only this makes the pool grow past one, so that how much is pinned
 * does not depend on timing. */
qdp_status qdp_slots_reserve(qdp_slots *slots, int count, qdp_error *err);
/* Unpins those that are not in use. */
void qdp_slots_trim(qdp_slots *slots);

/* Waits for a slot whose last copy is complete. */
qdp_status qdp_slots_acquire(qdp_slots *slots, qdp_buffer **slot, qdp_error *err);
/* NULL if none is free now. Its last copy may still be running, so this is for another command to write. */
qdp_buffer *qdp_slots_try_acquire(qdp_slots *slots);
/* With may_be_busy, this may follow the submission of the slot's copy at once. */
void qdp_slots_release(qdp_slots *slots, qdp_buffer *slot, bool may_be_busy);

/* The pool measures uploads to learn how many slots to give out at once: see gauge.h. The first of these
 * releases one whose upload has just been completed, and the second says that a run of uploads has ended. */
void qdp_slots_release_uploaded(qdp_slots *slots, qdp_buffer *slot, int64_t bytes);
void qdp_slots_note_break(qdp_slots *slots);

#endif
