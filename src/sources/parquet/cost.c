/* What a jump costs in a Parquet file, judged by the headers of the pages that hold a few bytes spread over
 * the wanted chunks. */
#include <math.h>

#include "sources/parquet/header.h"
#include "sources/parquet/index.h"
#include "sources/parquet/parquet.h"
#include "sources/parquet/seek.h"

/* Each header of a remote file is a request, so only a chunk's first are read. */
enum { LOCAL_SAMPLES = 32, REMOTE_SAMPLES = 2, MOST_HEADERS = 256 };

/* What a stream reads beyond its place, where it steps over bytes and where it has to decode them. */
#define STEPPING_WASTE (128.0 * QDP_KIB)
#define DECODING_WASTE (256.0 * QDP_KIB)

typedef struct {
    qdp_pq_page data, dictionary;
} pages;

/* Finds the data page that holds this share of the chunk's entries, or one before it. */
static qdp_status find_pages(const qdp_pq_field *field, const qdp_pq_chunk *chunk, double share, pages *found,
                             qdp_error *err) {
    int64_t offset = chunk->offset, entries = 0;
    for (int i = 0; i < MOST_HEADERS && offset < chunk->offset + chunk->bytes; i++) {
        qdp_pq_page page;
        qdp_pq_page_kind kind;
        QDP_TRY(qdp_pq_header_read(field->input, chunk, offset, true, &page, &kind, err));
        offset = page.offset + page.stored_bytes;
        if (kind == QDP_PQ_DICTIONARY_PAGE) found->dictionary = page;
        if (kind != QDP_PQ_DATA_PAGE) continue;
        found->data = page;
        entries += page.entries;
        if ((double)entries > share * (double)chunk->entries) break;
    }
    return QDP_OK;
}

/* As if the whole chunk were of such pages. It sets neither `stored` nor `pass`. */
static qdp_cost estimate_page(const qdp_pq_field *field, const qdp_pq_chunk *chunk, const pages *found) {
    const qdp_pq_page *page = &found->data;
    double bytes = page->stored_bytes, waypoints = (double)qdp_pq_count_waypoints(field, chunk, page);
    bool is_literal = !page->is_compressed || page->stored_bytes > page->bytes - page->bytes / 32;
    qdp_cost cost = {0};
    if (!qdp_pq_stream_can_jump(chunk->codec, page) || !qdp_pq_values_can_jump(field->leaf, page)) {
        cost.jump = bytes;
    } else if (is_literal && page->encoding == QDP_PQ_PLAIN) {
        cost.jump = fmin(bytes, STEPPING_WASTE);
    } else {
        cost.jump = fmin(bytes, bytes / (waypoints + 1) / 2 + DECODING_WASTE);
        cost.sharing = waypoints > 0 ? (double)chunk->bytes : 0;
        cost.first_jump = waypoints > 0 ? bytes / 2 : 0;
    }
    if (waypoints > 0) {
        /* Each start from one, by a jump or by another thread, reads the page's levels again. */
        cost.jump += STEPPING_WASTE;
        cost.sharing += (is_literal ? STEPPING_WASTE : 2 * DECODING_WASTE) * waypoints *
                        (double)chunk->bytes / fmax(bytes, 1);
    }
    if (page->has_crc && waypoints == 0) cost.jump += bytes;
    if (page->encoding == QDP_PQ_DICTIONARY) cost.jump += found->dictionary.stored_bytes;
    if (!qdp_pq_entries_are_positions(field, chunk) && bytes < (double)chunk->bytes / 2) {
        cost.survey =
            cost.jump * (double)chunk->bytes / fmax(bytes, 1); /* each page's levels are read first */
        cost.first_jump = cost.survey / 2;
    }
    return cost;
}

static qdp_status estimate_chunk(const qdp_pq_field *field, const qdp_pq_chunk *chunk, double share,
                                 qdp_cost *cost, qdp_error *err) {
    pages found = {0};
    bool is_remote = qdp_file_is_remote(field->input->file);
    *cost = (qdp_cost){.jump = (double)chunk->bytes};
    if (is_remote && (double)chunk->bytes <= DECODING_WASTE) return QDP_OK;
    qdp_status rc = find_pages(field, chunk, is_remote ? 0 : share, &found, err);
    if (!rc) *cost = estimate_page(field, chunk, &found);
    return rc == QDP_ERR_DATA ? QDP_OK : rc;
}

/* The wanted chunks are numbered group after group. */
typedef struct {
    const qdp_pq_source *source;
    qdp_cost_subject subject;
    size_t fields; /* in a group */
} wanted;

static const qdp_pq_field *field_of(const wanted *w, size_t number) {
    if (w->subject == QDP_COST_OF_LABELS) return &w->source->labels;
    return &w->source->features[number % w->fields].field;
}

static const qdp_pq_chunk *chunk_of(const wanted *w, size_t number) {
    return qdp_pq_chunk_of(w->source, number / w->fields, field_of(w, number));
}

/* A remote file is fetched in extents, of which it keeps only so many. */
static void add_extents(const wanted *w, qdp_cost *cost) {
    const qdp_pq_input *input = &w->source->input;
    if (!input->extent_count || w->subject == QDP_COST_OF_LABELS) return;
    double group_bytes = cost->pass / (double)w->source->group_count;
    double extent_bytes = cost->pass / (double)input->extent_count;
    double fetched = fmax(extent_bytes, fmin(group_bytes, extent_bytes * (double)w->fields));
    if (cost->pass > (double)QDP_PQ_HELD_BYTES)
        cost->jump = fmax(cost->jump, fetched);
    else
        cost->first_jump = fmax(cost->first_jump, fetched - cost->jump);
}

qdp_status qdp_pq_estimate(qdp_source *base, qdp_cost_subject subject, qdp_cost *cost, qdp_error *err) {
    const qdp_pq_source *source = (const qdp_pq_source *)base;
    const wanted w = {source, subject, subject == QDP_COST_OF_LABELS ? 1 : base->columns.feature_count};
    size_t chunk_count = source->group_count * w.fields;
    cost->stored = (double)qdp_file_size(source->input.file);
    for (size_t i = 0; i < chunk_count; i++) cost->pass += (double)chunk_of(&w, i)->bytes;

    int samples = qdp_file_is_remote(source->input.file) ? REMOTE_SAMPLES : LOCAL_SAMPLES, taken = 0;
    double before = 0;
    for (size_t i = 0; i < chunk_count; i++) {
        const qdp_pq_chunk *chunk = chunk_of(&w, i);
        double bytes = (double)chunk->bytes;
        for (; taken < samples && qdp_cost_sample(cost->pass, taken, samples) < before + bytes; taken++) {
            qdp_cost own;
            double share = (qdp_cost_sample(cost->pass, taken, samples) - before) / bytes;
            QDP_TRY(estimate_chunk(field_of(&w, i), chunk, share, &own, err));
            /* A sample stands for so many such chunks, and a jump lands in each by its share of the rows. */
            double chunks = cost->pass / samples / bytes,
                   hits = chunks * (double)chunk->rows / (double)base->rows;
            cost->sharing += own.sharing * chunks;
            cost->survey += own.survey * chunks;
            cost->jump += own.jump * hits;
            cost->first_jump += own.first_jump * hits;
        }
        before += bytes;
    }
    add_extents(&w, cost);
    return QDP_OK;
}
