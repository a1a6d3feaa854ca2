/* Follows the chains of a load's pages, to undo Snappy and then to read runs; see pages/chains.h. All of it
 * is bound by instructions and their latency, not by memory. */
#include "backends/cuda/kernels/pages.cuh"
#include "pages/open.h"

/* A warp for each page. */
template <qdp_load_pass pass> __device__ inline void open_chains(const qdp_open_pages_params &p) {
    qdp_tile_round round = qdp_tile_round_at(p.load, &p.layout, pass, 0);
    uint32_t page = warp_in_grid();
    if (page < p.layout.page_count && !qdp_open_page(pass, &round, page, warp_team())) refuse(p);
}

/* A block for each tile of the round. It goes from the tile's end, where hops are soon at their full length.
 */
template <qdp_load_pass pass> __device__ inline void tabulate(const qdp_open_pages_params &p) {
    __shared__ uint32_t hops[QDP_TILE];
    qdp_tile_round round = qdp_tile_round_at(p.load, &p.layout, pass, p.round);
    uint32_t tile = round.first + blockIdx.x;
    qdp_chain chain = round.chains[round.tiles[tile].chain];
    if (tile - chain.first_tile >= qdp_chain_tiles(&chain)) return;
    uint32_t start = (tile - chain.first_tile) * QDP_TILE, bytes = qdp_tile_limit(&chain, tile) - start;
#pragma unroll 4
    for (uint32_t byte = threadIdx.x; byte < bytes; byte += QDP_BLOCK_THREADS) {
        qdp_link link = qdp_link_at(pass, p.load, &chain, start + byte);
        hops[byte] = qdp_first_hop(&link, byte, bytes);
    }
    for (uint32_t slice = (bytes + QDP_BLOCK_THREADS - 1) / QDP_BLOCK_THREADS; slice-- > 0;) {
        __syncthreads();
        uint32_t byte = slice * QDP_BLOCK_THREADS + threadIdx.x;
        if (byte < bytes) round.hops[blockIdx.x * QDP_TILE + byte] = qdp_lengthen_hop(hops, byte);
    }
}

/* A thread for each byte of each leap's first tile. */
template <qdp_load_pass pass> __device__ inline void tabulate_leaps(const qdp_open_pages_params &p) {
    qdp_tile_round round = qdp_tile_round_at(p.load, &p.layout, pass, p.round);
    uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    qdp_tabulate_leap(pass, &round, thread / QDP_TILE, thread % QDP_TILE);
}

/* A block for each chain. */
template <qdp_load_pass pass> __device__ inline void walk(const qdp_open_pages_params &p) {
    qdp_tile_round round = qdp_tile_round_at(p.load, &p.layout, pass, p.round);
    qdp_chain chain = round.chains[blockIdx.x];
    if (qdp_tiles_in(&round, &chain).count == 0) return;
    if (round.leaps && threadIdx.x == 0) qdp_walk_leaps(pass, &round, &chain);
    __syncthreads();
    if (!qdp_walk(pass, &round, &chain, {threadIdx.x, blockDim.x})) refuse(p);
}

#define KERNEL(name)                                                                                         \
    extern "C" __global__ void __launch_bounds__(QDP_BLOCK_THREADS) name(const qdp_open_pages_params p)
