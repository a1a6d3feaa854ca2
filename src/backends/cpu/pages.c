/* Opens and reads a load of pages on one thread, by the same steps as a GPU. The CPU's own decoder is faster:
 * this is here so that tests and fuzzers reach those steps on any machine. */
#include "backends/cpu/pages.h"

#include "backends/cpu/launch.h"
#include "pages/open.h"
#include "pages/values.h"
#include "pages/zstd_literals.h"
#include "pages/zstd_sequences.h"

static const qdp_team alone = {.number = 0, .count = 1};

/* ---- Chains ---- */

static void tabulate(qdp_load_pass pass, const qdp_tile_round *round, uint32_t tile) {
    const qdp_chain *chain = &round->chains[round->tiles[tile].chain];
    if (tile - chain->first_tile >= qdp_chain_tiles(chain)) return;
    uint32_t *hops = round->hops + (size_t)(tile - round->first) * QDP_TILE;
    uint32_t start = (tile - chain->first_tile) * QDP_TILE, bytes = qdp_tile_limit(chain, tile) - start;
    for (uint32_t byte = bytes; byte-- > 0;) {
        qdp_link link = qdp_link_at(pass, round->load, chain, start + byte);
        hops[byte] = qdp_first_hop(&link, byte, bytes);
        (void)qdp_lengthen_hop(hops, byte);
    }
}

static bool walk_round(qdp_load_pass pass, const qdp_tile_round *round, uint32_t chain_count) {
    for (uint32_t tile = round->first; tile < round->end; tile++) tabulate(pass, round, tile);
    for (uint32_t leap = 0; round->leaps && round->first + leap * QDP_LEAP < round->end; leap++)
        for (uint32_t byte = 0; byte < QDP_TILE; byte++) qdp_tabulate_leap(pass, round, leap, byte);
    for (const qdp_chain *chain = round->chains; chain < round->chains + chain_count; chain++) {
        if (qdp_tiles_in(round, chain).count == 0) continue;
        if (round->leaps) qdp_walk_leaps(pass, round, chain);
        if (!qdp_walk(pass, round, chain, alone)) return false;
    }
    return true;
}

static bool walk_chains(qdp_load_pass pass, uint8_t *load, const qdp_load_layout *layout) {
    qdp_tile_round round = qdp_tile_round_at(load, layout, pass, 0);
    for (uint32_t page = 0; page < layout->page_count; page++)
        if (!qdp_open_page(pass, &round, page, alone)) return false;
    for (; round.first < round.end; round = qdp_tile_round_at(load, layout, pass, round.end))
        if (!walk_round(pass, &round, layout->page_count * QDP_PAGE_CHAINS)) return false;
    return true;
}

/* ---- Snappy ---- */

static bool spread_tile(uint8_t *load, const qdp_load_layout *layout, uint32_t round, uint32_t tile) {
    qdp_chain chain;
    qdp_snappy_share share;
    if (!qdp_share_of_tile(load, layout, round, tile, &chain, &share)) return true;
    for (qdp_spot spot = ((const qdp_tile *)(load + layout->tiles))[tile].entry; spot.count < share.high;) {
        qdp_link link = qdp_link_at(QDP_PASS_SNAPPY, load, &chain, spot.byte);
        if (!qdp_spread_link(load, &chain, &share, spot, &link, alone)) return false;
        spot = qdp_spot_after(spot, &link);
    }
    return true;
}

static void fill_copies(uint8_t *load, const qdp_load_layout *layout, uint32_t round, uint32_t fragment) {
    qdp_snappy_share share;
    if (!qdp_share_of_fragment(load, layout, round, fragment, &share)) return;
    for (uint32_t byte = 0; byte < share.high - share.low; byte++) {
        uint32_t in_step = byte % QDP_SNAPPY_STEP;
        share.out[byte] = share.out[byte - qdp_follow_copy(share.distances + (byte - in_step), in_step)];
    }
}

static bool undo_snappy(uint8_t *load, const qdp_load_layout *layout) {
    if (!walk_chains(QDP_PASS_SNAPPY, load, layout)) return false;
    for (uint32_t round = layout->raw; round < layout->raw + layout->raw_bytes;
         round += qdp_distances_per_round(layout)) {
        for (uint32_t tile = 0; tile < layout->tile_counts[QDP_PASS_SNAPPY]; tile++)
            if (!spread_tile(load, layout, round, tile)) return false;
        for (uint32_t fragment = 0; fragment < layout->fragment_count; fragment++)
            fill_copies(load, layout, round, fragment);
    }
    return true;
}

/* ---- zstd ---- */

static bool decode_sequences(uint8_t *load, const qdp_load_layout *layout, qdp_zstd_block *block) {
    uint32_t recent[3] = {qdp_symbolic_offset(0), qdp_symbolic_offset(1), qdp_symbolic_offset(2)};
    qdp_sequence sequence = {0};
    qdp_sequence_tables tables;
    qdp_sequence_spot spot = {0};
    if (block->sequence_count) {
        for (qdp_fse_kind k = 0; k < 3; k++)
            tables.logs[k] =
                qdp_fse_make(load, block->tables[k], k, block->modes[k], tables.counts[k], tables.states[k]);
        spot = qdp_first_sequence(load, block, &tables);
    }
    for (uint32_t i = 0; i < block->sequence_count; i++) {
        qdp_sequence_values values =
            qdp_read_sequence(load, block->bits, &tables, spot, i + 1 == block->sequence_count);
        sequence.end += values.literals + values.match;
        sequence.literals_end += values.literals;
        sequence.offset = qdp_choose_offset(values.choice, recent);
        if (!values.is_sound || !qdp_sequence_fits(&sequence, block->literal_count, qdp_block_room(block)))
            return false;
        qdp_block_sequences(load, layout, block)[i] = qdp_pack_sequence(&sequence);
        qdp_next_sequence(load, block->bits, &tables, &spot);
    }
    qdp_end_block(block, &sequence, recent);
    return true;
}

