#include "base/workers.h"

#include <sched.h>

#include "base/abandon.h"
#include "base/alloc.h"
#include "base/error.h"
#include "base/size.h"
#include "base/system.h"

/* Waking a sleeping thread takes tens of microseconds, so one that has just worked stays up this long. */
#define LINGER (500 * QDP_MICROSECOND)
#define SCRATCH_KEPT (8 * QDP_MIB)
enum { SPARE_SCRATCHES = 4 };

typedef struct worker {
    struct worker *next_idle;
    qdp_workers *pool;
    pthread_t thread;
    pthread_cond_t wake;
    _Atomic(qdp_crew *) crew;
    int index;
    qdp_scratch scratch;
} worker;

struct qdp_workers {
    pthread_mutex_t lock;
    pthread_cond_t crew_done;
    int threads;
    worker *idle; /* the latest to have worked comes first */
    int spare_count;
    qdp_scratch spares[SPARE_SCRATCHES]; /* for calling threads */
};

static qdp_crew dismissal;

static qdp_crew *await_crew(worker *self) {
    qdp_crew *crew;
    for (int64_t until = qdp_now() + LINGER; qdp_now() < until; sched_yield())
        if ((crew = self->crew)) return crew;
    qdp_scratch_trim(&self->scratch, 0); /* or each thread that a busy moment started would keep its own */
    pthread_mutex_lock(&self->pool->lock);
    while (!(crew = self->crew)) pthread_cond_wait(&self->wake, &self->pool->lock);
    pthread_mutex_unlock(&self->pool->lock);
    return crew;
}

static void *serve(void *arg) {
    worker *self = arg;
    qdp_workers *pool = self->pool;
    for (qdp_crew *crew; (crew = await_crew(self)) != &dismissal;) {
        crew->run(crew->arg, self->index, &self->scratch);
        qdp_scratch_trim(&self->scratch, SCRATCH_KEPT);
        pthread_mutex_lock(&pool->lock);
        self->crew = NULL;
        self->next_idle = pool->idle;
        pool->idle = self;
        if (--crew->running == 0) pthread_cond_broadcast(&pool->crew_done);
        pthread_mutex_unlock(&pool->lock);
    }
    return NULL;
}

static void worker_free(worker *w) {
    qdp_scratch_trim(&w->scratch, 0);
    pthread_cond_destroy(&w->wake);
    free(w);
}

static worker *worker_start(qdp_workers *pool) {
    worker *w = qdp_calloc(1, sizeof *w);
    if (!w) return NULL;
    w->pool = pool;
    qdp_cond_init(&w->wake);
    if (qdp_thread_start(&w->thread, "qdp-worker", serve, w)) return w;
    worker_free(w);
    return NULL;
}

qdp_status qdp_workers_create(int threads, qdp_workers **out, qdp_error *err) {
    qdp_workers *pool = *out = qdp_calloc(1, sizeof *pool);
    if (!pool) return qdp_fail_alloc(err, sizeof *pool);
    pool->threads = threads;
    qdp_mutex_init(&pool->lock);
    qdp_cond_init(&pool->crew_done);
    return QDP_OK;
}

void qdp_workers_trim(qdp_workers *workers) {
    pthread_mutex_lock(&workers->lock);
    worker *dismissed = workers->idle;
    workers->idle = NULL;
    for (worker *w = dismissed; w; w = w->next_idle) {
        w->crew = &dismissal;
        pthread_cond_signal(&w->wake);
    }
    while (workers->spare_count) qdp_scratch_trim(&workers->spares[--workers->spare_count], 0);
    pthread_mutex_unlock(&workers->lock);
    while (dismissed) {
        worker *w = dismissed;
        dismissed = w->next_idle;
        pthread_join(w->thread, NULL);
        worker_free(w);
    }
}

