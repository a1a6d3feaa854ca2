/* Arranges a tile among the banks, seats each round's threads, and restates its actions for those seats. */
#include "circuits/program/tiles.h"

/* Arrangements of a tile that are tried, for one in which no round's threads meet in a bank. */
enum { ARRANGEMENTS = 8 };

/* A pass's tile. An element's *coordinates* are its index's bits at the pivots of the tile's basis. */
typedef struct {
    qdp_draft *draft;
    const qdp_pass_choice *choice;
    int bits, thread_bits;
    uint64_t outer; /* the bits of an index that number the tiles */
    uint64_t directions[QDP_MOST_TILE_BITS], places[QDP_MOST_TILE_BITS]; /* of each coordinate */
} tile;

/* The directions in which a round's registers differ, and its threads. */
typedef struct {
    uint64_t registers[QDP_REGISTER_BITS], threads[QDP_MOST_TILE_BITS];
    int conflicts; /* bits of a thread's number that lead to no new bank */
} seating;

static const qdp_action *action_at(const tile *t, size_t position) {
    return &t->draft->actions.items[t->choice->order.items[position]];
}

static uint16_t place_of(const tile *t, uint64_t index) {
    return (uint16_t)qdp_combine(t->places, qdp_extract_bits(index, t->choice->tile.pivots));
}

/* The high coordinates are mixed into the bits that pick a bank. */
static void arrange(tile *t, int arrangement) {
    int bank_bits = t->draft->program->spec.shape.bank_bits;
    uint32_t random = (uint32_t)arrangement;
    for (int i = 0; i < t->bits; i++) {
        random = random * 1664525U + 1013904223U;
        uint64_t mixed = arrangement ? random >> (32 - bank_bits) : qdp_bit(i % bank_bits);
        t->places[i] = qdp_bit(i) | (i < bank_bits ? 0 : mixed);
    }
}

static seating seat(const tile *t, const qdp_round_choice *round) {
    seating s = {0};
    qdp_basis used = {0}, banks = {0};
    for (int j = 0; j < round->flip_count; j++) qdp_basis_add(&used, s.registers[j] = round->flips[j]);

    /* Every other direction leaves each rotor's qubit as it is. */
    uint64_t others[QDP_MOST_TILE_BITS];
    for (int i = 0; i < t->bits; i++) {
        others[i] = t->directions[i];
        for (int j = 0; j < round->rotors; j++)
            if (qdp_is_odd(others[i] & action_at(t, round->first + (size_t)(round->terms + j))->parity))
                others[i] ^= round->flips[j];
    }

    /* Where a tile has few threads, the tiles of the next rows take the remaining banks. */
    int bank_bits = t->draft->program->spec.shape.bank_bits, threads = 0, registers = round->flip_count;
    for (int bit = t->thread_bits; bit < bank_bits; bit++) qdp_basis_add(&banks, qdp_bit(bit));
    for (int i = 0; i < t->bits && banks.rank < bank_bits; i++) {
        uint64_t bank = place_of(t, others[i]) & (qdp_bit(bank_bits) - 1);
        if (!qdp_basis_reduce(&banks, bank) || !qdp_basis_add(&used, others[i])) continue;
        qdp_basis_add(&banks, bank);
        s.threads[threads++] = others[i];
    }
    s.conflicts = bank_bits - banks.rank;
    for (int i = 0; i < t->bits; i++) {
        if (!qdp_basis_add(&used, others[i])) continue;
        if (threads < t->thread_bits)
            s.threads[threads++] = others[i];
        else
            s.registers[registers++] = others[i];
    }
    return s;
}

static void arrange_best(tile *t) {
    int best = 0, fewest = INT32_MAX;
    for (int arrangement = 0; arrangement < ARRANGEMENTS && fewest; arrangement++) {
        arrange(t, arrangement);
        int conflicts = 0;
        for (size_t i = 0; i < t->choice->rounds.count && conflicts < fewest; i++)
            conflicts += seat(t, &t->choice->rounds.items[i]).conflicts;
        if (conflicts < fewest) best = arrangement, fewest = conflicts;
    }
    arrange(t, best);
}

