/* Reads a table's features into a band, and writes the band's rows to a sink. */
#include "sources/parquet/band.h"

#include "base/alloc.h"
#include "base/bulk.h"
#include "sources/parquet/seek.h"
#include "sources/transpose.h"

static int64_t feature_bytes(const qdp_pq_source *source, size_t feature, int64_t rows) {
    return rows * source->features[feature].field.width * (int64_t)qdp_dtype_size(source->base.dtype);
}

qdp_status qdp_pq_band_allocate(qdp_pq_band *band, const qdp_pq_source *source, int64_t rows,
                                qdp_error *err) {
    size_t count = source->base.columns.feature_count, bytes = 0;
    for (size_t i = 0; i < count; i++) bytes += (size_t)qdp_transpose_pitch(feature_bytes(source, i, rows));
    band->memory = qdp_bulk_alloc(bytes);
    band->features = qdp_calloc(count, sizeof *band->features);
    band->is_narrow = qdp_calloc(count, sizeof *band->is_narrow);
    if (!band->memory || !band->features || !band->is_narrow) return qdp_fail_alloc(err, bytes);
    uint8_t *next = band->memory;
    for (size_t i = 0; i < count; next += qdp_transpose_pitch(feature_bytes(source, i++, rows)))
        band->features[i] = next;
    return QDP_OK;
}

void qdp_pq_band_clear(qdp_pq_band *band) {
    qdp_bulk_free(band->memory);
    free(band->features);
    free(band->is_narrow);
}

static void gather_rows(const qdp_pq_band *band, const qdp_pq_source *source, int64_t first, int64_t rows,
                        uint8_t *out) {
    size_t size = qdp_dtype_size(source->base.dtype), count = source->base.columns.feature_count;
    int64_t row_bytes = source->base.width * (int64_t)size;
    for (size_t i = 0, end; i < count; i = end) {
        uint8_t *to = out + (size_t)source->features[i].offset * size;
        for (end = i; end < count && source->features[end].field.width == 1;) end++;
        if (end > i) {
            qdp_transpose_narrow(source->base.dtype, (const void *const *)band->features + i,
                                 band->is_narrow + i, (int64_t)(end - i), first, rows, to, row_bytes);
            continue;
        }
        int64_t bytes = feature_bytes(source, end++, 1);
        for (int64_t row = 0; row < rows; row++)
            memcpy(to + row * row_bytes, (const uint8_t *)band->features[i] + (first + row) * bytes,
                   (size_t)bytes);
    }
}

/* Values [from, to) of one row. */
static void gather_part(const qdp_pq_band *band, const qdp_pq_source *source, int64_t row, int64_t from,
                        int64_t to, uint8_t *out) {
    int64_t size = (int64_t)qdp_dtype_size(source->base.dtype);
    for (size_t i = 0; i < source->base.columns.feature_count; i++) {
        int64_t offset = source->features[i].offset, width = source->features[i].field.width;
        int64_t start = qdp_max(from, offset), end = qdp_min(to, offset + width);
        if (start < end)
            memcpy(out + (start - from) * size,
                   (const uint8_t *)band->features[i] + (row * width + start - offset) * size,
                   (size_t)((end - start) * size));
    }
}

static bool is_all_narrow(const qdp_pq_band *band, const qdp_pq_source *source) {
    return !memchr(band->is_narrow, false, source->base.columns.feature_count);
}

static qdp_status write_narrow(const qdp_pq_band *band, int64_t width, int64_t first, int64_t rows,
                               int64_t row, qdp_sink *sink, qdp_error *err) {
    void *bytes;
    QDP_TRY(qdp_sink_reserve_as(sink, QDP_BLOCK_NARROW, row * width, rows * width, &bytes, err));
    qdp_transpose(1, (const void *const *)band->features, width, first, rows, bytes, width);
    return qdp_sink_commit(sink, bytes, rows * width, err);
}

qdp_status qdp_pq_band_write(const qdp_pq_band *band, const qdp_pq_source *source, int64_t first,
                             int64_t rows, int64_t row, qdp_sink *sink, qdp_error *err) {
    int64_t width = source->base.width, capacity = qdp_sink_capacity(sink);
    if (rows > 0 && qdp_sink_takes(sink, QDP_BLOCK_NARROW) && is_all_narrow(band, source))
        return write_narrow(band, width, first, rows, row, sink, err);
    for (int64_t done = 0; done < rows * width; done += capacity) {
        int64_t count = qdp_min(capacity, rows * width - done);
        void *block;
        QDP_TRY(qdp_sink_reserve(sink, row * width + done, count, &block, err));
        if (width <= capacity)
            gather_rows(band, source, first, rows, block);
        else
            gather_part(band, source, first, done, done + count, block);
        QDP_TRY(qdp_sink_commit(sink, block, count, err));
    }
    return QDP_OK;
}

