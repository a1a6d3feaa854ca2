/* A pass of a circuit's program. Each lane of a vector works on a tile of its own: those of one row, and then
 * of the next. So one amplitude is a vector of real parts and one of imaginary parts, no round has to shuffle
 * anything, and what a GPU's threads do side by side is a loop. */
#ifndef QDP_BACKENDS_CPU_LOOPS_CIRCUIT_H
#define QDP_BACKENDS_CPU_LOOPS_CIRCUIT_H

#include "backends/cpu/loops/circuit_rounds.h"

/* Exchanges lanes and vectors. */
INLINE void transpose(vec vectors[LANES]) {
#pragma GCC unroll 4
    for (int stage = 1; stage < LANES; stage *= 2) {
        vec zipped[LANES];
#pragma GCC unroll 8
        for (int i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = SHUFFLE(vectors[i], vectors[i + LANES / 2], ZIPPED, 0);
            zipped[2 * i + 1] = SHUFFLE(vectors[i], vectors[i + LANES / 2], ZIPPED, 1);
        }
        memcpy(vectors, zipped, sizeof zipped);
    }
}

/* Where each lane's tile starts by a map. */
typedef struct {
    uint64_t indices[LANES];
    uint32_t places[LANES];
    bool is_regular; /* whole vectors of memory can be moved, as all lanes put them in the same places */
} corners;

INLINE corners corners_of(const lanes *all, const qdp_tile_map *map) {
    const qdp_pass_work *pass = all->pass;
    corners c = {.is_regular = pass->qubits >= VECTOR_BITS};
    for (int lane = 0; lane < LANES; lane++) {
        c.indices[lane] = map->start ^ qdp_combine(map->steps + pass->tile_bits, all->tiles[lane]);
        c.indices[lane] |= (uint64_t)all->rows[lane] << pass->qubits;
        c.places[lane] = map->start_place;
        for (uint32_t rest = all->tiles[lane]; rest; rest &= rest - 1)
            c.places[lane] ^= map->places[pass->tile_bits + qdp_lowest_bit(rest)];
        c.is_regular &= c.places[lane] == c.places[0];
    }
    return c;
}

/* Moves the tiles from memory, or with `stores` to it. Elements are walked in the order of a Gray code, in
 * which each is one step from the last. */
INLINE void move_tiles(const lanes *all, const qdp_tile_map *map, real *states, amplitude *tile,
                       bool stores) {
    corners c = corners_of(all, map);
    int first_bit = c.is_regular ? VECTOR_BITS : 0, qubits = all->pass->qubits;
    int64_t count =
        INT64_C(1) << ((qubits < all->pass->tile_bits ? qubits : all->pass->tile_bits) - first_bit);
    uint32_t line_places[AMPLITUDES] = {0}, place = 0;
    for (int i = 1; i < AMPLITUDES; i++)
        line_places[i] = line_places[i & (i - 1)] ^ map->places[__builtin_ctz(i)];
    uint64_t index = 0;
    for (int64_t step = 0; step < count; step++) {
        if (step) {
            index ^= map->steps[first_bit + qdp_lowest_bit((uint64_t)step)];
            place ^= map->places[first_bit + qdp_lowest_bit((uint64_t)step)];
        }
        vec line[LANES];
        if (c.is_regular && stores) {
            for (int i = 0; i < AMPLITUDES; i++)
                memcpy(line + 2 * i, tile + (c.places[0] ^ place ^ line_places[i]), sizeof *tile);
            transpose(line);
            for (int lane = 0; lane < all->count; lane++)
                store(states + 2 * (c.indices[lane] ^ index), line[lane]);
        } else if (c.is_regular) {
            for (int lane = 0; lane < LANES; lane++)
                line[lane] = load(states + 2 * (c.indices[lane] ^ index));
            transpose(line);
            for (int i = 0; i < AMPLITUDES; i++)
                memcpy(tile + (c.places[0] ^ place ^ line_places[i]), line + 2 * i, sizeof *tile);
        } else {
            for (int lane = 0; lane < (stores ? all->count : LANES); lane++) {
                real *value = states + 2 * (c.indices[lane] ^ index);
                amplitude *held = tile + (c.places[lane] ^ place);
                if (stores)
                    value[0] = held->re[lane], value[1] = held->im[lane];
                else
                    held->re[lane] = value[0], held->im[lane] = value[1];
            }
        }
    }
}

