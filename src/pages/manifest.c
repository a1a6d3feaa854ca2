/* Until it is sealed, a page's places are counted from the start of their own regions. */
#include "pages/manifest.h"

#include "base/alloc.h"
#include "base/assert.h"
#include "pages/chains.h"
#include "pages/tuning.h"
#include "pages/zstd_blocks.h"

enum { ALIGNMENT = 16 };

typedef struct qdp_listed_part {
    uint32_t feature;
    qdp_page_part part;
} listed_part;

/* Pages are given by their numbers plus 1, or 0. */
typedef struct qdp_latest_pages {
    int64_t data, dictionary;
    uint32_t values; /* so far */
} latest_pages;

qdp_status qdp_manifest_begin(qdp_manifest *manifest, uint32_t feature_count, qdp_error *err) {
    manifest->features = qdp_calloc(feature_count, sizeof *manifest->features);
    manifest->latest = qdp_calloc(feature_count, sizeof *manifest->latest);
    if (!manifest->features || !manifest->latest)
        return qdp_fail_alloc(err, feature_count * sizeof *manifest->features);
    manifest->feature_count = feature_count;
    return QDP_OK;
}

void qdp_manifest_clear(qdp_manifest *manifest) {
    free(manifest->pages);
    free(manifest->origins);
    free(manifest->parts);
    free(manifest->features);
    free(manifest->latest);
    free(manifest->head);
    *manifest = (qdp_manifest){0};
}

/* ---- Adding ---- */

/* Returns where the room starts. That is cut short only in a load too large to be sealed. */
static uint32_t take(int64_t *used, int64_t count) {
    *used += count;
    return (uint32_t)(*used - count);
}

static qdp_share take_share(int64_t *used, int64_t count) {
    return (qdp_share){.first = take(used, count), .count = (uint32_t)count};
}

/* At least those of its levels and indices together, wherever one ends and the next begins. */
static int64_t run_tiles(const qdp_page *page) {
    if (page->kind == QDP_PAGE_DICTIONARY) return 0;
    bool is_indexed = page->kind == QDP_PAGE_INDEXED;
    if (page->is_v2)
        return qdp_ceil_div(page->level_bytes[QDP_REPETITION], QDP_TILE) +
               qdp_ceil_div(page->level_bytes[QDP_DEFINITION], QDP_TILE) +
               (is_indexed ? qdp_ceil_div(page->raw_bytes, QDP_TILE) : 0);
    int64_t bytes = page->raw_bytes - (is_indexed ? 0 : (int64_t)page->count * page->size);
    return bytes / QDP_TILE + (page->depth > 0) + (page->max_definition > 0) + is_indexed;
}

static void take_room(qdp_manifest *manifest, qdp_page *page) {
    qdp_load_sizes *sizes = &manifest->sizes;
    bool is_snappy = page->codec == QDP_PAGE_SNAPPY;
    if (page->codec != QDP_PAGE_STORED)
        page->raw = take(&sizes->raw_bytes, qdp_round_up(page->raw_bytes, ALIGNMENT));
    page->indices =
        take(&sizes->index_bytes, qdp_round_up((int64_t)page->count * page->index_bytes, ALIGNMENT));
    page->tiles[QDP_PASS_SNAPPY] = take_share(&sizes->tiles[QDP_PASS_SNAPPY],
                                              is_snappy ? qdp_ceil_div(page->stored_bytes, QDP_TILE) : 0);
    page->tiles[QDP_PASS_RUNS] = take_share(&sizes->tiles[QDP_PASS_RUNS], run_tiles(page));
    page->first_fragment =
        take(&sizes->fragments, is_snappy ? qdp_ceil_div(page->raw_bytes, QDP_FRAGMENT) : 0);
    if (page->codec != QDP_PAGE_ZSTD) return;
    page->blocks =
        take_share(&sizes->blocks, page->raw_bytes / QDP_BYTES_PER_ZSTD_BLOCK + QDP_SPARE_ZSTD_BLOCKS);
    sizes->sequences += qdp_guess_sequences(page->stored_bytes, page->raw_bytes,
                                            page->kind == QDP_PAGE_PLAIN ? manifest->sequence_rate : 0);
}

/* Pages that nearly touch in their file keep their distance, so that one read fetches them. */
static int64_t gap_before(const qdp_manifest *manifest, const qdp_stored_page *stored) {
    if (manifest->sizes.pages == 0) return 0;
    const qdp_page_origin *last = &manifest->origins[manifest->sizes.pages - 1];
    int64_t gap = stored->offset - last->offset - last->bytes;
    return last->file == stored->file && gap >= 0 && gap <= QDP_LARGEST_GAP ? gap : 0;
}

