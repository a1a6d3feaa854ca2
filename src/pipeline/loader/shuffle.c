/* Pieces are of two kinds: one fills a part of a tranche, the other gathers rows from a tranche. Tranches
 * take turns in the order's trays, and a piece waits for its tray, which only earlier pieces can be holding
 * up.
 */
#include "pipeline/loader/shuffle.h"

#include "base/alloc.h"
#include "base/bulk.h"
#include "base/system.h"

enum { MOST_TRAYS = 2, GATHER_ROWS = 64 };
enum { TRANCHE, BLOCK, PLACE, ROWS }; /* a piece's words; ROWS is 0 for one that fills */

typedef struct {
    qdp_source base;
    qdp_source *source;
    qdp_order order;
    int64_t first_place;
    int64_t row_bytes;
    qdp_shuffle_buffer *buffer;
    qdp_blocks blocks; /* for a scan to copy */
    /* A reader that could not go on past a bad row fails an earlier place than that row's own. */
    _Atomic int64_t blamed_place, blamed_row;
} shuffled;

typedef struct {
    const shuffled *self;
    qdp_blocks *blocks;
    qdp_fill fill;
    char *values;
    int64_t blocks_left, rows_left; /* to fill, and to gather */
} tray;

typedef struct {
    shuffled *self;
    int64_t from, end, piece_rows;
    bool needs_filling, is_swept;
    qdp_blocks blocks;
    /* What scan_next hands out next. */
    int64_t place, tranche, block;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    tray trays[MOST_TRAYS];
    int64_t swept; /* the tranche whose turn it is */
} scan;

static qdp_status read_block(void *arg, int64_t pocket, qdp_interval rows, qdp_scratch *scratch,
                             int64_t *good, qdp_error *err) {
    const tray *t = arg;
    qdp_status rc = qdp_blocks_read(t->blocks, rows, scratch, t->values + pocket * t->self->row_bytes, err);
    if (rc) *good = qdp_clamp(err->row - rows.first, 0, rows.count - 1);
    return rc;
}

static int64_t count_parts(const scan *s, const qdp_shuffle_tranche *tranche) {
    return s->is_swept ? 1 : tranche->blocks;
}

static void assign_tray(scan *s, int64_t tranche) {
    const shuffled *self = s->self;
    int64_t turn = tranche % self->order.trays;
    tray *t = &s->trays[turn];
    if (tranche >= self->order.tranche_count) return;
    qdp_fill_init(&t->fill, &self->order, tranche, s->from, read_block, t, &s->lock);
    t->self = self;
    t->blocks = &s->blocks;
    if (self->buffer->values)
        t->values = self->buffer->values + turn * qdp_order_pockets(&self->order) * self->row_bytes;
    t->blocks_left = s->needs_filling ? count_parts(s, &t->fill.tranche) : 0;
    t->rows_left = qdp_interval_end(t->fill.tranche.places) - t->fill.from;
}

static qdp_status allocate_buffer(const shuffled *self, qdp_error *err) {
    int64_t rows = qdp_min(self->order.tranche_count, self->order.trays) * qdp_order_pockets(&self->order);
    size_t bytes = (size_t)(rows * self->row_bytes);
    if (!self->buffer->values) self->buffer->values = qdp_bulk_alloc(bytes);
    if (self->buffer->values) return QDP_OK;
    return qdp_fail(err, QDP_ERR_MEMORY, "cannot allocate %zu bytes to shuffle in; lower shuffle_bytes",
                    bytes);
}

static qdp_status begin(qdp_source *source, const qdp_scan_request *request, void **out, qdp_error *err) {
    shuffled *self = (shuffled *)source;
    bool needs_filling = self->order.kind != QDP_ORDER_IN_PLACE && !self->buffer->is_full;
    if (needs_filling) QDP_TRY(allocate_buffer(self, err));
    scan *s = *out = qdp_calloc(1, sizeof *s);
    if (!s) return qdp_fail_alloc(err, sizeof *s);
    s->self = self;
    s->needs_filling = needs_filling;
    s->blocks = self->blocks;
    s->is_swept = needs_filling && qdp_blocks_are_swept(&s->blocks);
    s->place = s->from = self->first_place + request->first_row;
    s->end = s->from + request->rows;
    s->piece_rows = qdp_max(1, request->piece_bytes / self->row_bytes);
    s->swept = s->tranche = qdp_order_tranche_at(&self->order, s->from).index;
    qdp_mutex_init(&s->lock);
    qdp_cond_init(&s->changed);
    for (int i = 0; i < self->order.trays; i++) assign_tray(s, s->tranche + i);
    return QDP_OK;
}

