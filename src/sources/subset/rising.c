/* Scans the whole in stretches, which end where a gap is worth a jump, and hands out the stretches' own
 * pieces. So a subset is read by as many threads as its whole is. */
#include "sources/subset/rising.h"

#include "base/abandon.h"
#include "base/alloc.h"
#include "base/dtype.h"
#include "base/size.h"
#include "base/system.h"
#include "sources/stretch.h"
#include "sources/subset/draw.h"
#include "sources/subset/sieve.h"

/* To begin a scan costs about as much as to read this. */
#define LEAST_GAP_BYTES (256 * QDP_KIB)

typedef struct {
    qdp_source base;
    int64_t gap_rows[2]; /* by qdp_cost_subject: the longest gap that is read through */
} rising;

/* Where the stretch that begins with row `first` ends, at `end` at the latest. */
static int64_t stretch_end(const qdp_source *source, qdp_cost_subject subject, int64_t first, int64_t end) {
    const int64_t *numbers = source->drawn.rows, gap = ((const rising *)source)->gap_rows[subject];
    int64_t row = first + 1;
    while (row < end && numbers[row] - numbers[row - 1] - 1 <= gap) row++;
    return row;
}

/* ---- Features ---- */

typedef struct {
    int64_t position, end; /* the subset's; the end is -1 until the next piece has been drawn */
    qdp_piece
        inner; /* without an object if the whole's scan has failed, and the values need scans of their own */
} sifted_piece;

typedef struct {
    qdp_source *source;
    qdp_scan_request request;
    pthread_mutex_t lock; /* over the rest, since a piece that fails draws the next to learn its own end */
    qdp_stretch *current;
    int64_t stretch_end; /* the row at which it ends, or the last one did */
    sifted_piece *open;  /* the piece whose end is not known, unless it has been read */
    sifted_piece *ahead; /* drawn, and not yet handed out */
} rising_scan;

static qdp_status begin(qdp_source *source, const qdp_scan_request *request, void **out, qdp_error *err) {
    rising_scan *scan = *out = qdp_malloc(sizeof *scan);
    if (!scan) return qdp_fail_alloc(err, sizeof *scan);
    *scan = (rising_scan){.source = source, .request = *request, .stretch_end = request->first_row};
    qdp_mutex_init(&scan->lock);
    return QDP_OK;
}

static qdp_status begin_stretch(rising_scan *scan, qdp_error *err) {
    const int64_t *numbers = scan->source->drawn.rows, first = scan->stretch_end;
    qdp_scan_request request = scan->request;
    scan->stretch_end =
        stretch_end(scan->source, QDP_COST_OF_FEATURES, first, request.first_row + request.rows);
    request.first_row = numbers[first];
    request.rows = numbers[scan->stretch_end - 1] + 1 - numbers[first];
    return qdp_stretch_begin(scan->source->drawn.whole, &request, &scan->current, err);
}

/* Sets the piece's position in every case, and its inner object unless the scan fails or is over. */
static qdp_status draw_from_whole(rising_scan *scan, sifted_piece *piece, qdp_error *err) {
    const qdp_source *source = scan->source;
    while (!piece->inner.object) {
        if (!scan->current) {
            piece->position = scan->stretch_end * source->width;
            if (scan->stretch_end == scan->request.first_row + scan->request.rows) return QDP_OK;
            QDP_TRY(begin_stretch(scan, err));
        }
        piece->inner.position = source->drawn.rows[scan->request.first_row] * source->width;
        qdp_status rc = qdp_stretch_next(&scan->current, &piece->inner, err);
        piece->position = qdp_sieve_position(source, piece->inner.position);
        if (rc) {
            qdp_stretch_release(scan->current);
            scan->current = NULL;
            return rc;
        }
    }
    return QDP_OK;
}

/* Puts the next piece in scan->ahead. Past the end it has neither an inner object nor values. */
static qdp_status draw(rising_scan *scan, qdp_error *err) {
    sifted_piece *piece = qdp_calloc(1, sizeof *piece);
    if (!piece) return qdp_fail_alloc(err, sizeof *piece);
    qdp_error cause;
    qdp_status rc = draw_from_whole(scan, piece, &cause);
    if (scan->open) scan->open->end = piece->position;
    scan->open = piece->inner.object ? piece : NULL;
    piece->end = piece->inner.object ? -1 : scan->stretch_end * scan->source->width;
    scan->ahead = piece;
    if (!rc || rc == QDP_ERR_DATA) return QDP_OK;
    cause.row = -1;
    return qdp_fail_with(err, &cause);
}

static qdp_status next(void *arg, qdp_piece *piece, bool *done, qdp_error *err) {
    rising_scan *scan = arg;
    int64_t width = scan->source->width, end = (scan->request.first_row + scan->request.rows) * width;
    pthread_mutex_lock(&scan->lock);
    qdp_status rc = scan->ahead ? QDP_OK : draw(scan, err);
    sifted_piece *drawn = scan->ahead;
    piece->position = drawn ? drawn->position : scan->request.first_row * width;
    *done = !rc && drawn && !drawn->inner.object && drawn->position == end;
    if (!rc && !*done) {
        piece->object = drawn;
        scan->ahead = NULL;
    }
    pthread_mutex_unlock(&scan->lock);
    return rc;
}

/* Frees a piece that has been read. Where it failed on bad data, *end is set to its end. */
static qdp_status retire(rising_scan *scan, sifted_piece *piece, int64_t *end, qdp_error *err) {
    pthread_mutex_lock(&scan->lock);
    qdp_status rc = end && piece->end < 0 ? draw(scan, err) : QDP_OK;
    if (scan->open == piece) scan->open = NULL;
    pthread_mutex_unlock(&scan->lock);
    if (end) *end = piece->end;
    free(piece);
    return rc;
}

