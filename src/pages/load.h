/* A load is some Parquet pages in device memory, as they lay in the file, with a description of each and room
 * to open them. This is its layout. Every place is an offset from its start. For C and for CUDA kernels, as
 * are the other headers here but manifest.h.
 *
 * Kernels trust the descriptions, which the host has made to fit the load, and nothing in the pages. They
 * accept less than the CPU's decoder does, never more, and do not say what they dislike. */
#ifndef QDP_PAGES_LOAD_H
#define QDP_PAGES_LOAD_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/inline.h"

enum {
    QDP_LOAD_LIMIT = 1 << 30, /* all sizes and counts are below this, so that two can be added */
    QDP_LOAD_SLACK = 512,     /* bytes that may be read before and after any page, stored or decompressed */
    QDP_PAGE_DEPTH = 3,       /* the most lists within lists */
    QDP_TILE_BITS = 12,       /* see chains.h */
    QDP_TILE = 1 << QDP_TILE_BITS,
    QDP_LEAP = 64,
    QDP_FRAGMENT = 1 << 16 /* of Snappy's output: see sources/codec/snappy.h */
};

typedef enum { QDP_PAGE_STORED, QDP_PAGE_SNAPPY, QDP_PAGE_ZSTD } qdp_page_codec;
typedef enum { QDP_PAGE_DICTIONARY, QDP_PAGE_PLAIN, QDP_PAGE_SPLIT, QDP_PAGE_INDEXED } qdp_page_kind;
/* A load's pages are first decompressed, and then their levels and indices are read. Both follow chains. */
typedef enum { QDP_PASS_SNAPPY, QDP_PASS_RUNS, QDP_LOAD_PASSES } qdp_load_pass;
enum { QDP_REPETITION, QDP_DEFINITION, QDP_INDICES, QDP_PAGE_CHAINS };

typedef struct {
    uint32_t first, count;
} qdp_share;

typedef struct {
    uint32_t stored, stored_bytes;    /* a version 2 page's levels lie before these */
    uint32_t raw, raw_bytes;          /* decompressed; the same place if the page is not compressed */
    uint32_t level_bytes[2];          /* of a version 2 page */
    uint32_t count;                   /* of its values, none of which may be null */
    uint32_t phase;                   /* the place of the first in its row */
    uint32_t strides[QDP_PAGE_DEPTH]; /* the values in one list, at each depth */
    uint32_t dictionary, dictionary_count;
    uint32_t indices; /* where they are unpacked to */
    qdp_share tiles[QDP_LOAD_PASSES];
    uint32_t first_fragment;       /* counted over the load's Snappy pages */
    qdp_share blocks;              /* the room for a zstd page's */
    uint32_t values, split_stride; /* set by the kernels, from where the levels end */
    uint8_t codec, kind, is_v2, depth, max_definition;
    uint8_t size, dtype; /* of a stored value */
    uint8_t index_bytes;
} qdp_page;

/* A feature's values from `start` on, counted from the load's first row, are a page's from `skip` on. */
typedef struct {
    uint32_t start, count, page, skip;
} qdp_page_part;

typedef struct {
    uint32_t offset, width; /* in a row */
    qdp_share parts;        /* in rising order */
} qdp_load_feature;

/* A load starts with this, zeroed, and then its pages. */
typedef struct {
    uint32_t is_refused;
    uint32_t sequences; /* the room that zstd's have taken */
} qdp_load_state;

/* The settings of QDP_KERNEL_OPEN_PAGES. */
typedef struct {
    uint32_t page_count, tile_counts[QDP_LOAD_PASSES], fragment_count, block_count;
    uint32_t longest[QDP_LOAD_PASSES]; /* the most tiles of one page */
    uint32_t raw, raw_bytes;           /* where pages are decompressed to */
    uint32_t chains, tiles, blocks;
    uint32_t work, work_bytes; /* in turn for sequences, the chains' tables, distances and indices */
} qdp_load_layout;

/* The settings of QDP_KERNEL_READ_PAGES, whose input view gives the rows' count, width and type. */
typedef struct {
    uint32_t features, feature_count, parts;
    uint32_t first_row;
} qdp_load_rows;

QDP_INLINE qdp_load_state *qdp_load_state_of(uint8_t *load) { return (qdp_load_state *)load; }
QDP_INLINE qdp_page *qdp_load_pages(uint8_t *load) { return (qdp_page *)(load + QDP_LOAD_SLACK); }

QDP_INLINE uint32_t qdp_min32(uint32_t a, uint32_t b) { return a < b ? a : b; }
QDP_INLINE uint32_t qdp_max32(uint32_t a, uint32_t b) { return a > b ? a : b; }

/* For up to 31 bits. */
QDP_INLINE uint32_t qdp_low_bits(uint32_t word, uint32_t bits) { return word & ((1U << bits) - 1); }

/* The number of the highest bit that is set; there must be one. */
QDP_INLINE uint32_t qdp_top_bit(uint32_t word) {
#ifdef __CUDA_ARCH__
    return 31 - (uint32_t)__clz(word);
#else
    return 31 - (uint32_t)__builtin_clz(word);
#endif
}

/* A GPU loads and stores only aligned words. */
QDP_INLINE uint32_t qdp_load_word(const uint8_t *load, uint32_t place) {
#ifdef __CUDA_ARCH__
    return *(const uint32_t *)(load + place);
#else
    uint32_t word;
    memcpy(&word, load + place, sizeof word);
    return word;
#endif
}

QDP_INLINE void qdp_store_word(uint8_t *load, uint32_t place, uint32_t word) {
#ifdef __CUDA_ARCH__
    *(uint32_t *)(load + place) = word;
#else
    memcpy(load + place, &word, sizeof word);
#endif
}

/* At least the five bytes from any place, lowest first. */
QDP_INLINE uint64_t qdp_load_peek(const uint8_t *load, uint32_t place) {
    uint32_t aligned = place & ~3U;
    uint64_t words = qdp_load_word(load, aligned) | (uint64_t)qdp_load_word(load, aligned + 4) << 32;
    return words >> 8 * (place & 3);
}

/* The 32 bits from bit `shift` of a place. */
QDP_INLINE uint32_t qdp_load_bits(const uint8_t *load, uint32_t place, uint32_t shift) {
    return (uint32_t)(qdp_load_peek(load, place + shift / 8) >> shift % 8);
}

/* Threads that share one job. Each calls the same function, and does the items from its number on, `count`
 * apart. */
typedef struct {
    uint32_t number, count;
} qdp_team;

/* Between ranges that do not overlap, so that a GPU's thread has several loads under way. */
QDP_INLINE void qdp_copy_bytes(uint8_t *to, const uint8_t *from, uint32_t count, qdp_team team) {
    enum { TOGETHER = 4 };
    for (uint32_t first = team.number; first < count; first += TOGETHER * team.count) {
        uint8_t bytes[TOGETHER];
        for (uint32_t k = 0; k < TOGETHER; k++) bytes[k] = from[qdp_min32(first + k * team.count, count - 1)];
        for (uint32_t k = 0; k < TOGETHER; k++)
            if (first + k * team.count < count) to[first + k * team.count] = bytes[k];
    }
}

#endif
