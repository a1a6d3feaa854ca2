/* A piece is a block, which one thread scans from the other source straight into the sink. */
#include "pipeline/loader/pockets.h"

#include "base/alloc.h"
#include "sources/formats.h"
#include "sources/reading.h"

enum { FIRST_ROW, ROWS }; /* a piece's words, in the other source */

typedef struct {
    qdp_source base;
    qdp_source *source;
    const qdp_order *order;
    int64_t first_place;
} pockets;

typedef struct {
    const pockets *self;
    int64_t row, end;
} scan;

static qdp_status begin(qdp_source *source, const qdp_scan_request *request, void **out, qdp_error *err) {
    scan *s = *out = qdp_malloc(sizeof *s);
    if (!s) return qdp_fail_alloc(err, sizeof *s);
    *s = (scan){
        .self = (pockets *)source, .row = request->first_row, .end = request->first_row + request->rows};
    return QDP_OK;
}

static qdp_status next(void *arg, qdp_piece *piece, bool *done, qdp_error *err) {
    (void)err;
    scan *s = arg;
    piece->position = s->row * s->self->base.width;
    *done = s->row == s->end;
    if (*done) return QDP_OK;
    int64_t place = s->self->first_place + s->row;
    qdp_shuffle_tranche tranche = qdp_order_tranche_at(s->self->order, place);
    qdp_interval rows = qdp_order_rows(s->self->order, &tranche, place - tranche.places.first);
    piece->words[FIRST_ROW] = rows.first;
    piece->words[ROWS] = qdp_min(rows.count, s->end - s->row);
    s->row += piece->words[ROWS];
    return QDP_OK;
}

static qdp_status read_piece(void *arg, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                             qdp_error *err) {
    qdp_source *source = ((scan *)arg)->self->source;
    qdp_shifted_sink shifted =
        qdp_sink_shift(sink, piece->position - piece->words[FIRST_ROW] * source->width);
    qdp_status rc =
        qdp_scan_here(source, piece->words[FIRST_ROW], piece->words[ROWS], scratch, &shifted.base, err);
    if (rc) err->row = -1;
    return rc;
}

static void destroy(qdp_source *source) { qdp_source_destroy(((pockets *)source)->source); }

static const qdp_source_ops ops = {
    .scan_begin = begin, .scan_next = next, .scan_read = read_piece, .scan_end = free, .destroy = destroy};

qdp_status qdp_open_pockets(qdp_source *source, const qdp_order *order, qdp_interval places, qdp_source **out,
                            qdp_error *err) {
    if (!qdp_order_starts_at_random(order))
        return qdp_open_slice(source, places.first, places.count, out, err);
    QDP_TRY(qdp_source_create(&ops, sizeof(pockets), source->format, source->name, out, err));
    pockets *self = (pockets *)*out;
    self->base.rows = places.count;
    self->base.width = source->width;
    self->base.dtype = source->dtype;
    self->source = qdp_source_retain(source);
    self->order = order;
    self->first_place = places.first;
    return QDP_OK;
}
