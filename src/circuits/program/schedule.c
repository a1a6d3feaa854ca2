/* Chooses the passes and their rounds. Both are filled greedily with the earliest actions that fit, and an
 * action may overtake those that it commutes with. */
#include "circuits/program/commute.h"
#include "circuits/program/tiles.h"

enum {
    LOOKAHEAD = 1024, /* actions that a search may pass over */
    /* Over several tiles each tally keeps partial sums, and these many are about half as large as the state.
     */
    MOST_PASS_TALLIES = 512
};

/* Actions that have no place yet, in order. */
typedef struct {
    int32_t *numbers;
    size_t first, end;
} queue;

typedef enum { TAKEN, DECLINED, FULL } answer;
typedef answer offer_fn(void *taker, const qdp_action *action);

/* Offers each action that could run next, and appends those that are taken to `taken`, which has room.
 * Returns how many they are. Strings change nothing, and so are never in each other's way. It ends once the
 * gates that it passed flip all that any gate does, since no later rotor can overtake those. */
static int search(const qdp_draft *draft, queue *waiting, offer_fn *offer, void *taker, int32_t *taken) {
    qdp_obstacles passed = {0};
    int count = 0, skipped = 0;
    size_t end = waiting->first;
    for (; end < waiting->end && skipped < LOOKAHEAD && passed.flips.rank < draft->flip_rank; end++) {
        const qdp_action *action = &draft->actions.items[waiting->numbers[end]];
        answer reply = qdp_may_overtake(draft, &passed, action) ? offer(taker, action) : DECLINED;
        if (reply == FULL) break;
        if (reply == TAKEN) {
            taken[count++] = waiting->numbers[end];
            waiting->numbers[end] = -1;
        } else {
            skipped++;
            if (action->kind == QDP_ACTION_ROTOR || action->kind == QDP_ACTION_PHASE)
                qdp_obstacles_add(draft, &passed, action);
        }
    }
    size_t first = end;
    for (size_t i = end; i-- > waiting->first;)
        if (waiting->numbers[i] >= 0) waiting->numbers[--first] = waiting->numbers[i];
    waiting->first = first;
    return count;
}

typedef struct {
    qdp_basis *tile;
    int tile_bits;
    int64_t tallies_left;
} pass_taker;

static answer offer_to_pass(void *taker, const qdp_action *action) {
    pass_taker *pass = taker;
    if (action->tallies > pass->tallies_left) return FULL;
    if (pass->tile->rank == pass->tile_bits && qdp_basis_reduce(pass->tile, action->flip)) return DECLINED;
    qdp_basis_add(pass->tile, action->flip);
    pass->tallies_left -= action->tallies;
    return TAKEN;
}

typedef struct {
    qdp_round_choice choice;
    uint64_t parities[QDP_REGISTER_BITS]; /* of the rotors */
    qdp_basis flips;                      /* of the strings */
} round_taker;

static bool is_on_pairs(const qdp_action *action) {
    return action->kind == QDP_ACTION_ROTOR || action->kind == QDP_ACTION_PROBE;
}

/* Each register bit must be its rotor's qubit, whatever the other bits are. */
static answer offer_rotor(void *taker, const qdp_action *action) {
    round_taker *round = taker;
    qdp_round_choice *choice = &round->choice;
    if (choice->flip_count == QDP_REGISTER_BITS) return FULL;
    if (!is_on_pairs(action)) return DECLINED;
    for (int j = 0; j < choice->flip_count; j++)
        if (qdp_is_odd(round->parities[j] & action->flip) || qdp_is_odd(action->parity & choice->flips[j]))
            return DECLINED;
    round->parities[choice->flip_count] = action->parity;
    choice->flips[choice->flip_count++] = action->flip;
    return TAKEN;
}

static answer offer_term(void *taker, const qdp_action *action) {
    round_taker *round = taker;
    qdp_round_choice *choice = &round->choice;
    if (choice->terms == QDP_MOST_ROUND_TERMS) return FULL;
    if (is_on_pairs(action)) return DECLINED;
    bool is_held = !action->flip;
    for (int j = 0; j < choice->flip_count; j++) is_held |= choice->flips[j] == action->flip;
    if (!is_held) {
        if (choice->flip_count == QDP_REGISTER_BITS || !qdp_basis_add(&round->flips, action->flip))
            return DECLINED;
        choice->flips[choice->flip_count++] = action->flip;
    }
    choice->terms++;
    return TAKEN;
}

