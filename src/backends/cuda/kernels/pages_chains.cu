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
    qdp_tile_round round = qdp_tile_round_at(p.load, &p.layout, pass, p.first_tile);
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
    qdp_tile_round round = qdp_tile_round_at(p.load, &p.layout, pass, p.first_tile);
    uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    qdp_tabulate_leap(pass, &round, thread / QDP_TILE, thread % QDP_TILE);
}

/* A block for each chain. */
template <qdp_load_pass pass> __device__ inline void walk(const qdp_open_pages_params &p) {
    qdp_tile_round round = qdp_tile_round_at(p.load, &p.layout, pass, p.first_tile);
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

/* A block for each fragment, and in it a warp for each tile. */
KERNEL(pages_snappy_make) {
    __shared__ uint16_t distances[QDP_SNAPPY_STEP];
    if (was_refused(p)) return;
    qdp_fragment fragment = qdp_fragment_of(p.load, &p.layout, blockIdx.x);
    uint32_t tile = qdp_tile_yielding(&fragment, fragment.start);
    for (uint32_t from = fragment.start; from < fragment.end; from += QDP_SNAPPY_STEP) {
        uint32_t to = qdp_min32(from + QDP_SNAPPY_STEP, fragment.end), last = tile;
        while (fragment.tiles[last].end < to) last++;
        for (uint32_t own = tile + threadIdx.x / QDP_WARP; own <= last; own += QDP_BLOCK_WARPS)
            if (!qdp_spread_tile(&fragment, own, from, to, distances, warp_team())) refuse(p);
        __syncthreads();
        fill_copies(p.load + fragment.raw + from, distances, to - from);
        __syncthreads();
        tile = last;
    }
}

/* A warp for each tile. */
KERNEL(pages_runs_read) {
    if (was_refused(p) || warp_in_grid() >= p.layout.tile_counts[QDP_PASS_RUNS]) return;
    if (!qdp_read_runs(p.load, &p.layout, warp_in_grid(), warp_team())) refuse(p);
}
