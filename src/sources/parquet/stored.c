/* Finds the file that holds a row, and lists the pages that a device can take. */
#include "sources/parquet/stored.h"

#include "pages/tuning.h"
#include "pages/zstd_blocks.h"
#include "sources/parquet/index.h"
#include "sources/parquet/parquet.h"

/* Some rows of one row group. */
typedef struct {
    qdp_pq_source *file; /* NULL if they lie in anything else */
    size_t group;
    int64_t first, rows; /* the first is counted in the group */
} group_rows;

static size_t feature_count(const qdp_pq_source *file) { return file->base.columns.feature_count; }

static group_rows find_group(qdp_source *source, int64_t row) {
    qdp_source_range range = {.source = source, .first_row = row, .rows = source->rows - row};
    while (range.source->ops->find_range && range.source->dtype == source->dtype) {
        int64_t most = range.rows;
        range = range.source->ops->find_range(range.source, range.first_row);
        range.rows = qdp_min(range.rows, most);
    }
    const qdp_source_ops *ops = range.source->ops;
    if ((ops != &qdp_pq_page_scan && ops != &qdp_pq_table_scan) || range.source->dtype != source->dtype)
        return (group_rows){.rows = range.rows};
    group_rows found = {.file = (qdp_pq_source *)range.source};
    found.group = qdp_pq_group_of_row(found.file, range.first_row);
    const qdp_pq_chunk *chunk = qdp_pq_chunk_of(found.file, found.group, &found.file->features[0].field);
    found.first = range.first_row - chunk->first_row;
    found.rows = qdp_min(range.rows, chunk->rows - found.first);
    return found;
}

/* ---- What a device can take, and what is worth it ---- */

static bool takes_feature(const qdp_pq_feature *feature) {
    const qdp_pq_leaf *leaf = feature->field.leaf;
    bool is_number = leaf->type == QDP_PQ_INT32 || leaf->type == QDP_PQ_INT64 || leaf->type == QDP_PQ_FLOAT ||
                     leaf->type == QDP_PQ_DOUBLE;
    bool is_half = leaf->dtype == QDP_FLOAT16 && feature->field.dtype == QDP_FLOAT16;
    return (is_number || is_half) && !leaf->is_decimal && !leaf->order && !feature->members &&
           leaf->depth <= QDP_PAGE_DEPTH;
}

static bool takes_group(const group_rows *rows, bool if_faster) {
    if (!rows->file || (if_faster && qdp_file_is_remote(rows->file->input.file))) return false;
    for (size_t i = 0; i < feature_count(rows->file); i++) {
        const qdp_pq_feature *feature = &rows->file->features[i];
        const qdp_pq_chunk *chunk = qdp_pq_chunk_of(rows->file, rows->group, &feature->field);
        bool knows_codec = chunk->codec == QDP_CODEC_NONE || chunk->codec == QDP_CODEC_SNAPPY ||
                           chunk->codec == QDP_CODEC_ZSTD;
        if (!knows_codec || chunk->nulls > 0 || !takes_feature(feature) ||
            !qdp_pq_entries_are_positions(&feature->field, chunk))
            return false;
    }
    return true;
}

/* Bytes of values, and those of them that readers could move as they are. */
typedef struct {
    double decoded, literal;
} worth;

static void add_worth(worth *sum, const qdp_pq_field *field, int64_t values, bool is_zstd,
                      int64_t stored_bytes) {
    sum->decoded += (double)values * (double)qdp_dtype_size(field->dtype);
    if (!is_zstd) sum->literal += (double)stored_bytes;
}

static bool is_worthwhile(worth sum) { return sum.literal < QDP_WORTHWHILE_SHARE * sum.decoded; }

bool qdp_pq_offers_pages(qdp_source *source, bool if_faster) {
    enum { SAMPLES = 3 };
    worth sum = {0};
    for (int k = 0; k < SAMPLES; k++) {
        group_rows rows = find_group(source, (source->rows - 1) / (SAMPLES - 1) * k);
        if (!takes_group(&rows, if_faster)) continue;
        for (size_t i = 0; i < feature_count(rows.file); i++) {
            const qdp_pq_field *field = &rows.file->features[i].field;
            const qdp_pq_chunk *chunk = qdp_pq_chunk_of(rows.file, rows.group, field);
            add_worth(&sum, field, chunk->entries, chunk->codec == QDP_CODEC_ZSTD, chunk->bytes);
        }
    }
    return if_faster ? is_worthwhile(sum) : sum.decoded > 0;
}

/* ---- Finding pages ---- */