/* Many phases cost little more than one, so they wait until no rotor can go on without them. */
static bool choose_round(const qdp_draft *draft, queue *waiting, bool has_strings, qdp_pass_choice *pass) {
    round_taker round = {.choice = {.first = pass->order.count, .has_strings = has_strings}};
    int32_t *taken = pass->order.items + pass->order.count;
    round.choice.rotors = search(draft, waiting, offer_rotor, &round, taken);
    if (!round.choice.rotors) {
        taken += search(draft, waiting, offer_term, &round, taken);
        if (!has_strings) round.choice.rotors = search(draft, waiting, offer_rotor, &round, taken);
    }
    pass->order.count += (size_t)(round.choice.terms + round.choice.rotors);
    return QDP_APPEND(pass->rounds, round.choice);
}

/* `room` holds as many numbers as there are actions. */
static bool choose_pass(qdp_draft *draft, queue *gates, queue *strings, int32_t *room,
                        qdp_pass_choice *pass) {
    const qdp_program *program = draft->program;
    const qdp_program_spec *spec = &program->spec;
    bool is_first = draft->passes.count == 0;
    pass->tile = (qdp_basis){0};
    pass->order.count = pass->rounds.count = 0;
    for (int bit = 0; bit < spec->shape.line_bits; bit++) {
        qdp_basis_add(&pass->tile, qdp_bit(bit));
        if (is_first && spec->from_states) qdp_basis_add(&pass->tile, draft->input_steps[bit]);
    }

    pass_taker taker = {&pass->tile, program->tile_bits, program->outer_bits ? MOST_PASS_TALLIES : INT64_MAX};
    queue own = {room, 0, (size_t)search(draft, gates, offer_to_pass, &taker, room)};
    /* The state gets its global phase in the first round of gates, so there must be one. */
    bool needs_round = is_first && (spec->circuits[0] || spec->circuits[1]);
    for (; own.first < own.end || needs_round; needs_round = false)
        if (!choose_round(draft, &own, false, pass)) return false;

    if (gates->first == gates->end)
        own = (queue){room, 0, (size_t)search(draft, strings, offer_to_pass, &taker, room)};
    while (own.first < own.end)
        if (!choose_round(draft, &own, true, pass)) return false;

    for (int bit = 0; pass->tile.rank < program->tile_bits; bit++) qdp_basis_add(&pass->tile, qdp_bit(bit));
    return true;
}

static int flip_rank(const qdp_draft *draft) {
    qdp_basis flips = {0};
    for (size_t i = 0; i < draft->gate_actions; i++)
        if (draft->actions.items[i].kind == QDP_ACTION_ROTOR)
            qdp_basis_add(&flips, draft->actions.items[i].flip);
    return flips.rank ? flips.rank : 1;
}

bool qdp_draft_schedule(qdp_draft *draft) {
    draft->flip_rank = flip_rank(draft);
    size_t count = draft->actions.count;
    int32_t *numbers = qdp_calloc(2 * count, sizeof *numbers);
    qdp_pass_choice pass = {0};
    bool is_done = numbers && QDP_RESERVE(pass.order, count + 1);
    queue gates = {.numbers = numbers}, strings = {numbers, draft->gate_actions, count};
    for (size_t i = 0; is_done && i < count; i++) {
        numbers[i] = (int32_t)i;
        if (i < strings.first && draft->actions.items[i].kind != QDP_ACTION_NONE)
            numbers[gates.end++] = (int32_t)i;
    }
    while (is_done && (!draft->passes.count || gates.first < gates.end || strings.first < strings.end))
        is_done =
            choose_pass(draft, &gates, &strings, numbers + count, &pass) && qdp_draft_add_pass(draft, &pass);
    free(pass.order.items);
    free(pass.rounds.items);
    free(numbers);
    return is_done;
}
