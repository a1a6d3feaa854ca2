/* Decodes a zstd block's literals (RFC 8878, section 4.2). They go to the end of the block's own output, from
 * where its sequences move them forward. */
#ifndef QDP_PAGES_ZSTD_LITERALS_H
#define QDP_PAGES_ZSTD_LITERALS_H

#include "pages/zstd_blocks.h"

/* Reads bits from the end of a stream. Past its start it gives any bits, and touches no more memory. */
typedef struct {
    const uint8_t *load;
    int32_t start, next; /* places: the stream's, and that of the word in `ahead` */
    uint64_t box;        /* from its highest bit down */
    int32_t held;
    uint32_t ahead;
} qdp_backwards;

/* Afterwards it holds over 32 bits, if it held any. */
QDP_INLINE void qdp_refill(qdp_backwards *in) {
    if (in->held > 32) return;
    in->box |= (uint64_t)in->ahead << (32 - in->held);
    in->held += 32;
    in->next -= 4;
    in->ahead = qdp_load_word(in->load, (uint32_t)(in->next > in->start - 8 ? in->next : in->start & ~3));
}

/* The stream's last byte is not 0: its highest bit marks the end. */
QDP_INLINE qdp_backwards qdp_backwards_from(const uint8_t *load, uint32_t start, uint32_t end) {
    uint32_t last = (end - 1) & ~3U, held = 8 * (end - 1 - last) + qdp_top_bit(load[end - 1]);
    qdp_backwards in = {load,
                        (int32_t)start,
                        (int32_t)last - 4,
                        (uint64_t)qdp_load_word(load, last) << 1 << (63 - held),
                        (int32_t)held,
                        qdp_load_word(load, last - 4)};
    qdp_refill(&in);
    return in;
}

QDP_INLINE uint32_t qdp_take_bits(qdp_backwards *in, uint32_t count) {
    uint32_t bits = (uint32_t)(in->box >> 1 >> (63 - count));
    in->box <<= count;
    in->held -= (int32_t)count;
    return bits;
}

/* Negative once it has read past the start. */
QDP_INLINE int32_t qdp_bits_left(const qdp_backwards *in) {
    return 8 * (in->next + 4 - in->start) + in->held;
}

typedef struct {
    uint16_t codes[1 << QDP_HUFFMAN_BITS]; /* for the next `log` bits: a symbol, above a byte of its length */
    uint16_t first_codes[256];
    uint8_t weights[256];
    uint32_t symbols, log;
    qdp_fse_state states[QDP_FSE_WEIGHT_STATES];
    int16_t counts[QDP_FSE_SYMBOLS];
} qdp_huffman;

/* These return how many weights they read, or 0 to refuse. */

QDP_INLINE uint32_t qdp_decode_weights(const uint8_t *load, uint32_t place, uint32_t end, qdp_huffman *tree) {
    for (uint32_t i = 0; i < QDP_FSE_SYMBOLS; i++) tree->counts[i] = 0;
    uint32_t log = qdp_fse_read_counts(load, &place, end, QDP_FSE_WEIGHTS, tree->counts);
    if (!log || place == end || load[end - 1] == 0) return 0;
    qdp_fse_build(QDP_FSE_WEIGHTS, tree->counts, log, tree->states);
    qdp_backwards in = qdp_backwards_from(load, place, end);
    uint32_t state = qdp_take_bits(&in, log), other = qdp_take_bits(&in, log), count = 0;
    if (qdp_bits_left(&in) < 0) return 0;
    while (qdp_bits_left(&in) >= 0) {
        if (count == 254) return 0;
        qdp_fse_state used = tree->states[state];
        tree->weights[count++] = (uint8_t)used.value;
        qdp_refill(&in);
        state = other;
        other = qdp_fse_next(used.step, qdp_take_bits(&in, qdp_fse_state_bits(used.step)));
    }
    tree->weights[count] = (uint8_t)tree->states[state].value;
    return count + 1;
}

QDP_INLINE uint32_t qdp_read_weights(const uint8_t *load, uint32_t place, qdp_huffman *tree) {
    uint32_t first = load[place++];
    if (first < 128) return qdp_decode_weights(load, place, place + first, tree);
    for (uint32_t i = 0; i < first - 127; i++) tree->weights[i] = load[place + i / 2] >> (i % 2 ? 0 : 4) & 15;
    return first - 127;
}

