/* Reads the pages of a load, and checks their checksums on the way. */
#include "base/bulk.h"
#include "pages/zstd_blocks.h"
#include "sources/codec/crc32.h"
#include "sources/parquet/input.h"
#include "sources/parquet/stored.h"

static int64_t end_of(const qdp_page_origin *origin) { return origin->place + origin->bytes; }

/* The first page that ends after a place. */
static qdp_page_origin *find_origin(const qdp_manifest *manifest, int64_t place) {
    int64_t low = 0, high = manifest->sizes.pages - 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (end_of(&manifest->origins[middle]) > place)
            high = middle;
        else
            low = middle + 1;
    }
    return &manifest->origins[low];
}

static bool lie_together(const qdp_page_origin *a, const qdp_page_origin *b) {
    return a->file == b->file && b->offset - a->offset == b->place - a->place;
}

/* `out` holds places [from, to), and some of the page among them. */
static void add_to_checksum(qdp_page_origin *origin, int64_t from, int64_t to, const uint8_t *out) {
    int64_t start = qdp_max(from, origin->place), end = qdp_min(to, end_of(origin));
    uint32_t part = qdp_crc32(0, out + (start - from), (size_t)(end - start));
    atomic_fetch_xor(&origin->checksum, qdp_crc32_share(part, (size_t)(end_of(origin) - end)));
}

qdp_status qdp_pq_read_load(qdp_manifest *manifest, int64_t place, int64_t bytes, uint8_t *out,
                            qdp_error *err) {
    int64_t end = place + bytes;
    if (place < manifest->head_bytes)
        memcpy(out, manifest->head + place, (size_t)(qdp_min(end, manifest->head_bytes) - place));
    qdp_page_origin *first = find_origin(manifest, place), *stop = first;
    while (stop < manifest->origins + manifest->sizes.pages && stop->place < end) stop++;
    for (qdp_page_origin *origin = first, *next; origin < stop; origin = next) {
        qdp_pq_input *input = origin->file;
        for (next = origin + 1; next < stop && lie_together(origin, next);) next++;
        int64_t from = qdp_max(place, origin->place), to = qdp_min(end, end_of(next - 1));
        QDP_TRY(qdp_pq_input_read(input, origin->offset + from - origin->place, to - from,
                                  out + (from - place), err));
        if (next == stop || next->file != input) QDP_TRY(qdp_file_check_unchanged(input->file, err));
    }
    for (qdp_page_origin *origin = first; origin < stop; origin++)
        if (origin->has_checksum) add_to_checksum(origin, place, end, out);
    return QDP_OK;
}

bool qdp_pq_checksums_match(const qdp_manifest *manifest) {
    for (int64_t i = 0; i < manifest->sizes.pages; i++)
        if (manifest->origins[i].has_checksum && manifest->origins[i].checksum != 0) return false;
    return true;
}

/* At least 1, or 0 if the page is malformed. */
static int64_t count_sequences(const uint8_t *bytes, const qdp_page *page) {
    uint32_t place = 0;
    qdp_zstd_block block = {.window = qdp_read_frame_header(bytes, page, &place)};
    int64_t count = 1;
    for (; !block.is_last; place = block.end) {
        if (!block.window || !qdp_find_block(bytes, place, page->stored_bytes, &block)) return 0;
        count += block.sequence_count;
    }
    return count;
}

double qdp_pq_sample_sequences(const qdp_manifest *manifest) {
    const qdp_page_origin *origin = &manifest->origins[manifest->sizes.pages - 1];
    qdp_page page = manifest->pages[manifest->sizes.pages - 1];
    if (page.codec != QDP_PAGE_ZSTD || page.kind != QDP_PAGE_PLAIN) return 0;
    uint8_t *bytes = qdp_bulk_alloc(page.stored_bytes + QDP_LOAD_SLACK);
    if (!bytes) return 0;
    int64_t count = 0, offset = origin->offset + origin->bytes - page.stored_bytes;
    page.stored = 0;
    memset(bytes + page.stored_bytes, 0, QDP_LOAD_SLACK);
    if (qdp_pq_input_read(origin->file, offset, page.stored_bytes, bytes, NULL) == QDP_OK)
        count = count_sequences(bytes, &page);
    qdp_bulk_free(bytes);
    return (double)count / page.stored_bytes;
}
