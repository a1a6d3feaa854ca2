/* The parts of a Parquet file, and the numbers by which its specification names things. */
#ifndef QDP_SOURCES_PARQUET_FORMAT_H
#define QDP_SOURCES_PARQUET_FORMAT_H

#include <pthread.h>

#include "base/error.h"
#include "base/view.h"
#include "sources/codec/bytes.h"
#include "sources/codec/codec.h"
#include "sources/columns.h"
#include "sources/limits.h"

#define qdp_pq_corrupt(err, ...) qdp_fail(err, QDP_ERR_DATA, "corrupt Parquet file: " __VA_ARGS__)

#define qdp_pq_fail_null(err, row) qdp_fail_row(err, row, QDP_HOLDS_NULL)

typedef enum {
    QDP_PQ_BOOLEAN,
    QDP_PQ_INT32,
    QDP_PQ_INT64,
    QDP_PQ_INT96,
    QDP_PQ_FLOAT,
    QDP_PQ_DOUBLE,
    QDP_PQ_BYTE_ARRAY,
    QDP_PQ_FIXED_BYTES
} qdp_pq_type;

enum {
    QDP_PQ_PLAIN = 0,
    QDP_PQ_PLAIN_DICTIONARY = 2,
    QDP_PQ_RLE = 3,
    QDP_PQ_BIT_PACKED = 4,
    QDP_PQ_DELTA = 5,
    QDP_PQ_DELTA_LENGTHS = 6,
    QDP_PQ_DELTA_STRINGS = 7,
    QDP_PQ_DICTIONARY = 8,
    QDP_PQ_BYTE_SPLIT = 9,
};

/* A primitive at the end of a path through the schema. Its data is a series of entries, each with a
 * repetition level (0 starts a row; r continues the r-th list of the path) and a definition level (how much
 * of the path is there). Only entries at max_definition have a value. */
typedef struct {
    qdp_pq_type type;
    int32_t size;    /* of a stored value; 0 for booleans and byte arrays */
    qdp_dtype dtype; /* 0 unless it holds numbers */
    bool is_decimal;
    int32_t scale;
    uint8_t max_definition;
    uint8_t depth;                     /* the lists on its path */
    uint8_t filled[QDP_LIMIT_NESTING]; /* for each, the definition level from which it has elements */
    int64_t stated_length; /* of the innermost list, if the writer says that it is fixed; else 0 */
    qdp_view *order; /* for tensors with permuted dimensions: one of them as a row, in its logical order */
} qdp_pq_leaf;

/* A page's header. */
typedef struct {
    int64_t offset; /* of what follows the header */
    int32_t stored_bytes, bytes, entries;
    int32_t level_bytes[2]; /* repetition and definition; a version 2 page stores them first, uncompressed */
    uint32_t crc;
    uint8_t encoding, level_encodings[2];
    bool is_v2, is_compressed, has_crc;
    bool is_last; /* in its chunk */
} qdp_pq_page;

/* What is known so far of a chunk's pages; see index.h. */
typedef struct {
    pthread_mutex_t lock;
    qdp_pq_page dictionary; /* its offset is 0 if there is none; set before the first data page is listed */
    struct qdp_pq_place *places;
    size_t count, capacity;
    size_t placed;  /* the pages whose positions are known */
    int64_t walked; /* bytes */
    int64_t entries;
} qdp_pq_index;

/* The pages of one leaf in one row group. */
typedef struct {
    int64_t first_row, rows;
    int64_t offset, bytes, entries;
    int64_t nulls; /* -1 if not stated */
    int64_t type;
    qdp_codec codec;
    const char *obstacle; /* why it cannot be read, or NULL */
    qdp_pq_index index;
} qdp_pq_chunk;

/* How one leaf is read. A position counts values from the start of a chunk, as if each row had `width`. */
typedef struct {
    struct qdp_pq_input *input;
    const qdp_pq_leaf *leaf;
    size_t leaf_index;
    const char *name;
    qdp_dtype dtype; /* what the values are turned into; 0 for text */
    bool zero_nulls;
    bool is_ragged; /* rows may have any length; `width` is then 1, so that positions count rows */
    int64_t width;
    int64_t *strides; /* for nested lists: the values in one list, at each depth */
} qdp_pq_field;

#endif
