/* Serves a block from the whole source in memory, from a sweep, or by a read of its own. */
#include "pipeline/loader/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "base/bulk.h"
#include "base/dtype.h"
#include "sources/reading.h"

/* No more than a reader takes for one page. */
#define SMALL_SOURCE_BYTES QDP_MIB

void qdp_shuffle_buffer_clear(qdp_shuffle_buffer *buffer) {
    qdp_bulk_free(buffer->values);
    qdp_bulk_free(buffer->whole);
    buffer->values = buffer->whole = NULL;
    buffer->is_full = false;
}

bool qdp_blocks_reads_whole(const qdp_source *source) {
    return source->ops->estimate && source->rows * qdp_source_row_bytes(source) <= SMALL_SOURCE_BYTES;
}

/* Each reader's rows are one block, which is read once. */
static bool is_one_block(const qdp_order *order) { return !qdp_order_starts_at_random(order); }

bool qdp_blocks_are_swept(const qdp_blocks *blocks) {
    const qdp_order *order = blocks->order;
    if (is_one_block(order)) return false;
    if (qdp_blocks_reads_whole(blocks->source)) return true;
    int64_t gap_rows = (order->rows - qdp_order_pockets(order)) / order->stratum_count;
    return order->stratum_count < qdp_min(QDP_LEAST_STRATA, order->most_strata) ||
           gap_rows < blocks->jump_rows;
}

void qdp_blocks_close(qdp_blocks *blocks) {
    qdp_sweep_end(blocks->sweep);
    blocks->sweep = NULL;
}

static int is_stopping(void *buffer, int64_t rows_done, int64_t rows_total) {
    (void)rows_done;
    (void)rows_total;
    return ((qdp_shuffle_buffer *)buffer)->stopping;
}

static bool copy_from_whole(qdp_blocks *blocks, qdp_interval rows, qdp_progress *progress, void *values) {
    qdp_source *source = blocks->source;
    qdp_shuffle_buffer *buffer = blocks->buffer;
    int64_t row_bytes = qdp_source_row_bytes(source);
    if (!buffer->whole && !blocks->has_tried_whole) {
        qdp_error ignored;
        char *whole = qdp_bulk_alloc((size_t)(source->rows * row_bytes));
        blocks->has_tried_whole = true;
        if (whole && !qdp_read_rows(source, 0, source->rows, blocks->workers, progress, whole, &ignored))
            buffer->whole = whole;
        else
            qdp_bulk_free(whole);
    }
    if (buffer->whole)
        memcpy(values, buffer->whole + rows.first * row_bytes, (size_t)(rows.count * row_bytes));
    return buffer->whole != NULL;
}

static bool take_from_sweep(qdp_blocks *blocks, qdp_interval rows, qdp_progress *progress, void *values) {
    qdp_interval left = blocks->sweep ? qdp_sweep_left(blocks->sweep) : (qdp_interval){0};
    if (rows.first < left.first || qdp_interval_end(rows) > qdp_interval_end(left)) {
        qdp_blocks_close(blocks);
        if (blocks->sweep_end == qdp_interval_end(rows)) return false; /* there is nothing to share it with */
        blocks->sweep =
            qdp_sweep_begin(blocks->source, (qdp_interval){rows.first, blocks->sweep_end - rows.first},
                            blocks->workers, blocks->threads);
        if (!blocks->sweep) return false;
    }
    bool is_taken = !qdp_sweep_take(blocks->sweep, rows, progress, values, NULL);
    if (!is_taken || qdp_sweep_left(blocks->sweep).count == 0) qdp_blocks_close(blocks);
    return is_taken;
}

qdp_status qdp_blocks_read(qdp_blocks *blocks, qdp_interval rows, qdp_scratch *scratch, void *values,
                           qdp_error *err) {
    qdp_progress progress = {.fn = is_stopping, .arg = blocks->buffer};
    if (blocks->buffer->stopping) return qdp_fail_interrupted(err);
    if (qdp_blocks_are_swept(blocks)) {
        bool is_read = qdp_blocks_reads_whole(blocks->source)
                           ? copy_from_whole(blocks, rows, &progress, values)
                           : take_from_sweep(blocks, rows, &progress, values);
        if (is_read) return QDP_OK;
        if (blocks->buffer->stopping) return qdp_fail_interrupted(err);
    } else if (!is_one_block(blocks->order)) { /* the other readers are busy with the other blocks */
        return qdp_read_rows_here(blocks->source, rows.first, rows.count, scratch, values, err);
    }
    return qdp_read_rows(blocks->source, rows.first, rows.count, blocks->workers, &progress, values, err);
}

/* A block, or either part of one that wraps around its stratum. */
typedef struct {
    qdp_interval rows;
    int64_t pocket;
} run;

static int compare_runs(const void *a, const void *b) {
    int64_t x = ((const run *)a)->rows.first, y = ((const run *)b)->rows.first;
    return (x > y) - (x < y);
}

/* Where a sweep that begins with runs[first] should end. */
static int64_t find_sweep_end(const qdp_blocks *blocks, const qdp_fill *fill, const run *runs, int first,
                              int count) {
    const qdp_order *order = blocks->order;
    if (order->stratum_count == 1) {
        int64_t places = qdp_interval_end(order->places) - fill->tranche.places.first - runs[first].pocket;
        return qdp_min(order->rows, runs[first].rows.first + places);
    }
    int64_t end = qdp_interval_end(runs[first].rows);
    for (int i = first + 1; i < count && runs[i].rows.first - end <= blocks->jump_rows; i++)
        end = qdp_interval_end(runs[i].rows);
    return end;
}

void qdp_blocks_fill(qdp_blocks *blocks, qdp_fill *fill, int64_t part, qdp_scratch *scratch) {
    if (!qdp_blocks_are_swept(blocks)) {
        qdp_fill_part(fill, part, fill->tranche.blocks, scratch);
        return;
    }
    run runs[2 * QDP_MAX_STRATA];
    int count = 0;
    for (int64_t pocket = 0; pocket < fill->tranche.places.count; pocket += runs[count++].rows.count)
        runs[count] = (run){qdp_order_rows(fill->order, &fill->tranche, pocket), pocket};
    if (blocks->order->stratum_count > 1) qsort(runs, (size_t)count, sizeof *runs, compare_runs);
    for (int i = 0; i < count; i++) {
        blocks->sweep_end = find_sweep_end(blocks, fill, runs, i, count);
        if (!qdp_fill_pockets(fill, (qdp_interval){runs[i].pocket, runs[i].rows.count}, scratch)) break;
    }
}
