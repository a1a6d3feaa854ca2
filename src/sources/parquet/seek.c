#include "sources/parquet/seek.h"

#include "base/alloc.h"
#include "sources/parquet/index.h"

typedef struct {
    qdp_pq_levels levels; /* their bytes are given by how many are left */
    int64_t repetition_left, definition_left;
    qdp_pq_rle indices;
    qdp_pq_stream_waypoint stream;
} waypoint;

typedef struct qdp_pq_survey {
    pthread_mutex_t lock;
    waypoint *waypoints;
    size_t count, capacity;
    struct surveyor {
        qdp_pq_cursor cursor;
        qdp_scratch scratch;
    } * surveyor; /* while under way */
} survey;

/* Waypoints lie at the multiples of this, which start rows where they can. */
static int64_t waypoint_step(const qdp_pq_field *field) {
    return field->width > QDP_PQ_WAYPOINT_STEP ? QDP_PQ_WAYPOINT_STEP
                                               : QDP_PQ_WAYPOINT_STEP - QDP_PQ_WAYPOINT_STEP % field->width;
}

/* Null rows take no room, so a page of them could ask for waypoints without end. */
static bool has_waypoints(const qdp_pq_field *field, const qdp_pq_chunk *chunk, const qdp_pq_place *place) {
    int64_t length = place->end - place->start;
    return length > QDP_PQ_WAYPOINT_STEP && length / 2 <= place->page.entries &&
           qdp_pq_stream_can_jump(chunk->codec, &place->page) &&
           qdp_pq_values_can_jump(field->leaf, &place->page);
}

int64_t qdp_pq_count_waypoints(const qdp_pq_field *field, const qdp_pq_chunk *chunk,
                               const qdp_pq_page *page) {
    const qdp_pq_place place = {.page = *page, .end = page->entries};
    return has_waypoints(field, chunk, &place) ? page->entries / waypoint_step(field) : 0;
}

static waypoint take_waypoint(const qdp_pq_cursor *c) {
    return (waypoint){c->levels, qdp_bytes_left(&c->levels.repetition.in),
                      qdp_bytes_left(&c->levels.definition.in), c->values.indices,
                      qdp_pq_stream_tell(&c->stream)};
}

static qdp_bytes last_bytes(qdp_bytes all, int64_t count) {
    return all.at ? (qdp_bytes){all.end - count, all.end} : all;
}

static qdp_status resume(qdp_pq_cursor *c, const qdp_pq_place *place, waypoint w, qdp_error *err) {
    qdp_pq_page page = place->page;
    page.has_crc = false; /* the survey has verified it */
    QDP_TRY(qdp_pq_cursor_enter(c, place->number, &page, place->start, err));
    if (w.repetition_left > qdp_bytes_left(&c->levels.repetition.in) ||
        w.definition_left > qdp_bytes_left(&c->levels.definition.in) ||
        w.stream.offset < qdp_pq_stream_tell(&c->stream).offset)
        return qdp_fail(err, QDP_ERR_DATA, "the file changed while it was being read");
    w.levels.repetition.in = last_bytes(c->levels.repetition.in, w.repetition_left);
    w.levels.definition.in = last_bytes(c->levels.definition.in, w.definition_left);
    c->levels = w.levels;
    c->values.indices = w.indices;
    return qdp_pq_stream_jump(&c->stream, w.stream, err);
}

static void dismiss_surveyor(survey *s) {
    if (s->surveyor) qdp_scratch_trim(&s->surveyor->scratch, 0);
    free(s->surveyor);
    s->surveyor = NULL;
}

static qdp_status start_surveyor(survey *s, const qdp_pq_cursor *asker, const qdp_pq_place *place,
                                 qdp_error *err) {
    if (!(s->surveyor = qdp_calloc(1, sizeof *s->surveyor))) return qdp_fail_alloc(err, sizeof *s->surveyor);
    qdp_pq_cursor *c = &s->surveyor->cursor;
    qdp_pq_cursor_start(c, asker->field, asker->chunk, &s->surveyor->scratch, asker->stream.work);
    if (s->count) return resume(c, place, s->waypoints[s->count - 1], err);
    return qdp_pq_cursor_enter(c, place->number, &place->page, place->start, err);
}

static qdp_status extend(survey *s, const qdp_pq_cursor *asker, const qdp_pq_place *place, size_t count,
                         qdp_error *err) {
    if (!qdp_grow(&s->waypoints, &s->capacity, count, sizeof *s->waypoints))
        return qdp_fail_alloc(err, count * sizeof *s->waypoints);
    if (!s->surveyor) QDP_TRY(start_surveyor(s, asker, place, err));
    qdp_pq_cursor *c = &s->surveyor->cursor;
    int64_t step = waypoint_step(c->field);
    qdp_pq_stream_attach(&c->stream, &s->surveyor->scratch, asker->stream.work);
    while (s->count < count) {
        QDP_TRY(qdp_pq_cursor_skip_to(c, c->levels.position - c->levels.position % step + step, err));
        if (c->next_page != place->number + 1)
            return qdp_pq_corrupt(err, "a page has fewer values than it states");
        s->waypoints[s->count++] = take_waypoint(c);
    }
    if (c->levels.position + step >= place->end) dismiss_surveyor(s);
    return QDP_OK;
}

