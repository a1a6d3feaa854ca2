/* Undoes zstd. Sequences are serial within a zstd block, so each block gets a warp, and their number makes up
 * for its latency. A page is then put together in order by one CUDA block. */
#include "backends/cuda/kernels/pages.cuh"
#include "pages/zstd_literals.h"
#include "pages/zstd_sequences.h"

static_assert(QDP_SEQUENCE_BATCH == QDP_WARP, "each lane takes one sequence of a batch");

#define KERNEL(name, threads)                                                                                \
    extern "C" __global__ void __launch_bounds__(threads) name(const qdp_open_pages_params p)

/* A warp for each page, of which one lane works. */
KERNEL(pages_zstd_find, QDP_WARP) {
    const qdp_page *page = qdp_load_pages(p.load) + blockIdx.x;
    if (page->codec != QDP_PAGE_ZSTD) return;
    qdp_zstd_block *blocks = qdp_load_blocks(p.load, &p.layout) + page->blocks.first;
    for (uint32_t i = threadIdx.x; i < page->blocks.count; i += QDP_WARP) blocks[i].page = 0;
    __syncthreads();
    if (threadIdx.x == 0 && !qdp_find_blocks(p.load, &p.layout, blockIdx.x)) refuse(p);
}

/* Some of a stream in shared memory, which the next step waits less for. */
struct excerpt {
    static constexpr uint32_t BYTES = 4096;
    uint8_t *bytes;
    uint32_t place; /* of those, in the load */

    /* Makes it hold the eight bytes from a place on, and all that a batch can take before them. */
    __device__ void cover(const uint8_t *load, uint32_t wanted) {
        if (place + QDP_LOAD_SLACK <= wanted || place == 0) return;
        place = qdp_max32((wanted & ~3U) + 8, BYTES) - BYTES;
        __syncwarp();
#pragma unroll 8
        for (uint32_t at = 4 * threadIdx.x; at < BYTES; at += 4 * QDP_WARP)
            qdp_store_word(bytes, at, qdp_load_word(load, place + at));
        __syncwarp();
    }
};

/* All lanes follow the states together. Each keeps the spot of one sequence in a batch, and reads its values.
 */
__device__ inline bool decode_sequences(uint8_t *load, const qdp_zstd_block &block,
                                        const qdp_sequence_tables *tables, uint64_t *out, qdp_sequence &last,
                                        uint32_t recent[3]) {
    __shared__ uint32_t words[excerpt::BYTES / 4];
    excerpt near = {reinterpret_cast<uint8_t *>(words), QDP_LOAD_LIMIT};
    qdp_sequence_spot spot = qdp_first_sequence(load, &block, tables);
    for (uint32_t first = 0; first < block.sequence_count; first += QDP_WARP) {
        uint32_t count = qdp_min32(QDP_WARP, block.sequence_count - first);
        if (spot.bits < 0) return false;
        near.cover(load, block.bits + spot.bits / 8);
        uint32_t start = block.bits - near.place; /* which may wrap */
        qdp_sequence_spot own = spot;
#pragma unroll 4
        for (uint32_t k = 0; k < count; k++) {
            if (k == threadIdx.x) own = spot;
            qdp_next_sequence(near.bytes, start, tables, &spot);
        }
        qdp_sequence_values values = qdp_read_sequence(near.bytes, start, tables, own,
                                                       first + threadIdx.x + 1 == block.sequence_count);
        qdp_sequence sequence = {last.end + sum_up_to_lane(values.literals + values.match),
                                 last.literals_end + sum_up_to_lane(values.literals), 0};
#pragma unroll 4
        for (uint32_t k = 0; k < count; k++) {
            uint32_t offset = qdp_choose_offset(__shfl_sync(WHOLE_WARP, values.choice, k), recent);
            if (k == threadIdx.x) sequence.offset = offset;
        }
        bool is_sound =
            values.is_sound && qdp_sequence_fits(&sequence, block.literal_count, qdp_block_room(&block));
        if (__any_sync(WHOLE_WARP, threadIdx.x < count && !is_sound)) return false;
        if (threadIdx.x < count) out[first + threadIdx.x] = qdp_pack_sequence(&sequence);
        last.end = __shfl_sync(WHOLE_WARP, sequence.end, count - 1);
        last.literals_end = __shfl_sync(WHOLE_WARP, sequence.literals_end, count - 1);
    }
    return true;
}