/* A chunk that is taken needs no scratch for this. */
static bool find_page(const group_rows *rows, const qdp_pq_field *field, int64_t position,
                      qdp_pq_place *place) {
    qdp_pq_chunk *chunk = qdp_pq_chunk_of(rows->file, rows->group, field);
    return qdp_pq_index_find(field, chunk, position, NULL, place, NULL) == QDP_OK;
}

static bool is_wide(const group_rows *rows) { return feature_count(rows->file) >= QDP_MANY_FEATURES; }

static bool has_many_headers(const group_rows *rows) {
    return takes_group(rows, false) &&
           (is_wide(rows) || rows->rows * rows->file->base.width < QDP_FEW_VALUES);
}

int64_t qdp_pq_rows_to_survey(qdp_source *source, int64_t row) {
    int64_t end = row;
    for (int groups = 0; groups < QDP_SURVEYED_GROUPS && end < source->rows; groups++) {
        group_rows rows = find_group(source, end);
        if (!has_many_headers(&rows) || (end - row) * source->width >= QDP_SURVEYED_VALUES) break;
        end += rows.rows;
    }
    return end - row;
}

static void survey_features(const group_rows *rows, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        const qdp_pq_field *field = &rows->file->features[i].field;
        qdp_pq_place place;
        (void)find_page(rows, field, (rows->first + rows->rows) * field->width - 1, &place);
    }
}

/* A share is some of a wide group's features, and some of the other groups. */
void qdp_pq_survey_pages(qdp_source *source, int64_t row, int64_t rows, size_t share, size_t shares) {
    qdp_file_begin_reads();
    for (size_t group = 0; rows > 0; group++) {
        group_rows found = find_group(source, row);
        size_t count = feature_count(found.file);
        if (is_wide(&found))
            survey_features(&found, count * share / shares, count * (share + 1) / shares);
        else if (group % shares == share)
            survey_features(&found, 0, count);
        row += found.rows;
        rows -= found.rows;
    }
    qdp_file_end_reads();
}

/* Cuts the rows to those that start in the longest of the features' first pages. */
static bool cut_at_page(group_rows *rows) {
    int64_t end = 0;
    for (size_t i = 0; i < feature_count(rows->file); i++) {
        const qdp_pq_field *field = &rows->file->features[i].field;
        qdp_pq_place place;
        if (!find_page(rows, field, rows->first * field->width, &place)) return false;
        end = qdp_max(end, qdp_ceil_div(place.end, field->width));
    }
    rows->rows = qdp_min(rows->rows, end - rows->first);
    return true;
}

/* ---- Describing them ---- */

/* What data pages and dictionaries have in common. */
static bool describe(const qdp_pq_field *field, const qdp_pq_chunk *chunk, const qdp_pq_page *header,
                     qdp_page_kind kind, qdp_stored_page *out) {
    qdp_codec codec = header->is_compressed ? chunk->codec : QDP_CODEC_NONE;
    int64_t level_bytes = (int64_t)header->level_bytes[0] + header->level_bytes[1];
    int64_t stored_bytes = header->stored_bytes - level_bytes, raw_bytes = header->bytes - level_bytes;
    *out = (qdp_stored_page){
        .page = {.stored_bytes = (uint32_t)stored_bytes,
                 .raw_bytes = (uint32_t)raw_bytes,
                 .level_bytes = {(uint32_t)header->level_bytes[0], (uint32_t)header->level_bytes[1]},
                 .count = (uint32_t)header->entries,
                 .codec = codec == QDP_CODEC_SNAPPY ? QDP_PAGE_SNAPPY
                          : codec == QDP_CODEC_ZSTD ? QDP_PAGE_ZSTD
                                                    : QDP_PAGE_STORED,
                 .kind = (uint8_t)kind,
                 .is_v2 = header->is_v2,
                 .size = (uint8_t)field->leaf->size,
                 .dtype = (uint8_t)field->leaf->dtype},
        .file = field->input,
        .offset = header->offset,
        .has_checksum = header->has_crc,
        .checksum = header->crc};
    int64_t least = kind == QDP_PAGE_INDEXED ? 1 : (int64_t)header->entries * field->leaf->size;
    int64_t limit = codec == QDP_CODEC_ZSTD ? 1 << (QDP_ZSTD_OFFSET_BITS - 1) : QDP_LOAD_LIMIT;
    return header->entries > 0 && header->entries < QDP_LOAD_LIMIT && raw_bytes >= least &&
           header->bytes < limit && header->stored_bytes < limit &&
           qdp_codec_check_size(codec, stored_bytes, raw_bytes, NULL) == QDP_OK;
}