static bool is_listed(const qdp_manifest *manifest, int64_t latest, const qdp_stored_page *stored) {
    return latest && manifest->origins[latest - 1].file == stored->file &&
           manifest->origins[latest - 1].offset == stored->offset &&
           manifest->pages[latest - 1].codec == stored->page.codec;
}

static qdp_status add_page(qdp_manifest *manifest, const qdp_stored_page *stored, qdp_error *err) {
    qdp_load_sizes *sizes = &manifest->sizes;
    size_t count = (size_t)sizes->pages + 1;
    if (!qdp_grow(&manifest->pages, &manifest->page_capacity, count, sizeof *manifest->pages) ||
        !qdp_grow(&manifest->origins, &manifest->origin_capacity, count, sizeof *manifest->origins))
        return qdp_fail_alloc(err, count * sizeof *manifest->pages);
    qdp_page page = stored->page;
    int64_t level_bytes = (int64_t)page.level_bytes[QDP_REPETITION] + page.level_bytes[QDP_DEFINITION];
    sizes->stored_bytes += gap_before(manifest, stored);
    manifest->origins[sizes->pages] = (qdp_page_origin){.file = stored->file,
                                                        .offset = stored->offset,
                                                        .bytes = level_bytes + page.stored_bytes,
                                                        .place = sizes->stored_bytes,
                                                        .has_checksum = stored->has_checksum,
                                                        .checksum = stored->checksum};
    sizes->stored_bytes += level_bytes;
    page.stored = take(&sizes->stored_bytes, page.stored_bytes);
    take_room(manifest, &page);
    manifest->pages[sizes->pages++] = page;
    return QDP_OK;
}

qdp_status qdp_manifest_add(qdp_manifest *manifest, uint32_t feature, const qdp_stored_page *page,
                            const qdp_stored_page *dictionary, uint32_t skip, uint32_t count,
                            qdp_error *err) {
    latest_pages *latest = &manifest->latest[feature];
    size_t parts = (size_t)manifest->sizes.parts + 1;
    if (!qdp_grow(&manifest->parts, &manifest->part_capacity, parts, sizeof *manifest->parts))
        return qdp_fail_alloc(err, parts * sizeof *manifest->parts);
    if (dictionary && !is_listed(manifest, latest->dictionary, dictionary)) {
        QDP_TRY(add_page(manifest, dictionary, err));
        latest->dictionary = manifest->sizes.pages;
    }
    /* A page from its start is always added: damaged row groups may share one, and disagree on its rows. */
    if (skip == 0 || !is_listed(manifest, latest->data, page)) {
        qdp_stored_page data = *page;
        if (dictionary) {
            uint32_t entries = dictionary->page.count;
            data.page.dictionary = (uint32_t)latest->dictionary - 1;
            data.page.dictionary_count = entries;
            data.page.index_bytes = entries <= 1 << 8 ? 1 : entries <= 1 << 16 ? 2 : 4;
        }
        QDP_TRY(add_page(manifest, &data, err));
        latest->data = manifest->sizes.pages;
    }
    QDP_ASSERT(count > 0 && skip + count <= manifest->pages[latest->data - 1].count);
    manifest->parts[manifest->sizes.parts++] = (listed_part){
        .feature = feature,
        .part = {.start = latest->values, .count = count, .page = (uint32_t)latest->data - 1, .skip = skip}};
    latest->values += count;
    return QDP_OK;
}

/* ---- Laying out ---- */

/* Where each region starts. */
typedef struct {
    int64_t features, parts, stored, raw, chains, tiles, blocks, work;
} regions;

static int64_t after(int64_t start, int64_t count, size_t size) {
    return qdp_round_up(start + count * (int64_t)size, ALIGNMENT);
}

static int64_t most_tiles(const qdp_load_sizes *sizes) {
    return qdp_max(sizes->tiles[QDP_PASS_SNAPPY], sizes->tiles[QDP_PASS_RUNS]);
}

static regions find_regions(const qdp_manifest *manifest) {
    const qdp_load_sizes *sizes = &manifest->sizes;
    regions r;
    r.features = after(QDP_LOAD_SLACK, sizes->pages, sizeof(qdp_page));
    r.parts = after(r.features, manifest->feature_count, sizeof(qdp_load_feature));
    r.stored = after(r.parts, sizes->parts, sizeof(qdp_page_part));
    r.raw = after(r.stored, sizes->stored_bytes, 1);
    r.chains = after(r.raw, sizes->raw_bytes + QDP_LOAD_SLACK, 1);
    r.tiles = after(r.chains, sizes->pages * QDP_PAGE_CHAINS, sizeof(qdp_chain));
    r.blocks = after(r.tiles, most_tiles(sizes), sizeof(qdp_tile));
    r.work = after(r.blocks, sizes->blocks, sizeof(qdp_zstd_block));
    return r;
}

