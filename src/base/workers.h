/* The thread pool. A crew borrows idle threads and starts new ones if there are too few, so one that
 * blocks (a loader ahead of its consumer) starves no other. Threads start on first use. */
#ifndef QDP_BASE_WORKERS_H
#define QDP_BASE_WORKERS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/progress.h"
#include "base/scratch.h"

typedef struct qdp_workers qdp_workers;

/* `threads` is how many a call should use. */
qdp_status qdp_workers_create(int threads, qdp_workers **out, qdp_error *err);
/* No crew may be running. Accepts NULL. */
void qdp_workers_destroy(qdp_workers *workers);
int qdp_workers_count(const qdp_workers *workers);
/* Ends the idle threads, and frees the scratch memory that is not in use. */
void qdp_workers_trim(qdp_workers *workers);

/* `worker` numbers the threads of one crew from 0. */
typedef void qdp_work_fn(void *arg, int worker, qdp_scratch *scratch);

/* Some threads running one function. Zeroed is a crew that has finished. */
typedef struct {
    qdp_workers *workers;
    qdp_work_fn *run;
    void *arg;
    atomic_int running;
} qdp_crew;

/* Starts `run` on up to `count` threads and returns how many it got; 0 only if no thread could start. */
int qdp_crew_start(qdp_crew *crew, qdp_workers *workers, int count, qdp_work_fn *run, void *arg);
/* True once all have returned; false if the deadline (by qdp_now, or INT64_MAX) came first. */
bool qdp_crew_join(qdp_crew *crew, int64_t deadline);

/* Runs `run` on the calling thread, as worker 0. */
void qdp_workers_run_here(qdp_workers *workers, qdp_work_fn *run, void *arg);

/* Runs tasks 0 to count - 1, handed out in order, on the calling thread and up to qdp_workers_count() - 1
 * others; `worker` is below that count. It cannot fail, and may be nested. */
typedef void qdp_task_fn(void *arg, int64_t task, int worker, qdp_scratch *scratch);
void qdp_workers_for(qdp_workers *workers, int64_t count, qdp_task_fn *run, void *arg);

/* The same, polling between tasks. If interrupted, the tasks not yet begun are left out. */
qdp_status qdp_workers_for_polling(qdp_workers *workers, int64_t count, qdp_task_fn *run, void *arg,
                                   qdp_progress *progress, qdp_error *err);

#endif
