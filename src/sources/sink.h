/* Where a source puts the values that it decodes: a pinned slot, a window or the caller's matrix.
 *
 * A position counts values, row-major, from the start of the source, and values have the source's dtype.
 * A piece writes its range in rising order without gaps, one block at a time, and a block need not begin or
 * end with a row. A block that is reserved and never committed is dropped. reserve may block while the
 * consumer is behind; if reserve or commit fails, return its status at once. */
#ifndef QDP_SOURCES_SINK_H
#define QDP_SOURCES_SINK_H

#include <stdbool.h>

#include <qdp/qdp.h>

/* The most that one block holds: a page of a little over 1 MiB fits. */
#define QDP_BLOCK_BYTES ((size_t)1280 * 1024)

typedef enum {
    QDP_BLOCK_PLAIN,  /* packed values of the source's dtype */
    QDP_BLOCK_NARROW, /* a byte for each value: see base/narrow.h */
    QDP_BLOCK_PAGES   /* whole rows that are on the device already; it says where: see pipeline/unpack.h */
} qdp_block_format;

/* `count` values from `position` on, held in `bytes`. */
typedef struct {
    qdp_block_format format;
    int64_t position, count;
    size_t bytes;
} qdp_block;

static inline qdp_block qdp_block_of(qdp_block_format format, int64_t position, int64_t count,
                                     size_t value_bytes) {
    size_t bytes = (size_t)count * (format == QDP_BLOCK_NARROW ? 1 : value_bytes);
    return (qdp_block){.format = format, .position = position, .count = count, .bytes = bytes};
}

typedef struct qdp_sink qdp_sink;

struct qdp_sink {
    /* The memory is aligned to the element, and may be the values' final place. */
    qdp_status (*reserve)(qdp_sink *sink, qdp_block block, void **memory, qdp_error *err);
    /* `values` is that memory, and holds `count` of them; fewer than reserved is fine. */
    qdp_status (*commit)(qdp_sink *sink, const void *values, int64_t count, qdp_error *err);
    size_t value_bytes;
    unsigned formats; /* a bit for each format that it takes beside the plain one */
};

static inline bool qdp_sink_takes(const qdp_sink *sink, qdp_block_format format) {
    return format == QDP_BLOCK_PLAIN || (sink->formats >> format & 1);
}

/* Room for `count` values, at most qdp_sink_capacity, in a format that the sink takes. Write nothing past
 * them. */
static inline qdp_status qdp_sink_reserve_as(qdp_sink *sink, qdp_block_format format, int64_t position,
                                             int64_t count, void **memory, qdp_error *err) {
    return sink->reserve(sink, qdp_block_of(format, position, count, sink->value_bytes), memory, err);
}

static inline qdp_status qdp_sink_reserve(qdp_sink *sink, int64_t position, int64_t count, void **values,
                                          qdp_error *err) {
    return qdp_sink_reserve_as(sink, QDP_BLOCK_PLAIN, position, count, values, err);
}

static inline qdp_status qdp_sink_commit(qdp_sink *sink, const void *values, int64_t count, qdp_error *err) {
    return sink->commit(sink, values, count, err);
}

static inline int64_t qdp_sink_capacity(const qdp_sink *sink) {
    return (int64_t)(QDP_BLOCK_BYTES / sink->value_bytes);
}

/* Passes blocks on to another sink, `shift` positions later. */
typedef struct {
    qdp_sink base;
    qdp_sink *outer;
    int64_t shift;
} qdp_shifted_sink;

qdp_shifted_sink qdp_sink_shift(qdp_sink *outer, int64_t shift);

/* Copies any number of values in. NULL values are zeros. */
qdp_status qdp_sink_write(qdp_sink *sink, int64_t position, const void *values, int64_t count,
                          qdp_error *err);

#endif
