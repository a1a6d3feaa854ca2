/* Finds the blocks of a zstd page (RFC 8878, section 3.1.1), so that each can be decoded by itself. A page
 * must be one frame, with neither a dictionary nor a checksum. */
#ifndef QDP_PAGES_ZSTD_BLOCKS_H
#define QDP_PAGES_ZSTD_BLOCKS_H

#include "pages/zstd_fse.h"

enum {
    QDP_ZSTD_BLOCK = 128 * 1024, /* the most that one yields */
    QDP_ZSTD_OFFSET_BITS = 27    /* pages and windows are smaller than this says */
};

typedef enum {
    QDP_LITERALS_RAW,
    QDP_LITERALS_ONE_BYTE,
    QDP_LITERALS_TREE,
    QDP_LITERALS_OLD_TREE
} qdp_literals_kind;

/* A block that is not compressed has literals alone. */
typedef struct {
    uint32_t page;   /* its number plus 1; 0 where the room for a block is unused */
    uint32_t window; /* the farthest that a match may look back */
    uint32_t literal_count, literals, literals_end, tree;
    uint32_t sequence_count, tables[3], bits, end;
    uint32_t first_sequence; /* in the load's work */
    uint8_t literals_kind, streams, is_last, modes[3];
    /* Set as its sequences are decoded. */
    uint32_t bytes, recent[3];
} qdp_zstd_block;

QDP_INLINE qdp_zstd_block *qdp_load_blocks(uint8_t *load, const qdp_load_layout *layout) {
    return (qdp_zstd_block *)(load + layout->blocks);
}

/* Moves *place past the frame's header. Returns the window, or 0 to refuse. */
QDP_INLINE uint32_t qdp_read_frame_header(const uint8_t *load, const qdp_page *page, uint32_t *place) {
    enum { ONE_SEGMENT = 0x20, UNUSUAL = 0x1F };
    uint32_t descriptor = load[page->stored + 4], window = page->raw_bytes;
    if ((uint32_t)qdp_load_peek(load, page->stored) != 0xFD2FB528 || descriptor & UNUSUAL) return 0;
    *place = page->stored + 5;
    if (!(descriptor & ONE_SEGMENT)) {
        uint32_t log = 10U + (load[*place] >> 3), eighths = load[*place] & 7U;
        if (log >= QDP_ZSTD_OFFSET_BITS) return 0;
        window = (8 + eighths) << (log - 3);
        ++*place;
    }
    uint32_t size_bytes = descriptor >> 6 ? 1U << (descriptor >> 6) : (descriptor & ONE_SEGMENT) != 0;
    uint64_t size = size_bytes == 2 ? 256 : 0;
    for (uint32_t i = 0; i < size_bytes; i++) size += (uint64_t)load[*place + i] << 8 * i;
    *place += size_bytes;
    return size_bytes == 0 || size == page->raw_bytes ? window : 0;
}

/* These two move *place on, within the block. The block holds what earlier ones left to be used again. */

QDP_INLINE bool qdp_find_literals(const uint8_t *load, uint32_t *place, qdp_zstd_block *block) {
    uint64_t header = qdp_load_peek(load, *place);
    uint32_t form = (uint32_t)header >> 2 & 3;
    block->literals_kind = header & 3;
    if (block->literals_kind < QDP_LITERALS_TREE) {
        uint32_t length = form & 1 ? 2 + form / 2 : 1;
        block->literal_count = qdp_low_bits((uint32_t)header, 8 * length) >> (form & 1 ? 4 : 3);
        block->literals = *place + length;
        *place = block->literals + (block->literals_kind == QDP_LITERALS_RAW ? block->literal_count : 1);
        return *place < block->end;
    }
    uint32_t length = qdp_max32(3, form + 2), bits = 4 * length - 2;
    block->streams = form ? 4 : 1;
    block->literal_count = qdp_low_bits((uint32_t)(header >> 4), bits);
    block->literals = *place + length;
    block->literals_end = *place = block->literals + qdp_low_bits((uint32_t)(header >> (4 + bits)), bits);
    if (block->literals_kind == QDP_LITERALS_TREE) {
        uint32_t first = load[block->literals];
        block->tree = block->literals;
        block->literals += 1 + (first < 128 ? first : (first - 126) / 2);
    }
    /* Four streams have a table of six bytes, and none of them may be empty. */
    return *place < block->end && block->tree && block->literal_count >= (form ? 6U : 1U) &&
           block->literals + (form ? 10 : 1) <= block->literals_end;
}

