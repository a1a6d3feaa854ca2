/* A hash table of the places of items that lie in an array of the caller's. A zeroed one is empty. */
#ifndef QDP_CIRCUITS_LOOKUP_H
#define QDP_CIRCUITS_LOOKUP_H

#include <stdbool.h>

#include "base/error.h"

typedef struct {
    uint32_t hash;
    int32_t number; /* the item's place plus 1; 0 where the cell is free */
} qdp_lookup_cell;

typedef struct {
    qdp_lookup_cell *cells;
    size_t capacity, count;
} qdp_lookup;

uint32_t qdp_lookup_hash(const void *bytes, size_t length);

/* Gives the place of each item that has this hash in turn, and then -1. *probes starts at 0. */
int32_t qdp_lookup_next(const qdp_lookup *lookup, uint32_t hash, size_t *probes);
qdp_status qdp_lookup_add(qdp_lookup *lookup, uint32_t hash, int32_t place, qdp_error *err);
void qdp_lookup_clear(qdp_lookup *lookup);

#endif