static uint32_t parities_with(uint64_t parity, const uint64_t *directions, int count) {
    uint32_t mask = 0;
    for (int i = 0; i < count; i++) mask |= (uint32_t)qdp_is_odd(parity & directions[i]) << i;
    return mask;
}

static uint32_t seat_mask(const tile *t, const seating *s, uint64_t parity) {
    return parities_with(parity, s->threads, t->thread_bits) |
           (uint32_t)qdp_extract_bits(parity, t->outer) << t->thread_bits |
           (parity & QDP_PARITY_ONE ? QDP_SEAT_ONE : 0);
}

/* Sets *tally to the action's first, or to -1 if it has none. */
static bool take_tallies(qdp_draft *draft, qdp_pass *pass, const qdp_action *action, int32_t *tally) {
    *tally = action->tallies ? pass->tallies : -1;
    for (int i = 0; i < action->tallies; i++, pass->tallies++)
        if (!QDP_APPEND(draft->targets, action->targets[i])) return false;
    return true;
}

static bool add_rotor(const tile *t, const seating *s, const qdp_action *action, qdp_pass *pass,
                      qdp_round_rotor *rotor) {
    qdp_draft *draft = t->draft;
    *rotor = (qdp_round_rotor){.place = action->place,
                               .swaps = seat_mask(t, s, action->parity),
                               .form = action->form,
                               .controls = (uint32_t)action->controls,
                               .first_control = (uint32_t)draft->controls.count};
    for (int32_t k = 0; k < action->controls; k++) {
        uint64_t parity = draft->control_parities.items[action->first_control + k];
        qdp_control control = {.parity = seat_mask(t, s, parity)};
        uint32_t mask = parities_with(parity, s->registers, QDP_REGISTER_BITS);
        for (uint32_t r = 0; r < QDP_REGISTERS; r++) control.pattern |= (uint32_t)qdp_is_odd(r & mask) << r;
        if (!QDP_APPEND(draft->controls, control)) return false;
    }
    return take_tallies(draft, pass, action, &rotor->tally);
}

/* Fills in a term, but for its tally, and returns its group. */
static int make_term(const tile *t, const seating *s, const qdp_action *action, qdp_term *term) {
    uint32_t mask = parities_with(action->parity, s->registers, QDP_REGISTER_BITS);
    *term = (qdp_term){
        .parity = seat_mask(t, s, action->parity), .register_parity = mask, .place = action->place};
    if (action->kind == QDP_ACTION_PHASE) return (int)mask;
    if (!action->flip) return 0;
    int j = 0;
    while (s->registers[j] != action->flip) j++;
    term->register_parity = (uint32_t)qdp_extract_bits(mask, QDP_REGISTERS - 1 - qdp_bit(j));
    return 1 + 2 * j + (int)(mask >> j & 1);
}

static bool add_terms(const tile *t, const seating *s, const qdp_round_choice *choice, qdp_pass *pass,
                      qdp_round *round) {
    qdp_term terms[QDP_MOST_ROUND_TERMS];
    int groups[QDP_MOST_ROUND_TERMS];
    for (int i = 0; i < choice->terms; i++)
        groups[i] = make_term(t, s, action_at(t, choice->first + (size_t)i), &terms[i]);
    round->first_term = (int32_t)t->draft->terms.count;
    for (int group = 0; group < QDP_REGISTERS; group++) {
        for (int i = 0; i < choice->terms; i++) {
            if (groups[i] != group) continue;
            if (!take_tallies(t->draft, pass, action_at(t, choice->first + (size_t)i), &terms[i].tally) ||
                !QDP_APPEND(t->draft->terms, terms[i]))
                return false;
            round->terms++;
            round->has_term_tallies |= terms[i].tally >= 0;
        }
        round->ends[group] = (uint16_t)round->terms;
    }
    return true;
}

