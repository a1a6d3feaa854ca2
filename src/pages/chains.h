/* Snappy and Parquet's runs are both chains: each link's header says how much it yields, and where the next
 * starts. To share one out, its bytes are cut into tiles. For every byte of a tile, a table says which link
 * is the tile's last if one starts at that byte. A walk then takes one step for each tile, or with a second
 * table one for each leap of tiles, and notes where the true chain enters it. */
#ifndef QDP_PAGES_CHAINS_H
#define QDP_PAGES_CHAINS_H

#include "pages/load.h"

typedef struct {
    uint32_t start, bytes;
    uint32_t total; /* of the bytes or values that it must yield */
    uint32_t bits;  /* of a value, in runs */
    uint32_t first_tile;
} qdp_chain; /* zeroed is empty */

typedef struct {
    uint32_t bytes, header_bytes; /* at least 1 each, whatever the bytes */
    uint32_t count;
    uint32_t item_bits; /* that each item takes after the header; 0 for a copy or a repeated value */
    uint32_t distance;  /* of a copy */
    bool is_malformed;
} qdp_link;

/* The start of a link, and what the chain has yielded before it. */
typedef struct {
    uint32_t byte, count;
} qdp_spot;

typedef struct {
    uint32_t chain;
    qdp_spot entry; /* the last link that starts before the tile; for a chain's first tile, its first link */
    uint32_t end;   /* of its share of what the chain yields, which starts at the end of the tile before */
} qdp_tile;

QDP_INLINE qdp_link qdp_snappy_link(uint64_t peeked) {
    uint32_t kind = (uint32_t)peeked & 3, upper = (uint32_t)peeked >> 2 & 63;
    uint32_t trailer = (uint32_t)(peeked >> 8);
    qdp_link link = {0, 0, upper + 1, 0, trailer, false};
    if (kind == 0) {
        uint32_t extra = upper < 60 ? 0 : upper - 59;
        if (extra) link.count = qdp_min32(trailer & UINT32_MAX >> (32 - 8 * extra), QDP_LOAD_LIMIT) + 1;
        link.header_bytes = 1 + extra;
        link.bytes = link.header_bytes + link.count;
        link.item_bits = 8;
        return link;
    }
    if (kind == 1) {
        link.count = upper % 8 + 4;
        link.distance = upper / 8 << 8 | (trailer & 0xFF);
    } else if (kind == 2) {
        link.distance = trailer & 0xFFFF;
    }
    link.bytes = link.header_bytes = kind == 3 ? 5 : kind + 1;
    return link;
}

QDP_INLINE qdp_link qdp_run_link(uint64_t peeked, uint32_t bits) {
    enum { MOST_GROUPS = QDP_LOAD_LIMIT / 64 };
    uint32_t word = (uint32_t)peeked;
    uint32_t length = !(word & 0x80) ? 1 : !(word & 0x8000) ? 2 : !(word & 0x800000) ? 3 : 4;
    word &= UINT32_MAX >> (32 - 8 * length);
    uint32_t header =
        (word & 0x7F) | (word >> 1 & 0x7F << 7) | (word >> 2 & 0x7F << 14) | (word >> 3 & 0x7F << 21);
    qdp_link link = {length + (bits + 7) / 8, length, header / 2, 0, 0, word >> 31 != 0};
    if (header & 1) {
        uint32_t groups = qdp_min32(header / 2, MOST_GROUPS);
        link.is_malformed |= groups == MOST_GROUPS;
        link.bytes = length + groups * bits;
        link.count = 8 * groups;
        link.item_bits = bits;
    }
    return link;
}

/* For a byte within the chain, or in the slack after it. */
QDP_INLINE qdp_link qdp_link_at(qdp_load_pass pass, const uint8_t *load, const qdp_chain *chain,
                                uint32_t byte) {
    uint64_t peeked = qdp_load_peek(load, chain->start + byte);
    return pass == QDP_PASS_SNAPPY ? qdp_snappy_link(peeked) : qdp_run_link(peeked, chain->bits);
}

QDP_INLINE qdp_spot qdp_spot_after(qdp_spot spot, const qdp_link *link) {
    qdp_spot next = {spot.byte + link->bytes, qdp_min32(spot.count + link->count, QDP_LOAD_LIMIT)};
    return next;
}

QDP_INLINE uint32_t qdp_chain_tiles(const qdp_chain *chain) {
    return (chain->bytes + QDP_TILE - 1) / QDP_TILE;
}

/* The byte after its tile of this number in the load. */
QDP_INLINE uint32_t qdp_tile_limit(const qdp_chain *chain, uint32_t tile) {
    return qdp_min32((tile - chain->first_tile + 1) * QDP_TILE, chain->bytes);
}

/* ---- The table of a tile ---- */

/* A hop is a later byte of the tile in its low bits, and above them what the links up to there yield. The
 * hop of a byte that has none is the byte itself. */