/* No states give zeros. */
LOOP void load_tiles(const lanes *all, const qdp_tile_map *map, const void *states, amplitude *tile) {
    if (!states || all->pass->qubits < all->pass->tile_bits)
        memset(tile, 0, sizeof *tile << all->pass->tile_bits);
    if (states) move_tiles(all, map, (real *)states, tile, false);
}

LOOP void store_tiles(const lanes *all, const qdp_tile_map *map, amplitude *tile, void *states) {
    if (states) move_tiles(all, map, states, tile, true);
}

/* By the global phase or its conjugate, or by NaN for a bad row. */
LOOP void apply_gain(const lanes *all, double imag_sign, amplitude *tile) {
    vec health = word_of(all, 0, 0) * word_of(all, 1, 0);
    amplitude gain = {health * (real)all->pass->phase_real,
                      health * (real)(imag_sign * all->pass->phase_imag)};
    for (int i = 0; i < 1 << all->pass->tile_bits; i++) tile[i] = product_of(tile[i], gain);
}

static void choose_lanes(const qdp_pass_work *pass, int64_t group, lanes *all) {
    int64_t first = group * LANES, left = (pass->rows << pass->outer_bits) - first;
    all->pass = pass;
    all->count = left < LANES ? (int)left : LANES;
    for (int lane = 0; lane < LANES; lane++) {
        int64_t number = first + (lane < all->count ? lane : all->count - 1);
        all->rows[lane] = number >> pass->outer_bits;
        all->tiles[lane] = (uint32_t)(number - (all->rows[lane] << pass->outer_bits));
    }
}

LOOP void circuit_pass(const qdp_pass_work *pass, int64_t group, const uint64_t *abandoned, void *scratch) {
    lanes all = {.terms = scratch};
    amplitude *state = (amplitude *)(all.terms + QDP_MOST_ROUND_TERMS),
              *adjoint = state + (1 << pass->tile_bits);
    const qdp_round *rounds = pass->tables.rounds;
    choose_lanes(pass, group, &all);

    bool runs_gates = !pass->is_backward || pass->replays;
    load_tiles(&all, runs_gates ? &pass->earlier_map : &pass->map, pass->state_in, state);
    for (int lane = 0; lane < LANES && !pass->state_in; lane++)
        state[pass->ground_place].re[lane] = all.tiles[lane] == pass->ground_tile;
    if (runs_gates && pass->starts) apply_gain(&all, 1, state);
    for (int32_t i = 0; runs_gates && i < pass->gate_rounds && !__atomic_load_n(abandoned, __ATOMIC_RELAXED);
         i++)
        apply_gates(&all, &rounds[i], state);

    if (pass->is_backward) {
        load_tiles(&all, &pass->map, pass->adjoint_in, adjoint);
        for (int32_t i = pass->rounds - 1; i >= 0 && !__atomic_load_n(abandoned, __ATOMIC_RELAXED); i--)
            (i < pass->gate_rounds ? undo_gates : apply_strings)(&all, &rounds[i], state, adjoint);
        if (pass->starts && pass->adjoint_out) apply_gain(&all, -1, adjoint);
        store_tiles(&all, &pass->earlier_map, adjoint, pass->adjoint_out);
    } else {
        for (int32_t i = pass->gate_rounds; i < pass->rounds && !__atomic_load_n(abandoned, __ATOMIC_RELAXED);
             i++)
            read_strings(&all, &rounds[i], state);
    }
    store_tiles(&all, &pass->map, state, pass->state_out);
}

#endif
