/* Open addressing, in a table that is at most half full. */
#include "circuits/lookup.h"

#include "base/alloc.h"

uint32_t qdp_lookup_hash(const void *bytes, size_t length) {
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, length - at < sizeof word ? length - at : sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

int32_t qdp_lookup_next(const qdp_lookup *lookup, uint32_t hash, size_t *probes) {
    while (*probes < lookup->capacity) {
        qdp_lookup_cell cell = lookup->cells[(hash + *probes) & (lookup->capacity - 1)];
        ++*probes;
        if (cell.number == 0) break;
        if (cell.hash == hash) return cell.number - 1;
    }
    return -1;
}

static void put(qdp_lookup_cell *cells, size_t capacity, qdp_lookup_cell cell) {
    size_t at = cell.hash & (capacity - 1);
    while (cells[at].number) at = (at + 1) & (capacity - 1);
    cells[at] = cell;
}

qdp_status qdp_lookup_add(qdp_lookup *lookup, uint32_t hash, int32_t place, qdp_error *err) {
    if (2 * lookup->count >= lookup->capacity) {
        size_t capacity = lookup->capacity ? 2 * lookup->capacity : 32;
        qdp_lookup_cell *cells = qdp_calloc(capacity, sizeof *cells);
        if (!cells) return qdp_fail_alloc(err, capacity * sizeof *cells);
        for (size_t i = 0; i < lookup->capacity; i++)
            if (lookup->cells[i].number) put(cells, capacity, lookup->cells[i]);
        free(lookup->cells);
        lookup->cells = cells;
        lookup->capacity = capacity;
    }
    put(lookup->cells, lookup->capacity, (qdp_lookup_cell){.hash = hash, .number = place + 1});
    lookup->count++;
    return QDP_OK;
}

void qdp_lookup_clear(qdp_lookup *lookup) {
    free(lookup->cells);
    *lookup = (qdp_lookup){0};
}
