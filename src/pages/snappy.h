/* Decompresses Snappy pages whose chains have been walked, a fragment at a time and in steps. In a step,
 * literals go to their place, and each byte of a copy notes how far back it looks. Those distances are then
 * followed to a literal or to an earlier step. A copy from before its fragment is refused. */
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

typedef struct {
    uint8_t *load;
    const qdp_tile *tiles;
    qdp_chain chain;
    uint32_t raw;
    uint32_t start, end; /* in the page */
} qdp_fragment;

/* By its number in the load. */
QDP_INLINE qdp_fragment qdp_fragment_of(uint8_t *load, const qdp_load_layout *layout, uint32_t number) {
    const qdp_page *pages = qdp_load_pages(load);
    uint32_t page = 0;
    for (uint32_t high = layout->page_count - 1; page < high;) {
        uint32_t middle = high - (high - page) / 2;
        if (pages[middle].first_fragment <= number)
            page = middle;
        else
            high = middle - 1;
    }
    uint32_t start = (number - pages[page].first_fragment) * QDP_FRAGMENT;
    qdp_fragment fragment = {load,
                             (const qdp_tile *)(load + layout->tiles),
                             ((const qdp_chain *)(load + layout->chains))[page * QDP_PAGE_CHAINS],
                             pages[page].raw,
                             start,
                             qdp_min32(start + QDP_FRAGMENT, pages[page].raw_bytes)};
    return fragment;
}

/* The tile whose share holds this byte of the page. */
QDP_INLINE uint32_t qdp_tile_yielding(const qdp_fragment *fragment, uint32_t byte) {
    uint32_t low = fragment->chain.first_tile, high = low + qdp_chain_tiles(&fragment->chain) - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (fragment->tiles[middle].end > byte)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* A tile's bytes [low, high) of the step that starts at `from`. */
typedef struct {
    uint32_t from, low, high;
    uint16_t *distances; /* of the step */
} qdp_snappy_share;

QDP_INLINE qdp_snappy_share qdp_share_of_step(const qdp_fragment *fragment, uint32_t tile, uint32_t from,
                                              uint32_t to, uint16_t *distances) {
    qdp_snappy_share share = {from, qdp_max32(from, qdp_tile_start(fragment->tiles, &fragment->chain, tile)),
                              qdp_min32(to, fragment->tiles[tile].end), distances};
    return share;
}

/* Does a link's part of a share. A literal's distance is 0, and so is that of a copy that is refused. */
QDP_INLINE bool qdp_spread_link(const qdp_fragment *fragment, const qdp_snappy_share *share, qdp_spot spot,
                                const qdp_link *link, qdp_team team) {
    uint32_t first = qdp_max32(share->low, spot.count),
             end = qdp_min32(share->high, spot.count + link->count);
    bool is_sound = link->item_bits || first >= end || link->distance - 1 < first - fragment->start;
    uint32_t distance = link->item_bits || !is_sound ? 0 : link->distance;
    for (uint32_t at = first + team.number; at < end; at += team.count)
        share->distances[at - share->from] = (uint16_t)distance;
    if (link->item_bits && first < end)
        qdp_copy_bytes(fragment->load + fragment->raw + first,
                       fragment->load + fragment->chain.start + spot.byte + link->header_bytes +
                           (first - spot.count),
                       end - first, team);
    return is_sound;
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
