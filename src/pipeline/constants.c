/* Uploads a stage's constants, and keeps the latest for each engine. */
#include "pipeline/constants.h"

#include "base/alloc.h"
#include "base/size.h"
#include "base/system.h"
#include "runtime/queue.h"

enum { MOST_KEPT = 32 };
/* The newest are kept whatever their size. */
#define MOST_KEPT_BYTES (64 * QDP_MIB)

typedef struct {
    qdp_constants_parts parts;
    qdp_buffer *uploaded; /* on a GPU */
} holdings;

static void let_go(void *arg) {
    holdings *held = arg;
    if (held->parts.destroy) held->parts.destroy(held->parts.host);
    qdp_buffer_release(held->uploaded);
    free(held);
}

static qdp_status upload(qdp_runtime *runtime, holdings *held, qdp_error *err) {
    qdp_loan loan = {.data = (void *)held->parts.data, .bytes = held->parts.bytes};
    qdp_buffer *from;
    qdp_queue *queue;
    QDP_TRY(qdp_buffer_create(runtime, QDP_MEM_DEVICE, loan.bytes, &held->uploaded, err));
    QDP_TRY(qdp_buffer_wrap(runtime, &loan, &from, err));
    qdp_command copy =
        qdp_copy_command(QDP_LANE_COPY, qdp_buffer_whole(held->uploaded), qdp_buffer_whole(from));
    qdp_status rc = qdp_queue_acquire(runtime, NULL, &queue, err);
    if (!rc) rc = qdp_queue_append(queue, &copy, 1, err);
    if (!rc) rc = qdp_queue_commit(queue, err);
    qdp_queue_release(queue);
    /* After a failure too, since the bytes are then freed. */
    qdp_status waited = qdp_buffer_wait(held->uploaded, QDP_READ, NULL, rc ? NULL : err);
    qdp_buffer_release(from);
    return rc ? rc : waited;
}

static qdp_status create(qdp_runtime *runtime, const qdp_constants_parts *parts, qdp_constants *out,
                         qdp_error *err) {
    *out = (qdp_constants){0};
    holdings *held = qdp_malloc(sizeof *held);
    if (!held) {
        if (parts->destroy) parts->destroy(parts->host);
        return qdp_fail_alloc(err, sizeof *held);
    }
    *held = (holdings){.parts = *parts};
    qdp_loan loan = {.data = (void *)parts->data, .bytes = parts->bytes, .release = let_go, .owner = held};
    if (qdp_runtime_backend(runtime)->device >= 0 && parts->bytes > 0) {
        qdp_status rc = upload(runtime, held, err);
        if (rc) {
            let_go(held);
            return rc;
        }
        loan.data = qdp_buffer_data(held->uploaded);
    }
    QDP_TRY(qdp_buffer_wrap(runtime, &loan, &out->buffer, err));
    out->host = parts->host;
    return QDP_OK;
}

static qdp_constants retain(qdp_constants constants) {
    qdp_buffer_retain(constants.buffer);
    return constants;
}

void qdp_constants_release(qdp_constants constants) { qdp_buffer_release(constants.buffer); }

/* ---- The cache ---- */

typedef struct {
    qdp_constants_key key;
    qdp_constants constants;
} entry;

struct qdp_constants_cache {
    pthread_mutex_t lock;
    int count;
    entry entries[MOST_KEPT]; /* the latest to be used comes first */
};

qdp_status qdp_constants_cache_create(qdp_constants_cache **out, qdp_error *err) {
    qdp_constants_cache *cache = *out = qdp_calloc(1, sizeof *cache);
    if (!cache) return qdp_fail_alloc(err, sizeof *cache);
    qdp_mutex_init(&cache->lock);
    return QDP_OK;
}

static void cut_to(qdp_constants_cache *cache, int count) {
    while (cache->count > count) qdp_constants_release(cache->entries[--cache->count].constants);
}

void qdp_constants_cache_clear(qdp_constants_cache *cache) {
    if (!cache) return;
    pthread_mutex_lock(&cache->lock);
    cut_to(cache, 0);
    pthread_mutex_unlock(&cache->lock);
}

void qdp_constants_cache_destroy(qdp_constants_cache *cache) {
    if (!cache) return;
    cut_to(cache, 0);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

/* Moves the entries before `place` up by one, over that one. */
static void put_first(qdp_constants_cache *cache, int place, entry first) {
    memmove(cache->entries + 1, cache->entries, (size_t)place * sizeof first);
    cache->entries[0] = first;
}

qdp_constants qdp_constants_find(qdp_pipeline *pipeline, const qdp_constants_key *key) {
    qdp_constants_cache *cache = pipeline->constants;
    qdp_constants found = {0};
    pthread_mutex_lock(&cache->lock);
    for (int i = 0; i < cache->count && !found.buffer; i++) {
        if (memcmp(&cache->entries[i].key, key, sizeof *key) != 0) continue;
        found = retain(cache->entries[i].constants);
        put_first(cache, i, cache->entries[i]);
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

static void keep(qdp_constants_cache *cache, const qdp_constants_key *key, qdp_constants constants) {
    pthread_mutex_lock(&cache->lock);
    cut_to(cache, MOST_KEPT - 1);
    put_first(cache, cache->count++, (entry){*key, retain(constants)});
    int64_t older_bytes = 0;
    for (int i = 1; i < cache->count; i++) {
        older_bytes += qdp_buffer_whole(cache->entries[i].constants.buffer).bytes;
        if (older_bytes > MOST_KEPT_BYTES) cut_to(cache, i);
    }
    pthread_mutex_unlock(&cache->lock);
}

qdp_status qdp_constants_add(qdp_pipeline *pipeline, const qdp_constants_key *key,
                             const qdp_constants_parts *parts, qdp_constants *out, qdp_error *err) {
    QDP_TRY(create(pipeline->runtime, parts, out, err));
    keep(pipeline->constants, key, *out);
    return QDP_OK;
}