enum { QDP_HOP_COUNTS = 1 << (32 - QDP_TILE_BITS) };

QDP_INLINE uint32_t qdp_first_hop(const qdp_link *link, uint32_t byte, uint32_t tile_bytes) {
    if (link->bytes >= tile_bytes - byte || link->count >= QDP_HOP_COUNTS) return byte;
    return link->count << QDP_TILE_BITS | (byte + link->bytes);
}

/* Joins a byte's hop to those that follow. Other threads may lengthen theirs meanwhile. */
QDP_INLINE uint32_t qdp_lengthen_hop(volatile uint32_t *hops, uint32_t byte) {
    uint32_t hop = hops[byte];
    for (;;) {
        uint32_t next = hops[hop % QDP_TILE];
        if (next % QDP_TILE == hop % QDP_TILE || hop / QDP_TILE + next / QDP_TILE >= QDP_HOP_COUNTS)
            return hop;
        hop = hop - hop % QDP_TILE + next;
        hops[byte] = hop;
    }
}

/* ---- Walking ---- */

/* The tables hold only so many of a load's tiles at a time: a round. */
typedef struct {
    uint8_t *load;
    qdp_chain *chains;
    qdp_tile *tiles;
    uint32_t *hops;      /* for each byte of the round */
    qdp_spot *leaps;     /* for each byte of each leap's first tile: the leap's last link; NULL if not made */
    uint32_t first, end; /* tiles; leaps are counted from the first */
} qdp_tile_round;

enum { QDP_LEAP_BYTES = QDP_LEAP * QDP_TILE * sizeof(uint32_t) + QDP_TILE * sizeof(qdp_spot) };

/* The round that starts at a tile. The load's work has room for one leap at least. */
QDP_INLINE qdp_tile_round qdp_tile_round_at(uint8_t *load, const qdp_load_layout *layout, qdp_load_pass pass,
                                            uint32_t first) {
    uint32_t leaps = layout->work_bytes / QDP_LEAP_BYTES;
    qdp_tile_round round = {load,
                            (qdp_chain *)(load + layout->chains),
                            (qdp_tile *)(load + layout->tiles),
                            (uint32_t *)(load + layout->work),
                            NULL,
                            first,
                            qdp_min32(first + leaps * QDP_LEAP, layout->tile_counts[pass])};
    if (layout->longest[pass] > 2 * QDP_LEAP)
        round.leaps = (qdp_spot *)(round.hops + leaps * QDP_LEAP * QDP_TILE);
    return round;
}

/* From a link that starts before `limit`, the end of a tile in the round, to the last that does. */
QDP_INLINE qdp_spot qdp_cross(qdp_load_pass pass, const qdp_tile_round *round, const qdp_chain *chain,
                              qdp_spot spot, uint32_t limit) {
    for (;;) {
        qdp_link link = qdp_link_at(pass, round->load, chain, spot.byte);
        qdp_spot next = qdp_spot_after(spot, &link);
        if (next.byte >= limit) return spot;
        uint32_t tile = chain->first_tile + next.byte / QDP_TILE - round->first;
        uint32_t hop = round->hops[tile * QDP_TILE + next.byte % QDP_TILE];
        spot.byte = next.byte - next.byte % QDP_TILE + hop % QDP_TILE;
        spot.count = qdp_min32(next.count + hop / QDP_TILE, QDP_LOAD_LIMIT);
    }
}

/* The chain's tiles in the round. */
QDP_INLINE qdp_share qdp_tiles_in(const qdp_tile_round *round, const qdp_chain *chain) {
    uint32_t first = qdp_max32(chain->first_tile, round->first);
    uint32_t end = qdp_min32(chain->first_tile + qdp_chain_tiles(chain), round->end);
    qdp_share share = {first, qdp_max32(first, end) - first};
    return share;
}

/* Fills in one entry of the leaps' table, if a walk may ask for it. */
QDP_INLINE void qdp_tabulate_leap(qdp_load_pass pass, const qdp_tile_round *round, uint32_t leap,
                                  uint32_t byte) {
    uint32_t tile = round->first + leap * QDP_LEAP;
    qdp_chain chain = round->chains[round->tiles[tile].chain];
    qdp_share share = qdp_tiles_in(round, &chain);
    if (tile + QDP_LEAP >= share.first + share.count) return;
    qdp_spot spot = {(tile - chain.first_tile) * QDP_TILE + byte, 0};
    round->leaps[leap * QDP_TILE + byte] =
        qdp_cross(pass, round, &chain, spot, qdp_tile_limit(&chain, tile + QDP_LEAP - 1));
}

QDP_INLINE uint32_t qdp_next_leap(const qdp_tile_round *round, uint32_t tile) {
    return tile + QDP_LEAP - (tile - round->first) % QDP_LEAP;
}

