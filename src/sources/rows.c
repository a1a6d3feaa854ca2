/* A source whose rows come from the caller's callback. */
#include "base/alloc.h"
#include "base/bulk.h"
#include "base/dtype.h"
#include "base/system.h"
#include "sources/callback.h"
#include "sources/formats.h"
#include "sources/runs.h"

typedef struct {
    qdp_source base;
    qdp_row_reader reader;
} row_source;

/* Where the callback names a bad row, it is asked again for the rows before it, which are still to be
 * delivered. Sets *good to the number of rows in the buffer. */
static qdp_status fetch(const qdp_row_reader *reader, int64_t row, int64_t rows, void *buffer, int64_t *good,
                        qdp_error *err) {
    qdp_error told = qdp_callback_error(), again = told;
    qdp_status rc = reader->read(reader->owner, row, rows, buffer, &told);
    *good = rc ? 0 : rows;
    if (rc && told.row > row && told.row < row + rows &&
        !reader->read(reader->owner, row, told.row - row, buffer, &again))
        *good = told.row - row;
    return qdp_callback_result(rc, &told, err);
}

static qdp_status begin(qdp_source *source, const qdp_scan_request *request, void **scan, qdp_error *err) {
    QDP_TRY(qdp_runs_begin(source, request, scan, err));
    qdp_runs *runs = *scan;
    runs->step = qdp_max(runs->step, source->width); /* the callback cannot give part of a row */
    return QDP_OK;
}

static qdp_status read_piece(void *scan, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                             qdp_error *err) {
    const qdp_row_reader *reader = &((row_source *)((qdp_runs *)scan)->source)->reader;
    int64_t count = piece->words[0], width = reader->width, good;
    bool fits = count <= qdp_sink_capacity(sink);
    size_t bytes = (size_t)count * sink->value_bytes;
    void *block;
    if (fits)
        QDP_TRY(qdp_sink_reserve(sink, piece->position, count, &block, err));
    else if (!(block = qdp_scratch_get(scratch, 0, bytes)))
        return qdp_fail_alloc(err, bytes);
    qdp_status rc = fetch(reader, piece->position / width, count / width, block, &good, err);
    if (good)
        QDP_TRY(fits ? qdp_sink_commit(sink, block, good * width, err)
                     : qdp_sink_write(sink, piece->position, block, good * width, err));
    return rc;
}

/* ---- Rows that are stored in chunks: a piece holds whole ones, so that each is unpacked once ---- */

/* The pieces that are being read take about this much, unless one is larger. */
#define HELD_BYTES (256 * QDP_MIB)
#define LARGEST_PIECE QDP_GIB

typedef struct {
    const qdp_row_reader *reader;
    int64_t row, end_row, issued;
    int64_t piece_rows, most_held;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t finished;
} chunk_scan;

enum { ROWS, NUMBER }; /* a piece's words */

static int64_t row_bytes_of(const qdp_row_reader *reader) {
    return reader->width * (int64_t)qdp_dtype_size(reader->dtype);
}

static qdp_status begin_chunks(qdp_source *source, const qdp_scan_request *request, void **out,
                               qdp_error *err) {
    const qdp_row_reader *reader = &((row_source *)source)->reader;
    chunk_scan *scan = *out = qdp_malloc(sizeof *scan);
    if (!scan) return qdp_fail_alloc(err, sizeof *scan);
    int64_t row_bytes = row_bytes_of(reader), chunk_bytes = reader->chunk_rows * row_bytes;
    int64_t rows = reader->chunk_rows * qdp_max(1, request->piece_bytes / chunk_bytes);
    if (chunk_bytes > LARGEST_PIECE) rows = qdp_ceil_div(rows, qdp_ceil_div(chunk_bytes, LARGEST_PIECE));
    *scan = (chunk_scan){.reader = reader,
                         .row = request->first_row,
                         .end_row = request->first_row + request->rows,
                         .piece_rows = rows,
                         .most_held = qdp_max(1, HELD_BYTES / (rows * row_bytes))};
    qdp_mutex_init(&scan->lock);
    qdp_cond_init(&scan->changed);
    return QDP_OK;
}

