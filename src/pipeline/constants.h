/* What a stage knows before any row comes, such as a compiled circuit: an object that the host's code reads,
 * and bytes in device memory. Each engine keeps those that were used last, so that a later plan finds them
 * and neither builds nor uploads anything. */
#ifndef QDP_PIPELINE_CONSTANTS_H
#define QDP_PIPELINE_CONSTANTS_H

#include "pipeline/pipeline.h"
#include "runtime/buffer.h"

/* Holds a reference to the buffer, which keeps both halves alive. Zeroed is none. Neither half changes. */
typedef struct {
    const void *host;
    qdp_buffer *buffer;
} qdp_constants;

typedef struct {
    void *host;
    void (*destroy)(void *host); /* called once, on any thread, also on failure; it may be NULL */
    const void *data;            /* for the device; valid until `destroy`, and the CPU reads it in place */
    int64_t bytes;
} qdp_constants_parts;

void qdp_constants_release(qdp_constants constants);

/* All that the constants depend on. The first word is the id of the kernel that they were made for, or
 * QDP_KERNEL_COUNT for the circuit of a named encoding. */
typedef struct {
    uint64_t words[8];
} qdp_constants_key;

qdp_status qdp_constants_cache_create(qdp_constants_cache **out, qdp_error *err);
/* These two must be followed by qdp_runtime_collect. They accept NULL. */
void qdp_constants_cache_clear(qdp_constants_cache *cache);
void qdp_constants_cache_destroy(qdp_constants_cache *cache);

/* A new reference to those that were kept under this key, or none. */
qdp_constants qdp_constants_find(qdp_pipeline *pipeline, const qdp_constants_key *key);
/* Makes new ones and keeps them under this key, in place of those that have gone unused longest if the cache
 * is full. It waits for the upload, but for no other work. */
qdp_status qdp_constants_add(qdp_pipeline *pipeline, const qdp_constants_key *key,
                             const qdp_constants_parts *parts, qdp_constants *out, qdp_error *err);

#endif
