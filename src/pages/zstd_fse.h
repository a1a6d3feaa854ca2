/* The finite state entropy tables of zstd, and its streams of bits (RFC 8878, section 4.1). */
#ifndef QDP_PAGES_ZSTD_FSE_H
#define QDP_PAGES_ZSTD_FSE_H

#include "pages/load.h"

/* What a table codes. The first three are in the order of a block's. */
typedef enum { QDP_FSE_LITERALS, QDP_FSE_OFFSETS, QDP_FSE_MATCHES, QDP_FSE_WEIGHTS } qdp_fse_kind;
typedef enum { QDP_FSE_PREDEFINED, QDP_FSE_ONE_SYMBOL, QDP_FSE_DESCRIBED, QDP_FSE_REPEATED } qdp_fse_mode;

enum {
    QDP_FSE_SYMBOLS = 53,
    QDP_FSE_STATES = 512,
    QDP_FSE_WEIGHT_STATES = 64,
    QDP_HUFFMAN_BITS = 11 /* the longest code, and the highest weight */
};

/* The steps of three states can be added, and their bits then counted at once. */
typedef struct {
    uint32_t value; /* the least that it stands for */
    uint32_t step;  /* from the lowest: a byte of all its bits, a byte of those for the next state, and that
                       one's base */
} qdp_fse_state;

QDP_INLINE uint32_t qdp_fse_all_bits(uint32_t step) { return step & 0xFF; }
QDP_INLINE uint32_t qdp_fse_state_bits(uint32_t step) { return step >> 8 & 0xFF; }
QDP_INLINE uint32_t qdp_fse_value_bits(uint32_t step) {
    return qdp_fse_all_bits(step) - qdp_fse_state_bits(step);
}
QDP_INLINE uint32_t qdp_fse_next(uint32_t step, uint32_t bits) {
    return (step >> 16) + qdp_low_bits(bits, qdp_fse_state_bits(step));
}

QDP_INLINE uint32_t qdp_fse_symbols(qdp_fse_kind kind) {
    switch (kind) {
    case QDP_FSE_LITERALS: return 36;
    case QDP_FSE_OFFSETS: return 32;
    case QDP_FSE_MATCHES: return QDP_FSE_SYMBOLS;
    default: return QDP_HUFFMAN_BITS + 1;
    }
}

QDP_INLINE uint32_t qdp_fse_highest_log(qdp_fse_kind kind) {
    if (kind == QDP_FSE_WEIGHTS) return 6;
    return kind == QDP_FSE_OFFSETS ? 8 : 9;
}

/* The bits that follow a symbol, to be added to its value. */
QDP_INLINE uint32_t qdp_fse_extra_bits(qdp_fse_kind kind, uint32_t symbol) {
    if (kind == QDP_FSE_OFFSETS) return symbol;
    if (kind == QDP_FSE_LITERALS && symbol >= 16)
        return symbol >= 25 ? symbol - 19 : (uint32_t)("111122334"[symbol - 16] - '0');
    if (kind == QDP_FSE_MATCHES && symbol >= 32)
        return symbol >= 43 ? symbol - 36 : (uint32_t)("11112233445"[symbol - 32] - '0');
    return 0;
}

/* A symbol's share of the states; -1 for one that is rarer than a single state. */
QDP_INLINE int16_t qdp_fse_predefined(qdp_fse_kind kind, uint32_t symbol) {
    if (kind == QDP_FSE_LITERALS)
        return (int16_t)(symbol >= 32 ? -1 : "43222222222221112222222223211111"[symbol] - '0');
    if (kind == QDP_FSE_OFFSETS) {
        if (symbol >= 24) return symbol <= 28 ? -1 : 0;
        return symbol >= 6 && symbol <= 8 ? 2 : 1;
    }
    if (symbol >= 9) return symbol >= 46 ? -1 : 1;
    return (int16_t)("143222222"[symbol] - '0');
}

/* Reads the shares that are described from *place on, into `counts`, which start zeroed or are NULL. Moves
 * *place past them, which is at most to `end`, and returns the logarithm of their sum. Returns 0 if they are
 * malformed. */