void qdp_workers_destroy(qdp_workers *workers) {
    if (!workers) return;
    qdp_workers_trim(workers);
    pthread_cond_destroy(&workers->crew_done);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

int qdp_workers_count(const qdp_workers *workers) { return workers->threads; }

int qdp_crew_start(qdp_crew *crew, qdp_workers *workers, int count, qdp_work_fn *run, void *arg) {
    *crew = (qdp_crew){.workers = workers, .run = run, .arg = arg};
    int started = 0;
    pthread_mutex_lock(&workers->lock);
    for (; started < count; started++) {
        worker *w = workers->idle ? workers->idle : worker_start(workers);
        if (!w) break;
        if (w == workers->idle) workers->idle = w->next_idle;
        crew->running++;
        w->index = started;
        w->crew = crew;
        pthread_cond_signal(&w->wake);
    }
    pthread_mutex_unlock(&workers->lock);
    return started;
}

bool qdp_crew_join(qdp_crew *crew, int64_t deadline) {
    if (!crew->workers || !crew->running) return true;
    for (int64_t until = qdp_min(deadline, qdp_now() + LINGER); qdp_now() < until; sched_yield())
        if (!crew->running) return true;
    qdp_workers *pool = crew->workers;
    pthread_mutex_lock(&pool->lock);
    while (crew->running && qdp_cond_wait_until(&pool->crew_done, &pool->lock, deadline)) continue;
    pthread_mutex_unlock(&pool->lock);
    return !crew->running;
}

void qdp_workers_run_here(qdp_workers *workers, qdp_work_fn *run, void *arg) {
    qdp_scratch scratch = {0};
    pthread_mutex_lock(&workers->lock);
    if (workers->spare_count) scratch = workers->spares[--workers->spare_count];
    pthread_mutex_unlock(&workers->lock);
    run(arg, 0, &scratch);
    qdp_scratch_trim(&scratch, SCRATCH_KEPT);
    pthread_mutex_lock(&workers->lock);
    bool kept = workers->spare_count < SPARE_SCRATCHES;
    if (kept) workers->spares[workers->spare_count++] = scratch;
    pthread_mutex_unlock(&workers->lock);
    if (!kept) qdp_scratch_trim(&scratch, 0);
}

typedef struct {
    qdp_task_fn *run;
    void *arg;
    int64_t count;
    _Atomic int64_t next;
    qdp_progress *progress;
    qdp_error *err;
    qdp_status status;
    atomic_bool is_interrupted;
} loop;

static void poll_loop(loop *l) {
    if (!l->status) l->status = qdp_progress_poll(l->progress, l->err);
    if (!l->status) return;
    l->next = l->count;
    l->is_interrupted = true;
}

static void take_tasks(void *arg, int index, qdp_scratch *scratch) {
    loop *l = arg;
    qdp_errand errand;
    qdp_errand_begin(&errand, &l->is_interrupted);
    for (int64_t task; (task = l->next++) < l->count;) {
        l->run(l->arg, task, index, scratch);
        if (index == 0) poll_loop(l);
    }
    qdp_errand_end(&errand);
}

static void help_with_tasks(void *arg, int index, qdp_scratch *scratch) {
    take_tasks(arg, index + 1, scratch);
}

qdp_status qdp_workers_for_polling(qdp_workers *workers, int64_t count, qdp_task_fn *run, void *arg,
                                   qdp_progress *progress, qdp_error *err) {
    loop l = {.run = run, .arg = arg, .count = count, .progress = progress, .err = err};
    qdp_crew helpers = {0};
    int threads = (int)qdp_min(count, workers->threads);
    if (threads > 1) qdp_crew_start(&helpers, workers, threads - 1, help_with_tasks, &l);
    qdp_workers_run_here(workers, take_tasks, &l);
    while (!qdp_crew_join(&helpers, l.status ? INT64_MAX : qdp_progress_deadline(progress))) poll_loop(&l);
    return l.status;
}

void qdp_workers_for(qdp_workers *workers, int64_t count, qdp_task_fn *run, void *arg) {
    (void)qdp_workers_for_polling(workers, count, run, arg, NULL, NULL);
}
