/* A page's values, in any encoding. Calls give the stream and the field that the values were opened with. */
#ifndef QDP_SOURCES_PARQUET_VALUES_H
#define QDP_SOURCES_PARQUET_VALUES_H

#include "base/narrow.h"
#include "sources/parquet/delta.h"
#include "sources/parquet/lookup.h"
#include "sources/parquet/rle.h"
#include "sources/parquet/stream.h"

/* A dictionary's entries as a byte each. */
typedef struct {
    const uint8_t *origin;
    bool fits;
    uint8_t entries[QDP_NARROW_VALUES];
} qdp_pq_narrow_dictionary; /* starts zeroed */

typedef struct {
    uint8_t encoding; /* booleans count as QDP_PQ_DICTIONARY */
    qdp_pq_dictionary dictionary;
    qdp_pq_rle indices;
    qdp_pq_delta numbers, prefixes; /* for byte arrays, `numbers` are the lengths */
    int64_t split_count, split_done;
    uint8_t *string; /* the latest, whose prefix the next may share */
    uint64_t string_length;
} qdp_pq_values;

/* Decodes a dictionary page into the stream's buffers. */
qdp_status qdp_pq_dictionary_read(qdp_pq_stream *s, const qdp_pq_field *field, const qdp_pq_chunk *chunk,
                                  qdp_pq_dictionary *out, qdp_error *err);

/* The stream stands after the levels. */
qdp_status qdp_pq_values_open(qdp_pq_values *v, qdp_pq_stream *s, const qdp_pq_field *field,
                              const qdp_pq_page *page, qdp_pq_dictionary dictionary, qdp_error *err);

/* Gives numbers as the field's dtype, and text as qdp_bytes, of which only the last stays valid until the
 * next call. */
qdp_status qdp_pq_values_read(qdp_pq_values *v, qdp_pq_stream *s, const qdp_pq_field *field, int64_t count,
                              void *out, qdp_error *err);
qdp_status qdp_pq_values_skip(qdp_pq_values *v, qdp_pq_stream *s, const qdp_pq_field *field, int64_t count,
                              qdp_error *err);

/* Whether the page's values all come from a dictionary that fits bytes, which *narrow then holds. */
bool qdp_pq_values_are_narrow(const qdp_pq_values *v, const qdp_pq_field *field,
                              qdp_pq_narrow_dictionary *narrow);
qdp_status qdp_pq_values_read_narrow(qdp_pq_values *v, qdp_pq_stream *s,
                                     const qdp_pq_narrow_dictionary *narrow, int64_t count, uint8_t *out,
                                     qdp_error *err);

/* Whether `indices` and the stream's place are all the state that the page's values have. */
static inline bool qdp_pq_values_can_jump(const qdp_pq_leaf *leaf, const qdp_pq_page *page) {
    return page->encoding == QDP_PQ_DICTIONARY ||
           (page->encoding == QDP_PQ_PLAIN && leaf->type != QDP_PQ_BYTE_ARRAY);
}

#endif