/* Sets the entry of each tile of the chain that starts a leap. */
QDP_INLINE void qdp_walk_leaps(qdp_load_pass pass, const qdp_tile_round *round, const qdp_chain *chain) {
    qdp_share share = qdp_tiles_in(round, chain);
    qdp_spot spot = round->tiles[share.first].entry;
    for (uint32_t tile = share.first, end; (end = qdp_next_leap(round, tile)) < share.first + share.count;
         tile = end) {
        qdp_link link = qdp_link_at(pass, round->load, chain, spot.byte);
        qdp_spot next = qdp_spot_after(spot, &link);
        if (end - tile == QDP_LEAP && chain->first_tile + next.byte / QDP_TILE == tile) {
            spot = round->leaps[(tile - round->first) / QDP_LEAP * QDP_TILE + next.byte % QDP_TILE];
            spot.count = qdp_min32(spot.count + next.count, QDP_LOAD_LIMIT);
        } else {
            spot = qdp_cross(pass, round, chain, spot, qdp_tile_limit(chain, end - 1));
        }
        round->tiles[end].entry = spot;
    }
}

/* What the chain has yielded from the bytes before `limit`, which this link is the last to start in. */
QDP_INLINE uint32_t qdp_count_before(qdp_spot spot, const qdp_link *link, uint32_t limit) {
    uint32_t payload = spot.byte + link->header_bytes, count = link->count;
    if (link->item_bits && spot.byte + link->bytes > limit) {
        uint32_t bytes = qdp_max32(limit, payload) - payload;
        count = bytes / link->item_bits * 8;
    }
    return spot.count + count;
}

/* Completes the tiles from one whose entry is known up to `end`, and with `hands_on` the entry of the next.
 * False if the chain ends there, and not as it should. */
QDP_INLINE bool qdp_walk_tiles(qdp_load_pass pass, const qdp_tile_round *round, const qdp_chain *chain,
                               uint32_t first, uint32_t end, bool hands_on) {
    qdp_spot spot = round->tiles[first].entry;
    for (uint32_t tile = first; tile < end; tile++) {
        uint32_t limit = qdp_tile_limit(chain, tile);
        spot = qdp_cross(pass, round, chain, spot, limit);
        qdp_link link = qdp_link_at(pass, round->load, chain, spot.byte);
        if (limit == chain->bytes) {
            qdp_spot after = qdp_spot_after(spot, &link);
            round->tiles[tile].end = chain->total;
            if (pass == QDP_PASS_RUNS) return after.count >= chain->total;
            return after.byte == chain->bytes && after.count == chain->total;
        }
        round->tiles[tile].end = qdp_min32(qdp_count_before(spot, &link, limit), chain->total);
        if (tile + 1 < end || hands_on) round->tiles[tile + 1].entry = spot;
    }
    return true;
}

/* Completes the chain's tiles in the round, after qdp_walk_leaps if the round has leaps. */
QDP_INLINE bool qdp_walk(qdp_load_pass pass, const qdp_tile_round *round, const qdp_chain *chain,
                         qdp_team team) {
    qdp_share share = qdp_tiles_in(round, chain);
    uint32_t end = share.first + share.count;
    if (!round->leaps) return team.number > 0 || qdp_walk_tiles(pass, round, chain, share.first, end, true);
    bool is_sound = true;
    uint32_t first_leap = qdp_next_leap(round, share.first) - QDP_LEAP;
    for (uint32_t leap = first_leap + team.number * QDP_LEAP; leap < end; leap += team.count * QDP_LEAP)
        is_sound &= qdp_walk_tiles(pass, round, chain, qdp_max32(leap, share.first),
                                   qdp_min32(leap + QDP_LEAP, end), leap + QDP_LEAP >= end);
    return is_sound;
}

/* Where the tile's share of what the chain yields starts. */
QDP_INLINE uint32_t qdp_tile_start(const qdp_tile *tiles, const qdp_chain *chain, uint32_t tile) {
    return tile == chain->first_tile ? 0 : tiles[tile - 1].end;
}

/* Gives a page's chains their tiles. Those left over go to the last. */
QDP_INLINE void qdp_lay_chains(const qdp_tile_round *round, uint32_t page, qdp_share tiles,
                               qdp_chain chains[QDP_PAGE_CHAINS], qdp_team team) {
    uint32_t first = tiles.first;
    for (uint32_t k = 0; k < QDP_PAGE_CHAINS; k++) {
        qdp_tile blank = {page * QDP_PAGE_CHAINS + k, {0, 0}, 0};
        uint32_t end =
            k + 1 < QDP_PAGE_CHAINS ? first + qdp_chain_tiles(&chains[k]) : tiles.first + tiles.count;
        chains[k].first_tile = first;
        if (team.number == 0) round->chains[blank.chain] = chains[k];
        for (uint32_t tile = first + team.number; tile < end; tile += team.count) round->tiles[tile] = blank;
        first = end;
    }
}

#endif
