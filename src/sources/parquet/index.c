#include "sources/parquet/index.h"

#include "base/alloc.h"
#include "sources/parquet/header.h"
#include "sources/parquet/levels.h"

#define LARGE_PAGE (256 * QDP_KIB) /* worth a request of its own to step over */

void qdp_pq_index_init(qdp_pq_index *index) { pthread_mutex_init(&index->lock, NULL); }

void qdp_pq_index_clear(qdp_pq_index *index) {
    pthread_mutex_destroy(&index->lock);
    free(index->places);
}

/* Lists one more data page. A failure leaves the index so that it would happen again. */
static qdp_status list_page(const qdp_pq_field *field, qdp_pq_chunk *chunk, bool in_passing, qdp_error *err) {
    qdp_pq_index *index = &chunk->index;
    if (!qdp_grow(&index->places, &index->capacity, index->count + 1, sizeof *index->places))
        return qdp_fail_alloc(err, (index->count + 1) * sizeof *index->places);
    for (bool listed = false; !listed;) {
        qdp_pq_page page;
        qdp_pq_page_kind kind;
        if (index->walked >= chunk->bytes)
            return qdp_pq_corrupt(err, "the pages hold fewer values than the footer states");
        QDP_TRY(qdp_pq_header_read(field->input, chunk, chunk->offset + index->walked, in_passing, &page,
                                   &kind, err));
        if (kind == QDP_PQ_DICTIONARY_PAGE) {
            if (index->count || index->dictionary.offset)
                return qdp_pq_corrupt(err, "a dictionary page is out of place");
            index->dictionary = page;
        } else if (kind == QDP_PQ_DATA_PAGE && page.entries) {
            if (page.entries > chunk->entries - index->entries)
                return qdp_pq_corrupt(err, "the pages hold more values than the footer states");
            index->entries += page.entries;
            page.is_last = index->entries == chunk->entries;
            index->places[index->count] = (qdp_pq_place){.page = page, .number = index->count};
            index->count++;
            listed = true;
        }
        index->walked = page.offset + page.stored_bytes - chunk->offset;
    }
    return QDP_OK;
}

qdp_status qdp_pq_index_page(const qdp_pq_field *field, qdp_pq_chunk *chunk, size_t number, qdp_pq_page *out,
                             qdp_error *err) {
    pthread_mutex_lock(&chunk->index.lock);
    qdp_status rc = number < chunk->index.count ? QDP_OK : list_page(field, chunk, false, err);
    if (!rc) *out = chunk->index.places[number].page;
    pthread_mutex_unlock(&chunk->index.lock);
    return rc;
}

static qdp_status measure(const qdp_pq_field *field, const qdp_pq_chunk *chunk, qdp_scratch *scratch,
                          qdp_pq_place *place, qdp_error *err) {
    qdp_pq_stream stream = {0};
    qdp_pq_levels levels = {.position = place->start};
    qdp_pq_stream_attach(&stream, scratch, scratch);
    QDP_TRY(qdp_pq_stream_open(&stream, field->input, chunk->codec, &place->page, err));
    QDP_TRY(qdp_pq_levels_open(&levels, &stream, field->leaf, &place->page, err));
    QDP_TRY(qdp_pq_levels_skip_page(&levels, field, chunk->rows, err));
    place->end = levels.position;
    return QDP_OK;
}

/* Places one more page, on the way to `goal`. */
static qdp_status place_page(const qdp_pq_field *field, qdp_pq_chunk *chunk, int64_t goal,
                             qdp_scratch *scratch, qdp_error *err) {
    qdp_pq_index *index = &chunk->index;
    qdp_pq_place before = index->placed ? index->places[index->placed - 1] : (qdp_pq_place){0};
    bool by_count = qdp_pq_entries_are_positions(field, chunk);
    bool in_passing = by_count && before.page.stored_bytes >= LARGE_PAGE &&
                      goal - before.end > 2 * (int64_t)before.page.entries;
    if (index->placed == index->count) QDP_TRY(list_page(field, chunk, in_passing, err));
    qdp_pq_place *place = &index->places[index->placed];
    place->start = before.end;
    if (place->page.is_last)
        place->end = chunk->rows * field->width;
    else if (by_count)
        place->end = place->start + place->page.entries;
    else
        QDP_TRY(measure(field, chunk, scratch, place, err));
    index->placed++;
    return QDP_OK;
}

static qdp_status find(const qdp_pq_field *field, qdp_pq_chunk *chunk, int64_t position, qdp_scratch *scratch,
                       qdp_pq_place *out, qdp_error *err) {
    const qdp_pq_index *index = &chunk->index;
    while (!index->placed || index->places[index->placed - 1].end <= position)
        QDP_TRY(place_page(field, chunk, position, scratch, err));
    size_t low = 0, high = index->placed - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->places[middle].end <= position && index->places[middle].start < position)
            low = middle + 1;
        else
            high = middle;
    }
    *out = index->places[low];
    return QDP_OK;
}

qdp_status qdp_pq_index_find(const qdp_pq_field *field, qdp_pq_chunk *chunk, int64_t position,
                             qdp_scratch *scratch, qdp_pq_place *out, qdp_error *err) {
    pthread_mutex_lock(&chunk->index.lock);
    qdp_status rc = find(field, chunk, position, scratch, out, err);
    pthread_mutex_unlock(&chunk->index.lock);
    return rc;
}