QDP_INLINE bool qdp_find_sequences(const uint8_t *load, uint32_t place, qdp_zstd_block *block) {
    uint32_t count = load[place++];
    if (count == 0) return place == block->end;
    if (count == 255) {
        count = 0x7F00 + qdp_low_bits((uint32_t)qdp_load_peek(load, place), 16);
        place += 2;
    } else if (count >= 128) {
        count = (count - 128) << 8 | load[place++];
    }
    uint32_t modes = load[place++];
    if (count == 0 || modes & 3) return false;
    for (uint32_t k = 0; k < 3; k++) {
        qdp_fse_kind kind = (qdp_fse_kind)k;
        uint32_t mode = modes >> (6 - 2 * k) & 3;
        if (place >= block->end || (mode == QDP_FSE_REPEATED && !block->tables[k])) return false;
        if (mode == QDP_FSE_REPEATED) continue;
        block->modes[k] = (uint8_t)mode;
        block->tables[k] = place;
        if (mode == QDP_FSE_ONE_SYMBOL && load[place++] >= qdp_fse_symbols(kind)) return false;
        if (mode == QDP_FSE_DESCRIBED && !qdp_fse_read_counts(load, &place, block->end, kind, NULL))
            return false;
    }
    block->sequence_count = count;
    block->bits = place;
    return place < block->end && load[block->end - 1] != 0;
}

/* For the block whose header lies at `place`, in a page that ends at `end`. */
QDP_INLINE bool qdp_find_block(const uint8_t *load, uint32_t place, uint32_t end, qdp_zstd_block *block) {
    enum { RAW, ONE_BYTE, COMPRESSED, HEADER_BYTES = 3, LEAST_COMPRESSED = 5 };
    uint32_t header = qdp_low_bits((uint32_t)qdp_load_peek(load, place), 24);
    uint32_t type = header >> 1 & 3, size = header >> 3, most = qdp_min32(block->window, QDP_ZSTD_BLOCK);
    place += HEADER_BYTES;
    block->is_last = header & 1;
    block->end = place + (type == ONE_BYTE ? 1 : size);
    block->sequence_count = 0;
    if (type > COMPRESSED || size > most || block->end > end) return false;
    if (type != COMPRESSED) {
        block->literals_kind = type == RAW ? QDP_LITERALS_RAW : QDP_LITERALS_ONE_BYTE;
        block->literals = place;
        block->literal_count = size;
        return true;
    }
    return size >= LEAST_COMPRESSED && size < QDP_ZSTD_BLOCK && qdp_find_literals(load, &place, block) &&
           block->literal_count <= most && qdp_find_sequences(load, place, block);
}

/* Takes room in the load's work. Returns where it starts, or UINT32_MAX if there is too little. */
QDP_INLINE uint32_t qdp_take_sequences(uint8_t *load, const qdp_load_layout *layout, uint32_t count) {
    uint32_t *taken = &qdp_load_state_of(load)->sequences;
    if (*(volatile uint32_t *)taken > QDP_LOAD_LIMIT) return UINT32_MAX;
#ifdef __CUDA_ARCH__
    uint32_t first = atomicAdd(taken, count);
#else
    uint32_t first = (*taken += count) - count;
#endif
    return (uint64_t)first + count <= layout->work_bytes / sizeof(uint64_t) ? first : UINT32_MAX;
}

/* Fills the page's share of the blocks, which start zeroed, from its first on. */
QDP_INLINE bool qdp_find_blocks(uint8_t *load, const qdp_load_layout *layout, uint32_t number) {
    const qdp_page *page = qdp_load_pages(load) + number;
    qdp_zstd_block *blocks = qdp_load_blocks(load, layout) + page->blocks.first, block;
    uint32_t place = 0, end = page->stored + page->stored_bytes;
    memset(&block, 0, sizeof block);
    block.page = number + 1;
    block.window = qdp_read_frame_header(load, page, &place);
    if (!block.window) return false;
    for (uint32_t i = 0; !block.is_last; i++) {
        if (i == page->blocks.count || !qdp_find_block(load, place, end, &block)) return false;
        block.first_sequence = qdp_take_sequences(load, layout, block.sequence_count);
        if (block.first_sequence == UINT32_MAX) return false;
        blocks[i] = block;
        place = block.end;
    }
    return place == end;
}

#endif
