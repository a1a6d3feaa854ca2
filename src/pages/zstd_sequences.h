/* Decodes a zstd block's sequences (RFC 8878, section 3.1.1.3), without the blocks before it: an offset that
 * repeats one of theirs stays symbolic until the page is put together. */
#ifndef QDP_PAGES_ZSTD_SEQUENCES_H
#define QDP_PAGES_ZSTD_SEQUENCES_H

#include "pages/zstd_blocks.h"

typedef struct {
    qdp_fse_state states[3][QDP_FSE_STATES];
    int16_t counts[3][QDP_FSE_SYMBOLS];
    uint32_t logs[3];
} qdp_sequence_tables;

/* The state of each table, and the bits that are left. Those may fall below 0 by as many as
 * QDP_SEQUENCE_BATCH sequences take, since a load has slack. */
typedef struct {
    uint32_t states[3];
    int32_t bits;
} qdp_sequence_spot;

enum { QDP_SEQUENCE_BATCH = 32 };

QDP_INLINE qdp_sequence_spot qdp_first_sequence(const uint8_t *load, const qdp_zstd_block *block,
                                                const qdp_sequence_tables *tables) {
    qdp_sequence_spot spot;
    spot.bits = qdp_stream_length(load, block->bits, block->end);
    for (uint32_t k = 0; k < 3; k++)
        spot.states[k] = qdp_take_bits(load, block->bits, &spot.bits, tables->logs[k]);
    return spot;
}

/* Steps over a sequence's values. This alone is serial. */
QDP_INLINE void qdp_next_sequence(const uint8_t *load, uint32_t start, const qdp_sequence_tables *tables,
                                  qdp_sequence_spot *spot) {
    uint32_t literals = tables->states[QDP_FSE_LITERALS][spot->states[QDP_FSE_LITERALS]].step;
    uint32_t offsets = tables->states[QDP_FSE_OFFSETS][spot->states[QDP_FSE_OFFSETS]].step;
    uint32_t matches = tables->states[QDP_FSE_MATCHES][spot->states[QDP_FSE_MATCHES]].step;
    spot->bits -= (int32_t)qdp_fse_all_bits(literals + offsets + matches);
    uint32_t bits = qdp_stream_bits(load, start, spot->bits);
    spot->states[QDP_FSE_OFFSETS] = qdp_fse_next(offsets, bits);
    spot->states[QDP_FSE_MATCHES] = qdp_fse_next(matches, bits >> qdp_fse_state_bits(offsets));
    spot->states[QDP_FSE_LITERALS] = qdp_fse_next(literals, bits >> qdp_fse_state_bits(offsets + matches));
}

enum { QDP_RECENT_CHOICES = 4 };

typedef struct {
    uint32_t literals, match;
    /* One of the three recent offsets, the first of those less 1, or QDP_RECENT_CHOICES plus a new one. */
    uint32_t choice;
    bool is_sound;
} qdp_sequence_values;

QDP_INLINE uint32_t qdp_take_value(const uint8_t *load, uint32_t start, const qdp_sequence_tables *tables,
                                   qdp_fse_kind kind, qdp_sequence_spot *spot) {
    qdp_fse_state state = tables->states[kind][spot->states[kind]];
    return state.value + qdp_take_bits(load, start, &spot->bits, qdp_fse_value_bits(state.step));
}

QDP_INLINE qdp_sequence_values qdp_read_sequence(const uint8_t *load, uint32_t start,
                                                 const qdp_sequence_tables *tables, qdp_sequence_spot spot,
                                                 bool is_last) {
    qdp_sequence_values values;
    uint32_t offset = qdp_take_value(load, start, tables, QDP_FSE_OFFSETS, &spot);
    values.match = qdp_take_value(load, start, tables, QDP_FSE_MATCHES, &spot);
    values.literals = qdp_take_value(load, start, tables, QDP_FSE_LITERALS, &spot);
    values.choice = offset > 3 ? offset - 3 + QDP_RECENT_CHOICES : offset - 1 + (values.literals == 0);
    values.is_sound = offset >> QDP_ZSTD_OFFSET_BITS == 0 && (is_last ? spot.bits == 0 : spot.bits >= 0);
    return values;
}

/* A symbolic offset says which of the offsets that were recent before the block it is, and how much less. */
enum { QDP_SYMBOLIC = 1 << QDP_ZSTD_OFFSET_BITS, QDP_SYMBOL_SHIFT = 24, QDP_SYMBOL_ZERO = 1 << 23 };

QDP_INLINE uint32_t qdp_symbolic_offset(uint32_t which) {
    return QDP_SYMBOLIC | which << QDP_SYMBOL_SHIFT | QDP_SYMBOL_ZERO;
}

