#include "sources/parquet/cursor.h"

#include "sources/parquet/index.h"

void qdp_pq_cursor_start(qdp_pq_cursor *c, const qdp_pq_field *field, qdp_pq_chunk *chunk, qdp_scratch *own,
                         qdp_scratch *work) {
    *c = (qdp_pq_cursor){.field = field, .chunk = chunk};
    qdp_pq_stream_attach(&c->stream, own, work);
}

qdp_status qdp_pq_cursor_enter(qdp_pq_cursor *c, size_t number, const qdp_pq_page *page, int64_t position,
                               qdp_error *err) {
    c->next_page = number + 1;
    c->in_last_page = page->is_last;
    c->levels.position = position;
    if (page->encoding == QDP_PQ_DICTIONARY && !c->dictionary.entries && !c->levels_only)
        QDP_TRY(qdp_pq_dictionary_read(&c->stream, c->field, c->chunk, &c->dictionary, err));
    QDP_TRY(qdp_pq_stream_open(&c->stream, c->field->input, c->chunk->codec, page, err));
    QDP_TRY(qdp_pq_levels_open(&c->levels, &c->stream, c->field->leaf, page, err));
    return c->levels_only ? QDP_OK
                          : qdp_pq_values_open(&c->values, &c->stream, c->field, page, c->dictionary, err);
}

/* Turns the page if it is used up and there is another. */
static qdp_status turn_page(qdp_pq_cursor *c, qdp_error *err) {
    if (!qdp_pq_levels_ended(&c->levels) || c->in_last_page) return QDP_OK;
    qdp_pq_page page;
    QDP_TRY(qdp_pq_index_page(c->field, c->chunk, c->next_page, &page, err));
    return qdp_pq_cursor_enter(c, c->next_page, &page, c->levels.position, err);
}

static qdp_status fail_ended(const qdp_pq_cursor *c, qdp_error *err) {
    if (c->levels.position % c->field->width) return qdp_pq_levels_fail_short(&c->levels, c->field, err);
    return qdp_pq_corrupt(err, "a row group has fewer rows than it states");
}

static qdp_status check_end(qdp_pq_cursor *c, qdp_error *err) {
    bool at_end = c->levels.position == c->chunk->rows * c->field->width;
    if (at_end) QDP_TRY(turn_page(c, err));
    QDP_TRY(qdp_pq_levels_check_row_end(&c->levels, c->field, err));
    return at_end && c->levels.entries ? qdp_pq_corrupt(err, "a row group has more rows than it states")
                                       : QDP_OK;
}

/* With a NULL `out`, skips it. */
static qdp_status write_streak(qdp_pq_cursor *c, qdp_pq_streak streak, void *out, qdp_error *err) {
    if (!streak.is_null)
        return out ? qdp_pq_values_read(&c->values, &c->stream, c->field, streak.count, out, err)
                   : qdp_pq_values_skip(&c->values, &c->stream, c->field, streak.count, err);
    /* A null list that the footer denies would shift the pages after it, unless some other row is too long.
     */
    if (c->field->leaf->depth && streak.count + c->levels.zeros > 1 &&
        qdp_pq_entries_are_positions(c->field, c->chunk))
        return qdp_fail(err, QDP_ERR_DATA,
                        "ragged rows: a row group with a null list also has a row that is too long");
    if (out) memset(out, 0, (size_t)streak.count * qdp_dtype_size(c->field->dtype));
    return QDP_OK;
}

qdp_status qdp_pq_cursor_read(qdp_pq_cursor *c, int64_t count, void *out, int64_t *done, qdp_error *err) {
    size_t size = qdp_dtype_size(c->field->dtype);
    for (*done = 0; *done < count;) {
        QDP_TRY(turn_page(c, err));
        if (qdp_pq_levels_ended(&c->levels)) return fail_ended(c, err);
        qdp_pq_streak streak;
        qdp_status rc = qdp_pq_levels_streak(&c->levels, c->field, count - *done, &streak, err);
        QDP_TRY(write_streak(c, streak, out ? (char *)out + (size_t)*done * size : NULL, err));
        *done += streak.count;
        if (rc) return rc;
    }
    return check_end(c, err);
}

qdp_status qdp_pq_cursor_read_narrow(qdp_pq_cursor *c, int64_t count, uint8_t *out, int64_t *done,
                                     qdp_error *err) {
    for (*done = 0; *done < count;) {
        QDP_TRY(turn_page(c, err));
        qdp_pq_levels ahead = c->levels;
        qdp_pq_streak streak;
        if (qdp_pq_levels_ended(&ahead) || !qdp_pq_values_are_narrow(&c->values, c->field, &c->narrow) ||
            qdp_pq_levels_streak(&ahead, c->field, count - *done, &streak, NULL) || streak.is_null)
            break;
        c->levels = ahead;
        QDP_TRY(
            qdp_pq_values_read_narrow(&c->values, &c->stream, &c->narrow, streak.count, out + *done, err));
        *done += streak.count;
    }
    return QDP_OK;
}

qdp_status qdp_pq_cursor_skip_to(qdp_pq_cursor *c, int64_t position, qdp_error *err) {
    int64_t row = position / c->field->width, count;
    if (row * c->field->width > c->levels.position) {
        QDP_TRY(qdp_pq_levels_skip_to_row(&c->levels, c->field, row, &count, err));
        QDP_TRY(qdp_pq_values_skip(&c->values, &c->stream, c->field, count, err));
    }
    return position == c->levels.position
               ? QDP_OK
               : qdp_pq_cursor_read(c, position - c->levels.position, NULL, &count, err);
}

qdp_status qdp_pq_cursor_peek(qdp_pq_cursor *c, qdp_pq_entry *entry, bool *found, qdp_error *err) {
    QDP_TRY(turn_page(c, err));
    *found = c->levels.entries > 0;
    return *found ? qdp_pq_levels_peek(&c->levels, c->field->leaf, entry, err) : QDP_OK;
}

qdp_status qdp_pq_cursor_take(qdp_pq_cursor *c, qdp_pq_entry entry, int64_t most, void *out, int64_t *count,
                              qdp_error *err) {
    *count = qdp_pq_levels_take(&c->levels, entry, most);
    if (entry.definition < c->field->leaf->max_definition || c->levels_only) return QDP_OK;
    return write_streak(c, (qdp_pq_streak){.count = *count}, out, err);
}

qdp_status qdp_pq_blame(const qdp_pq_field *field, const qdp_pq_chunk *chunk, qdp_status status,
                        qdp_error *err) {
    if (!status || !err) return status;
    if (err->row >= 0) err->row += chunk->first_row;
    qdp_error_prefix(err, "column '%s'%s ", qdp_printable_string(field->name).text, err->row >= 0 ? "" : ":");
    return status;
}
