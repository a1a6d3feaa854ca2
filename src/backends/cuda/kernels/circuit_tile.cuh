/* A thread's place in a pass, and how it moves amplitudes between memory, its block's tiles and its
 * registers. A block holds one tile, or the small states of several rows. */
#pragma once

#include "backends/cuda/kernels/circuit_registers.cuh"
#include "backends/cuda/kernels/teams.cuh"
#include "base/words.h"

template <typename Complex>
constexpr int BLOCK_ELEMENT_BITS = sizeof(Complex) == 8 ? QDP_CIRCUIT_NARROW_TILE_BITS
                                                        : QDP_CIRCUIT_WIDE_TILE_BITS;
template <typename Complex> constexpr int BLOCK_THREAD_BITS = BLOCK_ELEMENT_BITS<Complex> - QDP_REGISTER_BITS;
template <typename Complex>
constexpr int BANK_BITS = sizeof(Complex) == 8 ? QDP_CIRCUIT_NARROW_LINE_BITS : QDP_CIRCUIT_WIDE_LINE_BITS;

/* An item of the tables, whose size and address are multiples of 16, in as few loads as can be. */
template <typename Item> __device__ inline Item fetch(const void *from) {
    uint4 parts[sizeof(Item) / 16];
#pragma unroll
    for (size_t i = 0; i < sizeof(Item) / 16; i++) parts[i] = __ldg(static_cast<const uint4 *>(from) + i);
    Item item;
    memcpy(&item, parts, sizeof item);
    return item;
}

/* Calls visit(r, the XOR of `first` and the steps of r's bits) for each register r. */
template <typename Word, typename Visit>
__device__ inline void for_each_register(Word first, const Word (&steps)[QDP_REGISTER_BITS], Visit visit) {
    Word words[QDP_REGISTERS] = {first};
#pragma unroll
    for (int r = 0; r < QDP_REGISTERS; r++) {
        if (r) words[r] = words[r & (r - 1)] ^ steps[r & 1 ? 0 : r & 2 ? 1 : r & 4 ? 2 : 3];
        visit(r, words[r]);
    }
}