/* An offset that has fallen to 0 or below comes out as one that is too far. */
QDP_INLINE uint32_t qdp_known_offset(uint32_t offset, const uint32_t recent[3]) {
    if (!(offset & QDP_SYMBOLIC)) return offset;
    uint32_t which = offset >> QDP_SYMBOL_SHIFT & 3;
    uint32_t earlier = which == 0 ? recent[0] : which == 1 ? recent[1] : recent[2];
    return earlier + qdp_low_bits(offset, QDP_SYMBOL_SHIFT) - QDP_SYMBOL_ZERO;
}

/* Returns the offset, and makes it the most recent. It has no branches, since a GPU's thread waits for each.
 */
QDP_INLINE uint32_t qdp_choose_offset(uint32_t choice, uint32_t recent[3]) {
    uint32_t offset = choice == 0 ? recent[0] : choice == 1 ? recent[1] : recent[2];
    offset = choice == 3 ? recent[0] - 1 : offset;
    offset = choice >= QDP_RECENT_CHOICES ? choice - QDP_RECENT_CHOICES : offset;
    recent[2] = choice > 1 ? recent[1] : recent[2];
    recent[1] = choice > 0 ? recent[0] : recent[1];
    return recent[0] = offset;
}

/* Its ends are counted from the start of the block's output, and of its literals. */
typedef struct {
    uint32_t end, literals_end, offset;
} qdp_sequence;

enum { QDP_SEQUENCE_END_BITS = 18 };

QDP_INLINE uint32_t qdp_block_room(const qdp_zstd_block *block) {
    return qdp_min32(block->window, QDP_ZSTD_BLOCK);
}

/* Whether it has its literals, and leaves room for the block's others. */
QDP_INLINE bool qdp_sequence_fits(const qdp_sequence *sequence, uint32_t literal_count, uint32_t room) {
    return sequence->offset != 0 && sequence->literals_end <= literal_count &&
           sequence->end + literal_count - sequence->literals_end <= room;
}

QDP_INLINE uint64_t *qdp_block_sequences(uint8_t *load, const qdp_load_layout *layout,
                                         const qdp_zstd_block *block) {
    return (uint64_t *)(load + layout->work) + block->first_sequence;
}

QDP_INLINE uint64_t qdp_pack_sequence(const qdp_sequence *sequence) {
    return sequence->end | (uint64_t)sequence->literals_end << QDP_SEQUENCE_END_BITS |
           (uint64_t)sequence->offset << 2 * QDP_SEQUENCE_END_BITS;
}

QDP_INLINE qdp_sequence qdp_unpack_sequence(uint64_t packed) {
    qdp_sequence sequence = {qdp_low_bits((uint32_t)packed, QDP_SEQUENCE_END_BITS),
                             qdp_low_bits((uint32_t)(packed >> QDP_SEQUENCE_END_BITS), QDP_SEQUENCE_END_BITS),
                             (uint32_t)(packed >> 2 * QDP_SEQUENCE_END_BITS)};
    return sequence;
}

/* Notes what a block yields, after its last sequence or a zeroed one. */
QDP_INLINE void qdp_end_block(qdp_zstd_block *block, const qdp_sequence *last, const uint32_t recent[3]) {
    block->bytes = last->end + block->literal_count - last->literals_end;
    for (uint32_t k = 0; k < 3; k++) block->recent[k] = recent[k];
}

/* ---- Putting a page together ---- */

/* What a page's blocks hand on to the next. */
typedef struct {
    uint32_t start, recent[3];
} qdp_frame_spot;

QDP_INLINE qdp_frame_spot qdp_frame_start(void) {
    qdp_frame_spot spot = {0, {1, 4, 8}};
    return spot;
}

QDP_INLINE qdp_frame_spot qdp_frame_after(const qdp_frame_spot *spot, const qdp_zstd_block *block) {
    qdp_frame_spot next;
    next.start = spot->start + block->bytes;
    for (uint32_t k = 0; k < 3; k++) next.recent[k] = qdp_known_offset(block->recent[k], spot->recent);
    return next;
}

/* A sequence in its page. Its literals end at `start`, and until then lie `shift` bytes further on. */
typedef struct {
    uint32_t start, end, offset, shift;
} qdp_match;

/* False if it looks back too far. */
QDP_INLINE bool qdp_find_match(const uint64_t *sequences, uint32_t number, const qdp_zstd_block *block,
                               const qdp_frame_spot *spot, qdp_match *match) {
    qdp_sequence own = qdp_unpack_sequence(sequences[number]);
    qdp_sequence before = qdp_unpack_sequence(number ? sequences[number - 1] : 0);
    match->start = spot->start + before.end + own.literals_end - before.literals_end;
    match->end = spot->start + own.end;
    match->offset = qdp_known_offset(own.offset, spot->recent);
    match->shift = block->bytes - block->literal_count - (before.end - before.literals_end);
    return match->offset - 1 < qdp_min32(match->start, block->window);
}

#endif
