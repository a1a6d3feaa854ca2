/* The bytes of a file's pages. A local file is read as asked. A remote one is fetched in large extents that
 * cover the wanted chunks alone, and the most recent extents are kept. Once planned, it is safe to share
 * between threads. */
#ifndef QDP_SOURCES_PARQUET_INPUT_H
#define QDP_SOURCES_PARQUET_INPUT_H

#include <pthread.h>

#include "base/size.h"
#include "sources/file.h"

#define QDP_PQ_HELD_BYTES (96 * QDP_MIB)

typedef struct qdp_pq_input {
    qdp_file *file;
    int64_t size; /* up to the footer */
    struct qdp_pq_extent *extents;
    size_t extent_count, extent_capacity;
    pthread_mutex_t lock;
    pthread_cond_t fetched;
    struct qdp_pq_extent *held; /* a list, the most recently used first */
} qdp_pq_input;

void qdp_pq_input_init(qdp_pq_input *input, qdp_file *file); /* retains the file */
void qdp_pq_input_clear(qdp_pq_input *input);

/* Says that a range will be read, among `columns` that are read side by side. Ranges come in the file's
 * order; one that does not is read as asked. */
qdp_status qdp_pq_input_plan(qdp_pq_input *input, int64_t offset, int64_t bytes, size_t columns,
                             qdp_error *err);

qdp_status qdp_pq_input_read(qdp_pq_input *input, int64_t offset, int64_t bytes, void *out, qdp_error *err);

/* For fetching ahead of a reader who is at `offset` and will stop at `end`: gives an offset that lies in an
 * extent worth fetching now, or -1. *asked starts at 0, and keeps the same extent from being given twice. */
int64_t qdp_pq_input_ahead(const qdp_pq_input *input, int64_t offset, int64_t end, int64_t *asked);

#endif