static bool add_round(const tile *t, const qdp_round_choice *choice, qdp_pass *pass) {
    seating s = seat(t, choice);
    qdp_round round;
    memset(&round, 0, sizeof round);
    uint64_t thread_places[8] = {0};
    for (int i = 0; i < t->thread_bits; i++) thread_places[i] = place_of(t, s.threads[i]);
    for (uint64_t n = 0; n < 16; n++) {
        round.low[n] = (uint16_t)qdp_combine(thread_places, n);
        round.high[n] = (uint16_t)qdp_combine(thread_places + 4, n);
    }
    if (!add_terms(t, &s, choice, pass, &round)) return false;
    for (int j = 0; j < QDP_REGISTER_BITS; j++) {
        round.steps[j] = place_of(t, s.registers[j]);
        round.rotors[j].place = -1;
        if (j >= choice->rotors) continue;
        if (!add_rotor(t, &s, action_at(t, choice->first + (size_t)(choice->terms + j)), pass,
                       &round.rotors[j]))
            return false;
    }
    if (round.terms && !choice->has_strings) t->draft->shifts += qdp_round_shift(round.first_term);
    pass->rounds++;
    pass->gate_rounds += !choice->has_strings;
    return QDP_APPEND(t->draft->rounds, round);
}

/* For states that lie in memory by the finished state's indices, or as they come in. A word here is an index
 * in memory with a place above it, so that reducing the one keeps the other in step. */
static qdp_tile_map map_of(const tile *t, bool is_input) {
    enum { PLACE_SHIFT = 40 };
    const qdp_draft *draft = t->draft;
    uint64_t steps[QDP_MOST_INDEX_BITS], words[QDP_MOST_INDEX_BITS + 1];
    for (int bit = 0; bit < draft->bits; bit++)
        steps[bit] = is_input ? draft->inverse_steps[bit] : qdp_bit(bit);
    qdp_basis basis = {0};
    for (int i = 0; i < t->bits; i++)
        qdp_basis_add(&basis, qdp_combine(steps, t->directions[i]) | t->places[i] << PLACE_SHIFT);

    int count = 0;
    for (uint64_t rest = basis.pivots; rest; rest &= rest - 1)
        words[count++] = basis.vectors[qdp_lowest_bit(rest)];
    for (uint64_t rest = t->outer; rest; rest &= rest - 1)
        words[count++] = qdp_basis_reduce(&basis, steps[qdp_lowest_bit(rest)]);
    uint64_t start = qdp_basis_reduce(&basis, is_input ? qdp_combine(steps, draft->origin) : 0);

    uint64_t index_mask = qdp_bit(PLACE_SHIFT) - 1;
    qdp_tile_map map = {.start = start & index_mask, .start_place = (uint16_t)(start >> PLACE_SHIFT)};
    for (int i = 0; i < count; i++) {
        int qubits = draft->program->spec.qubits;
        map.steps[i] = i < qubits ? words[i] & index_mask : QDP_NO_INDEX << (i - qubits);
        map.places[i] = (uint16_t)(words[i] >> PLACE_SHIFT);
    }
    return map;
}

bool qdp_draft_add_pass(qdp_draft *draft, const qdp_pass_choice *choice) {
    qdp_program *program = draft->program;
    tile t = {draft, choice, .thread_bits = program->tile_bits - QDP_REGISTER_BITS,
              .outer = (qdp_bit(draft->bits) - 1) & ~choice->tile.pivots};
    for (uint64_t rest = choice->tile.pivots; rest; rest &= rest - 1)
        t.directions[t.bits++] = choice->tile.vectors[qdp_lowest_bit(rest)];
    arrange_best(&t);

    qdp_pass pass = {.first_round = (int32_t)draft->rounds.count,
                     .first_tally = (int32_t)draft->targets.count,
                     .map = map_of(&t, false)};
    for (size_t i = 0; i < choice->rounds.count; i++)
        if (!add_round(&t, &choice->rounds.items[i], &pass)) return false;
    if (draft->passes.count == 0) {
        program->input_map = map_of(&t, true);
        program->ground_place = place_of(&t, draft->origin);
        program->ground_tile =
            (uint32_t)qdp_extract_bits(qdp_basis_reduce(&choice->tile, draft->origin), t.outer);
    }
    program->gate_passes += pass.gate_rounds > 0;
    if (pass.tallies > program->most_tallies) program->most_tallies = pass.tallies;
    return QDP_APPEND(draft->passes, pass);
}