/* A tranche's blocks are spread over the first half of the tranche before it, so that no batch waits for all
 * of them. Returns false if none is due. */
static bool next_block(scan *s, const qdp_shuffle_tranche *current, qdp_piece *piece) {
    const qdp_order *order = &s->self->order;
    if (!s->needs_filling || s->tranche >= current->index + order->trays ||
        s->tranche == order->tranche_count)
        return false;
    qdp_shuffle_tranche tranche = qdp_order_tranche(order, s->tranche);
    int64_t parts = count_parts(s, &tranche);
    int64_t due = current->places.first + qdp_even_share(current->places.count / 2, parts, s->block).first;
    if (s->tranche > current->index && (s->place < due || tranche.places.first >= s->end)) return false;
    piece->words[TRANCHE] = s->tranche;
    piece->words[BLOCK] = s->block;
    piece->words[ROWS] = 0;
    s->block = (s->block + 1) % parts;
    s->tranche += s->block == 0;
    return true;
}

static qdp_status next(void *arg, qdp_piece *piece, bool *done, qdp_error *err) {
    (void)err;
    scan *s = arg;
    piece->position = (s->place - s->self->first_place) * s->self->base.width;
    if ((*done = s->place == s->end)) return QDP_OK;
    qdp_shuffle_tranche tranche = qdp_order_tranche_at(&s->self->order, s->place);
    if (next_block(s, &tranche, piece)) return QDP_OK;
    piece->words[TRANCHE] = tranche.index;
    piece->words[PLACE] = s->place;
    piece->words[ROWS] = qdp_min(s->piece_rows, qdp_min(s->end, qdp_interval_end(tranche.places)) - s->place);
    s->place += piece->words[ROWS];
    return QDP_OK;
}

/* Copies `count` values, from value number `offset` of the row at a place of the tranche on. */
static void gather(const qdp_memory *memory, const qdp_shuffle_tranche *tranche, int64_t place,
                   int64_t offset, int64_t count, char *out) {
    const qdp_view *view = &memory->view;
    const char *data = memory->data;
    int64_t size = (int64_t)qdp_dtype_size(view->dtype), pockets[GATHER_ROWS];
    bool packed = qdp_view_rows_are_packed(view);
    while (count > 0) {
        int rows = (int)qdp_min(GATHER_ROWS, qdp_ceil_div(offset + count, view->width));
        qdp_permutation_list(&tranche->pockets, place - tranche->places.first, rows, pockets);
        for (int i = 0; i < rows; i++) __builtin_prefetch(data + pockets[i] * view->row_stride);
        for (int i = 0; i < rows; i++, offset = 0) {
            int64_t run = qdp_min(count, view->width - offset);
            if (packed)
                memcpy(out, data + pockets[i] * view->row_stride + offset * size, (size_t)(run * size));
            else
                qdp_view_gather(view, data, pockets[i] * view->width + offset, run, view->dtype, out);
            out += run * size;
            count -= run;
        }
        place += rows;
    }
}

static qdp_status write_rows(const tray *t, qdp_interval places, qdp_sink *sink, qdp_error *err) {
    const shuffled *self = t->self;
    const qdp_shuffle_tranche *tranche = &t->fill.tranche;
    int64_t width = self->base.width, position = (places.first - self->first_place) * width;
    qdp_memory held = {t->values, qdp_view_packed(self->base.dtype, tranche->places.count, width), -1};
    const qdp_memory *memory = self->order.kind == QDP_ORDER_IN_PLACE ? self->source->memory : &held;
    for (int64_t done = 0, count; done < places.count * width; done += count) {
        void *block;
        count = qdp_min(places.count * width - done, qdp_sink_capacity(sink));
        QDP_TRY(qdp_sink_reserve(sink, position + done, count, &block, err));
        gather(memory, tranche, places.first + done / width, done % width, count, block);
        QDP_TRY(qdp_sink_commit(sink, block, count, err));
    }
    return QDP_OK;
}

