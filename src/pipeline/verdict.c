/* Hands out verdicts from slabs, and resets only those that were used for a bad row or abandoned. */
#include "pipeline/verdict.h"

#include "base/alloc.h"
#include "base/system.h"

enum { SLAB_VERDICTS = 512 };

typedef struct slab {
    struct slab *next;
    qdp_buffer *host, *device;
    qdp_verdict verdicts[SLAB_VERDICTS];
} slab;

struct qdp_verdicts {
    qdp_runtime *runtime;
    pthread_mutex_t lock;
    slab *slabs;
    qdp_verdict *unused;
};

qdp_status qdp_verdicts_create(qdp_runtime *runtime, qdp_verdicts **out, qdp_error *err) {
    qdp_verdicts *pool = *out = qdp_calloc(1, sizeof *pool);
    if (!pool) return qdp_fail_alloc(err, sizeof *pool);
    pool->runtime = runtime;
    qdp_mutex_init(&pool->lock);
    return QDP_OK;
}

static void slab_free(slab *s) {
    qdp_buffer_release(s->host);
    qdp_buffer_release(s->device);
    free(s);
}

void qdp_verdicts_destroy(qdp_verdicts *pool) {
    if (!pool) return;
    for (slab *s; (s = pool->slabs); slab_free(s)) pool->slabs = s->next;
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static qdp_status add_slab(qdp_verdicts *pool, qdp_error *err) {
    bool is_gpu = qdp_runtime_backend(pool->runtime)->device >= 0;
    slab *s = qdp_calloc(1, sizeof *s);
    if (!s) return qdp_fail_alloc(err, sizeof *s);
    qdp_status rc = qdp_buffer_create(pool->runtime, is_gpu ? QDP_MEM_PINNED : QDP_MEM_HOST,
                                      SLAB_VERDICTS * sizeof(qdp_verdict_word), &s->host, err);
    if (!rc && is_gpu)
        rc = qdp_buffer_create(pool->runtime, QDP_MEM_DEVICE, SLAB_VERDICTS * sizeof(uint64_t), &s->device,
                               err);
    if (rc) {
        slab_free(s);
        return rc;
    }
    for (int i = 0; i < SLAB_VERDICTS; i++) {
        qdp_verdict *verdict = &s->verdicts[i];
        verdict->word = (qdp_verdict_word *)qdp_buffer_data(s->host) + i;
        verdict->device_word = is_gpu ? (uint64_t *)qdp_buffer_data(s->device) + i : NULL;
        verdict->pool = pool;
        verdict->next = pool->unused;
        pool->unused = verdict;
        qdp_verdict_abandon(verdict);
    }
    s->next = pool->slabs;
    pool->slabs = s;
    return QDP_OK;
}

static void give_back(void *arg) {
    qdp_verdict *verdict = arg;
    qdp_verdicts *pool = verdict->pool;
    pthread_mutex_lock(&pool->lock);
    verdict->next = pool->unused;
    pool->unused = verdict;
    pthread_mutex_unlock(&pool->lock);
}

static qdp_status reset(qdp_verdict *verdict, qdp_queue *queue, qdp_error *err) {
    if (!verdict->word->abandoned && verdict->word->first_bad == QDP_NO_BAD_ROW) return QDP_OK;
    if (verdict->device) {
        qdp_command fill = qdp_fill_command(QDP_LANE_COMPUTE, qdp_buffer_whole(verdict->device), 0xFF);
        /* Naming the host's word too keeps the verdict out of the pool until the fill is done. */
        fill.bindings[1] = (qdp_binding){qdp_buffer_whole(verdict->host), QDP_READ, 0};
        QDP_TRY(qdp_queue_append(queue, &fill, 1, err));
    }
    *verdict->word = (qdp_verdict_word){QDP_NO_BAD_ROW, 0};
    return QDP_OK;
}

qdp_status qdp_verdict_take(qdp_verdicts *pool, qdp_queue *queue, qdp_verdict **out, qdp_error *err) {
    *out = NULL;
    pthread_mutex_lock(&pool->lock);
    qdp_status rc = pool->unused ? QDP_OK : add_slab(pool, err);
    qdp_verdict *verdict = pool->unused;
    if (!rc) pool->unused = verdict->next;
    pthread_mutex_unlock(&pool->lock);
    if (rc) return rc;

    qdp_loan host = {verdict->word, sizeof *verdict->word, false, give_back, verdict};
    qdp_loan device = {.data = verdict->device_word, .bytes = sizeof *verdict->device_word};
    qdp_buffer *wrapped;
    QDP_TRY(qdp_buffer_wrap(pool->runtime, &host, &wrapped, err));
    verdict->host = wrapped;
    verdict->device = NULL;
    if (device.data) rc = qdp_buffer_wrap(pool->runtime, &device, &verdict->device, err);
    if (!rc) rc = reset(verdict, queue, err);
    if (rc)
        qdp_verdict_release(verdict);
    else
        *out = verdict;
    return rc;
}

void qdp_verdict_release(qdp_verdict *verdict) {
    if (!verdict) return;
    qdp_buffer_release(verdict->device);
    qdp_buffer_release(verdict->host);
}
