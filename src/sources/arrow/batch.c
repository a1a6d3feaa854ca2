#include "sources/arrow/batch.h"

#include "base/alloc.h"
#include "base/bulk.h"
#include "base/size.h"

#define LOCAL_PAGE_BYTES (8 * QDP_KIB)
#define REMOTE_PAGE_BYTES (256 * QDP_KIB)

qdp_status qdp_arrow_batch_create(size_t columns, size_t arrays, size_t buffers, qdp_arrow_batch **out,
                                  qdp_error *err) {
    size_t bytes = sizeof **out + buffers * sizeof(qdp_arrow_buffer) + arrays * sizeof(qdp_arrow_array) +
                   columns * sizeof(qdp_arrow_array *);
    qdp_arrow_batch *batch = *out = qdp_calloc(1, bytes);
    if (!batch) return qdp_fail_alloc(err, bytes);
    atomic_init(&batch->references, 1);
    batch->buffers = (qdp_arrow_buffer *)(batch + 1);
    batch->arrays = (qdp_arrow_array *)(batch->buffers + buffers);
    batch->columns = (qdp_arrow_array **)(batch->arrays + arrays);
    return QDP_OK;
}

qdp_arrow_batch *qdp_arrow_batch_retain(qdp_arrow_batch *batch) {
    atomic_fetch_add_explicit(&batch->references, 1, memory_order_relaxed);
    return batch;
}

void qdp_arrow_batch_release(qdp_arrow_batch *batch) {
    if (!batch || --batch->references > 0) return;
    for (size_t i = 0; i < batch->buffer_count; i++) {
        qdp_arrow_buffer *buffer = &batch->buffers[i];
        if (buffer->owns_data) qdp_bulk_free((void *)buffer->data);
        if (buffer->codec) pthread_mutex_destroy(&buffer->unpacking);
    }
    if (batch->imported.release) batch->imported.release(&batch->imported);
    free(batch);
}

qdp_arrow_buffer *qdp_arrow_batch_add_memory(qdp_arrow_batch *batch, const void *data, int64_t bytes) {
    qdp_arrow_buffer *buffer = &batch->buffers[batch->buffer_count++];
    atomic_init(&buffer->data, data);
    buffer->bytes = data ? bytes : 0;
    return buffer;
}

qdp_arrow_buffer *qdp_arrow_batch_add_owned(qdp_arrow_batch *batch, void *data, int64_t bytes) {
    qdp_arrow_buffer *buffer = qdp_arrow_batch_add_memory(batch, data, bytes);
    buffer->owns_data = true;
    return buffer;
}

qdp_arrow_buffer *qdp_arrow_batch_add_stored(qdp_arrow_batch *batch, int64_t offset, int64_t bytes) {
    qdp_arrow_buffer *buffer = &batch->buffers[batch->buffer_count++];
    buffer->offset = offset;
    buffer->bytes = buffer->stored_bytes = bytes;
    buffer->codec = bytes ? batch->codec : QDP_CODEC_NONE;
    if (buffer->codec) pthread_mutex_init(&buffer->unpacking, NULL);
    return buffer;
}

qdp_status qdp_arrow_array_adopt(qdp_arrow_array *array, const qdp_arrow_field *field, size_t index,
                                 qdp_arrow_array *child, qdp_error *err) {
    if (field->layout == QDP_ARROW_RUN_END && index == 0) {
        array->run_ends = child;
        return QDP_OK;
    }
    array->inner = child;
    array->inner_count = 1;
    if (field->layout == QDP_ARROW_FIXED_LIST && field->length > 0 &&
        child->length / field->length < array->offset + array->length)
        return qdp_arrow_damaged(err, "a list of fixed size has too few values");
    return QDP_OK;
}

int64_t qdp_arrow_page_bytes(const qdp_file *file) {
    return qdp_file_is_remote(file) ? REMOTE_PAGE_BYTES : LOCAL_PAGE_BYTES;
}

static qdp_status read_file(qdp_arrow_reader *reader, int64_t offset, int64_t bytes, char *out,
                            qdp_error *err) {
    int64_t page_bytes = qdp_arrow_page_bytes(reader->file);
    if (bytes >= page_bytes / 8) return qdp_file_read(reader->file, offset, (size_t)bytes, out, err);
    size_t all_bytes = (size_t)(QDP_ARROW_PAGE_COUNT * page_bytes);
    char *pages = qdp_scratch_get(reader->scratch, QDP_ARROW_PAGES, all_bytes);
    if (!pages) return qdp_fail_alloc(err, all_bytes);
    for (int64_t run; bytes > 0; offset += run, out += run, bytes -= run) {
        int64_t number = offset / page_bytes, start = number * page_bytes,
                spot = number % QDP_ARROW_PAGE_COUNT;
        int64_t end = qdp_min(start + page_bytes, qdp_file_size(reader->file));
        char *page = pages + spot * page_bytes;
        if (reader->page_ends[spot] != end) {
            reader->page_ends[spot] = 0;
            QDP_TRY(qdp_file_read(reader->file, start, (size_t)(end - start), page, err));
            reader->page_ends[spot] = end;
        }
        run = qdp_min(bytes, end - offset);
        memcpy(out, page + (offset - start), (size_t)run);
    }
    return QDP_OK;
}

