#include "sources/parquet/header.h"

#include "base/alloc.h"
#include "sources/parquet/input.h"
#include "sources/parquet/thrift.h"

enum { USUAL_BYTES = 256, MOST_BYTES = 16 * QDP_MIB }; /* statistics of text can make a header large */

/* The field ids and page types of parquet.thrift. */
enum { TYPE = 1, BYTES, STORED_BYTES, CRC, V1_HEADER, DICTIONARY_HEADER = 7, V2_HEADER };
enum { ENTRIES = 1, ENCODING, DEFINITION_ENCODING, REPETITION_ENCODING };
enum { V2_ENCODING = 4, V2_DEFINITION_BYTES, V2_REPETITION_BYTES, V2_IS_COMPRESSED, DETAILS };
enum { V1_PAGE = 0, DICTIONARY_PAGE = 2, V2_PAGE = 3 };

typedef struct {
    int64_t length; /* 0 if it could not be parsed */
    int64_t fields[CRC + 1], details[DETAILS];
    bool has_crc;
} header;

static header parse(const uint8_t *bytes, int64_t count) {
    header h = {.fields = {-1, -1, -1, -1}, .details = {[ENTRIES] = -1, [V2_IS_COMPRESSED] = true}};
    qdp_thrift t = {.in = {bytes, bytes + count}};
    for (qdp_thrift_field f = {0}; qdp_thrift_next(&t, &f);) {
        h.has_crc |= f.id == CRC;
        if (f.id <= CRC)
            h.fields[f.id] = qdp_thrift_integer(&t, f.type);
        else if (f.id == V1_HEADER || f.id == DICTIONARY_HEADER || f.id == V2_HEADER)
            qdp_thrift_integers(&t, f.type, h.details, DETAILS);
        else
            qdp_thrift_skip(&t, f.type);
    }
    h.length = t.failed ? 0 : t.in.at - bytes;
    return h;
}

static qdp_status read_and_parse(qdp_pq_input *input, int64_t offset, int64_t count, bool alone, header *h,
                                 qdp_error *err) {
    uint8_t usual[USUAL_BYTES], *bytes = count <= USUAL_BYTES ? usual : qdp_malloc((size_t)count);
    if (!bytes) return qdp_fail_alloc(err, count);
    qdp_status rc = alone ? qdp_file_read(input->file, offset, (size_t)count, bytes, err)
                          : qdp_pq_input_read(input, offset, count, bytes, err);
    if (!rc) *h = parse(bytes, count);
    if (bytes != usual) free(bytes);
    return rc;
}

static bool is_size(int64_t value) { return value >= 0 && value <= INT32_MAX; }

static uint8_t encoding(int64_t number) { return (uint64_t)number < UINT8_MAX ? (uint8_t)number : UINT8_MAX; }

/* Adds what is particular to data and dictionary pages. False if it makes no sense. */
static bool describe(const header *h, qdp_pq_page *page) {
    const int64_t *details = h->details;
    page->entries = (int32_t)details[ENTRIES];
    page->is_v2 = h->fields[TYPE] == V2_PAGE;
    page->encoding = encoding(details[page->is_v2 ? V2_ENCODING : ENCODING]);
    if (page->encoding == QDP_PQ_PLAIN_DICTIONARY)
        page->encoding = h->fields[TYPE] == DICTIONARY_PAGE ? QDP_PQ_PLAIN : QDP_PQ_DICTIONARY;
    if (page->is_v2) {
        if (!is_size(details[V2_REPETITION_BYTES]) || !is_size(details[V2_DEFINITION_BYTES]) ||
            details[V2_REPETITION_BYTES] + details[V2_DEFINITION_BYTES] >
                qdp_min(page->bytes, page->stored_bytes))
            return false;
        page->level_bytes[0] = (int32_t)details[V2_REPETITION_BYTES];
        page->level_bytes[1] = (int32_t)details[V2_DEFINITION_BYTES];
        page->is_compressed &= details[V2_IS_COMPRESSED] != 0;
    } else {
        page->level_encodings[0] = encoding(details[REPETITION_ENCODING]);
        page->level_encodings[1] = encoding(details[DEFINITION_ENCODING]);
    }
    if (h->fields[TYPE] == DICTIONARY_PAGE && page->encoding != QDP_PQ_PLAIN) return false;
    return is_size(details[ENTRIES]) && (page->is_compressed || page->bytes == page->stored_bytes);
}

qdp_status qdp_pq_header_read(qdp_pq_input *input, const qdp_pq_chunk *chunk, int64_t offset, bool alone,
                              qdp_pq_page *page, qdp_pq_page_kind *kind, qdp_error *err) {
    int64_t room = qdp_min(chunk->offset + chunk->bytes - offset, MOST_BYTES), count = 0;
    header h = {0};
    while (!h.length && count < room) {
        count = qdp_min(room, count ? 16 * count : USUAL_BYTES);
        QDP_TRY(read_and_parse(input, offset, count, alone, &h, err));
    }
    *page = (qdp_pq_page){.offset = offset + h.length,
                          .stored_bytes = (int32_t)h.fields[STORED_BYTES],
                          .bytes = (int32_t)h.fields[BYTES],
                          .crc = (uint32_t)h.fields[CRC],
                          .has_crc = h.has_crc,
                          .is_compressed = chunk->codec != QDP_CODEC_NONE};
    int64_t type = h.fields[TYPE];
    *kind = type == V1_PAGE || type == V2_PAGE ? QDP_PQ_DATA_PAGE
            : type == DICTIONARY_PAGE          ? QDP_PQ_DICTIONARY_PAGE
                                               : QDP_PQ_OTHER_PAGE;
    if (!h.length || type < 0 || !is_size(h.fields[BYTES]) || !is_size(h.fields[STORED_BYTES]) ||
        (*kind != QDP_PQ_OTHER_PAGE && !describe(&h, page)))
        return qdp_pq_corrupt(err, "the page header at byte %" PRId64 " is malformed", offset);
    /* Early versions of parquet-mr understate the size of a chunk, so only the footer bounds a page. */
    if (page->stored_bytes > input->size - page->offset)
        return qdp_pq_corrupt(err, "the page at byte %" PRId64 " runs past the end of the data", offset);
    return QDP_OK;
}
