/* Cuts a table's batches into pieces: a large batch into many, and many small batches into one.
 *
 * A compressed buffer can only be unpacked whole. So that readers do not all queue for the same one, the
 * buffers of large compressed batches are handed out first, as pieces that write nothing, a few batches
 * ahead. */
#include "sources/arrow/scan.h"

#include "base/alloc.h"
#include "base/size.h"
#include "sources/arrow/piece.h"

enum { MOST_AHEAD = 32 };
#define AHEAD_BYTES (64 * QDP_MIB)
#define MOST_TILE_BYTES (8 * QDP_MIB)
#define GOOD_READ_BYTES (8 * QDP_KIB)
#define REMOTE_TILE_BYTES (64 * QDP_MIB)
#define REMOTE_TILE_ROWS (64 * QDP_KIB)

typedef struct {
    qdp_arrow_table *table;
    int64_t next, end; /* positions */
    int64_t piece_values, value_bytes;
    int most_queued;
    /* The batches from the one that holds `next` on. */
    qdp_arrow_batch *queue[MOST_AHEAD];
    int queued;
    size_t unpacked;  /* how many buffers of the newest are handed out */
    int64_t next_row; /* after the newest */
} arrow_scan;

/* A piece's words. With no buffers, its object is a qdp_arrow_piece, and otherwise their batch. */
enum { FIRST_BUFFER, BUFFER_COUNT };

static int64_t choose_piece_values(const qdp_arrow_table *table, const qdp_scan_request *request,
                                   int64_t size) {
    int64_t width = qdp_max(table->base.width, 1), row_bytes = width * size;
    int64_t bytes = qdp_clamp(request->piece_bytes, size, QDP_BLOCK_BYTES);
    if (row_bytes > (int64_t)QDP_BLOCK_BYTES) return bytes / size;
    int64_t rows = qdp_max(bytes / row_bytes, 1);
    if (qdp_arrow_is_tiled(table)) {
        /* Each column costs a read, so the tile grows until the reads are long or the readers lack work. */
        int64_t wanted =
            qdp_min((table->file ? GOOD_READ_BYTES : QDP_KIB) / size, MOST_TILE_BYTES / row_bytes);
        if (request->rows > 0) wanted = qdp_min(wanted, qdp_ceil_div(request->rows, request->readers));
        rows = qdp_max(rows, wanted);
    }
    return rows * width;
}

qdp_status qdp_arrow_scan_begin(qdp_source *source, const qdp_scan_request *request, void **out,
                                qdp_error *err) {
    arrow_scan *scan = *out = qdp_calloc(1, sizeof *scan);
    if (!scan) return qdp_fail_alloc(err, sizeof *scan);
    scan->table = (qdp_arrow_table *)source;
    scan->next_row = request->first_row;
    scan->next = request->first_row * source->width;
    scan->end = request->rows < 0 ? INT64_MAX : scan->next + request->rows * source->width;
    scan->value_bytes = (int64_t)qdp_dtype_size(source->dtype);
    scan->piece_values = choose_piece_values(scan->table, request, scan->value_bytes);
    scan->most_queued = (int)qdp_clamp(request->readers, 1, MOST_AHEAD);
    return QDP_OK;
}

static int64_t position_of(const arrow_scan *scan, int64_t row) { return row * scan->table->base.width; }

static bool is_large_and_compressed(const arrow_scan *scan, const qdp_arrow_batch *batch) {
    return batch->codec && position_of(scan, batch->rows) > scan->piece_values;
}

/* Queues the next batch of the request, if there is one. */
static qdp_status fetch(arrow_scan *scan, qdp_error *err) {
    qdp_arrow_batch *batch;
    if (position_of(scan, scan->next_row) >= scan->end) return QDP_OK;
    QDP_TRY(qdp_arrow_table_take(scan->table, QDP_ARROW_FOR_VALUES, scan->next_row, &batch, err));
    if (!batch) {
        scan->end = position_of(scan, scan->next_row);
        return QDP_OK;
    }
    scan->queue[scan->queued++] = batch;
    scan->next_row = batch->first_row + batch->rows;
    scan->unpacked = is_large_and_compressed(scan, batch) ? 0 : batch->buffer_count;
    return QDP_OK;
}

/* A failure is left for when the scan gets there, and fetches again. */
static bool try_fetch(arrow_scan *scan) {
    int before = scan->queued;
    return fetch(scan, NULL) == QDP_OK && scan->queued > before;
}

static bool should_look_ahead(const arrow_scan *scan) {
    const qdp_arrow_batch *newest = scan->queue[scan->queued - 1];
    int64_t values = position_of(scan, scan->next_row + newest->rows - scan->queue[0]->first_row);
    return scan->queued < scan->most_queued && is_large_and_compressed(scan, newest) &&
           values <= AHEAD_BYTES / scan->value_bytes;
}

