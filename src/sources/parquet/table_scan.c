/* Rows are cut into bands that fit the last-level cache, held in a small ring of berths. For each band, some
 * pieces each decode a stripe of its features, and then others each write some of its rows. Decoding runs a
 * band or more ahead of writing, so that few pieces have to wait.
 *
 * A team is one reader for each feature. It takes its bands in turn, and so decodes each page once. Where
 * features are too few to keep all threads busy, several teams work on different sections of the rows. */
#include "base/alloc.h"
#include "base/bulk.h"
#include "base/system.h"
#include "sources/parquet/band.h"
#include "sources/parquet/seek.h"

#define BAND_BYTES (16 * QDP_MIB)
#define LARGEST_BAND (64 * QDP_MIB) /* for very many features, each of which should still get LEAST_ROWS */
#define RING_BYTES (64 * QDP_MIB)
#define SECTION_VALUES (INT64_C(1) << 19) /* of the widest feature */
enum { LEAST_ROWS = 256, LEAST_BERTHS = 3, MOST_BERTHS = 16 };

/* Counts of pieces, since the scan began. */
typedef struct {
    int64_t decoded, written;
} tally;

typedef struct {
    qdp_pq_band band;
    tally issued, finished;  /* only `finished` is under the lock */
    int64_t first_row, rows; /* of the latest band */
} berth;

typedef struct {
    qdp_pq_reader *readers;
    int64_t *turns; /* for each stripe, the bands that it has finished; under the lock */
    int64_t bands;
} team;

/* What a piece does. */
typedef struct {
    berth *berth;
    tally after; /* it waits until the berth has got this far */
    int64_t first_row, rows;
    int64_t band_row; /* the band's first */
    team *team;       /* NULL if it writes */
    size_t stripe, group;
    int64_t turn;
} task;
_Static_assert(sizeof(task) <= sizeof((qdp_piece){0}.words), "a task must fit a piece");

typedef struct {
    qdp_pq_source *source;
    const qdp_pq_feature *widest;
    int64_t band_rows, piece_rows;
    size_t *stripes, stripe_count; /* stripe i is features [stripes[i], stripes[i + 1]) */
    berth berths[MOST_BERTHS];
    team teams[MOST_BERTHS];
    int64_t berth_count, team_count;

    /* For scan_next. */
    int64_t planned_row, section_end, written_row, end_row;
    int64_t planned_bands, written_bands, sections;
    task decoding; /* the next piece of the latest band */
    qdp_scratch scratch;

    pthread_mutex_t lock;
    pthread_cond_t progress;
    int64_t bad_row; /* the first that cannot be written, or INT64_MAX */
    size_t bad_feature;
    qdp_error error;
} table_scan;

static size_t feature_count(const table_scan *scan) { return scan->source->base.columns.feature_count; }

static void plan_stripes(table_scan *scan, int readers) {
    const qdp_pq_feature *features = scan->widest = scan->source->features;
    int64_t share = qdp_ceil_div(scan->source->base.width, readers);
    for (size_t i = 0; i < feature_count(scan); i++) {
        if (features[i].field.width > scan->widest->field.width) scan->widest = &features[i];
        if (i == 0 || features[i].offset / share > features[i - 1].offset / share)
            scan->stripes[scan->stripe_count++] = i;
    }
    scan->stripes[scan->stripe_count] = feature_count(scan);
}

static void plan_sizes(table_scan *scan, const qdp_scan_request *request) {
    const qdp_source *base = &scan->source->base;
    int64_t row_bytes = qdp_source_row_bytes(base), widest = scan->widest->field.width;
    int64_t rows = qdp_max(BAND_BYTES / row_bytes, qdp_min(LEAST_ROWS, LARGEST_BAND / row_bytes));
    scan->band_rows = qdp_clamp(qdp_min(rows, 2 * SECTION_VALUES / widest), 1, request->rows);
    scan->piece_rows = qdp_max(1, qdp_min(request->piece_bytes, QDP_BLOCK_BYTES) / row_bytes);
    scan->berth_count = qdp_clamp(RING_BYTES / (scan->band_rows * row_bytes), LEAST_BERTHS,
                                  qdp_min(MOST_BERTHS, request->readers + 2));
    scan->team_count = qdp_min(qdp_ceil_div(request->readers, base->width / widest), scan->berth_count - 1);
}