template <typename Complex> struct Thread {
    using Real = RealOf<Complex>;
    static constexpr int BYTES = sizeof(Complex);

    const qdp_pass_work &pass;
    int team_bits;
    int64_t block_row, row; /* a team past the last row repeats that one, and writes nothing */
    uint32_t tile, seat;
    uint32_t team_place;
    bool has_row;
    uint32_t own_offset; /* what turns a place in the row's table into one in the shared table */
    Real *partials;

    __device__ explicit Thread(const qdp_pass_work &work)
        : pass(work), team_bits(work.tile_bits - QDP_REGISTER_BITS) {
        uint32_t team = threadIdx.x >> team_bits;
        tile = blockIdx.x & ((1U << pass.outer_bits) - 1);
        block_row = static_cast<int64_t>(blockIdx.x >> pass.outer_bits)
                    << (BLOCK_THREAD_BITS<Complex> - team_bits);
        row = min(block_row + team, pass.rows - 1);
        seat = QDP_SEAT_ONE | tile << team_bits | lane();
        team_place = team << pass.tile_bits ^ ((threadIdx.x - lane()) & ((1U << BANK_BITS<Complex>)-1));
        has_row = block_row + team < pass.rows;
        own_offset = 2 * (static_cast<const Real *>(pass.own_words) -
                          static_cast<const Real *>(pass.shared_words) + row * pass.own_word_count) -
                     1;
        partials = static_cast<Real *>(pass.partials) + row * pass.tallies * pass.parts +
                   (team_bits > 5 ? (seat & ~QDP_SEAT_ONE) >> 5 : tile);
    }

    __device__ uint32_t lane() const { return threadIdx.x & ((1U << team_bits) - 1); }
    __device__ uint32_t is_odd(uint32_t parity) const { return __popc(seat & parity) & 1; }

    __device__ const Real *entry(qdp_entry_place place) const {
        uint32_t half_words = place + (place & 1) * own_offset;
        return reinterpret_cast<const Real *>(static_cast<const char *>(pass.shared_words) +
                                              half_words * (sizeof(Real) / 2));
    }

    /* Brings the start of the row's entries into the cache together. The rounds would wait for each in turn.
     */
    __device__ void fetch_entries() const {
        uint32_t word = lane() * (32 / sizeof(Real));
        if (word < pass.own_word_count) asm volatile("prefetch.global.L1 [%0];" ::"l"(entry(1) + word));
    }

    /* The global phase, or NaN for a bad row. */
    __device__ Complex gain() const {
        Real health = __ldg(entry(0)) * __ldg(entry(1));
        return {health * static_cast<Real>(pass.phase_real), health * static_cast<Real>(pass.phase_imag)};
    }

    /* Sums a value over the team's part of this warp. All of a warp calls it together. */
    __device__ void add_to_tally(int32_t tally, Real value) const {
        if (team_bits >= 5)
            value = merge_lanes(value, 5, [](Real a, Real b) { return a + b; });
        else
            value = merge_lanes(value, team_bits, [](Real a, Real b) { return a + b; });
        if (has_row && lane() % 32 == 0) partials[tally * pass.parts] = value;
    }

    /* The same for three, from `first` on. Lanes 0, 1 and 2 of each four take over one sum each, which saves
     * most of the shuffles. */
    __device__ void add_to_tallies(int32_t first, Real (&values)[3]) const {
        if (team_bits < 2) {
#pragma unroll
            for (int i = 0; i < 3; i++) add_to_tally(first + i, values[i]);
            return;
        }
        bool odd = threadIdx.x & 1, high = threadIdx.x & 2;
        Real either = (odd ? values[1] : values[0]) + __shfl_xor_sync(~0U, odd ? values[0] : values[1], 1);
        Real third = values[2] + __shfl_xor_sync(~0U, values[2], 1);
        Real sum = (high ? third : either) + __shfl_xor_sync(~0U, high ? either : third, 2);
#pragma unroll
        for (int bit = 2; bit < 5; bit++) {
            Real other = __shfl_xor_sync(~0U, sum, 1 << bit);
            if (bit < team_bits) sum += other;
        }
        if (has_row && lane() % 32 < 3) partials[(first + lane() % 32) * pass.parts] = sum;
    }

    /* Where a block has whole rows it also adds up their parts, which saves a launch. It follows a barrier.
     */
    __device__ void fold_own_rows() const {
        const Real *of_row = static_cast<const Real *>(pass.partials) + row * pass.tallies * pass.parts;
#pragma unroll 1
        for (int32_t tally = lane(); has_row && tally < pass.tallies; tally += 1 << team_bits) {
            double sum = 0;
            for (uint32_t part = 0; part < pass.parts; part++) sum += of_row[tally * pass.parts + part];
            int32_t target = pass.tables.targets[tally];
            if (target >= 0)
                qdp_word_set(pass.results, sizeof(Real) == 8 || pass.is_backward,
                             row * pass.result_width + target, sum);
        }
    }

    __device__ void sync_team() const {
        if (team_bits > 5)
            __syncthreads();
        else
            __syncwarp();
    }

    /* For each of this thread's elements of the block, calls visit(r, its offset from the block's first
     * state, its place), both in bytes. The launcher has extended the map over the block's rows. */
    template <typename Offset, typename Visit>
    __device__ void for_each_element(const qdp_tile_map &map, Visit visit) const {
        constexpr int THREAD_BITS = BLOCK_THREAD_BITS<Complex>;
        Offset index = static_cast<Offset>(map.start), steps[QDP_REGISTER_BITS];
        uint32_t place = map.start_place, place_steps[QDP_REGISTER_BITS], places[QDP_REGISTERS];
#pragma unroll
        for (int bit = 0; bit < THREAD_BITS; bit++)
            if (threadIdx.x >> bit & 1)
                index ^= static_cast<Offset>(map.steps[bit]), place ^= map.places[bit];
#pragma unroll 1
        for (uint32_t rest = tile, bit = BLOCK_ELEMENT_BITS<Complex>; rest; rest >>= 1, bit++)
            if (rest & 1) index ^= static_cast<Offset>(map.steps[bit]), place ^= map.places[bit];
#pragma unroll
        for (int j = 0; j < QDP_REGISTER_BITS; j++) {
            steps[j] = static_cast<Offset>(map.steps[THREAD_BITS + j]) * BYTES;
            place_steps[j] = map.places[THREAD_BITS + j] * BYTES;
        }
        for_each_register(place * BYTES, place_steps, [&](int r, uint32_t at) { places[r] = at; });
        for_each_register<Offset>(index * BYTES, steps, [&](int r, Offset at) { visit(r, at, places[r]); });
    }

    /* The same, also saying whether the state has such an amplitude. Most blocks are full and lie within 4
     * GiB, which takes a third of the instructions. */
    template <typename Visit> __device__ void for_each_amplitude(const qdp_tile_map &map, Visit visit) const {
        uint64_t end = (static_cast<uint64_t>(pass.rows - block_row) << pass.qubits) * BYTES;
        if (end >= QDP_CIRCUIT_TILE_BYTES && pass.qubits >= QDP_REGISTER_BITS && pass.qubits <= 28)
            for_each_element<uint32_t>(
                map, [&](int r, uint32_t at, uint32_t place) { visit(r, at, true, place); });
        else
            for_each_element<uint64_t>(
                map, [&](int r, uint64_t at, uint32_t place) { visit(r, at, at < end, place); });
    }

    __device__ void load(const qdp_tile_map &map, const void *states, char *tiles) const {
        const char *from = static_cast<const char *>(states) + (block_row << pass.qubits) * BYTES;
        Complex values[QDP_REGISTERS];
        uint32_t places[QDP_REGISTERS];
        for_each_amplitude(map, [&](int r, auto offset, bool exists, uint32_t place) {
            values[r] = exists ? *reinterpret_cast<const Complex *>(from + offset) : Complex{};
            places[r] = place;
        });
#pragma unroll
        for (int r = 0; r < QDP_REGISTERS; r++) *reinterpret_cast<Complex *>(tiles + places[r]) = values[r];
    }

    __device__ void clear(char *tiles) const {
#pragma unroll
        for (int r = 0; r < QDP_REGISTERS; r++)
            reinterpret_cast<Complex *>(tiles)[r << BLOCK_THREAD_BITS<Complex> | threadIdx.x] = {};
    }

    __device__ void store(const qdp_tile_map &map, const char *tiles, void *states) const {
        char *to = static_cast<char *>(states) + (block_row << pass.qubits) * BYTES;
        for_each_amplitude(map, [&](int, auto offset, bool exists, uint32_t place) {
            if (exists)
                *reinterpret_cast<Complex *>(to + offset) = *reinterpret_cast<const Complex *>(tiles + place);
        });
    }
};