/* Reads the tree that is described at a place, but for its codes. */
QDP_INLINE bool qdp_read_tree(const uint8_t *load, uint32_t place, qdp_huffman *tree) {
    uint32_t count = qdp_read_weights(load, place, tree), sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += 1U << tree->weights[i] >> 1;
    if (sum == 0 || sum >> QDP_HUFFMAN_BITS) return false;
    tree->log = qdp_top_bit(sum) + 1;
    uint32_t rest = (1U << tree->log) - sum;
    if (rest & (rest - 1)) return false;
    tree->weights[count] = (uint8_t)(qdp_top_bit(rest) + 1);
    tree->symbols = count + 1;

    /* Codes are in the order of their weights, and then of their symbols. */
    int16_t *firsts = tree->counts;
    for (uint32_t weight = 0; weight <= QDP_HUFFMAN_BITS + 1; weight++) firsts[weight] = 0;
    for (uint32_t i = 0; i <= count; i++)
        firsts[tree->weights[i] + 1] = (int16_t)(firsts[tree->weights[i] + 1] + (1 << tree->weights[i] >> 1));
    if (firsts[2] < 2) return false; /* no code would have the full length */
    for (uint32_t weight = 1; weight <= QDP_HUFFMAN_BITS; weight++)
        firsts[weight] = (int16_t)(firsts[weight] + firsts[weight - 1]);
    for (uint32_t i = 0; i <= count; i++) {
        tree->first_codes[i] = (uint16_t)firsts[tree->weights[i]];
        firsts[tree->weights[i]] = (int16_t)(tree->first_codes[i] + (1 << tree->weights[i] >> 1));
    }
    return true;
}

QDP_INLINE void qdp_fill_codes(qdp_huffman *tree, qdp_team team) {
    for (uint32_t symbol = team.number; symbol < tree->symbols; symbol += team.count) {
        uint32_t weight = tree->weights[symbol], first = tree->first_codes[symbol];
        for (uint32_t i = 0; i < 1U << weight >> 1; i++)
            tree->codes[first + i] = (uint16_t)(symbol << 8 | (tree->log + 1 - weight));
    }
}

QDP_INLINE uint32_t qdp_take_symbol(qdp_backwards *in, const uint16_t *codes, uint32_t shift) {
    uint32_t code = codes[(uint32_t)(in->box >> 32) >> shift];
    (void)qdp_take_bits(in, code & 15);
    return code >> 8;
}

/* Writes bytes [to, end) of the load. Stores and prefetches are for a GPU thread, which waits for each. */
QDP_INLINE bool qdp_decode_stream(uint8_t *load, qdp_backwards in, const qdp_huffman *tree, uint32_t to,
                                  uint32_t end) {
    enum { AHEAD = 128 };
    uint32_t shift = 32 - tree->log;
    for (; to < end && to % 4; qdp_refill(&in))
        load[to++] = (uint8_t)qdp_take_symbol(&in, tree->codes, shift);
    for (; to + 4 <= end; to += 4) {
        uint32_t word = 0;
        if (to % 16 == 0 && in.next > in.start) qdp_prefetch(load + in.next - AHEAD);
        for (uint32_t k = 0; k < 4; k++) {
            word |= qdp_take_symbol(&in, tree->codes, shift) << 8 * k;
            if (k % 2) qdp_refill(&in);
        }
        qdp_store_word(load, to, word);
    }
    for (; to < end; qdp_refill(&in)) load[to++] = (uint8_t)qdp_take_symbol(&in, tree->codes, shift);
    return qdp_bits_left(&in) == 0;
}

/* One of the block's streams, of literals that go to `place`. */
QDP_INLINE bool qdp_decode_literals(uint8_t *load, const qdp_zstd_block *block, const qdp_huffman *tree,
                                    uint32_t stream, uint32_t place) {
    uint32_t start = block->literals, end = block->literals_end, share = block->literal_count;
    if (block->streams > 1) {
        share = (share + 3) / 4;
        end = start + 6;
        for (uint32_t k = 0; k <= stream; k++) {
            start = end;
            end += qdp_low_bits((uint32_t)qdp_load_peek(load, block->literals + 2 * k), 16);
        }
        if (stream == 3) end = block->literals_end;
    }
    if (start >= end || end > block->literals_end || load[end - 1] == 0) return false;
    return qdp_decode_stream(load, qdp_backwards_from(load, start, end), tree, place + stream * share,
                             place + qdp_min32((stream + 1) * share, block->literal_count));
}

/* For literals that have no tree. */
QDP_INLINE void qdp_copy_literals(uint8_t *load, const qdp_zstd_block *block, uint32_t place, qdp_team team) {
    uint32_t from = block->literals, count = block->literal_count;
    uint32_t stride = block->literals_kind == QDP_LITERALS_RAW;
    for (uint32_t i = team.number; i < count; i += team.count) load[place + i] = load[from + i * stride];
}

/* Where a block's literals go, once the sizes of all its page's blocks are known; 0 if those do not fit. */
QDP_INLINE uint32_t qdp_place_literals(uint8_t *load, const qdp_load_layout *layout, uint32_t number) {
    const qdp_zstd_block *blocks = qdp_load_blocks(load, layout);
    const qdp_page *page = qdp_load_pages(load) + blocks[number].page - 1;
    uint64_t end = 0;
    for (uint32_t i = page->blocks.first; i <= number; i++) end += blocks[i].bytes;
    if (end > page->raw_bytes || (blocks[number].is_last && end < page->raw_bytes)) return 0;
    return page->raw + (uint32_t)end - blocks[number].literal_count;
}

#endif
