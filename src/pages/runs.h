/* Reads the runs of decompressed pages: checks that the levels are those of full rows without nulls, and
 * unpacks the indices into a dictionary. After that no value of the page can fail. */
#ifndef QDP_PAGES_RUNS_H
#define QDP_PAGES_RUNS_H

#include "pages/chains.h"

/* Finds the levels of one kind. *used is how many of the page's decompressed bytes come before them. */
QDP_INLINE bool qdp_open_levels(const uint8_t *load, const qdp_page *page, uint32_t kind, uint32_t highest,
                                uint32_t *used, qdp_chain *chain) {
    if (highest == 0) return true;
    if (page->is_v2) {
        chain->bytes = page->level_bytes[kind];
        chain->start = page->stored - page->level_bytes[QDP_DEFINITION];
        if (kind == QDP_REPETITION) chain->start -= chain->bytes;
    } else {
        if (page->raw_bytes - *used < sizeof(uint32_t)) return false;
        chain->bytes = (uint32_t)qdp_load_peek(load, page->raw + *used);
        *used += sizeof(uint32_t);
        if (chain->bytes > page->raw_bytes - *used) return false;
        chain->start = page->raw + *used;
        *used += chain->bytes;
    }
    chain->bits = qdp_top_bit(highest) + 1;
    chain->total = page->count;
    return chain->bytes > 0;
}

/* Finds the page's chains, which start empty, and its values. If it succeeds, the chains fit its tiles. */
QDP_INLINE bool qdp_open_runs(const uint8_t *load, qdp_page *page, qdp_chain chains[QDP_PAGE_CHAINS]) {
    uint32_t used = 0;
    if (page->kind == QDP_PAGE_DICTIONARY) return true;
    if (!qdp_open_levels(load, page, QDP_REPETITION, page->depth, &used, &chains[QDP_REPETITION]) ||
        !qdp_open_levels(load, page, QDP_DEFINITION, page->max_definition, &used, &chains[QDP_DEFINITION]))
        return false;
    uint32_t left = page->raw_bytes - used;
    if (page->kind != QDP_PAGE_INDEXED) {
        page->values = page->raw + used;
        page->split_stride = left / page->size;
        return page->split_stride >= page->count && left % page->size == 0;
    }
    if (left < 2) return false;
    page->values = page->dictionary;
    chains[QDP_INDICES].start = page->raw + used + 1;
    chains[QDP_INDICES].bytes = left - 1;
    chains[QDP_INDICES].total = page->count;
    chains[QDP_INDICES].bits = load[page->raw + used];
    return chains[QDP_INDICES].bits < 32;
}

/* The repetition level that a page's value must have. */
QDP_INLINE uint32_t qdp_due_repetition(const qdp_page *page, uint32_t value) {
    uint32_t depth = 0;
    while (depth < page->depth && (page->phase + value) % page->strides[depth]) depth++;
    return depth;
}

/* Whether no list starts among values [first, end). */
QDP_INLINE bool qdp_goes_on(const qdp_page *page, uint32_t first, uint32_t end) {
    uint32_t stride = page->strides[page->depth - 1], place = (page->phase + first) % stride;
    return place > 0 && end - first <= stride - place;
}

/* Values [first, end) of a run, in a chain of this kind. `payload` is the run's place, and `origin` the
 * number of its first value. */
typedef struct {
    uint32_t first, end, origin;
    uint32_t payload, item_bits, bits;
} qdp_run_part;

QDP_INLINE uint32_t qdp_run_value(const uint8_t *load, const qdp_run_part *run, uint32_t value) {
    uint32_t item = value - run->origin;
    uint32_t group = run->payload + item / 8 * run->item_bits;
    return qdp_low_bits(qdp_load_bits(load, group, item % 8 * run->item_bits), run->bits);
}

QDP_INLINE bool qdp_check_levels(const uint8_t *load, const qdp_page *page, uint32_t kind,
                                 const qdp_run_part *run, qdp_team team) {
    if (!run->item_bits) {
        uint32_t level = qdp_run_value(load, run, run->first);
        if (kind == QDP_DEFINITION) return level == page->max_definition;
        if (level == page->depth) return qdp_goes_on(page, run->first, run->end);
    }
    for (uint32_t value = run->first + team.number; value < run->end; value += team.count) {
        uint32_t due = kind == QDP_DEFINITION ? page->max_definition : qdp_due_repetition(page, value);
        if (qdp_run_value(load, run, value) != due) return false;
    }
    return true;
}

