/* Takes the whole's blocks in a buffer of its own, and copies the wanted rows of each into one block. */
#include "sources/subset/sieve.h"

#include <string.h>

#include "base/bulk.h"
#include "base/size.h"
#include "sources/stretch.h"
#include "sources/subset/draw.h"

int64_t qdp_sieve_position(const qdp_source *subset, int64_t position) {
    int64_t width = subset->width, number = position / width, row = qdp_draw_find(subset, number);
    bool is_wanted = row < subset->rows && subset->drawn.rows[row] == number;
    return row * width + (is_wanted ? position % width : 0);
}

static qdp_status fail_count(qdp_error *err) {
    return qdp_fail(err, QDP_ERR_DATA, "the input is damaged or has changed: its values are out of place");
}

static qdp_status reserve(qdp_sink *base, qdp_block block, void **memory, qdp_error *err) {
    qdp_sieve *sieve = (qdp_sieve *)base;
    if (block.bytes > QDP_BLOCK_BYTES || block.position < 0) return fail_count(err);
    if (!sieve->buffer) sieve->buffer = qdp_bulk_alloc(QDP_BLOCK_BYTES);
    if (!sieve->buffer) return sieve->status = qdp_fail_alloc(err, QDP_BLOCK_BYTES);
    sieve->block = block;
    *memory = sieve->buffer;
    return QDP_OK;
}

static void copy_wanted(const qdp_sieve *sieve, const char *values, int64_t count, char *out) {
    const int64_t *numbers = sieve->subset->drawn.rows, width = sieve->subset->width;
    size_t size = qdp_block_of(sieve->block.format, 0, 1, sieve->base.value_bytes).bytes;
    int64_t row = sieve->next / width, column = sieve->next % width;
    for (int64_t done = 0, run; done < count; done += run, row++, column = 0) {
        int64_t from = numbers[row] * width + column - sieve->block.position;
        run = qdp_min(width - column, count - done);
        memcpy(out + (size_t)done * size, values + (size_t)from * size, (size_t)run * size);
    }
}

static qdp_status commit(qdp_sink *base, const void *values, int64_t count, qdp_error *err) {
    qdp_sieve *sieve = (qdp_sieve *)base;
    const qdp_block *block = &sieve->block;
    int64_t wanted =
        qdp_min(sieve->end, qdp_sieve_position(sieve->subset, block->position + count)) - sieve->next;
    if (wanted <= 0) return QDP_OK;
    if (count > block->count || qdp_sieve_position(sieve->subset, block->position) > sieve->next)
        return fail_count(err);
    void *out;
    sieve->status = qdp_sink_reserve_as(sieve->outer, block->format, sieve->next, wanted, &out, err);
    if (sieve->status) return sieve->status;
    copy_wanted(sieve, values, wanted, out);
    sieve->next += wanted;
    return sieve->status = qdp_sink_commit(sieve->outer, out, wanted, err);
}

qdp_sieve qdp_sieve_open(const qdp_source *subset, qdp_sink *outer, int64_t first) {
    return (qdp_sieve){.base = {.reserve = reserve,
                                .commit = commit,
                                .value_bytes = outer->value_bytes,
                                .formats = outer->formats & 1U << QDP_BLOCK_NARROW},
                       .subset = subset,
                       .outer = outer,
                       .next = first,
                       .end = subset->rows * subset->width};
}

void qdp_sieve_close(qdp_sieve *sieve) { qdp_bulk_free(sieve->buffer); }

qdp_status qdp_sieve_judge(const qdp_source *subset, int64_t first, int64_t next, qdp_error *err) {
    if (err->row < 0) return err->status;
    int64_t row = qdp_draw_find(subset, err->row);
    if (row >= first && row < subset->rows && subset->drawn.rows[row] == err->row) {
        err->row = row;
        return err->status;
    }
    if (next > first) return QDP_OK;
    /* It stands in the reader's way. */
    qdp_error_prefix(err, "row %" PRId64 ": ", qdp_source_locate(subset->drawn.whole, err->row).row);
    err->row = -1;
    return err->status;
}

static qdp_status scan_here(qdp_sieve *sieve, int64_t first_row, int64_t end_row, qdp_scratch *scratch,
                            qdp_error *err) {
    qdp_scan_request request = {
        .first_row = first_row, .rows = end_row - first_row, .readers = 1, .piece_bytes = 256 * QDP_KIB};
    return qdp_stretch_read_all(sieve->subset->drawn.whole, &request, scratch, &sieve->base, err);
}

qdp_status qdp_sieve_fill(qdp_sieve *sieve, int64_t end, qdp_scratch *scratch, qdp_error *err) {
    const qdp_source *subset = sieve->subset;
    const int64_t *numbers = subset->drawn.rows, width = subset->width;
    sieve->end = end;
    for (bool is_stuck = false; sieve->next < end;) {
        /* Some formats find a bad row before they give those in front of it, so a row may have to go alone.
         */
        int64_t first = sieve->next / width, last = is_stuck ? first : (end - 1) / width;
        qdp_status rc = scan_here(sieve, numbers[first], numbers[last] + 1, scratch, err);
        if (sieve->status) return rc;
        is_stuck = rc == QDP_ERR_DATA && sieve->next / width == first && last > first;
        if (is_stuck) continue;
        if (rc && sieve->next < end) QDP_TRY(qdp_sieve_judge(subset, first, sieve->next / width, err));
        if (!rc && sieve->next < qdp_min(end, (last + 1) * width)) return fail_count(err);
    }
    return QDP_OK;
}