QDP_INLINE uint32_t qdp_fse_read_counts(const uint8_t *load, uint32_t *place, uint32_t end, qdp_fse_kind kind,
                                        int16_t *counts) {
    uint32_t log = (load[*place] & 15U) + 5, bit = 4, symbol = 0;
    if (log > qdp_fse_highest_log(kind)) return 0;
    for (uint32_t left = 1U << log; left > 0;) {
        if (symbol >= qdp_fse_symbols(kind)) return 0;
        uint32_t bits = qdp_top_bit(left + 1) + 1, spare = (1U << bits) - 2 - left;
        uint32_t value = qdp_low_bits(qdp_load_bits(load, *place, bit), bits);
        if (qdp_low_bits(value, bits - 1) < spare)
            value = qdp_low_bits(value, --bits);
        else if (value >> (bits - 1))
            value -= spare;
        bit += bits;
        left -= value == 0 ? 1 : value - 1;
        if (counts) counts[symbol] = (int16_t)((int)value - 1);
        symbol++;
        for (uint32_t zeros = 3; value == 1 && zeros == 3 && symbol < QDP_FSE_SYMBOLS; bit += 2) {
            zeros = qdp_load_bits(load, *place, bit) & 3;
            symbol += zeros;
        }
    }
    *place += (bit + 7) / 8;
    return *place <= end ? log : 0;
}

/* Fills 2^log states from shares that add up to that, and uses those up. */
QDP_INLINE void qdp_fse_build(qdp_fse_kind kind, int16_t *counts, uint32_t log, qdp_fse_state *states) {
    uint32_t size = 1U << log, symbols = qdp_fse_symbols(kind), common = size, rare = size, at = 0;
    for (uint32_t symbol = 0; symbol < symbols; symbol++) common -= counts[symbol] < 0;
    uint32_t value = kind == QDP_FSE_MATCHES ? 3 : kind == QDP_FSE_OFFSETS;
    for (uint32_t symbol = 0; symbol < symbols; symbol++) {
        uint32_t extra = qdp_fse_extra_bits(kind, symbol);
        qdp_fse_state state = {value, symbol << 8 | extra};
        for (int i = counts[symbol]; i > 0; i--) {
            states[at] = state;
            do at = (at + size / 2 + size / 8 + 3) & (size - 1);
            while (at >= common);
        }
        if (counts[symbol] < 0) {
            states[--rare] = state;
            counts[symbol] = 1;
        }
        value += 1U << extra;
    }
    for (uint32_t i = 0; i < size; i++) {
        uint32_t step = states[i].step, turn = (uint32_t)counts[step >> 8]++, bits = log - qdp_top_bit(turn);
        states[i].step = ((turn << bits) - size) << 16 | bits << 8 | (bits + (step & 0xFF));
    }
}

/* Builds a table that qdp_find_blocks has found sound, and returns the logarithm of its size. */
QDP_INLINE uint32_t qdp_fse_make(const uint8_t *load, uint32_t place, qdp_fse_kind kind, uint32_t mode,
                                 int16_t counts[QDP_FSE_SYMBOLS], qdp_fse_state *states) {
    uint32_t log = 0;
    for (uint32_t symbol = 0; symbol < qdp_fse_symbols(kind); symbol++)
        counts[symbol] = mode == QDP_FSE_PREDEFINED ? qdp_fse_predefined(kind, symbol) : (int16_t)0;
    if (mode == QDP_FSE_PREDEFINED)
        log = kind == QDP_FSE_OFFSETS ? 5 : 6;
    else if (mode == QDP_FSE_ONE_SYMBOL)
        counts[load[place]] = 1;
    else
        log = qdp_fse_read_counts(load, &place, UINT32_MAX, kind, counts);
    qdp_fse_build(kind, counts, log, states);
    return log;
}

/* ---- Streams, which are read from their ends ---- */

/* In bits. The last byte is not 0: its highest bit marks the end. */
QDP_INLINE int32_t qdp_stream_length(const uint8_t *load, uint32_t start, uint32_t end) {
    return (int32_t)(8 * (end - 1 - start) + qdp_top_bit(load[end - 1]));
}

/* The 32 bits from a bit of the stream that starts at `start`. The bit may be negative, within the load's
 * slack. */
QDP_INLINE uint32_t qdp_stream_bits(const uint8_t *load, uint32_t start, int32_t bit) {
    int32_t shift = bit + 8 * (int32_t)(start % 4);
    uint32_t place = start - start % 4 + (uint32_t)((shift >> 5) * 4);
    uint64_t words = qdp_load_word(load, place) | (uint64_t)qdp_load_word(load, place + 4) << 32;
    return (uint32_t)(words >> (shift & 31));
}

QDP_INLINE uint32_t qdp_take_bits(const uint8_t *load, uint32_t start, int32_t *bits, uint32_t count) {
    *bits -= (int32_t)count;
    return qdp_low_bits(qdp_stream_bits(load, start, *bits), count);
}

#endif