/* Where a page's indices go, and what they must stay below. */
typedef struct {
    uint8_t *place;
    uint32_t bytes, limit;
} qdp_index_list;

QDP_INLINE bool qdp_unpack_indices(const uint8_t *load, const qdp_index_list *list, const qdp_run_part *run,
                                   qdp_team team) {
    bool is_sound = true;
    uint32_t repeated = run->item_bits ? 0 : qdp_run_value(load, run, run->origin);
    for (uint32_t value = run->first + team.number; value < run->end; value += team.count) {
        uint32_t index = run->item_bits ? qdp_run_value(load, run, value) : repeated;
        is_sound &= index < list->limit;
        if (list->bytes == 1)
            list->place[value] = (uint8_t)index;
        else if (list->bytes == 2)
            ((uint16_t *)list->place)[value] = (uint16_t)index;
        else
            ((uint32_t *)list->place)[value] = index;
    }
    return is_sound;
}

/* Whether the chain holds the run's header, and as many of its values as are wanted. */
QDP_INLINE bool qdp_run_is_whole(const uint8_t *load, const qdp_chain *chain, qdp_spot spot,
                                 const qdp_link *link) {
    uint32_t room = chain->bytes - spot.byte;
    if (link->is_malformed) return false;
    if (link->item_bits) {
        uint64_t bits = (uint64_t)qdp_min32(link->count, chain->total - spot.count) * link->item_bits;
        return link->header_bytes + (bits + 7) / 8 <= room;
    }
    if (link->bytes > room) return false;
    if (chain->bits % 8 == 0) return true;
    return load[chain->start + spot.byte + link->bytes - 1] >> chain->bits % 8 == 0;
}

/* A tile's share of its chain: values [low, high), from the runs that start before byte `limit`. */
typedef struct {
    const qdp_page *page;
    qdp_chain chain;
    uint32_t kind; /* of the chain */
    qdp_spot entry;
    uint32_t limit, low, high;
    qdp_index_list list;
} qdp_runs_share;

/* False if the tile is left over. */
QDP_INLINE bool qdp_share_of_runs(uint8_t *load, const qdp_load_layout *layout, uint32_t tile,
                                  qdp_runs_share *share) {
    const qdp_tile *tiles = (const qdp_tile *)(load + layout->tiles);
    share->chain = ((const qdp_chain *)(load + layout->chains))[tiles[tile].chain];
    if (tile - share->chain.first_tile >= qdp_chain_tiles(&share->chain)) return false;
    share->page = qdp_load_pages(load) + tiles[tile].chain / QDP_PAGE_CHAINS;
    share->kind = tiles[tile].chain % QDP_PAGE_CHAINS;
    share->entry = tiles[tile].entry;
    share->limit = qdp_tile_limit(&share->chain, tile);
    share->low = qdp_tile_start(tiles, &share->chain, tile);
    share->high = tiles[tile].end;
    share->list.place = load + share->page->indices;
    share->list.bytes = share->page->index_bytes;
    share->list.limit = share->page->dictionary_count;
    return true;
}

/* Does a run's part of a share, if the chain still owes values there. Each member of the team gives its own
 * verdict. */
QDP_INLINE bool qdp_read_run(uint8_t *load, const qdp_runs_share *share, qdp_spot spot, const qdp_link *link,
                             qdp_team team) {
    if (!qdp_run_is_whole(load, &share->chain, spot, link)) return false;
    qdp_run_part run = {qdp_max32(share->low, spot.count),
                        qdp_min32(share->high, spot.count + link->count),
                        spot.count,
                        share->chain.start + spot.byte + link->header_bytes,
                        link->item_bits,
                        share->chain.bits};
    if (run.first >= run.end) return true;
    if (share->kind == QDP_INDICES) return qdp_unpack_indices(load, &share->list, &run, team);
    return qdp_check_levels(load, share->page, share->kind, &run, team);
}

#endif
