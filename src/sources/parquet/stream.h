/* The decompressed bytes of one page, a fragment at a time where its codec allows. */
#ifndef QDP_SOURCES_PARQUET_STREAM_H
#define QDP_SOURCES_PARQUET_STREAM_H

#include "sources/parquet/format.h"

/* Scratch buffers. All but the last belong to the reader, and hold data from one call to the next. */
enum {
    QDP_PQ_BUFFER_LEVELS, /* two: repetition and definition */
    QDP_PQ_BUFFER_FRAGMENT = 2,
    QDP_PQ_BUFFER_PAGE,
    QDP_PQ_BUFFER_DICTIONARY,
    QDP_PQ_BUFFER_WORDS,
    QDP_PQ_BUFFER_STRING,
    QDP_PQ_BUFFER_STORED
};

enum {
    QDP_PQ_SLACK = 64,     /* bytes that may be loaded past the end of any buffer's contents */
    QDP_PQ_MOST_READY = 64 /* the most that qdp_pq_stream_fill can be asked for */
};

typedef struct {
    qdp_bytes ready; /* its user moves ready.at */
    int64_t made;    /* the offset of ready.end */
    int64_t size;

    struct qdp_pq_input *input;
    qdp_scratch *own;  /* the reader's */
    qdp_scratch *work; /* the calling thread's, which may be the same */
    qdp_codec codec;
    bool wants_start; /* its user sets this if the end of a page is unlikely to be read */
    bool by_fragment;
    int64_t page_offset, page_bytes; /* as stored */
    int64_t body, used;              /* within those: where compressed data starts, and how far it is read */
    int64_t held_from, held_to;      /* what QDP_PQ_BUFFER_STORED holds of them */
    int64_t fragment_starts[4];      /* `used`, at the latest Snappy fragments */
} qdp_pq_stream;

/* Where a stream stood. */
typedef struct {
    int64_t offset;
    int64_t fragment_start; /* -1 if it was not read by fragment */
} qdp_pq_stream_waypoint;

/* Must come before the first use, and whenever others may have used `work` since the last. */
static inline void qdp_pq_stream_attach(qdp_pq_stream *s, qdp_scratch *own, qdp_scratch *work) {
    s->own = own;
    s->work = work;
    s->held_from = s->held_to = 0;
}

/* One of the reader's buffers, with slack. */
qdp_status qdp_pq_stream_buffer(qdp_pq_stream *s, int index, int64_t bytes, uint8_t **out, qdp_error *err);

/* Starts on a page, and verifies its checksum if it has one. The levels of a version 2 page are left out. */
qdp_status qdp_pq_stream_open(qdp_pq_stream *s, struct qdp_pq_input *input, qdp_codec codec,
                              const qdp_pq_page *page, qdp_error *err);
/* Some of the page as it is stored. */
qdp_status qdp_pq_stream_read_stored(qdp_pq_stream *s, int64_t offset, int64_t bytes, void *out,
                                     qdp_error *err);

static inline int64_t qdp_pq_stream_left(const qdp_pq_stream *s) {
    return s->size - s->made + qdp_bytes_left(&s->ready);
}
/* Fails unless that many bytes are left. */
qdp_status qdp_pq_stream_require(const qdp_pq_stream *s, int64_t bytes, qdp_error *err);

/* Makes at least `bytes` ready, or all that are left. */
qdp_status qdp_pq_stream_fill(qdp_pq_stream *s, int64_t bytes, qdp_error *err);
qdp_status qdp_pq_stream_fill_all(qdp_pq_stream *s, qdp_error *err);
/* As far as it can, this reads or decompresses straight into `out`. */
qdp_status qdp_pq_stream_read(qdp_pq_stream *s, int64_t bytes, void *out, qdp_error *err);
qdp_status qdp_pq_stream_skip(qdp_pq_stream *s, int64_t bytes, qdp_error *err);

/* Whether a stream of the page can skip bytes for less than reading them, and jump to a waypoint. */
static inline bool qdp_pq_stream_can_jump(qdp_codec codec, const qdp_pq_page *page) {
    return !page->is_compressed || codec == QDP_CODEC_SNAPPY;
}
qdp_pq_stream_waypoint qdp_pq_stream_tell(const qdp_pq_stream *s);
/* Moves forward to a waypoint from another stream of the same page. */
qdp_status qdp_pq_stream_jump(qdp_pq_stream *s, qdp_pq_stream_waypoint waypoint, qdp_error *err);

#endif
