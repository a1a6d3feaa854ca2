/* Scans the parts in turn, each as a stretch. A piece's first word is the number of its part. */
#include "sources/many/parts_scan.h"

#include "base/alloc.h"
#include "base/dtype.h"
#include "base/size.h"
#include "sources/file.h"
#include "sources/many/parts.h"
#include "sources/stretch.h"

typedef struct {
    const qdp_parts *parts;
    qdp_scan_request request;
    qdp_part *part;       /* where the next piece comes from */
    qdp_stretch *current; /* of that part, or NULL before it begins */
    int64_t position, end_row;
} parts_scan;

qdp_status qdp_parts_scan_begin(qdp_source *source, const qdp_scan_request *request, void **out,
                                qdp_error *err) {
    const qdp_parts *parts = (qdp_parts *)source;
    parts_scan *scan = *out = qdp_malloc(sizeof *scan);
    if (!scan) return qdp_fail_alloc(err, sizeof *scan);
    *scan = (parts_scan){.parts = parts,
                         .request = *request,
                         .part = &parts->parts[qdp_parts_find(parts, request->first_row)],
                         .position = request->first_row * source->width,
                         .end_row = request->rows < 0 ? INT64_MAX : request->first_row + request->rows};
    return QDP_OK;
}

/* Begins the next part that has rows to give. At the end, scan->current stays NULL. */
static qdp_status begin_part(parts_scan *scan, qdp_error *err) {
    int64_t width = scan->parts->base.width, row = width ? scan->position / width : scan->end_row;
    while (row < scan->end_row && scan->part->source && qdp_part_is_empty(scan->part->source))
        (++scan->part)->first_row = row;
    qdp_source *source = scan->part->source;
    if (row >= scan->end_row || !source) return QDP_OK;

    qdp_scan_request request = scan->request;
    int64_t rows = source->rows;
    request.first_row = row - scan->part->first_row;
    request.rows = rows < 0 ? -1 : qdp_min(rows - request.first_row, scan->end_row - row);
    return qdp_part_failed(scan->part, qdp_stretch_begin(source, &request, &scan->current, err), err);
}

/* Sets piece->object, or else ends the current part. */
static qdp_status next_in_part(parts_scan *scan, qdp_piece *piece, qdp_error *err) {
    int64_t width = scan->parts->base.width;
    piece->position = scan->position - scan->part->first_row * width;
    piece->words[0] = scan->part - scan->parts->parts;
    qdp_status rc = qdp_stretch_next(&scan->current, piece, err);
    scan->position = scan->part->first_row * width + piece->position;
    if (rc || piece->object) return qdp_part_failed(scan->part, rc, err);
    scan->part++;
    if (scan->request.rows < 0) scan->part->first_row = scan->position / width;
    return QDP_OK;
}

qdp_status qdp_parts_scan_next(void *opaque, qdp_piece *piece, bool *done, qdp_error *err) {
    parts_scan *scan = opaque;
    qdp_status rc = QDP_OK;
    piece->object = NULL;
    *done = false;
    while (!rc && !piece->object && !*done) {
        if (scan->current)
            rc = next_in_part(scan, piece, err);
        else if (!(rc = begin_part(scan, err)))
            *done = !scan->current;
    }
    piece->position = scan->position;
    return rc;
}

/* What a part writes to: it moves positions to the whole's, and converts values to the whole's type. */
typedef struct {
    qdp_sink base;
    qdp_sink *whole;
    int64_t shift;
    qdp_status status; /* a failure of the whole's sink is not the part's */
    qdp_dtype from, to;
    qdp_scratch *scratch;
    int64_t position;
} part_sink;

static qdp_status reserve(qdp_sink *base, qdp_block block, void **memory, qdp_error *err) {
    part_sink *sink = (part_sink *)base;
    block.position += sink->shift;
    sink->position = block.position;
    if (sink->from == sink->to) return sink->status = sink->whole->reserve(sink->whole, block, memory, err);
    /* Parts within parts may convert twice, to float64 and then to complex128: each has its own half. */
    char *halves = qdp_scratch_get(sink->scratch, QDP_SCRATCH_ADAPTER, 2 * QDP_BLOCK_BYTES);
    if (!halves) return qdp_fail_alloc(err, 2 * QDP_BLOCK_BYTES);
    *memory = halves + (sink->to == QDP_FLOAT64 ? 0 : QDP_BLOCK_BYTES);
    return QDP_OK;
}

static qdp_status commit_converted(const part_sink *sink, const char *values, int64_t count, qdp_error *err) {
    int64_t size = (int64_t)sink->base.value_bytes;
    for (int64_t done = 0, run; done < count; done += run) {
        void *block;
        run = qdp_min(count - done, qdp_sink_capacity(sink->whole));
        QDP_TRY(qdp_sink_reserve(sink->whole, sink->position + done, run, &block, err));
        qdp_convert(sink->from, values + done * size, size, run, sink->to, block);
        QDP_TRY(qdp_sink_commit(sink->whole, block, run, err));
    }
    return QDP_OK;
}

static qdp_status commit(qdp_sink *base, const void *values, int64_t count, qdp_error *err) {
    part_sink *sink = (part_sink *)base;
    return sink->status = sink->from != sink->to ? commit_converted(sink, values, count, err)
                                                 : qdp_sink_commit(sink->whole, values, count, err);
}

static qdp_status read_piece(const qdp_parts *parts, const qdp_piece *piece, qdp_scratch *scratch,
                             qdp_sink *whole_sink, qdp_error *err) {
    const qdp_source *whole = &parts->base;
    const qdp_part *part = &parts->parts[piece->words[0]];
    part_sink sink = {.base = {reserve, commit, qdp_dtype_size(part->source->dtype),
                               part->source->dtype == whole->dtype ? whole_sink->formats : 0},
                      .whole = whole_sink,
                      .shift = part->first_row * whole->width,
                      .from = part->source->dtype,
                      .to = whole->dtype,
                      .scratch = scratch};
    qdp_status rc = qdp_stretch_read(piece, scratch, &sink.base, err);
    return sink.status ? rc : qdp_part_failed(part, rc, err);
}

qdp_status qdp_parts_scan_read(void *opaque, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                               qdp_error *err) {
    const parts_scan *scan = opaque;
    qdp_file_begin_reads();
    qdp_status rc = read_piece(scan->parts, piece, scratch, sink, err);
    qdp_file_end_reads();
    return rc;
}

void qdp_parts_scan_end(void *opaque) {
    parts_scan *scan = opaque;
    qdp_stretch_release(scan->current);
    free(scan);
}