static void scan_end(void *state) {
    table_scan *scan = state;
    for (int i = 0; i < MOST_BERTHS; i++) {
        team *t = &scan->teams[i];
        for (size_t k = 0; t->readers && k < feature_count(scan); k++) qdp_pq_reader_clear(&t->readers[k]);
        qdp_bulk_free(t->readers);
        free(t->turns);
        qdp_pq_band_clear(&scan->berths[i].band);
    }
    qdp_scratch_trim(&scan->scratch, 0);
    pthread_mutex_destroy(&scan->lock);
    pthread_cond_destroy(&scan->progress);
    free(scan->stripes);
    free(scan);
}

static qdp_status scan_begin(qdp_source *base, const qdp_scan_request *request, void **out, qdp_error *err) {
    table_scan *scan = qdp_calloc(1, sizeof *scan);
    if (!scan || !(scan->stripes = qdp_calloc((size_t)request->readers + 1, sizeof *scan->stripes))) {
        free(scan);
        return qdp_fail_alloc(err, sizeof *scan);
    }
    scan->source = (qdp_pq_source *)base;
    scan->planned_row = scan->section_end = scan->written_row = request->first_row;
    scan->end_row = request->first_row + request->rows;
    scan->bad_row = INT64_MAX;
    qdp_mutex_init(&scan->lock);
    qdp_cond_init(&scan->progress);
    plan_stripes(scan, request->readers);
    plan_sizes(scan, request);
    scan->decoding.stripe = scan->stripe_count;
    *out = scan;
    return QDP_OK;
}

/* ---- Handing out pieces ---- */

static qdp_status start_section(table_scan *scan, size_t group, qdp_error *err) {
    const qdp_pq_field *field = &scan->widest->field;
    qdp_pq_chunk *chunk = qdp_pq_chunk_of(scan->source, group, field);
    int64_t start = (scan->planned_row - chunk->first_row) * field->width, end = chunk->rows * field->width;
    if (scan->team_count > 1 && qdp_pq_may_be_sparse(scan->source, scan->widest, group))
        end = qdp_min(end, start + scan->band_rows * field->width);
    else if (scan->team_count > 1)
        QDP_TRY(qdp_pq_blame(
            field, chunk,
            qdp_pq_find_break(field, chunk, start, SECTION_VALUES, true, &scan->scratch, &end, err), err));
    scan->section_end = qdp_min(scan->end_row, chunk->first_row + qdp_ceil_div(end, field->width));
    scan->sections++;
    return QDP_OK;
}

static qdp_status start_band(table_scan *scan, qdp_error *err) {
    size_t group = qdp_pq_group_of_row(scan->source, scan->planned_row);
    if (scan->planned_row == scan->section_end) QDP_TRY(start_section(scan, group, err));
    berth *s = &scan->berths[scan->planned_bands++ % scan->berth_count];
    team *t = &scan->teams[scan->sections % scan->team_count];
    if (!s->band.memory) QDP_TRY(qdp_pq_band_allocate(&s->band, scan->source, scan->band_rows, err));
    if (!t->readers) {
        size_t bytes = feature_count(scan) * sizeof *t->readers;
        if ((t->readers = qdp_bulk_alloc(bytes))) memset(t->readers, 0, bytes);
        t->turns = qdp_calloc(scan->stripe_count, sizeof *t->turns);
        if (!t->readers || !t->turns) return qdp_fail_alloc(err, bytes);
    }
    s->first_row = scan->planned_row;
    s->rows = qdp_min(scan->band_rows, scan->section_end - s->first_row);
    scan->decoding = (task){s, s->issued, s->first_row, s->rows, s->first_row, t, 0, group, t->bands++};
    scan->planned_row += s->rows;
    s->issued.decoded += (int64_t)scan->stripe_count;
    return QDP_OK;
}

static task next_writing(table_scan *scan) {
    berth *s = &scan->berths[scan->written_bands % scan->berth_count];
    int64_t left = s->first_row + s->rows - scan->written_row;
    int64_t rows = qdp_ceil_div(left, qdp_ceil_div(left, scan->piece_rows));
    task j = {s, {.decoded = s->issued.decoded}, scan->written_row, rows, .band_row = s->first_row};
    s->issued.written++;
    scan->written_row += rows;
    scan->written_bands += rows == left;
    return j;
}

