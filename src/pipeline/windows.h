/* A source's values, cut into windows of device memory: whole rows where they fit, and else parts of one.
 * Readers fill windows in any order. The caller's lock guards all of this.
 *
 * The count of windows rules out deadlock. Each reader leaves at most two of them partly filled, one at each
 * end of what it has yet to write; and a full one is queued and freed at once, unless it is among the
 * `lookahead` that readers may fill beyond the batches that wait for them.
 *
 * A wide row that cannot go in parts gets a window of its own size. So few of those fit that they form a
 * ring instead: they are freed in order, and readers stay within `count` of the first that is not. */
#ifndef QDP_PIPELINE_WINDOWS_H
#define QDP_PIPELINE_WINDOWS_H

#include "encodings/kernel.h"
#include "runtime/queue.h"
#include "sources/source.h"

#define QDP_LEAST_STAGING_BYTES (INT64_C(4) << 20)

typedef struct qdp_window {
    struct qdp_window *next;
    qdp_buffer *buffer;
    qdp_scope scope;
    int64_t start, end; /* positions in the source */
    int64_t filled;     /* a count of values */
    int64_t queued;     /* the position up to which kernels are queued */
    qdp_run *narrow;    /* its narrow blocks, in rising order, until they are unpacked */
    size_t narrow_count, narrow_capacity;
} qdp_window;

static inline bool qdp_window_is_full(const qdp_window *window) {
    return window->filled == window->end - window->start;
}

/* Notes a block that lies within it. */
qdp_status qdp_window_count_in(qdp_window *window, const qdp_block *block, qdp_error *err);

typedef struct {
    qdp_runtime *runtime;
    int64_t width, total, value_bytes; /* the total of values is INT64_MAX if uncounted */
    int64_t bytes;                     /* that a window may take */
    int64_t values;                    /* in a full window */
    int64_t parts;                     /* per row; 0 if windows hold whole rows */
    bool is_ring;
    int64_t ring_start; /* the position before which a ring's windows are all freed */
    int readers, lookahead, count;
    qdp_window *all;
    qdp_buffer *spare; /* of a window's size, once one has been unpacked */
    /* Optional: stands in for several at once, when one block fills them and batches wait for them. */
    qdp_window large;
    int64_t large_count; /* of the windows that it has room for */
    qdp_window *open, *untouched, *first_used, *last_used;
} qdp_windows;

/* Divides the staging memory, for as many of `readers` as it can serve. Allocates nothing. */
qdp_windows qdp_windows_plan(qdp_runtime *runtime, const qdp_source *source, int64_t staging_bytes,
                             int readers, bool takes_parts);
/* Keeps the windows' size, and cuts their count to what one reader needs. */
void qdp_windows_serve_one_reader(qdp_windows *windows);
/* The most device memory that they take. */
int64_t qdp_windows_memory(const qdp_windows *windows);
qdp_status qdp_windows_allocate(qdp_windows *windows, qdp_error *err);
void qdp_windows_clear(qdp_windows *windows);

/* The first position that readers must leave alone while batches wait for the values before `wanted`. */
int64_t qdp_windows_horizon(const qdp_windows *windows, int64_t wanted);

/* The window that holds this position, opened if need be; NULL if there is none to spare. */
qdp_window *qdp_windows_find(qdp_windows *windows, int64_t position);
/* Opens the large window, if several lie within [position, end) and the first starts there. Else NULL. */
qdp_window *qdp_windows_find_large(qdp_windows *windows, int64_t position, int64_t end);
/* For one whose kernels are all queued. In a ring it stays open until those before it are closed. */
void qdp_windows_close(qdp_windows *windows, qdp_window *window);

#endif