/* Puts the values of each tensor in their logical order. */
static qdp_status permute(const qdp_pq_field *field, int64_t count, uint8_t *values, qdp_scratch *work,
                          qdp_error *err) {
    qdp_view order = *field->leaf->order;
    int64_t size = (int64_t)qdp_dtype_size(field->dtype), bytes = order.width * size;
    for (int d = 0; d < order.ndim; d++)
        order.strides[d] = order.strides[d] / (int64_t)qdp_dtype_size(order.dtype) * size;
    order.dtype = field->dtype;
    void *stored = qdp_scratch_get(work, 0, (size_t)bytes);
    if (!stored) return qdp_fail_alloc(err, bytes);
    for (int64_t done = 0; done < count; done += order.width, values += bytes) {
        memcpy(stored, values, (size_t)bytes);
        qdp_view_gather(&order, stored, 0, order.width, order.dtype, values);
    }
    return QDP_OK;
}

/* Only gather_rows takes narrow features, and only those that it transposes. */
static bool may_be_narrow(const qdp_pq_source *source, const qdp_pq_field *field) {
    return field->width == 1 && !field->leaf->order && qdp_can_narrow(field->dtype) &&
           source->base.width <= (int64_t)(QDP_BLOCK_BYTES / qdp_dtype_size(field->dtype));
}

static qdp_status read_dense(qdp_pq_cursor *c, int64_t count, bool *is_narrow, uint8_t *out, int64_t *done,
                             qdp_error *err) {
    int64_t narrow = 0, wide = 0;
    qdp_status rc = *is_narrow ? qdp_pq_cursor_read_narrow(c, count, out, &narrow, err) : QDP_OK;
    if (!(*is_narrow = narrow == count)) qdp_widen_in_place(c->field->dtype, out, narrow);
    out += (size_t)narrow * qdp_dtype_size(c->field->dtype);
    if (!rc) rc = qdp_pq_cursor_read(c, count - narrow, out, &wide, err);
    *done = narrow + wide;
    return rc;
}

qdp_status qdp_pq_reader_read(qdp_pq_reader *r, const qdp_pq_source *source, size_t index, size_t group,
                              int64_t first_row, int64_t rows, qdp_pq_band *band, int64_t *good_rows,
                              qdp_scratch *work, qdp_error *err) {
    const qdp_pq_feature *feature = &source->features[index];
    void *out = band->features[index];
    bool is_narrow = false;
    const qdp_pq_field *field = &feature->field;
    qdp_pq_chunk *chunk = qdp_pq_chunk_of(source, group, field);
    int64_t row = first_row - chunk->first_row, done = 0;
    bool in_place = row > 0 && r->next_row == first_row;
    qdp_status rc = QDP_OK;
    if (qdp_pq_may_be_sparse(source, feature, group)) {
        if (!r->vector && !(r->vector = qdp_calloc(1, sizeof *r->vector)))
            rc = qdp_fail_alloc(err, sizeof *r->vector);
        if (!rc && !in_place) rc = qdp_pq_vector_seek(r->vector, source, feature, group, row, work, err);
        if (!rc) rc = qdp_pq_vector_read(r->vector, rows * field->width, out, &done, work, err);
    } else {
        if (!in_place) qdp_pq_cursor_start(&r->cursor, field, chunk, &r->scratch, work);
        qdp_pq_stream_attach(&r->cursor.stream, &r->scratch, work);
        if (!in_place) rc = qdp_pq_seek(&r->cursor, row * field->width, err);
        is_narrow = !rc && may_be_narrow(source, field);
        if (!rc) rc = read_dense(&r->cursor, rows * field->width, &is_narrow, out, &done, err);
    }
    band->is_narrow[index] = is_narrow;
    *good_rows = done / field->width;
    if (field->leaf->order && permute(field, *good_rows * field->width, out, work, err)) {
        rc = QDP_ERR_MEMORY;
        *good_rows = 0;
    }
    r->next_row = rc ? 0 : first_row + rows;
    return qdp_pq_blame(field, chunk, rc, err);
}

void qdp_pq_reader_prefetch(const qdp_pq_reader *r, int64_t rows) {
    enum { MOST = 4096 };
    const qdp_bytes *ready = &r->cursor.stream.ready;
    int64_t bytes = r->next_row ? qdp_min(qdp_bytes_left(ready), qdp_min(rows, MOST)) : 0;
    for (int64_t at = 0; at < bytes; at += QDP_CACHE_LINE) __builtin_prefetch(ready->at + at, 0, 2);
}

void qdp_pq_reader_clear(qdp_pq_reader *r) {
    qdp_scratch_trim(&r->scratch, 0);
    if (r->vector) qdp_pq_vector_clear(r->vector);
    free(r->vector);
}
