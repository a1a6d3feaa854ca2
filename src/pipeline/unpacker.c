/* A load's pieces are its fills, and one that writes its rows. Fills run ahead of writing by as many loads as
 * there are bays. Rows for the source's own scan form a stretch, whose pieces follow the writing of all the
 * loads before it. */
#include "pipeline/unpacker.h"

#include "base/alloc.h"
#include "pipeline/bays.h"
#include "sources/parquet/stored.h"
#include "sources/stretch.h"

#define BAY_GRAIN (2 * QDP_MIB)

struct qdp_unpacker {
    qdp_source base;
    qdp_source *source;
    qdp_pipeline *pipeline;
    bool if_faster;
    int64_t bay_bytes; /* for all of them */
    qdp_bays bays;
    atomic_int refusals;          /* in a row */
    _Atomic double sequence_rate; /* of an early page, until a load that relied on it is refused */

    /* For scan_next. Each of these rows is at most the one before. */
    qdp_scan_request request;
    int64_t listed_row;   /* after those that are in a load or declined */
    int64_t planned_row;  /* after those that are in a load that has been admitted, or in a stretch */
    int64_t position;     /* after the pieces that write */
    int64_t surveyed_row; /* after those whose headers have been asked for */
    int surveys_left;
    qdp_load *growing;      /* holds the rows from planned_row on; if it is NULL, those were declined */
    qdp_load *first, *last; /* admitted, and not yet handed out to be written */
    int64_t admitted, next_fill;
    qdp_stretch *stretch;
};

/* A piece's words. */
enum { TASK, NUMBER, ROW, ROWS };
enum { SURVEY, FILL, WRITE, STRETCH };

bool qdp_unpacker_is_wanted(const qdp_route *route, int readers) {
    const qdp_pipeline *pipeline = route->pipeline;
    qdp_source *source = route->source;
    bool if_faster = pipeline->unpacking == QDP_UNPACK_AUTO;
    if (!pipeline->slots || pipeline->unpacking == QDP_UNPACK_NEVER || source->rows <= 0 ||
        pipeline->staging_bytes < QDP_LEAST_UNPACKING_BYTES)
        return false;
    if (if_faster && source->rows * qdp_source_row_bytes(source) < readers * QDP_WORTHWHILE_BYTES_PER_READER)
        return false;
    return qdp_pq_offers_pages(source, if_faster);
}

static void destroy_load(qdp_load *load) {
    if (load) qdp_manifest_clear(&load->manifest);
    free(load);
}

/* ---- Planning ---- */

/* What a bay needs for loads like this one, with a margin. The pool does not round that up. */
static int64_t bay_for(const qdp_manifest *manifest, int64_t rounds) {
    int64_t bytes = qdp_manifest_bytes(manifest, rounds);
    return qdp_round_up(bytes + bytes / 8, BAY_GRAIN);
}

/* Shares the memory among as many bays as hold pages like these first ones, or gives it all to one. Chains
 * gain nothing from room for more than one round. But zstd's blocks are each bound by latency, so it gains
 * from room for all of the source at once. */
static void size_bays(qdp_unpacker *self, const qdp_manifest *first) {
    int64_t likes = qdp_ceil_div(self->source->rows - self->listed_row, first->sizes.rows);
    int64_t count =
        qdp_clamp(self->bay_bytes / bay_for(first, QDP_SIZING_ROUNDS), 1, qdp_min(likes, QDP_MOST_BAYS));
    int64_t useful = bay_for(first, 1);
    if (first->sizes.blocks) useful *= qdp_min(qdp_ceil_div(likes, count), QDP_MOST_BAY_BYTES / BAY_GRAIN);
    self->bays.count = (int)count;
    self->bays.bytes =
        qdp_min(self->bay_bytes / count / BAY_GRAIN * BAY_GRAIN, qdp_max(useful, QDP_USUAL_BAY_BYTES));
}

/* Whether a load may keep the rows that were just added. The first that are taken decide the bays' size. */
static bool fits(qdp_unpacker *self, const qdp_manifest *manifest, bool are_its_first) {
    if (manifest->sizes.rows * self->source->width >= QDP_LOAD_LIMIT) return false;
    if (are_its_first && !self->bays.all[0].memory) size_bays(self, manifest);
    return qdp_manifest_bytes(manifest, are_its_first ? INT64_MAX : QDP_USUAL_ROUNDS) <= self->bays.bytes;
}

/* The growing load's rows count as declined if it cannot be admitted, or is too small to be worth it. */
static void close_load(qdp_unpacker *self, bool is_cut_short) {
    qdp_load *load = self->growing;
    self->growing = NULL;
    bool is_small =
        load->manifest.sizes.rows * qdp_source_row_bytes(self->source) < QDP_WORTHWHILE_LOAD_BYTES;
    if ((is_cut_short && is_small && self->if_faster) ||
        qdp_bays_admit(&self->bays, load, self->admitted, NULL)) {
        destroy_load(load);
        return;
    }
    *(self->first ? &self->last->next : &self->first) = load;
    self->last = load;
    self->admitted++;
    self->next_fill = 0;
    self->planned_row = self->listed_row;
}