static bool decode_literals(uint8_t *load, const qdp_load_layout *layout, uint32_t number) {
    const qdp_zstd_block *block = qdp_load_blocks(load, layout) + number;
    uint32_t place = qdp_place_literals(load, layout, number);
    if (!place) return false;
    if (block->literals_kind < QDP_LITERALS_TREE) {
        qdp_copy_literals(load, block, place, alone);
        return true;
    }
    qdp_huffman tree;
    if (!qdp_read_tree(load, block->tree, &tree)) return false;
    qdp_fill_codes(&tree, alone);
    for (uint32_t k = 0; k < block->streams; k++) {
        qdp_code_stream stream;
        if (!qdp_find_stream(load, block, k, &stream)) return false;
        int32_t bit = stream.bits;
        if (qdp_count_codes(load, stream.start, &tree, &bit, 0) != stream.count || bit != 0) return false;
        qdp_decode_codes(load, stream.start, &tree, stream.bits, place + stream.first,
                         place + stream.first + stream.count);
    }
    return true;
}

static bool follow_sequences(uint8_t *out, const uint64_t *sequences, const qdp_zstd_block *block,
                             const qdp_frame_spot *spot) {
    uint32_t at = spot->start;
    for (uint32_t i = 0; i < block->sequence_count; i++) {
        qdp_match match;
        if (!qdp_find_match(sequences, i, block, spot, &match)) return false;
        for (; at < match.start; at++) out[at] = out[at + match.shift];
        for (; at < match.end; at++) out[at] = out[at - match.offset];
    }
    return true;
}

static bool undo_zstd(uint8_t *load, const qdp_load_layout *layout, uint32_t number) {
    const qdp_page *page = qdp_load_pages(load) + number;
    if (!qdp_find_blocks(load, layout, number)) return false;
    qdp_frame_spot spot = qdp_frame_start();
    for (uint32_t i = page->blocks.first;; i++) {
        qdp_zstd_block *block = qdp_load_blocks(load, layout) + i;
        if (!decode_sequences(load, layout, block) || !decode_literals(load, layout, i) ||
            !follow_sequences(load + page->raw, qdp_block_sequences(load, layout, block), block, &spot))
            return false;
        if (block->is_last) return true;
        spot = qdp_frame_after(&spot, block);
    }
}

/* ---- The kernels ---- */

static bool read_runs(uint8_t *load, const qdp_load_layout *layout, uint32_t tile) {
    qdp_runs_share share;
    if (!qdp_share_of_runs(load, layout, tile, &share)) return true;
    for (qdp_spot spot = share.entry; spot.byte < share.limit && spot.count < share.chain.total;) {
        qdp_link link = qdp_link_at(QDP_PASS_RUNS, load, &share.chain, spot.byte);
        if (!qdp_read_run(load, &share, spot, &link, alone)) return false;
        spot = qdp_spot_after(spot, &link);
    }
    return true;
}

bool qdp_cpu_open_load(uint8_t *load, const qdp_load_layout *layout) {
    for (uint32_t page = 0; page < layout->page_count; page++)
        if (qdp_load_pages(load)[page].codec == QDP_PAGE_ZSTD && !undo_zstd(load, layout, page)) return false;
    if (!undo_snappy(load, layout) || !walk_chains(QDP_PASS_RUNS, load, layout)) return false;
    for (uint32_t tile = 0; tile < layout->tile_counts[QDP_PASS_RUNS]; tile++)
        if (!read_runs(load, layout, tile)) return false;
    return true;
}

void qdp_cpu_read_load(uint8_t *load, const qdp_load_rows *rows, const qdp_view *view, char *out) {
    size_t size = qdp_dtype_size(view->dtype);
    for (uint32_t column = 0; column < view->width;) {
        qdp_load_feature feature = qdp_feature_at(load, rows, column);
        qdp_page_reader reader = {0};
        uint32_t value = rows->first_row * feature.width;
        for (int64_t row = 0; row < view->rows; row++) {
            char *place = out + (size_t)(row * view->width + column) * size;
            for (uint32_t i = 0; i < feature.width; i++, place += size) {
                uint64_t bits = qdp_read_value(load, rows, &feature, value++, view->dtype, &reader);
                memcpy(place, &bits, size);
            }
        }
        column += feature.width;
    }
}

static void open_pages(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    (void)first_row, (void)rows;
    const qdp_cpu_launch *launch = worker->launch;
    qdp_load_layout layout;
    memcpy(&layout, &launch->kernel->settings, sizeof layout);
    if (!qdp_cpu_open_load((uint8_t *)launch->aux, &layout)) *(uint32_t *)launch->output = 1;
}

static void read_pages(const qdp_cpu_worker *worker, int64_t first_row, int64_t rows) {
    (void)first_row, (void)rows;
    const qdp_cpu_launch *launch = worker->launch;
    qdp_load_rows settings;
    memcpy(&settings, &launch->kernel->settings, sizeof settings);
    qdp_cpu_read_load((uint8_t *)launch->aux, &settings, &launch->kernel->input, launch->output);
}

const qdp_cpu_routine qdp_cpu_open_pages = {
    .run = open_pages, .row_size = qdp_cpu_input_width, .effort = 1, .is_one_task = true};
const qdp_cpu_routine qdp_cpu_read_pages = {
    .run = read_pages, .row_size = qdp_cpu_input_width, .effort = 1, .is_one_task = true};