/* A warp for each zstd block. */
KERNEL(pages_zstd_sequences, QDP_WARP) {
    __shared__ qdp_sequence_tables tables;
    qdp_zstd_block *kept = qdp_load_blocks(p.load, &p.layout) + blockIdx.x;
    if (!kept->page || was_refused(p)) return;
    qdp_zstd_block block = *kept;
    uint32_t recent[3] = {qdp_symbolic_offset(0), qdp_symbolic_offset(1), qdp_symbolic_offset(2)},
             k = threadIdx.x;
    qdp_sequence last = {};
    if (block.sequence_count && k < 3)
        tables.logs[k] = qdp_fse_make(p.load, kept->tables[k], static_cast<qdp_fse_kind>(k), kept->modes[k],
                                      tables.counts[k], tables.states[k]);
    __syncthreads();
    uint64_t *out = qdp_block_sequences(p.load, &p.layout, &block);
    if (block.sequence_count && !decode_sequences(p.load, block, &tables, out, last, recent))
        refuse(p);
    else if (threadIdx.x == 0)
        qdp_end_block(kept, &last, recent);
}

/* Each lane takes a part of the stream, and guesses that a code starts there. From a wrong start, codes
 * nearly always fall into step. A lane counts again while the one before it ends elsewhere than it began, so
 * each turn puts one more right at least. */
__device__ inline bool decode_stream(uint8_t *load, const qdp_code_stream &stream, const qdp_huffman *tree,
                                     uint32_t place) {
    constexpr int32_t GRAIN = 840; /* codes of one length, up to 8 bits, fill this exactly */
    int32_t lane = warp_team().number, part = (stream.bits / (QDP_WARP * GRAIN) + 1) * GRAIN;
    int32_t from = max(0, stream.bits - lane * part), limit = max(0, from - part), bit = 0;
    uint32_t count = 0;
    for (bool has_moved = true; __any_sync(WHOLE_WARP, has_moved);) {
        if (has_moved) {
            bit = from;
            count = qdp_count_codes(load, stream.start, tree, &bit, limit);
        }
        int32_t before = __shfl_up_sync(WHOLE_WARP, bit, 1);
        has_moved = lane > 0 && before != from;
        if (has_moved) from = before;
    }
    uint32_t end = sum_up_to_lane(count);
    if (!__shfl_sync(WHOLE_WARP, static_cast<int>(bit == 0 && end == stream.count), QDP_WARP - 1))
        return false;
    qdp_decode_codes(load, stream.start, tree, from, place + stream.first + end - count,
                     place + stream.first + end);
    return true;
}

/* A CUDA block for each zstd block, and in it a warp for each stream. */
KERNEL(pages_zstd_literals, QDP_LITERALS_THREADS) {
    __shared__ qdp_huffman tree;
    const qdp_zstd_block *block = qdp_load_blocks(p.load, &p.layout) + blockIdx.x;
    if (!block->page || was_refused(p)) return;
    qdp_team all = {threadIdx.x, QDP_LITERALS_THREADS};
    uint32_t place = qdp_place_literals(p.load, &p.layout, blockIdx.x);
    if (place && block->literals_kind < QDP_LITERALS_TREE) {
        qdp_copy_literals(p.load, block, place, all);
        return;
    }
    if (__syncthreads_or(threadIdx.x == 0 && (!place || !qdp_read_tree(p.load, block->tree, &tree)))) {
        refuse(p);
        return;
    }
    qdp_fill_codes(&tree, all);
    __syncthreads();
    qdp_code_stream stream;
    uint32_t number = threadIdx.x / QDP_WARP;
    if (number >= block->streams) return;
    if (!qdp_find_stream(p.load, block, number, &stream) || !decode_stream(p.load, stream, &tree, place))
        refuse(p);
}

/* ---- Putting a page together ---- */

/* For each byte of a step, the byte of the page that it comes from. */
struct sources {
    static constexpr uint32_t IS_LITERAL = 1U << 31;
    volatile uint32_t *padded;
    __device__ volatile uint32_t &operator[](uint32_t byte) const { return padded[byte + byte / QDP_WARP]; }
};