static qdp_status scan_next(void *state, qdp_piece *piece, bool *done, qdp_error *err) {
    table_scan *scan = state;
    piece->position = scan->written_row * scan->source->base.width;
    if ((*done = scan->written_row == scan->end_row)) return QDP_OK;
    /* One berth is left for the band whose rows are still being written. */
    if (scan->decoding.stripe == scan->stripe_count && scan->planned_row < scan->end_row &&
        scan->planned_bands - scan->written_bands < scan->berth_count - 1)
        QDP_TRY(start_band(scan, err));
    task j = scan->decoding;
    if (j.stripe < scan->stripe_count)
        scan->decoding.stripe++;
    else
        j = next_writing(scan);
    memcpy(piece->words, &j, sizeof j);
    return QDP_OK;
}

/* ---- Doing them ---- */

/* Returns the first bad row that is known. */
static int64_t await(table_scan *scan, const task *j) {
    int64_t spin_until = qdp_now() + 300 * QDP_MICROSECOND; /* about as long as a piece takes */
    qdp_mutex_lock(&scan->lock);
    while (j->berth->finished.decoded < j->after.decoded || j->berth->finished.written < j->after.written ||
           (j->team && j->team->turns[j->stripe] < j->turn))
        qdp_cond_wait_eagerly(&scan->progress, &scan->lock, spin_until);
    int64_t bad_row = scan->bad_row;
    pthread_mutex_unlock(&scan->lock);
    return bad_row;
}

static void finish(table_scan *scan, const task *j) {
    pthread_mutex_lock(&scan->lock);
    if (j->team) {
        j->team->turns[j->stripe]++;
        j->berth->finished.decoded++;
    } else {
        j->berth->finished.written++;
    }
    pthread_mutex_unlock(&scan->lock);
    pthread_cond_broadcast(&scan->progress);
}

/* A failure is kept for the piece that writes its row, by when the other features have had their say. */
static void decode_stripe(table_scan *scan, const task *j, qdp_scratch *scratch) {
    for (size_t i = scan->stripes[j->stripe]; i < scan->stripes[j->stripe + 1]; i++) {
        qdp_error err;
        int64_t good;
        if (i + 1 < scan->stripes[j->stripe + 1]) qdp_pq_reader_prefetch(&j->team->readers[i + 1], j->rows);
        if (!qdp_pq_reader_read(&j->team->readers[i], scan->source, i, j->group, j->first_row, j->rows,
                                &j->berth->band, &good, scratch, &err))
            continue;
        int64_t row = j->first_row + qdp_min(good, j->rows - 1);
        if (err.row >= 0) row = qdp_min(row, err.row);
        pthread_mutex_lock(&scan->lock);
        if (row < scan->bad_row || (row == scan->bad_row && i < scan->bad_feature)) {
            scan->bad_row = row;
            scan->bad_feature = i;
            scan->error = err;
        }
        pthread_mutex_unlock(&scan->lock);
    }
}

static qdp_status write_rows(table_scan *scan, const task *j, int64_t bad_row, qdp_sink *sink,
                             qdp_error *err) {
    int64_t rows = qdp_clamp(bad_row - j->first_row, 0, j->rows);
    QDP_TRY(qdp_file_check_unchanged(scan->source->input.file, err));
    QDP_TRY(qdp_pq_band_write(&j->berth->band, scan->source, j->first_row - j->band_row, rows, j->first_row,
                              sink, err));
    if (rows == j->rows) return QDP_OK;
    pthread_mutex_lock(&scan->lock);
    qdp_status rc = qdp_fail_with(err, &scan->error);
    pthread_mutex_unlock(&scan->lock);
    return rc;
}

static qdp_status scan_read(void *state, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                            qdp_error *err) {
    table_scan *scan = state;
    task j;
    memcpy(&j, piece->words, sizeof j);
    int64_t bad_row = await(scan, &j);
    qdp_status rc = QDP_OK;
    if (!j.team)
        rc = write_rows(scan, &j, bad_row, sink, err);
    else if (j.first_row <= bad_row)
        decode_stripe(scan, &j, scratch);
    finish(scan, &j);
    return rc;
}

const qdp_source_ops qdp_pq_table_scan = {scan_begin,
                                          scan_next,
                                          scan_read,
                                          scan_end,
                                          qdp_pq_destroy,
                                          .read_labels = qdp_pq_read_labels,
                                          .estimate = qdp_pq_estimate};