static bool describe_data(const qdp_pq_field *field, const qdp_pq_chunk *chunk, const qdp_pq_place *place,
                          qdp_stored_page *out) {
    const qdp_pq_page *header = &place->page;
    const qdp_pq_leaf *leaf = field->leaf;
    qdp_page_kind kind = QDP_PAGE_PLAIN;
    if (header->encoding == QDP_PQ_DICTIONARY)
        kind = QDP_PAGE_INDEXED;
    else if (header->encoding == QDP_PQ_BYTE_SPLIT)
        kind = QDP_PAGE_SPLIT;
    else if (header->encoding != QDP_PQ_PLAIN)
        return false;
    if (!header->is_v2 && ((leaf->depth && header->level_encodings[QDP_REPETITION] != QDP_PQ_RLE) ||
                           (leaf->max_definition && header->level_encodings[QDP_DEFINITION] != QDP_PQ_RLE)))
        return false;
    if (place->end - place->start != header->entries || !describe(field, chunk, header, kind, out))
        return false;
    out->page.depth = leaf->depth;
    out->page.max_definition = leaf->max_definition;
    out->page.phase = (uint32_t)(place->start % field->width);
    for (int depth = 0; depth < leaf->depth; depth++)
        out->page.strides[depth] = (uint32_t)(depth == 0 ? field->width : field->strides[depth]);
    return true;
}

static bool list_feature(const group_rows *rows, uint32_t feature, bool if_faster, qdp_manifest *manifest,
                         worth *sum) {
    const qdp_pq_field *field = &rows->file->features[feature].field;
    const qdp_pq_chunk *chunk = qdp_pq_chunk_of(rows->file, rows->group, field);
    qdp_pq_place place;
    for (int64_t at = rows->first * field->width, end = at + rows->rows * field->width; at < end;
         at = place.end) {
        qdp_stored_page page, dictionary;
        if (!find_page(rows, field, at, &place) || !describe_data(field, chunk, &place, &page)) return false;
        bool is_indexed = page.page.kind == QDP_PAGE_INDEXED, is_zstd = page.page.codec == QDP_PAGE_ZSTD;
        if (is_indexed && !describe(field, chunk, &chunk->index.dictionary, QDP_PAGE_DICTIONARY, &dictionary))
            return false;
        if (if_faster && is_zstd && page.page.raw_bytes > QDP_LARGEST_ZSTD_PAGE) return false;
        add_worth(sum, field, page.page.count, is_zstd, page.page.stored_bytes);
        if (qdp_manifest_add(manifest, feature, &page, is_indexed ? &dictionary : NULL,
                             (uint32_t)(at - place.start), (uint32_t)(qdp_min(end, place.end) - at), NULL))
            return false;
    }
    return true;
}

static bool has_features_of(const qdp_manifest *manifest, const qdp_pq_source *file) {
    if (manifest->feature_count != feature_count(file)) return false;
    for (size_t i = 0; i < feature_count(file); i++)
        if (manifest->features[i].width != file->features[i].field.width) return false;
    return true;
}

static bool begin_manifest(qdp_manifest *manifest, const qdp_pq_source *file) {
    if (qdp_manifest_begin(manifest, (uint32_t)feature_count(file), NULL)) return false;
    for (size_t i = 0; i < feature_count(file); i++) {
        manifest->features[i].offset = (uint32_t)file->features[i].offset;
        manifest->features[i].width = (uint32_t)file->features[i].field.width;
    }
    return true;
}

qdp_pq_listing qdp_pq_list_pages(qdp_source *source, int64_t row, bool if_faster, qdp_manifest *manifest,
                                 int64_t *rows) {
    group_rows found = find_group(source, row);
    bool is_taken = takes_group(&found, if_faster) && cut_at_page(&found);
    *rows = found.rows;
    if (!is_taken || (!manifest->feature_count && !begin_manifest(manifest, found.file)))
        return QDP_PQ_DECLINED;
    if (!has_features_of(manifest, found.file)) return QDP_PQ_UNLIKE;
    qdp_load_sizes before = manifest->sizes;
    worth sum = {0};
    for (uint32_t i = 0; is_taken && i < manifest->feature_count; i++)
        is_taken = list_feature(&found, i, if_faster, manifest, &sum);
    if (!is_taken || (if_faster && !is_worthwhile(sum))) {
        manifest->sizes = before;
        return QDP_PQ_DECLINED;
    }
    manifest->sizes.rows += found.rows;
    return QDP_PQ_LISTED;
}
