/* States from the inside, for the calls that take them as input or as `out`. */
#ifndef QDP_API_STATES_H
#define QDP_API_STATES_H

#include "api/uses.h"

/* The unfinished states that a result was made from, directly or through others, oldest first. */
typedef struct {
    qdp_states **items; /* references, which keep their verdicts and not their values */
    size_t count;
} qdp_producers;

struct qdp_states {
    qdp_core *core;
    qdp_result result;
    int64_t shape[2];
    int device;              /* -1 in host memory, which a GPU engine's copies may be in */
    atomic_bool is_finished; /* known to be, without asking the runtime */
    atomic_int holders;      /* the handle, and the arrays that were lent */
    atomic_int references;   /* one for all the holders, and one for each list of producers */

    /* These, and the result's values, go with the last holder. */
    qdp_producers producers;
    _Atomic(qdp_uses *) uses; /* made when first needed, and shared by all the states in one memory */
    qdp_states *home;         /* whose memory these were written into, or NULL; the values hold them */
};

/* Drops a holder. It calls no GPU driver. */
void qdp_states_let_go(qdp_states *states);

/* Refuses NULL, and states that a fork has made useless. */
qdp_status qdp_states_check(const qdp_states *states, qdp_error *err);
/* For states that are written: their producers' error, or else their own. */
qdp_status qdp_states_report(const qdp_states *states, qdp_error *err);
/* As qdp_states_wait. */
qdp_status qdp_states_finish(qdp_states *states, qdp_progress *progress, qdp_error *err);

/* The producers of a call that reads these states. It fails with the error of one that has finished badly. */
qdp_status qdp_producers_find(qdp_states *input, qdp_producers *producers, qdp_error *err);
/* The error of the oldest that failed. All have finished. */
qdp_status qdp_producers_report(const qdp_producers *producers, qdp_error *err);
void qdp_producers_clear(qdp_producers *producers);

/* Fills a buffer of the device from another or from host memory, and waits. */
qdp_status qdp_copy_to_device(qdp_runtime *runtime, qdp_buffer *to, qdp_buffer *from, qdp_error *err);

#endif