int64_t qdp_manifest_bytes(const qdp_manifest *manifest, int64_t rounds) {
    const qdp_load_sizes *sizes = &manifest->sizes;
    int64_t leaps = qdp_max(1, qdp_ceil_div(qdp_ceil_div(most_tiles(sizes), QDP_LEAP), rounds));
    int64_t work = qdp_max(sizes->index_bytes, sizes->sequences * (int64_t)sizeof(uint64_t));
    /* A round of distances takes about as long as two of tables. */
    int64_t distances = sizes->fragments ? qdp_ceil_div(sizes->raw_bytes, qdp_ceil_div(rounds, 2)) : 0;
    work = qdp_max(work, (distances + 2 * QDP_FRAGMENT) * (int64_t)sizeof(uint16_t));
    return find_regions(manifest).work + qdp_max(work, leaps * QDP_LEAP_BYTES);
}

/* A dictionary comes before the pages that use it. */
static void place_pages(qdp_manifest *manifest, const regions *r) {
    for (int64_t i = 0; i < manifest->sizes.pages; i++) {
        qdp_page *page = &manifest->pages[i];
        manifest->origins[i].place += r->stored;
        page->stored += (uint32_t)r->stored;
        page->raw = page->codec == QDP_PAGE_STORED ? page->stored : page->raw + (uint32_t)r->raw;
        page->indices += (uint32_t)r->work;
        if (page->kind == QDP_PAGE_INDEXED) page->dictionary = manifest->pages[page->dictionary].raw;
        for (int pass = 0; pass < QDP_LOAD_PASSES; pass++)
            manifest->layout.longest[pass] =
                qdp_max32(manifest->layout.longest[pass], page->tiles[pass].count);
    }
}

static void sort_parts(qdp_manifest *manifest, qdp_page_part *sorted) {
    const listed_part *end = manifest->parts + manifest->sizes.parts;
    qdp_load_feature *features = manifest->features;
    for (const listed_part *listed = manifest->parts; listed < end; listed++)
        features[listed->feature].parts.count++;
    for (uint32_t i = 0, first = 0; i < manifest->feature_count; i++) {
        uint32_t count = features[i].parts.count;
        features[i].parts = (qdp_share){.first = first};
        first += count;
    }
    for (const listed_part *listed = manifest->parts; listed < end; listed++) {
        qdp_share *share = &features[listed->feature].parts;
        sorted[share->first + share->count++] = listed->part;
    }
}

qdp_status qdp_manifest_seal(qdp_manifest *manifest, int64_t bytes, qdp_error *err) {
    const qdp_load_sizes *sizes = &manifest->sizes;
    QDP_ASSERT(sizes->rows > 0 && qdp_manifest_bytes(manifest, INT64_MAX) <= bytes && bytes < QDP_LOAD_LIMIT);
    regions r = find_regions(manifest);
    manifest->head = qdp_calloc((size_t)r.stored, 1);
    if (!manifest->head) return qdp_fail_alloc(err, r.stored);
    manifest->head_bytes = r.stored;
    manifest->upload_bytes = r.stored + sizes->stored_bytes;
    manifest->layout = (qdp_load_layout){
        .page_count = (uint32_t)sizes->pages,
        .tile_counts = {(uint32_t)sizes->tiles[QDP_PASS_SNAPPY], (uint32_t)sizes->tiles[QDP_PASS_RUNS]},
        .fragment_count = (uint32_t)sizes->fragments,
        .block_count = (uint32_t)sizes->blocks,
        .raw = (uint32_t)r.raw,
        .raw_bytes = (uint32_t)sizes->raw_bytes,
        .chains = (uint32_t)r.chains,
        .tiles = (uint32_t)r.tiles,
        .blocks = (uint32_t)r.blocks,
        .work = (uint32_t)r.work,
        .work_bytes = (uint32_t)(bytes - r.work)};
    manifest->rows = (qdp_load_rows){.features = (uint32_t)r.features,
                                     .feature_count = manifest->feature_count,
                                     .parts = (uint32_t)r.parts};
    place_pages(manifest, &r);
    sort_parts(manifest, (qdp_page_part *)(manifest->head + r.parts));
    memcpy(qdp_load_pages(manifest->head), manifest->pages, (size_t)sizes->pages * sizeof *manifest->pages);
    memcpy(manifest->head + r.features, manifest->features,
           manifest->feature_count * sizeof *manifest->features);
    return QDP_OK;
}
