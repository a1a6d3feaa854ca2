/* Hands out a scan's pieces in order, checks what they write, and keeps the earliest failure. */
#include "sources/reading.h"

#include "base/abandon.h"
#include "base/size.h"
#include "base/system.h"
#include "base/trace.h"

/* Less than this is not worth a thread, and a piece beyond the larger size leaves the cache. */
#define SMALL_PIECE (256 * QDP_KIB)
#define LARGE_PIECE QDP_MIB

qdp_status qdp_reading_begin(qdp_reading *reading, qdp_source *source, int64_t first_row, int64_t rows,
                             int readers, qdp_error *err) {
    int64_t bytes = rows < 0 ? INT64_MAX : rows * qdp_source_row_bytes(source);
    readers = (int)qdp_clamp(bytes / SMALL_PIECE, 1, readers);
    qdp_scan_request request = {first_row, rows, readers,
                                qdp_clamp(bytes / readers / 2, SMALL_PIECE, LARGE_PIECE)};
    *reading = (qdp_reading){.source = source, .readers = readers, .failed_piece = INT64_MAX};
    reading->is_small = bytes < 2 * SMALL_PIECE;
    reading->start = first_row * source->width;
    reading->bound = reading->end = rows < 0 ? INT64_MAX : (first_row + rows) * source->width;
    reading->wanted = reading->end;
    QDP_TRY(source->ops->scan_begin(source, &request, &reading->scan, err));
    qdp_mutex_init(&reading->order);
    qdp_mutex_init(&reading->lock);
    return QDP_OK;
}

/* Values from `cut` on are lost. The failure of the earliest piece is the one to report. */
static void record_failure(qdp_reading *reading, int64_t piece, int64_t cut, const qdp_error *err) {
    if (err->row >= 0) cut = qdp_min(cut, err->row * reading->source->width);
    pthread_mutex_lock(&reading->lock);
    bool is_echo = err->status == QDP_ERR_INTERRUPTED && reading->failed_piece != INT64_MAX;
    if (piece < reading->failed_piece && !is_echo) {
        reading->failed_piece = piece;
        reading->error = *err;
    }
    reading->end = qdp_clamp(cut, reading->start, reading->end);
    reading->wanted = reading->end;
    reading->closed = true;
    pthread_mutex_unlock(&reading->lock);
    if (reading->on_stop) reading->on_stop(reading->on_stop_arg);
}

void qdp_reading_cancel(qdp_reading *reading) {
    qdp_error err;
    (void)qdp_fail_interrupted(&err);
    record_failure(reading, -1, reading->start, &err);
    reading->cancelled = true;
}

/* Holds a format to its contract, whatever a damaged file makes it believe, and notes how far it got. */
typedef struct {
    qdp_sink base;
    qdp_sink *outer;
    qdp_reading *reading;
    int64_t position, room;
} checked_sink;

static qdp_status fail_count(qdp_error *err) {
    return qdp_fail(err, QDP_ERR_DATA,
                    "the input is damaged or has changed: it holds more or fewer values "
                    "than it declares");
}

static qdp_status reserve(qdp_sink *base, qdp_block block, void **memory, qdp_error *err) {
    checked_sink *sink = (checked_sink *)base;
    int64_t position = block.position, count = block.count, left = sink->reading->bound - position;
    if (position < sink->reading->start || block.bytes > QDP_BLOCK_BYTES || left < count)
        return fail_count(err);
    if (sink->reading->closed && position >= sink->reading->wanted) return qdp_fail_interrupted(err);
    sink->position = position;
    sink->room = count;
    return sink->outer->reserve(sink->outer, block, memory, err);
}

static qdp_status commit(qdp_sink *base, const void *values, int64_t count, qdp_error *err) {
    checked_sink *sink = (checked_sink *)base;
    if (count < 0 || count > sink->room) return fail_count(err);
    QDP_TRY(qdp_sink_commit(sink->outer, values, count, err));
    sink->position += count;
    sink->room = 0;
    atomic_fetch_add_explicit(&sink->reading->written, count, memory_order_relaxed);
    return QDP_OK;
}

/* Returns the piece's number, or -1 if there are no more. */
static int64_t take_piece(qdp_reading *reading, qdp_piece *piece) {
    int64_t index = -1;
    qdp_mutex_lock(&reading->order);
    if (!reading->closed) {
        qdp_error err;
        bool done = false;
        index = reading->issued++;
        *piece = (qdp_piece){0};
        if (reading->source->ops->scan_next(reading->scan, piece, &done, &err)) {
            record_failure(reading, index, piece->position, &err);
            index = -1;
        } else if (done) {
            pthread_mutex_lock(&reading->lock);
            if (reading->bound == INT64_MAX) reading->end = qdp_min(reading->end, piece->position);
            reading->closed = true;
            pthread_mutex_unlock(&reading->lock);
            index = -1;
        }
    }
    pthread_mutex_unlock(&reading->order);
    return index;
}

void qdp_reading_work(qdp_reading *reading, qdp_sink *sink, qdp_scratch *scratch) {
    qdp_piece piece;
    qdp_error err;
    qdp_errand errand;
    qdp_errand_begin(&errand, &reading->cancelled);
    for (int64_t index; (index = take_piece(reading, &piece)) >= 0;) {
        checked_sink checked = {
            {reserve, commit, sink->value_bytes, sink->formats}, sink, reading, piece.position, 0};
        qdp_trace_begin("qdp read");
        qdp_status rc = reading->source->ops->scan_read(reading->scan, &piece, scratch, &checked.base, &err);
        qdp_trace_end();
        if (rc) record_failure(reading, index, checked.position, &err);
    }
    qdp_errand_end(&errand);
}

qdp_status qdp_reading_verdict(qdp_reading *reading, int64_t *end, qdp_error *err) {
    pthread_mutex_lock(&reading->lock);
    qdp_status rc = reading->failed_piece == INT64_MAX ? QDP_OK : qdp_fail_with(err, &reading->error);
    *end = reading->end;
    if (!rc && reading->written != reading->end - reading->start) {
        *end = reading->start;
        rc = fail_count(err);
    }
    pthread_mutex_unlock(&reading->lock);
    return rc;
}

void qdp_reading_end(qdp_reading *reading) {
    reading->source->ops->scan_end(reading->scan);
    pthread_mutex_destroy(&reading->order);
    pthread_mutex_destroy(&reading->lock);
}
