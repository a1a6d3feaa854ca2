/* Decompresses Snappy pages whose chains have been walked. First literals go to their place, and each byte of
 * a copy notes how far back it looks. Then each fragment follows those distances, a step at a time, to a
 * literal or to an earlier step. A copy from before its fragment is refused. */
#ifndef QDP_PAGES_SNAPPY_H
#define QDP_PAGES_SNAPPY_H

#include "pages/chains.h"

enum { QDP_SNAPPY_STEP = 16384 };

/* Checks the preamble. The chain stays empty if that is wrong. */
QDP_INLINE bool qdp_open_snappy(const uint8_t *load, const qdp_page *page, qdp_chain *chain) {
    uint64_t peeked = qdp_load_peek(load, page->stored), size = 0;
    for (uint32_t length = 1; length <= 5 && length < page->stored_bytes; length++, peeked >>= 8) {
        size |= (peeked & 0x7F) << 7 * (length - 1);
        if (peeked & 0x80) continue;
        if (size != page->raw_bytes) return false;
        chain->start = page->stored + length;
        chain->bytes = page->stored_bytes - length;
        chain->total = page->raw_bytes;
        return true;
    }
    return false;
}

/* The load's work holds the distances of the fragments that start within so many bytes: a round. */
QDP_INLINE uint32_t qdp_distances_per_round(const qdp_load_layout *layout) {
    return (layout->work_bytes / (uint32_t)sizeof(uint16_t) / QDP_FRAGMENT - 1) * QDP_FRAGMENT;
}

/* Bytes [low, high) of a page. */
typedef struct {
    uint8_t *out;        /* at `low` */
    uint16_t *distances; /* likewise */
    uint32_t low, high;
} qdp_snappy_share;

/* Where the page's first fragment at or after a place starts in it. */
QDP_INLINE uint32_t qdp_fragment_from(const qdp_page *page, uint32_t place) {
    return (qdp_max32(place, page->raw) - page->raw + QDP_FRAGMENT - 1) / QDP_FRAGMENT * QDP_FRAGMENT;
}

/* Cuts bytes of a page to the round that starts at a place. False if none are left. */
QDP_INLINE bool qdp_share_in_round(uint8_t *load, const qdp_load_layout *layout, const qdp_page *page,
                                   uint32_t round, qdp_snappy_share *share) {
    share->low = qdp_max32(share->low, qdp_fragment_from(page, round));
    share->high = qdp_min32(share->high, qdp_fragment_from(page, round + qdp_distances_per_round(layout)));
    if (share->low >= share->high) return false;
    share->out = load + page->raw + share->low;
    share->distances = (uint16_t *)(load + layout->work) + (page->raw + share->low - round);
    return true;
}

QDP_INLINE bool qdp_share_of_tile(uint8_t *load, const qdp_load_layout *layout, uint32_t round, uint32_t tile,
                                  qdp_chain *chain, qdp_snappy_share *share) {
    const qdp_tile *tiles = (const qdp_tile *)(load + layout->tiles);
    *chain = ((const qdp_chain *)(load + layout->chains))[tiles[tile].chain];
    if (tile - chain->first_tile >= qdp_chain_tiles(chain)) return false;
    share->low = qdp_tile_start(tiles, chain, tile);
    share->high = tiles[tile].end;
    return qdp_share_in_round(load, layout, qdp_load_pages(load) + tiles[tile].chain / QDP_PAGE_CHAINS, round,
                              share);
}

/* By its number in the load. */
QDP_INLINE bool qdp_share_of_fragment(uint8_t *load, const qdp_load_layout *layout, uint32_t round,
                                      uint32_t number, qdp_snappy_share *share) {
    const qdp_page *pages = qdp_load_pages(load);
    uint32_t page = 0;
    for (uint32_t high = layout->page_count - 1; page < high;) {
        uint32_t middle = high - (high - page) / 2;
        if (pages[middle].first_fragment <= number)
            page = middle;
        else
            high = middle - 1;
    }
    share->low = (number - pages[page].first_fragment) * QDP_FRAGMENT;
    share->high = qdp_min32(share->low + QDP_FRAGMENT, pages[page].raw_bytes);
    return qdp_share_in_round(load, layout, &pages[page], round, share);
}

/* Does a link's part of a tile's share. A literal's distance is 0. */
QDP_INLINE bool qdp_spread_link(const uint8_t *load, const qdp_chain *chain, const qdp_snappy_share *share,
                                qdp_spot spot, const qdp_link *link, qdp_team team) {
    uint32_t first = qdp_max32(share->low, spot.count),
             end = qdp_min32(share->high, spot.count + link->count);
    uint32_t in_fragment = spot.count % QDP_FRAGMENT, distance = link->item_bits ? 0 : link->distance;
    if (!link->item_bits && (distance - 1 >= in_fragment || in_fragment + link->count > QDP_FRAGMENT))
        return false;
    for (uint32_t at = first + team.number; at < end; at += team.count)
        share->distances[at - share->low] = (uint16_t)distance;
    if (link->item_bits && first < end)
        qdp_copy_bytes(share->out + (first - share->low),
                       load + chain->start + spot.byte + link->header_bytes + (first - spot.count),
                       end - first, team);
    return true;
}

/* Lengthens the distance of a byte of the step until it reaches one that is in place. Other threads may
 * lengthen theirs meanwhile. */
QDP_INLINE uint32_t qdp_follow_copy(volatile uint16_t *distances, uint32_t byte) {
    uint32_t distance = distances[byte];
    while (distance && distance <= byte) {
        uint32_t further = distances[byte - distance];
        if (!further) break;
        distance += further;
        distances[byte] = (uint16_t)distance;
    }
    return distance;
}

#endif