/* Where a thread's registers lie in the tiles during a round, in bytes. */
template <typename Complex> struct Seating {
    uint32_t first, steps[QDP_REGISTER_BITS];

    __device__ Seating(const Thread<Complex> &thread, const qdp_round *round,
                       const uint16_t (&round_steps)[QDP_REGISTER_BITS]) {
        uint32_t lane = thread.lane();
        first = (thread.team_place ^ __ldg(round->low + lane % 16) ^ __ldg(round->high + lane / 16)) *
                sizeof(Complex);
#pragma unroll
        for (int j = 0; j < QDP_REGISTER_BITS; j++) steps[j] = round_steps[j] * sizeof(Complex);
    }

    __device__ void take(const char *tiles, Complex (&a)[QDP_REGISTERS]) const {
        for_each_register(first, steps,
                          [&](int r, uint32_t at) { a[r] = *reinterpret_cast<const Complex *>(tiles + at); });
    }

    /* A thread overwrites only what it took, so no barrier is needed before. */
    __device__ void put(const Complex (&a)[QDP_REGISTERS], char *tiles) {
        /* Hiding the first place makes the compiler work the others out again, and not keep them in
         * registers. */
        asm volatile("" : "+r"(first));
        for_each_register(first, steps,
                          [&](int r, uint32_t at) { *reinterpret_cast<Complex *>(tiles + at) = a[r]; });
    }
};