static qdp_status next_chunks(void *arg, qdp_piece *piece, bool *done, qdp_error *err) {
    (void)err;
    chunk_scan *scan = arg;
    int64_t end = qdp_min(scan->end_row, qdp_round_up(scan->row + 1, scan->piece_rows));
    piece->position = scan->row * scan->reader->width;
    piece->words[ROWS] = end - scan->row;
    piece->words[NUMBER] = scan->issued++;
    *done = end == scan->row;
    scan->row = end;
    return QDP_OK;
}

static qdp_status write_chunks(const qdp_row_reader *reader, const qdp_piece *piece, qdp_sink *sink,
                               qdp_error *err) {
    int64_t bytes = piece->words[ROWS] * row_bytes_of(reader), good;
    void *values = qdp_bulk_alloc((size_t)bytes);
    if (!values) return qdp_fail_alloc(err, bytes);
    qdp_error cause;
    qdp_status fetched =
        fetch(reader, piece->position / reader->width, piece->words[ROWS], values, &good, &cause);
    qdp_status rc = qdp_sink_write(sink, piece->position, values, good * reader->width, err);
    qdp_bulk_free(values);
    return rc || !fetched ? rc : qdp_fail_with(err, &cause);
}

static qdp_status read_chunks(void *arg, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                              qdp_error *err) {
    (void)scratch;
    chunk_scan *scan = arg;
    pthread_mutex_lock(&scan->lock);
    while (piece->words[NUMBER] - scan->finished >= scan->most_held)
        pthread_cond_wait(&scan->changed, &scan->lock);
    pthread_mutex_unlock(&scan->lock);
    qdp_status rc = write_chunks(scan->reader, piece, sink, err);
    pthread_mutex_lock(&scan->lock);
    scan->finished++;
    pthread_cond_broadcast(&scan->changed);
    pthread_mutex_unlock(&scan->lock);
    return rc;
}

static void end_chunks(void *arg) {
    chunk_scan *scan = arg;
    pthread_cond_destroy(&scan->changed);
    pthread_mutex_destroy(&scan->lock);
    free(scan);
}

static qdp_status estimate(qdp_source *source, qdp_cost_subject subject, qdp_cost *cost, qdp_error *err) {
    (void)subject, (void)err;
    const qdp_row_reader *reader = &((row_source *)source)->reader;
    cost->stored = cost->pass = (double)reader->rows * (double)row_bytes_of(reader);
    cost->jump = (double)reader->chunk_rows * (double)row_bytes_of(reader);
    return QDP_OK;
}

static void destroy(qdp_source *source) {
    const qdp_row_reader *reader = &((row_source *)source)->reader;
    if (reader->release) reader->release(reader->owner);
}

static const qdp_source_ops ops = {begin, qdp_runs_next, read_piece, qdp_runs_end, .destroy = destroy};

static const qdp_source_ops chunk_ops = {begin_chunks, next_chunks, read_chunks,
                                         end_chunks,   destroy,     .estimate = estimate};

qdp_status qdp_open_rows(const qdp_row_reader *reader, qdp_source **out, qdp_error *err) {
    bool has_chunks = reader->chunk_rows > 1 && reader->rows > 0 && reader->width > 0;
    qdp_status rc =
        qdp_source_create(has_chunks ? &chunk_ops : &ops, sizeof(row_source), "rows", reader->name, out, err);
    if (rc) {
        if (reader->release) reader->release(reader->owner);
        return rc;
    }
    row_source *self = (row_source *)*out;
    self->reader = *reader;
    self->reader.chunk_rows = qdp_min(reader->chunk_rows, reader->rows);
    self->base.rows = reader->rows;
    self->base.width = reader->width;
    self->base.dtype = reader->dtype;
    return QDP_OK;
}
