/* The host's list of what goes into a load. It gives each page its places, so that kernels can trust them. */
#ifndef QDP_PAGES_MANIFEST_H
#define QDP_PAGES_MANIFEST_H

#include <stdatomic.h>

#include "base/error.h"
#include "pages/load.h"

/* Where a page lies, from its version 2 levels on. */
typedef struct {
    void *file;
    int64_t offset, bytes;
    int64_t place; /* in the load */
    bool has_checksum;
    _Atomic uint32_t checksum; /* the stated one; those of its parts cancel it as they are read */
} qdp_page_origin;

/* The sizes of all that has been added. To take additions back, restore an earlier copy and then seal. */
typedef struct {
    int64_t rows, pages, parts;
    int64_t stored_bytes, raw_bytes, index_bytes, sequences;
    int64_t tiles[QDP_LOAD_PASSES], fragments, blocks;
} qdp_load_sizes;

typedef struct {
    qdp_load_sizes sizes;
    double sequence_rate; /* optional, of plain pages: see qdp_guess_sequences */
    qdp_page *pages;
    qdp_page_origin *origins;
    struct qdp_listed_part *parts;
    size_t page_capacity, origin_capacity, part_capacity;
    qdp_load_feature *features;
    struct qdp_latest_pages *latest; /* of each feature */
    uint32_t feature_count;

    /* Once it is sealed. */
    qdp_load_layout layout;
    qdp_load_rows rows;
    uint8_t *head; /* what the load starts with */
    int64_t head_bytes;
    int64_t upload_bytes; /* the head, and then the pages */
} qdp_manifest;           /* zeroed is empty */

/* Before anything is added. The caller then sets each feature's offset and width. */
qdp_status qdp_manifest_begin(qdp_manifest *manifest, uint32_t feature_count, qdp_error *err);
void qdp_manifest_clear(qdp_manifest *manifest);

/* A page whose sizes, counts and types are set, and none of its places. Each size is below QDP_LOAD_LIMIT,
 * and a page that is not indexed has the bytes for its values. */
typedef struct {
    qdp_page page;
    void *file;
    int64_t offset;
    bool has_checksum;
    uint32_t checksum;
} qdp_stored_page;

/* Appends to a feature `count` of a page's values, from `skip` on. `dictionary` is NULL unless the page is
 * indexed. Either is added only if it is not the feature's latest. */
qdp_status qdp_manifest_add(qdp_manifest *manifest, uint32_t feature, const qdp_stored_page *page,
                            const qdp_stored_page *dictionary, uint32_t skip, uint32_t count, qdp_error *err);

/* The memory that the load needs, if its chains may take so many rounds. */
int64_t qdp_manifest_bytes(const qdp_manifest *manifest, int64_t rounds);

/* Lays the load out in that much memory, which is enough and below QDP_LOAD_LIMIT. */
qdp_status qdp_manifest_seal(qdp_manifest *manifest, int64_t bytes, qdp_error *err);

#endif