/* With the lock held. */
static qdp_status report_flaw(shuffled *self, const qdp_fill *fill, qdp_error *err) {
    qdp_status rc = qdp_fail_with(err, &fill->error);
    if (err->row < 0) return rc;
    if (fill->flaw < self->blamed_place) {
        self->blamed_row = err->row;
        self->blamed_place = fill->flaw;
    }
    err->row = fill->flaw - self->first_place;
    return rc;
}

static tray *await_tray(scan *s, int64_t tranche, bool filled) {
    tray *t = &s->trays[tranche % s->self->order.trays];
    pthread_mutex_lock(&s->lock);
    while (t->fill.tranche.index != tranche || (filled && t->blocks_left) ||
           (!filled && s->is_swept && s->swept != tranche))
        pthread_cond_wait(&s->changed, &s->lock);
    pthread_mutex_unlock(&s->lock);
    return t;
}

static void fill_piece(scan *s, const qdp_piece *piece, qdp_scratch *scratch) {
    tray *t = await_tray(s, piece->words[TRANCHE], false);
    qdp_blocks_fill(&s->blocks, &t->fill, piece->words[BLOCK], scratch);
    pthread_mutex_lock(&s->lock);
    if (--t->blocks_left == 0) {
        s->swept++;
        s->self->buffer->is_full = s->self->order.kind == QDP_ORDER_KEPT && !t->fill.has_gaps;
        pthread_cond_broadcast(&s->changed);
    }
    pthread_mutex_unlock(&s->lock);
}

static qdp_status gather_piece(scan *s, const qdp_piece *piece, qdp_sink *sink, qdp_error *err) {
    tray *t = await_tray(s, piece->words[TRANCHE], true);
    int64_t place = piece->words[PLACE], rows = piece->words[ROWS];
    int64_t good = qdp_clamp(t->fill.flaw - place, 0, rows);
    qdp_status rc = write_rows(t, (qdp_interval){place, good}, sink, err);
    pthread_mutex_lock(&s->lock);
    if (!rc && good < rows) rc = report_flaw(s->self, &t->fill, err);
    if ((t->rows_left -= rows) == 0) {
        assign_tray(s, piece->words[TRANCHE] + s->self->order.trays);
        pthread_cond_broadcast(&s->changed);
    }
    pthread_mutex_unlock(&s->lock);
    return rc;
}

static qdp_status read_piece(void *arg, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                             qdp_error *err) {
    if (piece->words[ROWS]) return gather_piece(arg, piece, sink, err);
    fill_piece(arg, piece, scratch);
    return QDP_OK;
}

static void end(void *arg) {
    scan *s = arg;
    qdp_blocks_close(&s->blocks);
    pthread_cond_destroy(&s->changed);
    pthread_mutex_destroy(&s->lock);
    free(s);
}

static void destroy(qdp_source *source) { qdp_source_destroy(((shuffled *)source)->source); }

static qdp_origin locate(const qdp_source *source, int64_t row) {
    const shuffled *self = (const shuffled *)source;
    int64_t place = self->first_place + row;
    if (place == self->blamed_place)
        row = self->blamed_row;
    else
        qdp_order_list(&self->order, place, 1, &row);
    return qdp_source_locate(self->source, row);
}

static const qdp_source_ops ops = {begin, next, read_piece, end, destroy, .locate = locate};

qdp_status qdp_open_shuffled(const qdp_blocks *blocks, qdp_interval places, qdp_source **out,
                             qdp_error *err) {
    qdp_source *source = blocks->source;
    QDP_TRY(qdp_source_create(&ops, sizeof(shuffled), source->format, source->name, out, err));
    shuffled *self = (shuffled *)*out;
    self->base.rows = places.count;
    self->base.width = source->width;
    self->base.dtype = source->dtype;
    self->source = qdp_source_retain(source);
    self->order = *blocks->order;
    self->first_place = places.first;
    self->row_bytes = qdp_source_row_bytes(source);
    self->buffer = blocks->buffer;
    self->blocks = *blocks;
    self->blocks.order = &self->order;
    self->blamed_place = INT64_MAX;
    self->buffer->stopping = false;
    return QDP_OK;
}
