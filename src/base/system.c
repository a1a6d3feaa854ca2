#include "base/system.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/fault.h"
#include "base/quota.h"
#include "base/size.h"

#define SECOND INT64_C(1000000000)

static struct timespec to_timespec(int64_t time) {
    return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}

int64_t qdp_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

void qdp_sleep(int64_t duration) {
    struct timespec span = to_timespec(duration);
    nanosleep(&span, NULL);
}

void qdp_mutex_init(pthread_mutex_t *mutex) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
#ifdef __GLIBC__
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
#endif
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

void qdp_mutex_lock(pthread_mutex_t *mutex) {
    if (pthread_mutex_trylock(mutex) == 0) return;
    for (int64_t until = qdp_now() + 100 * QDP_MICROSECOND; qdp_now() < until;) {
        for (int i = 0; i < 8; i++) qdp_spin_pause();
        if (pthread_mutex_trylock(mutex) == 0) return;
    }
    pthread_mutex_lock(mutex);
}

void qdp_cond_init(pthread_cond_t *cond) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool qdp_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline) {
    if (deadline == INT64_MAX) return pthread_cond_wait(cond, mutex) == 0;
    struct timespec until = to_timespec(deadline);
    return pthread_cond_timedwait(cond, mutex, &until) != ETIMEDOUT;
}

void qdp_cond_wait_eagerly(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t spin_until) {
    if (qdp_now() >= spin_until) {
        pthread_cond_wait(cond, mutex);
        return;
    }
    pthread_mutex_unlock(mutex);
    for (int i = 0; i < 8; i++) sched_yield();
    qdp_mutex_lock(mutex);
}

bool qdp_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg) {
    if (qdp_fault_due(QDP_FAULT_ALLOC)) return false;
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, NULL, run, arg) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) (void)pthread_setname_np(*thread, name);
    return started;
}

int qdp_usable_cores(void) {
    cpu_set_t mask;
    int64_t cores =
        sched_getaffinity(0, sizeof mask, &mask) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&mask);
    return (int)qdp_max(qdp_quota_cores("", cores), 1);
}

void qdp_host_memory(int64_t *available, int64_t *total) {
    qdp_quota_memory("", (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), available, total);
}

static atomic_uint generation;

static void count_fork(void) { generation++; }
static void watch_forks(void) { (void)pthread_atfork(NULL, NULL, count_fork); }

unsigned qdp_fork_generation(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return atomic_load_explicit(&generation, memory_order_relaxed);
}
