/* An Arrow stream whose producer may run Python, made safe for the library's threads. The producer takes the
 * GIL by itself, so it is kept out of an interpreter that is shutting down. And it may stall, so a reader
 * leaves the call to a thread of its own, which it can walk away from. */
#include "gil.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* The layouts of the Arrow C interfaces, which the public header only names. */
struct ArrowSchema;

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

/* A producer that is merely slow gets a second to finish, so that its owner finds it idle after a `break`. */
enum { POLL_NS = 50000000, SECOND_NS = 1000000000, POLLS_OF_GRACE = 20 };

typedef struct {
    struct ArrowArrayStream producer;
    atomic_int references; /* the library's, and that of a pull on its own thread */
    const char *refusal;   /* why we failed a call ourselves; the library makes no further one */

    pthread_mutex_t lock;
    pthread_cond_t pulled;
    bool is_pulling;
    int code;
    struct ArrowArray batch; /* pulled, and not yet handed on */
} guard;

/* At shutdown, what the producer owns is left to the end of the process. */
static void release_original(struct ArrowArray *batch) {
    if (!batch->release || !qdp_py_begin_foreign()) return;
    batch->release(batch);
    qdp_py_end_foreign();
}

static void release_batch(struct ArrowArray *batch) {
    release_original(batch->private_data);
    free(batch->private_data);
    batch->release = NULL;
}

static void drop(guard *g) {
    if (--g->references > 0) return;
    release_original(&g->batch);
    if (qdp_py_begin_foreign()) {
        g->producer.release(&g->producer);
        qdp_py_end_foreign();
    }
    pthread_cond_destroy(&g->pulled);
    pthread_mutex_destroy(&g->lock);
    free(g);
}

static int refuse(guard *g, int code, const char *why) {
    g->refusal = why;
    return code;
}

static int refuse_at_shutdown(guard *g) { return refuse(g, EIO, "Python is shutting down"); }

/* Ends the foreign call that get_next began. */
static void pull(guard *g) {
    struct ArrowArray batch = {0};
    int code = g->producer.get_next(&g->producer, &batch);
    qdp_py_end_foreign();
    pthread_mutex_lock(&g->lock);
    g->code = code;
    if (!code) g->batch = batch;
    g->is_pulling = false;
    pthread_cond_signal(&g->pulled);
    pthread_mutex_unlock(&g->lock);
}

static void *pull_and_drop(void *g) {
    pull(g);
    drop(g);
    return NULL;
}

static bool start_pull(guard *g) {
    pthread_t thread;
    g->references++;
    if (pthread_create(&thread, NULL, pull_and_drop, g)) {
        g->references--;
        return false;
    }
    pthread_detach(thread);
    return true;
}

/* Returns false if it gave up. */
static bool await_pull(guard *g) {
    int grace = POLLS_OF_GRACE;
    pthread_mutex_lock(&g->lock);
    while (g->is_pulling && grace > 0 && !qdp_py_is_shutting_down()) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += (until.tv_nsec + POLL_NS) / SECOND_NS;
        until.tv_nsec = (until.tv_nsec + POLL_NS) % SECOND_NS;
        pthread_cond_timedwait(&g->pulled, &g->lock, &until);
        if (qdp_read_is_abandoned()) grace--;
    }
    bool has_ended = !g->is_pulling;
    pthread_mutex_unlock(&g->lock);
    return has_ended;
}

/* A batch may lie in Python's memory, so its release passes the gate too. */
static int hand_on(guard *g, struct ArrowArray *out) {
    *out = (struct ArrowArray){0};
    if (!g->batch.release) return 0; /* the end */
    struct ArrowArray *original = malloc(sizeof *original);
    if (!original) return refuse(g, ENOMEM, "out of memory");
    *out = *original = g->batch;
    g->batch.release = NULL;
    out->release = release_batch;
    out->private_data = original;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    guard *g = stream->private_data;
    if (!qdp_py_begin_foreign()) return refuse_at_shutdown(g);
    g->is_pulling = true;
    /* On the caller's own thread, Ctrl-C reaches the producer's Python code. */
    if (qdp_py_is_calling() || !start_pull(g)) pull(g);
    if (await_pull(g)) return g->code ? g->code : hand_on(g, out);
    return qdp_py_is_shutting_down() ? refuse_at_shutdown(g) : refuse(g, EIO, "the read was interrupted");
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    guard *g = stream->private_data;
    if (!qdp_py_begin_foreign()) return refuse_at_shutdown(g);
    int code = g->producer.get_schema(&g->producer, out);
    qdp_py_end_foreign();
    return code;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    guard *g = stream->private_data;
    if (g->refusal || !g->producer.get_last_error) return g->refusal;
    return g->producer.get_last_error(&g->producer);
}

static void release(struct ArrowArrayStream *stream) {
    drop(stream->private_data);
    stream->release = NULL;
}

bool qdp_py_guard_stream(struct ArrowArrayStream *stream) {
    if (!stream->release) return true; /* for the library to refuse */
    guard *g = calloc(1, sizeof *g);   /* it may be freed after Python has gone */
    if (!g) {
        PyErr_NoMemory();
        return false;
    }
    g->producer = *stream;
    atomic_init(&g->references, 1);
    pthread_mutex_init(&g->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&g->pulled, &monotonic);
    pthread_condattr_destroy(&monotonic);
    *stream = (struct ArrowArrayStream){.get_schema = get_schema,
                                        .get_next = get_next,
                                        .get_last_error = get_last_error,
                                        .release = release,
                                        .private_data = g};
    return true;
}