static qdp_status find_survey(qdp_pq_index *index, size_t page, survey **out, qdp_error *err) {
    pthread_mutex_lock(&index->lock);
    survey **kept = &index->places[page].survey;
    if (!*kept && (*kept = qdp_calloc(1, sizeof **kept))) pthread_mutex_init(&(*kept)->lock, NULL);
    *out = *kept;
    pthread_mutex_unlock(&index->lock);
    return *out ? QDP_OK : qdp_fail_alloc(err, sizeof **out);
}

/* `number` counts the page's waypoints from 1. */
static qdp_status find_waypoint(const qdp_pq_cursor *asker, const qdp_pq_place *place, size_t number,
                                waypoint *out, qdp_error *err) {
    survey *s;
    QDP_TRY(find_survey(&asker->chunk->index, place->number, &s, err));
    pthread_mutex_lock(&s->lock);
    qdp_status rc = number <= s->count ? QDP_OK : extend(s, asker, place, number, err);
    if (rc)
        dismiss_surveyor(s);
    else
        *out = s->waypoints[number - 1];
    pthread_mutex_unlock(&s->lock);
    return rc;
}

/* The last waypoint up to a position in the page, or 0 if there is none. */
static size_t waypoint_before(const qdp_pq_cursor *c, const qdp_pq_place *place, int64_t position) {
    int64_t step = waypoint_step(c->field);
    return has_waypoints(c->field, c->chunk, place) ? (size_t)(position / step - place->start / step) : 0;
}

qdp_status qdp_pq_seek(qdp_pq_cursor *c, int64_t position, qdp_error *err) {
    if (position == 0) return QDP_OK;
    qdp_pq_place place;
    QDP_TRY(qdp_pq_index_find(c->field, c->chunk, position, c->stream.work, &place, err));
    size_t number = waypoint_before(c, &place, position);
    if (number > 0) {
        waypoint w;
        QDP_TRY(find_waypoint(c, &place, number, &w, err));
        QDP_TRY(resume(c, &place, w, err));
    } else {
        QDP_TRY(qdp_pq_cursor_enter(c, place.number, &place.page, place.start, err));
    }
    return qdp_pq_cursor_skip_to(c, position, err);
}

qdp_status qdp_pq_find_break(const qdp_pq_field *field, qdp_pq_chunk *chunk, int64_t start, int64_t wanted,
                             bool use_waypoints, qdp_scratch *scratch, int64_t *end, qdp_error *err) {
    *end = chunk->rows * field->width;
    if (wanted >= *end - start) return QDP_OK;
    qdp_pq_place place;
    int64_t goal = start + wanted;
    QDP_TRY(qdp_pq_index_find(field, chunk, goal, scratch, &place, err));
    /* Each piece decodes the dictionary for itself. */
    int64_t worthwhile =
        place.page.encoding == QDP_PQ_DICTIONARY ? 2 * (int64_t)chunk->index.dictionary.entries : 0;
    if (wanted < worthwhile)
        return qdp_pq_find_break(field, chunk, start, worthwhile, use_waypoints, scratch, end, err);
    *end = goal == place.start ? goal : place.end;
    if (use_waypoints && has_waypoints(field, chunk, &place))
        *end = qdp_min(*end, qdp_round_up(goal, waypoint_step(field)));
    return QDP_OK;
}

qdp_status qdp_pq_find_page_end(const qdp_pq_field *field, qdp_pq_chunk *chunk, int64_t position,
                                qdp_scratch *scratch, int64_t *end, bool *needs_survey, qdp_error *err) {
    qdp_pq_place place;
    QDP_TRY(qdp_pq_index_find(field, chunk, position, scratch, &place, err));
    *end = place.end;
    *needs_survey = has_waypoints(field, chunk, &place);
    return QDP_OK;
}

qdp_status qdp_pq_survey_to(const qdp_pq_field *field, qdp_pq_chunk *chunk, int64_t position,
                            qdp_scratch *scratch, qdp_error *err) {
    qdp_pq_cursor c;
    qdp_pq_place place;
    qdp_pq_cursor_start(&c, field, chunk, scratch, scratch);
    QDP_TRY(qdp_pq_index_find(field, chunk, position, scratch, &place, err));
    size_t number = waypoint_before(&c, &place, position);
    return number ? find_waypoint(&c, &place, number, &(waypoint){0}, err) : QDP_OK;
}

void qdp_pq_surveys_clear(qdp_pq_index *index) {
    for (size_t i = 0; i < index->count; i++) {
        survey *s = index->places[i].survey;
        if (!s) continue;
        dismiss_surveyor(s);
        pthread_mutex_destroy(&s->lock);
        free(s->waypoints);
        free(s);
    }
}
