#include "sources/many/parts.h"

size_t qdp_parts_find(const qdp_parts *parts, int64_t row) {
    size_t low = 0, high = parts->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(parts->parts[middle].first_row <= row ? &low : &high) = middle;
    }
    return low;
}

qdp_status qdp_part_failed(const qdp_part *part, qdp_status status, qdp_error *err) {
    if (!status || !err) return status;
    if (err->row < 0) return qdp_source_explain(part->source, status, err);
    err->row += part->first_row;
    return status;
}