static void grow_load(qdp_unpacker *self) {
    qdp_manifest *manifest = &self->growing->manifest;
    qdp_load_sizes before = manifest->sizes;
    int64_t rows;
    qdp_pq_listing listing =
        qdp_pq_list_pages(self->source, self->listed_row, self->if_faster, manifest, &rows);
    if (listing == QDP_PQ_LISTED && fits(self, manifest, false)) {
        self->listed_row += rows;
        return;
    }
    manifest->sizes = before;
    close_load(self, listing == QDP_PQ_DECLINED);
}

/* Sequences take more of a bay than their pages do, and a guess that knows nothing must be generous. One page
 * says little about the other columns of a table. The first few may be indexed, until the dictionary is full.
 */
static void sample_sequences(qdp_unpacker *self) {
    enum { TRIES = 4 };
    qdp_manifest manifest = {0};
    for (int k = 0; k < TRIES && self->sequence_rate == 0 && self->source->columns.feature_count == 1; k++) {
        int64_t rows, row = manifest.sizes.rows;
        if (row == self->source->rows ||
            qdp_pq_list_pages(self->source, row, self->if_faster, &manifest, &rows) != QDP_PQ_LISTED)
            break;
        self->sequence_rate = qdp_pq_sample_sequences(&manifest);
    }
    qdp_manifest_clear(&manifest);
}

/* Returns whether the next rows can start a load, which it keeps unless declined rows come before them.
 * Otherwise they are declined too. */
static bool start_load(qdp_unpacker *self) {
    int64_t rows = self->source->rows - self->listed_row;
    qdp_load *load = NULL;
    if (!self->if_faster || self->refusals < QDP_MOST_REFUSALS) load = qdp_calloc(1, sizeof *load);
    if (load) load->manifest.sequence_rate = self->sequence_rate;
    bool is_taken = load &&
                    qdp_pq_list_pages(self->source, self->listed_row, self->if_faster, &load->manifest,
                                      &rows) == QDP_PQ_LISTED &&
                    fits(self, &load->manifest, true);
    if (is_taken && self->planned_row == self->listed_row) {
        load->first_row = self->listed_row;
        self->growing = load;
    } else {
        destroy_load(load);
    }
    if (self->growing || !is_taken) self->listed_row += rows;
    return is_taken;
}

static qdp_status start_stretch(qdp_unpacker *self, qdp_error *err) {
    qdp_scan_request request = self->request;
    request.first_row = self->planned_row;
    request.rows = self->listed_row - self->planned_row;
    self->planned_row = self->listed_row;
    return qdp_stretch_begin(self->source, &request, &self->stretch, err);
}

/* Takes one step towards more pieces. */
static qdp_status plan(qdp_unpacker *self, qdp_error *err) {
    bool is_at_end = self->listed_row == self->source->rows;
    if (!is_at_end && self->listed_row >= self->surveyed_row) {
        int64_t rows = qdp_pq_rows_to_survey(self->source, self->listed_row);
        self->surveyed_row = self->listed_row + rows;
        self->surveys_left = rows ? self->request.readers : 0;
        if (rows) return QDP_OK;
    }
    if (self->growing) {
        if (is_at_end || !fits(self, &self->growing->manifest, false))
            close_load(self, false);
        else
            grow_load(self);
        return QDP_OK;
    }
    bool is_long =
        (self->listed_row - self->planned_row) * qdp_source_row_bytes(self->source) >= QDP_LONGEST_STRETCH;
    if (is_at_end || is_long || (start_load(self) && !self->growing)) return start_stretch(self, err);
    return QDP_OK;
}

/* ---- Handing out pieces ---- */

static bool is_due_for_writing(const qdp_unpacker *self) {
    return self->first && (self->stretch || self->planned_row == self->source->rows ||
                           self->admitted - self->first->number == self->bays.count);
}

/* Sets piece->object, unless it has only planned. */
static qdp_status step(qdp_unpacker *self, qdp_piece *piece, qdp_error *err) {
    piece->position = self->position;
    if (self->surveys_left) {
        piece->object = self;
        piece->words[TASK] = SURVEY;
        piece->words[NUMBER] = --self->surveys_left;
        piece->words[ROW] = self->listed_row;
        piece->words[ROWS] = self->surveyed_row - self->listed_row;
    } else if (self->first && self->next_fill < self->last->fills) {
        piece->object = self->last;
        piece->words[TASK] = FILL;
        piece->words[NUMBER] = self->next_fill++;
    } else if (is_due_for_writing(self)) {
        piece->object = self->first;
        piece->words[TASK] = WRITE;
        self->position += self->first->manifest.sizes.rows * self->source->width;
        self->first = self->first->next;
    } else if (self->stretch) {
        piece->words[TASK] = STRETCH;
        qdp_status rc = qdp_stretch_next(&self->stretch, piece, err);
        self->position = piece->position;
        return rc;
    } else {
        return plan(self, err);
    }
    return QDP_OK;
}

