/* A record batch: where the wanted columns' buffers lie, in memory or in a file, and how to read them. */
#ifndef QDP_SOURCES_ARROW_BATCH_H
#define QDP_SOURCES_ARROW_BATCH_H

#include <pthread.h>
#include <stdatomic.h>

#include "sources/arrow/abi.h"
#include "sources/arrow/field.h"
#include "sources/codec/codec.h"
#include "sources/file.h"

typedef struct {
    const uint8_t *_Atomic data; /* NULL while the bytes are only in the file */
    int64_t bytes;
    int64_t offset, stored_bytes; /* in the file */
    /* A compressed buffer is unpacked whole by the first reader that needs it, which sets data and bytes. */
    qdp_codec codec;
    pthread_mutex_t unpacking;
    bool owns_data;
} qdp_arrow_buffer;

typedef struct qdp_arrow_array {
    int64_t length, offset;
    qdp_arrow_buffer *validity; /* NULL if no element is null */
    qdp_arrow_buffer *buffers;  /* those after the validity bitmap */
    int64_t buffer_count;
    const struct qdp_arrow_array *run_ends;
    /* One array, except that a dictionary may have come in any number of chunks. */
    struct qdp_arrow_array *inner;
    size_t inner_count;
    int64_t start; /* of a chunk: the index of its first value in the dictionary */
} qdp_arrow_array;

typedef struct {
    atomic_int references;
    int64_t first_row, rows;
    qdp_codec codec;
    qdp_arrow_array **columns; /* NULL for those that are not wanted */
    qdp_arrow_array *arrays;
    qdp_arrow_buffer *buffers;
    size_t array_count, buffer_count;
    qdp_c_array imported; /* the memory of a batch from the C interface */
} qdp_arrow_batch;

/* An empty batch, with room for this many columns, arrays and buffers. */
qdp_status qdp_arrow_batch_create(size_t columns, size_t arrays, size_t buffers, qdp_arrow_batch **out,
                                  qdp_error *err);
qdp_arrow_batch *qdp_arrow_batch_retain(qdp_arrow_batch *batch);
void qdp_arrow_batch_release(qdp_arrow_batch *batch); /* accepts NULL */

qdp_arrow_buffer *qdp_arrow_batch_add_memory(qdp_arrow_batch *batch, const void *data, int64_t bytes);
/* The data comes from qdp_bulk_alloc, and the batch frees it. */
qdp_arrow_buffer *qdp_arrow_batch_add_owned(qdp_arrow_batch *batch, void *data, int64_t bytes);
/* A range of the file, compressed with the batch's codec. */
qdp_arrow_buffer *qdp_arrow_batch_add_stored(qdp_arrow_batch *batch, int64_t offset, int64_t bytes);

/* Hangs child number `index` on an array, and fails if it is too short for it. */
qdp_status qdp_arrow_array_adopt(qdp_arrow_array *array, const qdp_arrow_field *field, size_t index,
                                 qdp_arrow_array *child, qdp_error *err);

/* The scratch buffers of this format. */
enum { QDP_ARROW_PAGES, QDP_ARROW_TEXT, QDP_ARROW_UNCONVERTED, QDP_ARROW_TILE, QDP_ARROW_TILE_COLUMNS };

enum { QDP_ARROW_PAGE_COUNT = 64 };
int64_t qdp_arrow_page_bytes(const qdp_file *file);

/* One thread's access to buffers. Small reads of the file share pages, which it keeps in the scratch. */
typedef struct {
    qdp_file *file; /* or NULL */
    qdp_scratch *scratch;
    int64_t page_ends[QDP_ARROW_PAGE_COUNT]; /* the file position after each page; 0 for none */
} qdp_arrow_reader;

/* Does nothing to a buffer that is not compressed, or is unpacked already. */
qdp_status qdp_arrow_unpack(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, qdp_error *err);

/* Each of these reads items [first, first + count), and fails if they are not all in the buffer. */

qdp_status qdp_arrow_check_range(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, int64_t size,
                                 int64_t first, int64_t count, qdp_error *err);
qdp_status qdp_arrow_read(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, int64_t size, int64_t first,
                          int64_t count, void *out, qdp_error *err);
/* Gives a byte for each bit. */
qdp_status qdp_arrow_read_bits(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, int64_t first,
                               int64_t count, uint8_t *out, qdp_error *err);
qdp_status qdp_arrow_read_integers(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, qdp_dtype dtype,
                                   int64_t first, int64_t count, int64_t *out, qdp_error *err);

#endif