/* Stored bytes begin with their plain size, or with -1 if they were left as they are. */
static qdp_status decompress(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, const char *stored,
                             qdp_error *err) {
    int64_t bytes, packed = buffer->stored_bytes - (int64_t)sizeof bytes;
    if (packed < 0) return qdp_arrow_damaged(err, "a compressed buffer has no size");
    memcpy(&bytes, stored, sizeof bytes);
    qdp_codec codec = bytes == -1 ? QDP_CODEC_NONE : buffer->codec;
    if (bytes == -1) bytes = packed;
    QDP_TRY(qdp_codec_check_size(codec, packed, bytes, err));
    uint8_t *data = qdp_bulk_alloc((size_t)bytes);
    if (!data) return qdp_fail_alloc(err, bytes);
    qdp_status rc = qdp_decompress(codec, stored + sizeof bytes, (size_t)packed, data, (size_t)bytes,
                                   reader->scratch, err);
    if (rc) {
        qdp_bulk_free(data);
        return rc;
    }
    buffer->bytes = bytes;
    buffer->owns_data = true;
    buffer->data = data;
    return QDP_OK;
}

static qdp_status load(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, qdp_error *err) {
    char *stored = qdp_bulk_alloc((size_t)buffer->stored_bytes);
    if (!stored) return qdp_fail_alloc(err, buffer->stored_bytes);
    qdp_status rc = read_file(reader, buffer->offset, buffer->stored_bytes, stored, err);
    if (!rc) rc = decompress(reader, buffer, stored, err);
    qdp_bulk_free(stored);
    return rc;
}

qdp_status qdp_arrow_unpack(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, qdp_error *err) {
    if (!buffer->codec || buffer->data) return QDP_OK;
    pthread_mutex_lock(&buffer->unpacking);
    qdp_status rc = buffer->data ? QDP_OK : load(reader, buffer, err);
    pthread_mutex_unlock(&buffer->unpacking);
    return rc;
}

qdp_status qdp_arrow_check_range(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, int64_t size,
                                 int64_t first, int64_t count, qdp_error *err) {
    QDP_TRY(qdp_arrow_unpack(reader, buffer, err));
    int64_t end;
    if (first < 0 || count < 0 || !qdp_checked_add(first, count, &end) || !qdp_checked_mul(end, size, &end) ||
        end > buffer->bytes)
        return qdp_arrow_damaged(err, "a buffer is too short for its array");
    return QDP_OK;
}

qdp_status qdp_arrow_read(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, int64_t size, int64_t first,
                          int64_t count, void *out, qdp_error *err) {
    if (count == 0) return QDP_OK;
    QDP_TRY(qdp_arrow_check_range(reader, buffer, size, first, count, err));
    const uint8_t *data = buffer->data;
    if (!data) return read_file(reader, buffer->offset + first * size, count * size, out, err);
    memcpy(out, data + first * size, (size_t)(count * size));
    return QDP_OK;
}

/* Bit i of a byte becomes byte i of a word. */
static uint64_t spread_bits(uint8_t bits) {
    const uint64_t ones = 0x0101010101010101;
    return ((bits * ones & 0x8040201008040201) + 0x7F * ones) >> 7 & ones;
}

qdp_status qdp_arrow_read_bits(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, int64_t first,
                               int64_t count, uint8_t *out, qdp_error *err) {
    enum { STEP = 512 };
    uint8_t packed[STEP + 1] = {0};
    const int shift = (int)(first % 8);
    for (int64_t done = 0; done < count;) {
        int64_t run = qdp_min(count - done, 8 * STEP), bytes = qdp_ceil_div(shift + run, 8);
        QDP_TRY(qdp_arrow_read(reader, buffer, 1, (first + done) / 8, bytes, packed, err));
        for (int64_t i = 0, end = done + run; done < end; i++, done += 8) {
            uint64_t word = spread_bits((uint8_t)((packed[i] | packed[i + 1] << 8) >> shift));
            if (end - done >= 8)
                memcpy(out + done, &word, 8);
            else
                memcpy(out + done, &word, (size_t)(end - done));
        }
    }
    return QDP_OK;
}

/* The narrow integers lie at the start of `out`, so they are widened from the last. */
#define WIDEN(type)                                                                                          \
    for (int64_t i = count; i-- > 0;) {                                                                      \
        type value;                                                                                          \
        memcpy(&value, (const char *)out + (size_t)i * sizeof value, sizeof value);                          \
        out[i] = (int64_t)value;                                                                             \
    }

qdp_status qdp_arrow_read_integers(qdp_arrow_reader *reader, qdp_arrow_buffer *buffer, qdp_dtype dtype,
                                   int64_t first, int64_t count, int64_t *out, qdp_error *err) {
    QDP_TRY(qdp_arrow_read(reader, buffer, (int64_t)qdp_dtype_size(dtype), first, count, out, err));
    switch (dtype) {
    case QDP_INT8: WIDEN(int8_t) break;
    case QDP_INT16: WIDEN(int16_t) break;
    case QDP_INT32: WIDEN(int32_t) break;
    case QDP_UINT8: WIDEN(uint8_t) break;
    case QDP_UINT16: WIDEN(uint16_t) break;
    case QDP_UINT32: WIDEN(uint32_t) break;
    default: break;
    }
    return QDP_OK;
}
