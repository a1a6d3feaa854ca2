/* Decodes a zstd block's literals (RFC 8878, section 4.2). They go to the end of the block's own output, from
 * where its sequences move them forward. */
#ifndef QDP_PAGES_ZSTD_LITERALS_H
#define QDP_PAGES_ZSTD_LITERALS_H

#include "pages/zstd_blocks.h"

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
    int32_t bits = qdp_stream_length(load, place, end);
    uint32_t state = qdp_take_bits(load, place, &bits, log), other = qdp_take_bits(load, place, &bits, log),
             count = 0;
    if (bits < 0) return 0;
    while (bits >= 0) {
        if (count == 254) return 0;
        qdp_fse_state used = tree->states[state];
        tree->weights[count++] = (uint8_t)used.value;
        state = other;
        other = qdp_fse_next(used.step, qdp_take_bits(load, place, &bits, qdp_fse_state_bits(used.step)));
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

/* One of a block's streams of codes. */
typedef struct {
    uint32_t start;
    int32_t bits;
    uint32_t first, count; /* of the block's literals */
} qdp_code_stream;

QDP_INLINE bool qdp_find_stream(const uint8_t *load, const qdp_zstd_block *block, uint32_t number,
                                qdp_code_stream *stream) {
    uint32_t start = block->literals, end = block->literals_end, share = block->literal_count;
    if (block->streams > 1) {
        share = (share + 3) / 4;
        end = start + 6;
        for (uint32_t k = 0; k <= number; k++) {
            start = end;
            end += qdp_low_bits((uint32_t)qdp_load_peek(load, block->literals + 2 * k), 16);
        }
        if (number == 3) end = block->literals_end;
    }
    if (start >= end || end > block->literals_end || load[end - 1] == 0) return false;
    stream->start = start;
    stream->bits = qdp_stream_length(load, start, end);
    stream->first = number * share;
    stream->count = qdp_min32(share, block->literal_count - stream->first);
    return true;
}

/* The 64 bits before a bit of the stream, which hold five codes at least. */
QDP_INLINE uint64_t qdp_peek_codes(const uint8_t *load, uint32_t start, int32_t bit) {
    return (uint64_t)qdp_stream_bits(load, start, bit - 32) << 32 | qdp_stream_bits(load, start, bit - 64);
}

QDP_INLINE uint32_t qdp_take_symbol(const qdp_huffman *tree, uint64_t *peeked, int32_t *bit) {
    uint32_t code = tree->codes[(uint32_t)(*peeked >> 32) >> (32 - tree->log)];
    *peeked <<= code & 15;
    *bit -= (int32_t)(code & 15);
    return code >> 8;
}

/* Moves *bit down over codes until it is at most `limit`, which is not negative, and returns how many. */
QDP_INLINE uint32_t qdp_count_codes(const uint8_t *load, uint32_t start, const qdp_huffman *tree,
                                    int32_t *bit, int32_t limit) {
    uint32_t count = 0;
    for (; *bit > limit + 4 * QDP_HUFFMAN_BITS; count += 5) {
        uint64_t peeked = qdp_peek_codes(load, start, *bit);
        for (int k = 0; k < 5; k++) (void)qdp_take_symbol(tree, &peeked, bit);
    }
    for (uint64_t peeked = qdp_peek_codes(load, start, *bit); *bit > limit; count++)
        (void)qdp_take_symbol(tree, &peeked, bit);
    return count;
}

/* Decodes codes that have been counted, from a bit down, into places [to, end). */
QDP_INLINE void qdp_decode_codes(uint8_t *load, uint32_t start, const qdp_huffman *tree, int32_t bit,
                                 uint32_t to, uint32_t end) {
    while (to < end) {
        uint64_t peeked = qdp_peek_codes(load, start, bit);
        if (to % 4 || end - to < 4) {
            load[to++] = (uint8_t)qdp_take_symbol(tree, &peeked, &bit);
            continue;
        }
        uint32_t word = 0;
        for (uint32_t k = 0; k < 4; k++) word |= qdp_take_symbol(tree, &peeked, &bit) << 8 * k;
        qdp_store_word(load, to, word);
        to += 4;
    }
}

/* For literals that have no tree. */
QDP_INLINE void qdp_copy_literals(uint8_t *load, const qdp_zstd_block *block, uint32_t place, qdp_team team) {
    uint32_t count = block->literal_count;
    uint8_t first = load[block->literals];
    if (block->literals_kind == QDP_LITERALS_RAW)
        qdp_copy_bytes(load + place, load + block->literals, count, team);
    else
        for (uint32_t i = team.number; i < count; i += team.count) load[place + i] = first;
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