/* For this thread's run of the step [from, to), which the staged matches cover. */
__device__ inline void note_sources(const qdp_match *staged, uint32_t from, uint32_t to, sources origin) {
    uint32_t at = from + QDP_JOIN_BYTES_PER_THREAD * threadIdx.x, k = 0;
    if (at >= to) return;
#pragma unroll
    for (uint32_t step = QDP_JOIN_THREADS / 2; step; step /= 2)
        if (staged[k + step - 1].end <= at) k += step;
    qdp_match match = staged[k];
    /* A match that overlaps itself repeats the bytes before it. */
    uint32_t into = at > match.start ? (at - match.start) % match.offset : 0;
    for (uint32_t stop = qdp_min32(at + QDP_JOIN_BYTES_PER_THREAD, to); at < stop; at++) {
        if (at == match.end) {
            match = staged[++k];
            into = 0;
        }
        if (at < match.start) {
            origin[at - from] = sources::IS_LITERAL | (at + match.shift);
        } else {
            origin[at - from] = match.start - match.offset + into;
            into = into + 1 == match.offset ? 0 : into + 1;
        }
    }
}

/* Follows sources that lie within the step, and moves the bytes. A literal may lie where the step writes, so
 * all are read first. */
__device__ inline void gather(uint8_t *out, uint32_t from, uint32_t to, sources origin) {
    uint32_t places[QDP_JOIN_BYTES_PER_THREAD];
    uint8_t values[QDP_JOIN_BYTES_PER_THREAD];
#pragma unroll
    for (int k = 0; k < QDP_JOIN_BYTES_PER_THREAD; k++) {
        uint32_t byte = threadIdx.x + k * QDP_JOIN_THREADS, place = from;
        if (byte < to - from) {
            for (place = origin[byte]; place - from < to - from; origin[byte] = place)
                place = origin[place - from];
        }
        places[k] = place & ~sources::IS_LITERAL;
    }
#pragma unroll
    for (int k = 0; k < QDP_JOIN_BYTES_PER_THREAD; k++) values[k] = out[places[k]];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < QDP_JOIN_BYTES_PER_THREAD; k++) {
        uint32_t byte = threadIdx.x + k * QDP_JOIN_THREADS;
        if (byte < to - from) out[from + byte] = values[k];
    }
}

/* The literals after the block's last match are in place already. */
__device__ inline bool join_block(uint8_t *out, const uint64_t *sequences, const qdp_zstd_block &block,
                                  const qdp_frame_spot &spot) {
    extern __shared__ uint4 shared[];
    qdp_match *staged = reinterpret_cast<qdp_match *>(shared);
    sources origin = {reinterpret_cast<uint32_t *>(staged + QDP_JOIN_THREADS)};
    for (uint32_t done = 0, from = spot.start; done < block.sequence_count;) {
        uint32_t number = done + threadIdx.x;
        qdp_match match;
        bool is_sound =
            qdp_find_match(sequences, qdp_min32(number, block.sequence_count - 1), &block, &spot, &match);
        staged[threadIdx.x] = match;
        if (__syncthreads_or(!is_sound)) return false;
        uint32_t to = qdp_min32(from + QDP_JOIN_STEP, staged[QDP_JOIN_THREADS - 1].end);
        note_sources(staged, from, to, origin);
        done += __syncthreads_count(number < block.sequence_count && match.end <= to);
        gather(out, from, to, origin);
        from = to;
    }
    return true;
}

/* A block for each page. */
KERNEL(pages_zstd_join, QDP_JOIN_THREADS) {
    const qdp_page *page = qdp_load_pages(p.load) + blockIdx.x;
    if (page->codec != QDP_PAGE_ZSTD || was_refused(p)) return;
    qdp_frame_spot spot = qdp_frame_start();
    for (const qdp_zstd_block *next = qdp_load_blocks(p.load, &p.layout) + page->blocks.first;; next++) {
        qdp_zstd_block block = *next;
        if (!join_block(p.load + page->raw, qdp_block_sequences(p.load, &p.layout, &block), block, spot)) {
            refuse(p);
            return;
        }
        if (block.is_last) return;
        spot = qdp_frame_after(&spot, &block);
    }
}