#define FOR_BOTH_PASSES(step)                                                                                \
    KERNEL(pages_snappy_##step) { step<QDP_PASS_SNAPPY>(p); }                                                \
    KERNEL(pages_runs_##step) { step<QDP_PASS_RUNS>(p); }

FOR_BOTH_PASSES(open_chains)
FOR_BOTH_PASSES(tabulate)
FOR_BOTH_PASSES(tabulate_leaps)
FOR_BOTH_PASSES(walk)

/* Gives each lane the byte at which one of the next links starts, or `limit`, and moves past them. The lanes
 * parse a byte each, so that a step from link to link is one shuffle. */
template <qdp_load_pass pass>
__device__ inline uint32_t deal_links(const uint8_t *load, const qdp_chain &chain, uint32_t &byte,
                                      uint32_t limit) {
    uint32_t lane = warp_team().number, own = limit;
    for (uint32_t dealt = 0; dealt < QDP_WARP && byte < limit;) {
        uint32_t first = byte, end = qdp_min32(first + QDP_WARP, limit);
        uint32_t next = first + lane + qdp_link_at(pass, load, &chain, first + lane).bytes;
        do {
            if (dealt++ == lane) own = byte;
            byte = __shfl_sync(WHOLE_WARP, next, byte - first);
        } while (dealt < QDP_WARP && byte < end);
    }
    return own;
}

/* A warp does the links from a spot that start before byte `limit` and item `end`: each lane a short one, and
 * all together those for which is_long(link) holds. Each lane gives its own verdict. */
template <qdp_load_pass pass, typename IsLong, typename Do>
__device__ inline bool do_links(const uint8_t *load, const qdp_chain &chain, qdp_spot spot, uint32_t limit,
                                uint32_t end, IsLong is_long, Do do_link) {
    bool is_sound = true;
    while (spot.byte < limit && spot.count < end) {
        qdp_spot own = {deal_links<pass>(load, chain, spot.byte, limit), 0};
        qdp_link link = qdp_link_at(pass, load, &chain, own.byte);
        uint32_t after =
            qdp_min32(spot.count + sum_up_to_lane(own.byte < limit ? link.count : 0), QDP_LOAD_LIMIT);
        own.count = __shfl_up_sync(WHOLE_WARP, after, 1);
        if (warp_team().number == 0) own.count = spot.count;
        spot.count = __shfl_sync(WHOLE_WARP, after, QDP_WARP - 1);

        bool is_due = own.byte < limit && own.count < end;
        if (is_due && !is_long(link)) is_sound &= do_link(own, link, qdp_team{0, 1});
        for (unsigned left = __ballot_sync(WHOLE_WARP, is_due && is_long(link)); left; left &= left - 1) {
            int owner = __ffs(left) - 1;
            qdp_spot shared = {__shfl_sync(WHOLE_WARP, own.byte, owner),
                               __shfl_sync(WHOLE_WARP, own.count, owner)};
            is_sound &= do_link(shared, qdp_link_at(pass, load, &chain, shared.byte), warp_team());
        }
    }
    return is_sound;
}

/* A lane is soon through with so many items that it loads, and with so many that it repeats. */
__device__ inline bool has_many_items(const qdp_link &link) {
    return link.count > (link.item_bits ? 32 : 64);
}

/* A warp for each tile. */
KERNEL(pages_snappy_spread) {
    uint32_t tile = warp_in_grid();
    qdp_chain chain;
    qdp_snappy_share share;
    if (was_refused(p) || tile >= p.layout.tile_counts[QDP_PASS_SNAPPY]) return;
    if (!qdp_share_of_tile(p.load, &p.layout, p.round, tile, &chain, &share)) return;
    qdp_spot entry = reinterpret_cast<const qdp_tile *>(p.load + p.layout.tiles)[tile].entry;
    auto is_long = [](const qdp_link &link) { return has_many_items(link); };
    auto spread = [&](qdp_spot spot, const qdp_link &link, qdp_team team) {
        return qdp_spread_link(p.load, &chain, &share, spot, &link, team);
    };
    if (!do_links<QDP_PASS_SNAPPY>(p.load, chain, entry, qdp_tile_limit(&chain, tile), share.high, is_long,
                                   spread))
        refuse(p);
}

/* Gives each copied byte of a step its value. A byte that is read is never written, and a thread's loads are
 * under way together. */
__device__ inline void fill_copies(uint8_t *out, uint16_t *distances, uint32_t bytes) {
    constexpr int TOGETHER = 8;
    for (uint32_t first = threadIdx.x; first < bytes; first += TOGETHER * QDP_BLOCK_THREADS) {
        uint32_t back[TOGETHER];
        uint8_t values[TOGETHER];
#pragma unroll
        for (int k = 0; k < TOGETHER; k++) {
            uint32_t byte = first + k * QDP_BLOCK_THREADS;
            back[k] = byte < bytes ? qdp_follow_copy(distances, byte) : 0;
        }
#pragma unroll
        for (int k = 0; k < TOGETHER; k++)
            values[k] = back[k] ? *(out + first + k * QDP_BLOCK_THREADS - back[k]) : 0;
#pragma unroll
        for (int k = 0; k < TOGETHER; k++)
            if (back[k]) out[first + k * QDP_BLOCK_THREADS] = values[k];
    }
}

/* A block for each fragment. Pages are aligned, so its distances can be fetched eight at a time. */
KERNEL(pages_snappy_copy) {
    __shared__ uint4 distances[QDP_SNAPPY_STEP / 8];
    qdp_snappy_share share;
    if (was_refused(p) || !qdp_share_of_fragment(p.load, &p.layout, p.round, blockIdx.x, &share)) return;
    for (uint32_t done = 0; done < share.high - share.low; done += QDP_SNAPPY_STEP) {
        uint32_t bytes = qdp_min32(QDP_SNAPPY_STEP, share.high - share.low - done);
#pragma unroll 8
        for (uint32_t i = threadIdx.x; 8 * i < bytes; i += QDP_BLOCK_THREADS)
            distances[i] = reinterpret_cast<const uint4 *>(share.distances + done)[i];
        __syncthreads();
        fill_copies(share.out + done, reinterpret_cast<uint16_t *>(distances), bytes);
        __syncthreads();
    }
}

/* A warp for each tile. */
KERNEL(pages_runs_read) {
    if (was_refused(p) || warp_in_grid() >= p.layout.tile_counts[QDP_PASS_RUNS]) return;
    qdp_runs_share share;
    if (!qdp_share_of_runs(p.load, &p.layout, warp_in_grid(), &share)) return;
    /* A repeated level is checked at once, unless every value starts a list. */
    bool visits_repeats = share.kind == QDP_INDICES ||
                          (share.kind == QDP_REPETITION && share.page->strides[share.page->depth - 1] == 1);
    auto is_long = [&](const qdp_link &link) {
        return (link.item_bits || visits_repeats) && has_many_items(link);
    };
    auto read_run = [&](qdp_spot spot, const qdp_link &link, qdp_team team) {
        return qdp_read_run(p.load, &share, spot, &link, team);
    };
    if (!do_links<QDP_PASS_RUNS>(p.load, share.chain, share.entry, share.limit, share.chain.total, is_long,
                                 read_run))
        refuse(p);
}
