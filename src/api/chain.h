/* States that are lent to another call, of any engine, before they are finished. */
#ifndef QDP_API_CHAIN_H
#define QDP_API_CHAIN_H

#include "api/states.h"

/* The states of an array from qdp_states_lend, or NULL for any other. */
qdp_states *qdp_lent_states(const qdp_array *full);
/* The same for a caller that takes their order upon itself, and an array that may be NULL. It then points
 * *array at *copy, which is an ordinary array with the same reference. */
qdp_states *qdp_claim_lent_states(const qdp_array **array, qdp_array *copy);

/* Waits until the host may use the memory in that role, and reports a bad row. Accepts NULL. */
qdp_status qdp_states_await(qdp_states *states, qdp_role role, qdp_progress *progress, qdp_error *err);

/* What ties one call of qdp_encode to the states that are its input and its `out`. Zeroed, nothing does. */
typedef struct {
    qdp_uses *input_uses, *out_uses;
    qdp_producers producers;
    qdp_states *home;
    qdp_array out;
    qdp_event input_read; /* for the feed to record */
} qdp_chaining;

/* If the job's `out` is lent states, makes it an ordinary array. On failure it is released. */
qdp_status qdp_chaining_take_out(qdp_chaining *chain, qdp_job *job, qdp_error *err);
/* Follows that, once `out` is known to be on the core's device. It waits where the queue's order cannot
 * serve. */
qdp_status qdp_chaining_begin(qdp_chaining *chain, qdp_core *core, qdp_job *job, qdp_error *err);
/* A feed's `order`, whose argument is the chain. */
qdp_status qdp_chaining_order(void *arg, qdp_queue *queue, qdp_error *err);
/* Lets later calls follow whatever the feed has queued, even if it failed. `out` may be NULL. */
void qdp_chaining_note(qdp_chaining *chain, qdp_core *core, qdp_buffer *out);
/* Moves what the call's new states need into them. They are NULL if it failed. */
void qdp_chaining_end(qdp_chaining *chain, qdp_states *states);

#endif
