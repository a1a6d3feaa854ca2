/* Reads any value of a load that has been opened and not refused. */
#ifndef QDP_PAGES_VALUES_H
#define QDP_PAGES_VALUES_H

#include <qdp/qdp.h>

#include "pages/load.h"

/* A part of a page, with all that it takes to read it. Zeroed holds nothing. */
typedef struct {
    qdp_page_part part;
    uint32_t values, indices, split_stride; /* the last is 0 unless the values' bytes are split */
    uint32_t size, index_bytes, dtype;
} qdp_page_reader;

/* The feature that holds a column of the rows. */
QDP_INLINE qdp_load_feature qdp_feature_at(const uint8_t *load, const qdp_load_rows *rows, uint32_t column) {
    const qdp_load_feature *features = (const qdp_load_feature *)(load + rows->features);
    uint32_t low = 0, high = qdp_min32(column, rows->feature_count - 1);
    if (features[high].offset <= column) return features[high];
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (features[middle].offset <= column)
            low = middle;
        else
            high = middle - 1;
    }
    return features[low];
}

/* Moves to the part that holds one of a feature's values, unless it is there. */
QDP_INLINE void qdp_seek_value(uint8_t *load, const qdp_load_rows *rows, const qdp_load_feature *feature,
                               uint32_t value, qdp_page_reader *reader) {
    if (value - reader->part.start < reader->part.count) return;
    const qdp_page_part *parts = (const qdp_page_part *)(load + rows->parts) + feature->parts.first;
    uint32_t low = 0, high = feature->parts.count - 1;
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (parts[middle].start <= value)
            low = middle;
        else
            high = middle - 1;
    }
    reader->part = parts[low];
    const qdp_page *page = qdp_load_pages(load) + reader->part.page;
    reader->values = page->values;
    reader->indices = page->indices;
    reader->split_stride = page->kind == QDP_PAGE_SPLIT ? page->split_stride : 0;
    reader->size = page->size;
    reader->index_bytes = page->index_bytes;
    reader->dtype = page->dtype;
}

/* The stored bytes are the lowest of the result. */
QDP_INLINE uint64_t qdp_stored_value(const uint8_t *load, const qdp_page_reader *reader, uint32_t value) {
    uint32_t item = value - reader->part.start + reader->part.skip;
    if (reader->split_stride) {
        uint64_t joined = 0;
        for (uint32_t k = 0; k < reader->size; k++)
            joined |= (uint64_t)load[reader->values + k * reader->split_stride + item] << 8 * k;
        return joined;
    }
    if (reader->index_bytes == 1)
        item = load[reader->indices + item];
    else if (reader->index_bytes == 2)
        item = ((const uint16_t *)(load + reader->indices))[item];
    else if (reader->index_bytes)
        item = ((const uint32_t *)(load + reader->indices))[item];
    uint32_t place = reader->values + item * reader->size;
    uint64_t low = (uint32_t)qdp_load_peek(load, place);
    return reader->size < 8 ? low : low | qdp_load_peek(load, place + 4) << 32;
}

/* A stored value as the bits of a float64. The dtype is not float16. */
QDP_INLINE uint64_t qdp_widen_stored(uint64_t stored, uint32_t dtype) {
    uint32_t word = (uint32_t)stored;
    float single;
    double real;
    switch (dtype) {
    case QDP_BOOL: real = (uint8_t)stored != 0; break; /* Arrow's bool8 */
    case QDP_INT8: real = (int8_t)stored; break;
    case QDP_INT16: real = (int16_t)stored; break;
    case QDP_INT32: real = (int32_t)stored; break;
    case QDP_INT64: real = (double)(int64_t)stored; break;
    case QDP_UINT8: real = (uint8_t)stored; break;
    case QDP_UINT16: real = (uint16_t)stored; break;
    case QDP_UINT32: real = word; break;
    case QDP_UINT64: real = (double)stored; break;
    case QDP_FLOAT32:
        memcpy(&single, &word, sizeof single);
        real = single;
        break;
    default: return stored;
    }
    memcpy(&stored, &real, sizeof stored);
    return stored;
}

/* One of a feature's values, in the lowest bytes of the result. `dtype` is the page's own, or float64. */
QDP_INLINE uint64_t qdp_read_value(uint8_t *load, const qdp_load_rows *rows, const qdp_load_feature *feature,
                                   uint32_t value, qdp_dtype dtype, qdp_page_reader *reader) {
    qdp_seek_value(load, rows, feature, value, reader);
    uint64_t stored = qdp_stored_value(load, reader, value);
    return dtype == QDP_FLOAT64 ? qdp_widen_stored(stored, reader->dtype) : stored;
}

#endif
