/* Reads as much of a Parquet file as the rules need: which columns are all null, and what their text holds.
 */
#include "sources/column_signs.h"
#include "sources/parquet/cursor.h"
#include "sources/parquet/index.h"
#include "sources/parquet/parquet.h"

#define MOST_PAGE_BYTES (128 * QDP_KIB) /* that are unpacked whole for a sample */

static qdp_status has_value(const qdp_pq_field *field, qdp_pq_chunk *chunk, qdp_scratch *scratch, bool *found,
                            qdp_error *err) {
    *found = chunk->nulls < chunk->rows;
    /* A run of nulls takes a few bytes, so without statistics only a small chunk needs reading. */
    if (chunk->nulls >= 0 || chunk->bytes > QDP_KIB + chunk->rows / 4) return QDP_OK;
    qdp_pq_cursor c;
    qdp_pq_cursor_start(&c, field, chunk, scratch, scratch);
    c.levels_only = true;
    for (;;) {
        qdp_pq_entry entry;
        QDP_TRY(qdp_pq_cursor_peek(&c, &entry, found, err));
        if (!*found || entry.definition == field->leaf->max_definition) return QDP_OK;
        (void)qdp_pq_levels_take(&c.levels, entry, INT64_MAX);
    }
}

typedef struct {
    qdp_column *column;
    int64_t rows, bytes;
} sample;

static bool is_full(const sample *s) { return s->rows >= QDP_SAMPLE_ROWS || s->bytes >= QDP_SAMPLE_BYTES; }

static void add_cell(sample *s, const void *text, int64_t length) {
    qdp_column_count_cell(s->column, text, (size_t)length);
    s->bytes += length;
}

static qdp_status sample_rows(sample *s, qdp_pq_cursor *c, qdp_error *err) {
    for (; !is_full(s); s->rows++) {
        qdp_pq_entry entry;
        qdp_bytes text;
        int64_t count;
        bool found;
        QDP_TRY(qdp_pq_cursor_peek(c, &entry, &found, err));
        if (!found) break;
        QDP_TRY(qdp_pq_cursor_take(c, entry, 1, &text, &count, err));
        if (entry.definition == c->field->leaf->max_definition) add_cell(s, text.at, qdp_bytes_left(&text));
    }
    return QDP_OK;
}

/* The first values of a large page or dictionary, each behind its length. */
static qdp_status sample_plain(sample *s, qdp_pq_stream *stream, qdp_error *err) {
    for (; !is_full(s) && qdp_pq_stream_left(stream) > 0; s->rows++) {
        uint8_t prefix[sizeof(uint32_t)], *text;
        QDP_TRY(qdp_pq_stream_read(stream, sizeof prefix, prefix, err));
        int64_t length = qdp_min(qdp_load32(prefix), QDP_SAMPLE_BYTES);
        QDP_TRY(qdp_pq_stream_buffer(stream, QDP_PQ_BUFFER_STRING, length, &text, err));
        QDP_TRY(qdp_pq_stream_read(stream, length, text, err));
        add_cell(s, text, length);
    }
    return QDP_OK;
}

static qdp_status sample_chunk(sample *s, const qdp_pq_field *field, qdp_pq_chunk *chunk,
                               qdp_scratch *scratch, qdp_error *err) {
    qdp_pq_page page;
    qdp_pq_cursor c;
    QDP_TRY(qdp_pq_index_page(field, chunk, 0, &page, err));
    qdp_pq_cursor_start(&c, field, chunk, scratch, scratch);
    const qdp_pq_page *dictionary = &chunk->index.dictionary;
    if (page.encoding == QDP_PQ_DICTIONARY && dictionary->bytes > MOST_PAGE_BYTES) {
        QDP_TRY(qdp_pq_stream_open(&c.stream, field->input, chunk->codec, dictionary, err));
        return sample_plain(s, &c.stream, err);
    }
    if (page.encoding != QDP_PQ_PLAIN || page.bytes <= MOST_PAGE_BYTES) return sample_rows(s, &c, err);
    c.levels_only = true;
    QDP_TRY(qdp_pq_cursor_enter(&c, 0, &page, 0, err));
    return sample_plain(s, &c.stream, err);
}

static qdp_status look_at_column(qdp_pq_source *source, qdp_column *column, qdp_scratch *scratch,
                                 qdp_error *err) {
    qdp_pq_field field = qdp_pq_make_field(source, column, 0, column->dtype, false);
    bool found = field.leaf->max_definition == 0;
    for (size_t group = 0; !found && group < source->group_count; group++) {
        qdp_pq_chunk *chunk = qdp_pq_chunk_of(source, group, &field);
        QDP_TRY(qdp_pq_check_chunk(source, &field, chunk, err));
        QDP_TRY(has_value(&field, chunk, scratch, &found, err));
    }
    column->is_empty = !found;
    if (column->is_empty || column->kind != QDP_COLUMN_TEXT) return QDP_OK;
    sample s = {.column = column};
    for (size_t group = 0; !is_full(&s) && group < source->group_count; group++) {
        qdp_pq_chunk *chunk = qdp_pq_chunk_of(source, group, &field);
        QDP_TRY(qdp_pq_check_chunk(source, &field, chunk, err));
        QDP_TRY(sample_chunk(&s, &field, chunk, scratch, err));
    }
    return QDP_OK;
}

qdp_status qdp_pq_look(qdp_pq_source *source, qdp_scratch *scratch, qdp_error *err) {
    qdp_columns *columns = &source->base.columns;
    for (size_t i = 0; source->group_count > 0 && i < columns->count; i++)
        if (columns->items[i].needs_look)
            QDP_TRY(qdp_pass_over_damage(look_at_column(source, &columns->items[i], scratch, err)));
    return QDP_OK;
}
