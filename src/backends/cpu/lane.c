/* A list of tasks under a lock, and the thread that works it off. */
#include "backends/cpu/lane.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/size.h"
#include "base/system.h"

/* A small call ends sooner than a sleeping thread wakes, so both sides stay up this long first. */
#define LINGER (100 * QDP_MICROSECOND)

typedef struct node {
    struct node *next;
    qdp_cpu_task task;
} node;

struct qdp_cpu_lane {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t pushed, ran;
    node *first, *last;
    _Atomic uint64_t tasks_pushed, tasks_run;
    bool is_closing;
    atomic_int references; /* its owner, and the tasks of other lanes that wait for it */
};

static void spin_until(const _Atomic uint64_t *counter, uint64_t value, int64_t deadline) {
    deadline = qdp_min(deadline, qdp_now() + LINGER);
    while (*counter < value && qdp_now() < deadline) sched_yield();
}

static void *serve(void *arg) {
    qdp_cpu_lane *lane = arg;
    for (;;) {
        spin_until(&lane->tasks_pushed, lane->tasks_run + 1, INT64_MAX);
        pthread_mutex_lock(&lane->lock);
        while (!lane->first && !lane->is_closing) pthread_cond_wait(&lane->pushed, &lane->lock);
        node *next = lane->first;
        if (next) lane->first = next->next;
        pthread_mutex_unlock(&lane->lock);
        if (!next) return NULL;
        next->task.run(&next->task);
        free(next);
        pthread_mutex_lock(&lane->lock);
        lane->tasks_run++;
        pthread_cond_broadcast(&lane->ran);
        pthread_mutex_unlock(&lane->lock);
    }
}

static void lane_release(qdp_cpu_lane *lane) {
    if (--lane->references > 0) return;
    pthread_cond_destroy(&lane->pushed);
    pthread_cond_destroy(&lane->ran);
    pthread_mutex_destroy(&lane->lock);
    free(lane);
}

qdp_status qdp_cpu_lane_create(qdp_cpu_lane **out, qdp_error *err) {
    qdp_cpu_lane *lane = qdp_calloc(1, sizeof *lane);
    if (!lane) return qdp_fail_alloc(err, sizeof *lane);
    atomic_init(&lane->references, 1);
    qdp_mutex_init(&lane->lock);
    qdp_cond_init(&lane->pushed);
    qdp_cond_init(&lane->ran);
    if (!qdp_thread_start(&lane->thread, "qdp-lane", serve, lane)) {
        lane_release(lane);
        return qdp_fail(err, QDP_ERR_MEMORY, "cannot start a thread");
    }
    *out = lane;
    return QDP_OK;
}

void qdp_cpu_lane_destroy(qdp_cpu_lane *lane) {
    pthread_mutex_lock(&lane->lock);
    lane->is_closing = true;
    pthread_cond_signal(&lane->pushed);
    pthread_mutex_unlock(&lane->lock);
    pthread_join(lane->thread, NULL);
    lane_release(lane);
}

qdp_status qdp_cpu_lane_push(qdp_cpu_lane *lane, const qdp_cpu_task *task, qdp_error *err) {
    node *added = qdp_malloc(sizeof *added);
    if (!added) return qdp_fail_alloc(err, sizeof *added);
    *added = (node){NULL, *task};
    pthread_mutex_lock(&lane->lock);
    *(lane->first ? &lane->last->next : &lane->first) = added;
    lane->last = added;
    lane->tasks_pushed++;
    pthread_cond_signal(&lane->pushed);
    pthread_mutex_unlock(&lane->lock);
    return QDP_OK;
}

static void run_wait(const qdp_cpu_task *task) {
    qdp_cpu_point_wait(task->point, INT64_MAX, false);
    lane_release(task->point.lane);
}

qdp_status qdp_cpu_lane_follow(qdp_cpu_lane *lane, qdp_cpu_point point, qdp_error *err) {
    point.lane->references++;
    qdp_status rc = qdp_cpu_lane_push(lane, &(qdp_cpu_task){run_wait, .point = point}, err);
    if (rc) lane_release(point.lane);
    return rc;
}

qdp_cpu_point qdp_cpu_lane_end(qdp_cpu_lane *lane) { return (qdp_cpu_point){lane, lane->tasks_pushed}; }

bool qdp_cpu_point_wait(qdp_cpu_point point, int64_t deadline, bool eager) {
    qdp_cpu_lane *lane = point.lane;
    if (eager) spin_until(&lane->tasks_run, point.tasks, deadline);
    if (deadline && lane->tasks_run < point.tasks) {
        pthread_mutex_lock(&lane->lock);
        while (lane->tasks_run < point.tasks && qdp_cond_wait_until(&lane->ran, &lane->lock, deadline))
            continue;
        pthread_mutex_unlock(&lane->lock);
    }
    return lane->tasks_run >= point.tasks;
}