static qdp_status scan_next(void *scan, qdp_piece *piece, bool *done, qdp_error *err) {
    qdp_unpacker *self = scan;
    for (piece->object = NULL; !piece->object;) {
        *done = self->planned_row == self->source->rows && !self->first && !self->stretch;
        piece->position = self->position;
        if (*done) break;
        QDP_TRY(step(self, piece, err));
    }
    return QDP_OK;
}

/* ---- Doing them ---- */

static qdp_status write_load(qdp_unpacker *self, qdp_load *load, qdp_scratch *scratch, qdp_sink *sink,
                             qdp_error *err) {
    qdp_meter *meter = &self->pipeline->meter;
    QDP_TRY(qdp_load_write(load, sink, err));
    if (!load->is_refused) {
        meter->unpacked_pages += load->manifest.sizes.pages;
        self->refusals = 0;
        return QDP_OK;
    }
    meter->reread_pages += load->manifest.sizes.pages;
    if (load->manifest.sequence_rate > 0)
        self->sequence_rate = 0;
    else
        self->refusals++;
    qdp_scan_request request = {.first_row = load->first_row,
                                .rows = load->manifest.sizes.rows,
                                .readers = 1,
                                .piece_bytes = self->request.piece_bytes};
    return qdp_stretch_read_all(self->source, &request, scratch, sink, err);
}

static qdp_status scan_read(void *scan, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                            qdp_error *err) {
    qdp_unpacker *self = scan;
    qdp_status rc = QDP_OK;
    switch (piece->words[TASK]) {
    case SURVEY:
        qdp_pq_survey_pages(self->source, piece->words[ROW], piece->words[ROWS], (size_t)piece->words[NUMBER],
                            (size_t)self->request.readers);
        break;
    case FILL: qdp_load_fill(piece->object, piece->words[NUMBER]); break;
    case WRITE:
        rc = write_load(self, piece->object, scratch, sink, err);
        destroy_load(piece->object);
        break;
    default: rc = qdp_stretch_read(piece, scratch, sink, err);
    }
    return rc;
}

static qdp_status scan_begin(qdp_source *base, const qdp_scan_request *request, void **scan, qdp_error *err) {
    (void)err;
    qdp_unpacker *self = *scan = (qdp_unpacker *)base;
    self->request = *request;
    self->bays.readers = request->readers;
    sample_sequences(self);
    return QDP_OK;
}

static void scan_end(void *scan) {
    qdp_unpacker *self = scan;
    qdp_stretch_release(self->stretch);
    self->stretch = NULL;
}

qdp_status qdp_unpacker_create(qdp_dispatcher *dispatcher, qdp_unpacker **out, qdp_error *err) {
    static const qdp_source_ops ops = {
        .scan_begin = scan_begin, .scan_next = scan_next, .scan_read = scan_read, .scan_end = scan_end};
    qdp_unpacker *self = *out = qdp_calloc(1, sizeof *self);
    if (!self) return qdp_fail_alloc(err, sizeof *self);
    self->source = dispatcher->route->source;
    self->pipeline = dispatcher->route->pipeline;
    self->if_faster = self->pipeline->unpacking == QDP_UNPACK_AUTO;
    self->base.ops = &ops;
    self->base.rows = self->source->rows;
    self->base.width = self->source->width;
    self->base.dtype = self->source->dtype;
    int64_t bytes = self->pipeline->staging_bytes;
    bytes -= qdp_windows_memory(&dispatcher->windows) + bytes / QDP_KERNELS_SHARE;
    self->bay_bytes = qdp_min(bytes, QDP_MOST_BAY_BYTES);
    qdp_bays_init(&self->bays, dispatcher);
    return QDP_OK;
}

void qdp_unpacker_destroy(qdp_unpacker *unpacker) {
    if (!unpacker) return;
    for (qdp_load *load; (load = unpacker->first); destroy_load(load)) unpacker->first = load->next;
    destroy_load(unpacker->growing);
    qdp_bays_clear(&unpacker->bays);
    free(unpacker);
}

qdp_source *qdp_unpacker_source(qdp_unpacker *unpacker) { return &unpacker->base; }
void qdp_unpacker_use(qdp_unpacker *unpacker, qdp_courier *courier) { unpacker->bays.courier = courier; }
