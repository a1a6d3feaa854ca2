/* Where windows meet batches. The consumer adds batches, the threads that deliver values count them into
 * windows, and whichever thread completes a pair queues its kernels. This is all that those threads share,
 * and one lock guards it. */
#ifndef QDP_PIPELINE_DISPATCHER_H
#define QDP_PIPELINE_DISPATCHER_H

#include "pipeline/batch.h"
#include "pipeline/windows.h"

typedef struct {
    const qdp_route *route;
    _Atomic int64_t horizon; /* see qdp_windows_horizon */

    /* The rest is dispatcher.c's own, but that the sizes in `windows` do not change once they are allocated.
     */
    pthread_mutex_t lock;
    pthread_cond_t for_readers, for_consumer;
    qdp_windows windows;
    qdp_feed_batch *first_batch, *last_batch;
    int64_t wanted;    /* the position after the last batch */
    int64_t end;       /* the position after the last whole row that was read; -1 while readers work */
    bool has_ended;    /* all the kernels up to there are queued, for the batches so far */
    bool is_paused;    /* a thread waits for room in the queue, and will then queue all that is ready */
    qdp_error failure; /* commands were lost, so no batch that is still here can be trusted */
} qdp_dispatcher;

/* ---- For the consumer ---- */

/* Plans the windows for so many readers. The route must outlive it. */
void qdp_dispatcher_init(qdp_dispatcher *dispatcher, const qdp_route *route, int readers);
/* Plans them again in a part of the staging memory, with a large one, to leave the rest for loads of pages.
 * False, and nothing changes, if they would then not hold whole rows. */
bool qdp_dispatcher_make_room_for_loads(qdp_dispatcher *dispatcher);
/* After the first batch is added, and before any value comes. It may lower windows.readers. */
qdp_status qdp_dispatcher_allocate(qdp_dispatcher *dispatcher, qdp_error *err);
/* Once no other thread uses it. */
void qdp_dispatcher_clear(qdp_dispatcher *dispatcher);

/* Adds the batch that follows the last. Nobody else may touch it until it is taken. */
void qdp_dispatcher_add(qdp_dispatcher *dispatcher, qdp_feed_batch *batch);

typedef struct {
    qdp_feed_batch *batch; /* NULL if the deadline came first */
    int64_t end;           /* where the readers stopped, if within the batch or at the very end; else -1 */
    int64_t queued;        /* of the batch's values so far */
} qdp_taken;

/* Waits until the oldest batch's kernels are committed, or no more will be, and takes it out. */
qdp_status qdp_dispatcher_take(qdp_dispatcher *dispatcher, int64_t deadline, qdp_taken *taken,
                               qdp_error *err);

/* ---- For the threads that read and deliver ---- */

/* Waits until values up to `end` may be written. False if *stop has fallen to `position` first. */
bool qdp_dispatcher_await_horizon(qdp_dispatcher *dispatcher, int64_t position, int64_t end,
                                  const _Atomic int64_t *stop);
/* To be called when that has fallen. `arg` is the dispatcher. */
void qdp_dispatcher_wake_readers(void *arg);

/* The window stays open, with its buffer and bounds, until the values at this position are counted in. It is
 * NULL if there is none to spare. */
qdp_status qdp_dispatcher_find_window(qdp_dispatcher *dispatcher, int64_t position, qdp_window **window,
                                      qdp_error *err);
/* The same for the large window, from `position` to at most `end`, all of which one block must then fill.
 * NULL if that cannot be had. */
qdp_window *qdp_dispatcher_find_large_window(qdp_dispatcher *dispatcher, int64_t position, int64_t end);
/* Commits the queue. It fails if any command of the feed has been lost so far. */
qdp_status qdp_dispatcher_commit(qdp_dispatcher *dispatcher, qdp_error *err);
/* The block lies within the window, and is written or its upload is queued. This may wait for the queue. */
qdp_status qdp_dispatcher_count_in(qdp_dispatcher *dispatcher, qdp_window *window, const qdp_block *block,
                                   qdp_error *err);
/* No more values will come, and those from `end` on are of no use. Queues what is left. */
void qdp_dispatcher_end(qdp_dispatcher *dispatcher, int64_t end);

/* ---- For any thread ---- */

/* Nothing more is queued, and the consumer gets the first such error. */
void qdp_dispatcher_fail(qdp_dispatcher *dispatcher, const qdp_error *failure);

#endif