static qdp_status read_piece(void *arg, const qdp_piece *outer, qdp_scratch *scratch, qdp_sink *sink,
                             qdp_error *err) {
    rising_scan *scan = arg;
    sifted_piece *piece = outer->object;
    qdp_sieve sieve = qdp_sieve_open(scan->source, sink, piece->position);
    qdp_status rc = QDP_ERR_DATA;
    if (piece->inner.object) rc = qdp_stretch_read(&piece->inner, scratch, &sieve.base, err);
    if (rc == QDP_ERR_DATA && !sieve.status) { /* the bad row may be one that is left out */
        int64_t end;
        rc = retire(scan, piece, &end, err);
        if (!rc) rc = qdp_sieve_fill(&sieve, end, scratch, err);
    } else {
        if (rc && !sieve.status) rc = qdp_sieve_judge(scan->source, 0, 0, err);
        (void)retire(scan, piece, NULL, NULL);
    }
    qdp_sieve_close(&sieve);
    return rc;
}

/* The whole's piece must be read, even if nobody wants it. */
static void discard_ahead(rising_scan *scan) {
    qdp_source *source = scan->source;
    sifted_piece *piece = scan->ahead;
    if (piece->inner.object) {
        atomic_bool is_cancelled = true;
        qdp_errand errand;
        qdp_scratch scratch = {0};
        qdp_error ignored;
        qdp_sink none = {.value_bytes = qdp_dtype_size(source->dtype)};
        qdp_sieve sieve = qdp_sieve_open(source, &none, source->rows * source->width);
        qdp_errand_begin(&errand, &is_cancelled);
        (void)qdp_stretch_read(&piece->inner, &scratch, &sieve.base, &ignored);
        qdp_errand_end(&errand);
        qdp_sieve_close(&sieve);
        qdp_scratch_trim(&scratch, 0);
    }
    (void)retire(scan, piece, NULL, NULL);
}

static void end(void *arg) {
    rising_scan *scan = arg;
    if (scan->ahead) discard_ahead(scan);
    qdp_stretch_release(scan->current);
    pthread_mutex_destroy(&scan->lock);
    free(scan);
}

/* ---- Labels ---- */

typedef struct {
    qdp_label_relay relay;
    const int64_t *numbers;
    int64_t number;   /* of the label that comes next */
    int64_t row, end; /* of those that are still wanted */
} label_sieve;

static qdp_status sift_label(void *arg, const qdp_label *label, qdp_error *err) {
    label_sieve *sieve = arg;
    if (sieve->row == sieve->end || sieve->number++ != sieve->numbers[sieve->row]) return QDP_OK;
    sieve->row++;
    return qdp_relay_label(&sieve->relay, label, err);
}

static qdp_status read_labels(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                              qdp_label_fn *put, void *arg, qdp_error *err) {
    qdp_source *whole = source->drawn.whole;
    label_sieve sieve = {.relay = {put, arg, QDP_OK}, .numbers = source->drawn.rows, .row = first_row};
    while (sieve.row < first_row + rows) {
        int64_t first = sieve.row;
        if (first >= sieve.end) sieve.end = stretch_end(source, QDP_COST_OF_LABELS, first, first_row + rows);
        sieve.number = sieve.numbers[first];
        qdp_error cause;
        qdp_status rc =
            whole->ops->read_labels(whole, sieve.number, sieve.numbers[sieve.end - 1] + 1 - sieve.number,
                                    scratch, sift_label, &sieve, &cause);
        if (rc && !sieve.relay.status) rc = qdp_sieve_judge(source, first, sieve.row, &cause);
        if (rc) return qdp_fail_with(err, &cause);
        if (sieve.row == first) return qdp_fail_row(err, first, "the label is missing: the input is damaged");
    }
    return QDP_OK;
}

/* ---- Life ---- */

static qdp_status estimate(qdp_source *source, qdp_cost_subject subject, qdp_cost *cost, qdp_error *err) {
    const qdp_draw *drawn = &source->drawn;
    return qdp_estimate_share(drawn->whole, drawn->rows[source->rows - 1] + 1 - drawn->rows[0], subject, cost,
                              err);
}

static const qdp_source_ops ops = {.scan_begin = begin,
                                   .scan_next = next,
                                   .scan_read = read_piece,
                                   .scan_end = end,
                                   .destroy = qdp_draw_destroy,
                                   .read_labels = read_labels,
                                   .locate = qdp_draw_locate,
                                   .estimate = estimate};

qdp_status qdp_open_rising(qdp_source *whole, const int64_t *rows, int64_t count, qdp_source **out,
                           qdp_error *err) {
    QDP_TRY(qdp_draw_create(&ops, sizeof(rising), whole, rows, count, out, err));
    int64_t row_bytes = qdp_max(1, qdp_source_row_bytes(whole));
    for (qdp_cost_subject subject = QDP_COST_OF_FEATURES; subject <= QDP_COST_OF_LABELS; subject++) {
        qdp_cost cost;
        QDP_TRY(qdp_source_explain(whole, qdp_source_estimate(whole, subject, &cost, err), err));
        /* Twice the average, so that no jump lands in the part that it left. */
        ((rising *)*out)->gap_rows[subject] =
            qdp_max(2 * qdp_cost_jump_rows(&cost, whole->rows), LEAST_GAP_BYTES / row_bytes);
    }
    return QDP_OK;
}
