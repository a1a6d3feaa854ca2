/* A crew of readers whose sink waits until the caller asks for the rows, or passes them. */
#include "pipeline/loader/sweep.h"

#include <string.h>

#include "base/alloc.h"
#include "base/dtype.h"
#include "base/system.h"
#include "sources/reading.h"

struct qdp_sweep {
    qdp_reading reading;
    qdp_crew crew;
    qdp_interval left;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* The block that is being taken, or the last. */
    int64_t from, to; /* positions */
    char *values;
    int64_t missing;
    int finished; /* threads */
    int threads;
};

typedef struct {
    qdp_sink base;
    qdp_sweep *sweep;
    qdp_scratch *scratch;
    int64_t position;
} sweep_sink;

static qdp_status reserve(qdp_sink *base, qdp_block block, void **memory, qdp_error *err) {
    sweep_sink *sink = (sweep_sink *)base;
    sink->position = block.position;
    *memory = qdp_scratch_get(sink->scratch, QDP_SCRATCH_SINK, QDP_BLOCK_BYTES);
    return *memory ? QDP_OK : qdp_fail_alloc(err, QDP_BLOCK_BYTES);
}

/* Waits until the caller has taken these values or passed them. */
static qdp_status commit(qdp_sink *base, const void *values, int64_t count, qdp_error *err) {
    const sweep_sink *sink = (sweep_sink *)base;
    qdp_sweep *s = sink->sweep;
    int64_t size = (int64_t)base->value_bytes, at = sink->position, end = at + count;
    pthread_mutex_lock(&s->lock);
    while (at < end && at < s->reading.wanted) {
        if (at >= s->to) {
            pthread_cond_wait(&s->changed, &s->lock);
            continue;
        }
        int64_t first = qdp_max(at, s->from);
        at = qdp_min(end, s->to);
        if (first >= at) continue;
        char *out = s->values + (first - s->from) * size;
        pthread_mutex_unlock(&s->lock);
        memcpy(out, (const char *)values + (first - sink->position) * size, (size_t)((at - first) * size));
        pthread_mutex_lock(&s->lock);
        s->missing -= at - first;
        if (!s->missing) pthread_cond_broadcast(&s->changed);
    }
    pthread_mutex_unlock(&s->lock);
    return at == end ? QDP_OK : qdp_fail_interrupted(err);
}

static void work(void *arg, int worker, qdp_scratch *scratch) {
    (void)worker;
    qdp_sweep *s = arg;
    sweep_sink sink = {
        {reserve, commit, .value_bytes = qdp_dtype_size(s->reading.source->dtype)}, s, scratch, 0};
    qdp_reading_work(&s->reading, &sink.base, scratch);
    pthread_mutex_lock(&s->lock);
    s->finished++;
    pthread_cond_broadcast(&s->changed);
    pthread_mutex_unlock(&s->lock);
}

static void wake(void *arg) {
    qdp_sweep *s = arg;
    pthread_mutex_lock(&s->lock);
    pthread_cond_broadcast(&s->changed);
    pthread_mutex_unlock(&s->lock);
}

qdp_sweep *qdp_sweep_begin(qdp_source *source, qdp_interval rows, qdp_workers *workers, int threads) {
    qdp_error ignored;
    qdp_sweep *s = qdp_calloc(1, sizeof *s);
    if (!s || qdp_reading_begin(&s->reading, source, rows.first, rows.count, threads, &ignored)) {
        free(s);
        return NULL;
    }
    s->left = rows;
    s->reading.on_stop = wake;
    s->reading.on_stop_arg = s;
    qdp_mutex_init(&s->lock);
    qdp_cond_init(&s->changed);
    s->threads = qdp_crew_start(&s->crew, workers, s->reading.readers, work, s);
    return s;
}

void qdp_sweep_end(qdp_sweep *sweep) {
    if (!sweep) return;
    qdp_reading_cancel(&sweep->reading);
    qdp_crew_join(&sweep->crew, INT64_MAX);
    qdp_reading_end(&sweep->reading);
    pthread_cond_destroy(&sweep->changed);
    pthread_mutex_destroy(&sweep->lock);
    free(sweep);
}

qdp_interval qdp_sweep_left(const qdp_sweep *sweep) { return sweep->left; }

qdp_status qdp_sweep_take(qdp_sweep *sweep, qdp_interval rows, qdp_progress *progress, void *values,
                          qdp_error *err) {
    qdp_sweep *s = sweep;
    int64_t width = s->reading.source->width, end = qdp_interval_end(rows);
    s->left = (qdp_interval){end, qdp_interval_end(s->left) - end};
    pthread_mutex_lock(&s->lock);
    s->from = rows.first * width;
    s->to = end * width;
    s->values = values;
    s->missing = rows.count * width;
    pthread_cond_broadcast(&s->changed);
    qdp_status rc = QDP_OK;
    while (!rc && s->missing && s->finished < s->threads) {
        if (qdp_cond_wait_until(&s->changed, &s->lock, qdp_progress_deadline(progress))) continue;
        pthread_mutex_unlock(&s->lock);
        rc = qdp_progress_poll(progress, err);
        pthread_mutex_lock(&s->lock);
    }
    bool is_whole = !s->missing && s->reading.wanted >= s->to;
    pthread_mutex_unlock(&s->lock);
    if (rc || is_whole) return rc;
    return qdp_fail(err, QDP_ERR_DATA, "the scan has failed");
}
