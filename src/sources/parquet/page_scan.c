/* Scans one feature whose values are stored in their order. A piece is a page or so, decoded straight into
 * the sink. */
#include "base/alloc.h"
#include "sources/parquet/parquet.h"
#include "sources/parquet/seek.h"

typedef struct {
    qdp_pq_source *source;
    const qdp_pq_field *field;
    int64_t next, end; /* positions in the source */
    int64_t piece_values;
    bool is_parallel;
    int64_t fetched_to, end_offset; /* in the file */
    int64_t surveyed_to;            /* the end of the pages that have been looked at for surveys */
    int64_t survey_lead;            /* how far that keeps ahead of the pieces; 0 if none are handed out */
    qdp_scratch scratch;            /* for finding pages */
} page_scan;

/* A piece's words. One without a chunk as its object fetches remote bytes for later pieces, and one
 * without a count surveys a page for them, up to a position in its chunk. */
enum { COUNT, FETCH_OFFSET, SURVEY_POSITION };

static qdp_pq_chunk *chunk_at(const page_scan *scan, int64_t position) {
    return qdp_pq_chunk_of(scan->source, qdp_pq_group_of_row(scan->source, position / scan->field->width),
                           scan->field);
}

/* About where in the file a position lies. */
static int64_t estimate_offset(const page_scan *scan, int64_t position) {
    const qdp_pq_chunk *chunk = chunk_at(scan, position);
    double rows = (double)position / (double)scan->field->width - (double)chunk->first_row;
    return chunk->offset + (int64_t)((double)chunk->bytes * rows / (double)chunk->rows);
}

static qdp_status scan_begin(qdp_source *base, const qdp_scan_request *request, void **out, qdp_error *err) {
    page_scan *scan = *out = qdp_calloc(1, sizeof *scan);
    if (!scan) return qdp_fail_alloc(err, sizeof *scan);
    scan->source = (qdp_pq_source *)base;
    scan->field = &scan->source->features[0].field;
    scan->next = request->first_row * base->width;
    scan->end = scan->next + request->rows * base->width;
    /* Pieces are rounded up to pages, so aim low. */
    scan->piece_values = qdp_max(1, request->piece_bytes / 2 / (int64_t)qdp_dtype_size(base->dtype));
    scan->is_parallel = request->readers > 1;
    scan->end_offset = estimate_offset(scan, scan->end - 1);
    scan->surveyed_to = scan->next;
    if (scan->is_parallel && !qdp_file_is_remote(scan->source->input.file))
        scan->survey_lead = 2 * request->readers * QDP_PQ_WAYPOINT_STEP;
    return QDP_OK;
}

/* Gives a piece that surveys a page ahead, if one is due. The first page is left to its own readers, and if
 * that needs no survey then the others are taken to be like it. A fault waits for the piece that meets it. */
static bool find_survey(page_scan *scan, qdp_piece *piece) {
    while (scan->survey_lead && scan->surveyed_to < qdp_min(scan->end, scan->next + scan->survey_lead)) {
        qdp_pq_chunk *chunk = chunk_at(scan, scan->surveyed_to);
        int64_t origin = chunk->first_row * scan->field->width, start = scan->surveyed_to - origin, end;
        bool is_first = scan->surveyed_to <= scan->next, is_needed;
        if (qdp_pq_find_page_end(scan->field, chunk, start, &scan->scratch, &end, &is_needed, NULL) ||
            end <= start || (is_first && !is_needed)) {
            scan->survey_lead = 0;
            break;
        }
        scan->surveyed_to = qdp_min(origin + end, scan->end);
        if (is_first || !is_needed) continue;
        piece->object = chunk;
        piece->words[SURVEY_POSITION] = scan->surveyed_to - origin - 1;
        return true;
    }
    return false;
}

static qdp_status scan_next(void *state, qdp_piece *piece, bool *done, qdp_error *err) {
    page_scan *scan = state;
    *piece = (qdp_piece){.position = scan->next};
    if ((*done = scan->next == scan->end)) return QDP_OK;
    if (scan->is_parallel) {
        piece->words[FETCH_OFFSET] = qdp_pq_input_ahead(
            &scan->source->input, estimate_offset(scan, scan->next), scan->end_offset, &scan->fetched_to);
        if (piece->words[FETCH_OFFSET] >= 0) return QDP_OK;
    }
    if (find_survey(scan, piece)) return QDP_OK;
    qdp_pq_chunk *chunk = piece->object = chunk_at(scan, scan->next);
    int64_t start = scan->next - chunk->first_row * scan->field->width, count = scan->end - scan->next, end;
    if (count > scan->piece_values || start + count > chunk->rows * scan->field->width) {
        qdp_status rc = qdp_pq_find_break(scan->field, chunk, start, scan->piece_values, scan->is_parallel,
                                          &scan->scratch, &end, err);
        QDP_TRY(qdp_pq_blame(scan->field, chunk, rc, err));
        count = qdp_min(count, end - start);
    }
    piece->words[COUNT] = count;
    scan->next += count;
    return QDP_OK;
}

static qdp_status write_block(const page_scan *scan, qdp_pq_cursor *c, int64_t position, int64_t count,
                              bool is_last, qdp_sink *sink, qdp_error *err) {
    void *values;
    int64_t done;
    QDP_TRY(qdp_sink_reserve(sink, position, count, &values, err));
    qdp_status rc = qdp_pq_blame(c->field, c->chunk, qdp_pq_cursor_read(c, count, values, &done, err), err);
    /* If the file has changed, that is the cause of whatever else went wrong. */
    if (rc || is_last) QDP_TRY(qdp_file_check_unchanged(scan->source->input.file, err));
    if (rc) done = qdp_clamp(err->row * c->field->width - position, 0, done);
    if (done) QDP_TRY(qdp_sink_commit(sink, values, done, err));
    return rc;
}

static qdp_status scan_read(void *state, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                            qdp_error *err) {
    const page_scan *scan = state;
    qdp_pq_chunk *chunk = piece->object;
    if (!chunk)
        return qdp_pq_input_read(&scan->source->input, piece->words[FETCH_OFFSET], 1, &(char){0}, err);
    if (piece->words[COUNT] == 0) {
        (void)qdp_pq_survey_to(scan->field, chunk, piece->words[SURVEY_POSITION], scratch, NULL);
        return QDP_OK;
    }
    qdp_pq_cursor c;
    qdp_pq_cursor_start(&c, scan->field, chunk, scratch, scratch);
    QDP_TRY(qdp_pq_blame(scan->field, chunk,
                         qdp_pq_seek(&c, piece->position - chunk->first_row * scan->field->width, err), err));
    int64_t count = piece->words[COUNT],
            step = qdp_ceil_div(count, qdp_ceil_div(count, qdp_sink_capacity(sink)));
    for (int64_t done = 0; done < count; done += step)
        QDP_TRY(write_block(scan, &c, piece->position + done, qdp_min(step, count - done),
                            done + step >= count, sink, err));
    return QDP_OK;
}

static void scan_end(void *state) {
    page_scan *scan = state;
    qdp_scratch_trim(&scan->scratch, 0);
    free(scan);
}

const qdp_source_ops qdp_pq_page_scan = {scan_begin,
                                         scan_next,
                                         scan_read,
                                         scan_end,
                                         qdp_pq_destroy,
                                         .read_labels = qdp_pq_read_labels,
                                         .estimate = qdp_pq_estimate};