static bool next_buffers(arrow_scan *scan, qdp_piece *piece) {
    while (scan->unpacked == scan->queue[scan->queued - 1]->buffer_count)
        if (!should_look_ahead(scan) || !try_fetch(scan)) return false;
    qdp_arrow_batch *batch = scan->queue[scan->queued - 1];
    piece->object = qdp_arrow_batch_retain(batch);
    piece->words[FIRST_BUFFER] = (int64_t)scan->unpacked;
    for (int64_t bytes = 0; scan->unpacked < batch->buffer_count && bytes < 128 * QDP_KIB; scan->unpacked++)
        bytes += batch->buffers[scan->unpacked].stored_bytes;
    piece->words[BUFFER_COUNT] = (int64_t)scan->unpacked - piece->words[FIRST_BUFFER];
    return true;
}

/* The values of the request that the oldest batch still holds. */
static int64_t values_left(const arrow_scan *scan) {
    return qdp_min(position_of(scan, scan->queue[0]->first_row + scan->queue[0]->rows), scan->end) -
           scan->next;
}

static void add_values(arrow_scan *scan, qdp_arrow_piece *piece, int64_t count) {
    qdp_arrow_batch *batch = scan->queue[0];
    piece->batches[piece->batch_count++] = qdp_arrow_batch_retain(batch);
    piece->count += count;
    scan->next += count;
    if (values_left(scan) > 0) return;
    qdp_arrow_table_leave(scan->table, QDP_ARROW_FOR_VALUES, batch, scan->next / scan->table->base.width);
    memmove(scan->queue, scan->queue + 1, (size_t)--scan->queued * sizeof *scan->queue);
}

/* A short read of a remote file fetches a whole page, so tiles that take each column from there are larger.
 */
static int64_t count_first_values(const arrow_scan *scan) {
    const qdp_arrow_table *table = scan->table;
    if (!table->file || !qdp_file_is_remote(table->file) || scan->queue[0]->codec ||
        !qdp_arrow_is_tiled(table))
        return qdp_min(values_left(scan), scan->piece_values);
    int64_t width = table->base.width, rows = values_left(scan) / width;
    int64_t most_rows = qdp_min(REMOTE_TILE_ROWS, REMOTE_TILE_BYTES / (width * scan->value_bytes));
    return qdp_ceil_div(rows, qdp_ceil_div(rows, most_rows)) * width;
}

static qdp_status next_values(arrow_scan *scan, qdp_piece *piece, qdp_error *err) {
    qdp_arrow_piece *values = piece->object = qdp_malloc(sizeof *values);
    if (!values) return qdp_fail_alloc(err, sizeof *values);
    values->position = scan->next;
    values->count = 0;
    values->batch_count = 0;
    piece->words[BUFFER_COUNT] = 0;
    add_values(scan, values, count_first_values(scan));
    while (values->count < scan->piece_values / 2 && values->batch_count < QDP_ARROW_PIECE_BATCHES &&
           (scan->queued || try_fetch(scan)) && values->count + values_left(scan) <= scan->piece_values)
        add_values(scan, values, values_left(scan));
    return QDP_OK;
}

qdp_status qdp_arrow_scan_next(void *opaque, qdp_piece *piece, bool *done, qdp_error *err) {
    arrow_scan *scan = opaque;
    piece->position = scan->next;
    if (!scan->queued) QDP_TRY(fetch(scan, err));
    if ((*done = !scan->queued) || next_buffers(scan, piece)) return QDP_OK;
    return next_values(scan, piece, err);
}

qdp_status qdp_arrow_scan_read(void *opaque, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                               qdp_error *err) {
    const qdp_arrow_table *table = ((arrow_scan *)opaque)->table;
    if (piece->words[BUFFER_COUNT]) {
        qdp_arrow_batch *batch = piece->object;
        qdp_arrow_reader reader = {.file = table->file, .scratch = scratch};
        /* The piece that needs a buffer that fails here tries again, and reports it in its place. */
        for (int64_t i = 0; i < piece->words[BUFFER_COUNT]; i++)
            (void)qdp_arrow_unpack(&reader, &batch->buffers[piece->words[FIRST_BUFFER] + i], NULL);
        qdp_arrow_batch_release(batch);
        return QDP_OK;
    }
    qdp_arrow_piece *values = piece->object;
    qdp_status rc = qdp_arrow_piece_write(table, values, scratch, sink, err);
    for (size_t i = 0; i < values->batch_count; i++) qdp_arrow_batch_release(values->batches[i]);
    free(values);
    return rc;
}

void qdp_arrow_scan_end(void *opaque) {
    arrow_scan *scan = opaque;
    for (int i = 0; i < scan->queued; i++) qdp_arrow_batch_release(scan->queue[i]);
    free(scan);
}
