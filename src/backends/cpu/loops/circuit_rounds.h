/* Interprets one round on the lanes' tiles, forwards or backwards. A thread's 16 amplitudes stay in the
 * first-level cache while all of the round is done to them. */
#ifndef QDP_BACKENDS_CPU_LOOPS_CIRCUIT_ROUNDS_H
#define QDP_BACKENDS_CPU_LOOPS_CIRCUIT_ROUNDS_H

#include "backends/cpu/loops/circuit_lanes.h"

enum { PAIRS = QDP_REGISTERS / 2 };

typedef struct {
    vec w, x, y, z;
} rotor_lanes;

/* The first register of each pair, of those that differ in a bit. */
static const uint8_t pair_starts[QDP_REGISTER_BITS][PAIRS] = {{0, 2, 4, 6, 8, 10, 12, 14},
                                                              {0, 1, 4, 5, 8, 9, 12, 13},
                                                              {0, 1, 2, 3, 8, 9, 10, 11},
                                                              {0, 1, 2, 3, 4, 5, 6, 7}};

static inline uint32_t threads_of(const lanes *all) {
    return 1U << (all->pass->tile_bits - QDP_REGISTER_BITS);
}

/* Moves the registers' places on from the thread before. */
INLINE void find_registers(const qdp_round *round, uint32_t thread, uint32_t places[QDP_REGISTERS]) {
    if (thread == 0) {
        places[0] = 0;
        for (int r = 1; r < QDP_REGISTERS; r++)
            places[r] = places[r & (r - 1)] ^ round->steps[__builtin_ctz(r)];
    }
    uint32_t move = places[0] ^ round->low[thread % 16] ^ round->high[thread / 16];
    for (int r = 0; r < QDP_REGISTERS; r++) places[r] ^= move;
}

static inline const qdp_term *terms_of(const lanes *all, const qdp_round *round) {
    return all->pass->tables.terms + round->first_term;
}

/* Returns how many rotors the round has. A direction of -1 gives their inverses. */
INLINE int load_rotors(const lanes *all, const qdp_round *round, real direction, rotor_lanes *rotors) {
    int count = 0;
    for (; count < QDP_REGISTER_BITS && round->rotors[count].place >= 0; count++) {
        qdp_round_rotor rotor = round->rotors[count];
        vec turned = signed_by_tile(all, rotor.swaps, splat(direction));
        rotors[count] =
            (rotor_lanes){word_of(all, rotor.place, 0), word_of(all, rotor.place, 1) * direction,
                          word_of(all, rotor.place, 2) * turned, word_of(all, rotor.place, 3) * turned};
    }
    return count;
}

/* For each lane, a bit for each register in which a rotor's controls hold. */
LOOP vec_bits active_registers(const lanes *all, qdp_round_rotor rotor, uint32_t thread) {
    const qdp_control *controls = all->pass->tables.controls + rotor.first_control;
    vec_bits active = ~(vec_bits){0};
    for (uint32_t k = 0; k < rotor.controls; k++) {
        lane_bits pattern =
            (lane_bits)controls[k].pattern ^ -(lane_bits)qdp_is_odd(controls[k].parity & thread);
        active &= odd_tiles(all, controls[k].parity) ^ pattern;
    }
    return active;
}

/* The rotor in the lanes of the mask, and the identity in the others. */
INLINE rotor_lanes where(vec_bits mask, rotor_lanes q) {
    vec zero = {0};
    return (rotor_lanes){choose(mask, q.w, splat(1)), choose(mask, q.x, zero), choose(mask, q.y, zero),
                         choose(mask, q.z, zero)};
}

INLINE void rotate(qdp_rotor_form form, rotor_lanes q, amplitude *first, amplitude *second) {
    amplitude u = *first, v = *second, to_u = {-q.y * v.re, -q.y * v.im}, to_v = {q.y * u.re, q.y * u.im};
    if (form == QDP_ROTOR_ABOUT_X) {
        to_u = (amplitude){q.x * v.im, -q.x * v.re};
        to_v = (amplitude){q.x * u.im, -q.x * u.re};
    } else if (form != QDP_ROTOR_ABOUT_Y) {
        to_u =
            (amplitude){FMA(q.z, u.im, FMA(q.x, v.im, to_u.re)), FMA(-q.z, u.re, FMA(-q.x, v.re, to_u.im))};
        to_v =
            (amplitude){FMA(-q.z, v.im, FMA(q.x, u.im, to_v.re)), FMA(q.z, v.re, FMA(-q.x, u.re, to_v.im))};
    }
    *first = (amplitude){FMA(q.w, u.re, to_u.re), FMA(q.w, u.im, to_u.im)};
    *second = (amplitude){FMA(q.w, v.re, to_v.re), FMA(q.w, v.im, to_v.im)};
}

/* One of a round's rotors, as one thread meets it. */
typedef struct {
    const rotor_lanes *q;
    const uint32_t *at;
    int bit;
    vec_bits active;
} rotor_turn;

/* Each form gets a loop of its own. */
#define BY_FORM(form, function, ...)                                                                         \
    ((form) == QDP_ROTOR_ANY       ? function(QDP_ROTOR_ANY, __VA_ARGS__)                                    \
     : (form) == QDP_ROTOR_ABOUT_X ? function(QDP_ROTOR_ABOUT_X, __VA_ARGS__)                                \
     : (form) == QDP_ROTOR_ABOUT_Y ? function(QDP_ROTOR_ABOUT_Y, __VA_ARGS__)                                \
                                   : function(QDP_ROTOR_CONTROLLED, __VA_ARGS__))

INLINE void apply_rotor(qdp_rotor_form form, rotor_turn turn, amplitude *state) {
    rotor_lanes q = *turn.q;
    for (int pair = 0; pair < PAIRS; pair++) {
        int r = pair_starts[turn.bit][pair];
        if (form == QDP_ROTOR_CONTROLLED) q = where(-(turn.active >> r & 1), *turn.q);
        rotate(form, q, &state[turn.at[r]], &state[turn.at[r | 1 << turn.bit]]);
    }
}

/* Whether an even bit's rotor and the next are both general. Those two go through four amplitudes at a time,
 * which halves their loads and stores. */
static inline bool go_together(const qdp_round *round, int bit, int count) {
    return bit % 2 == 0 && bit + 1 < count && round->rotors[bit].form == QDP_ROTOR_ANY &&
           round->rotors[bit + 1].form == QDP_ROTOR_ANY;
}

/* The place of amplitude k of a four, in which those two bits count. */
INLINE uint32_t place_in_four(rotor_turn turn, int four, int k) {
    return turn.at[k << turn.bit | four << (2 - turn.bit)];
}

INLINE void apply_two_rotors(rotor_turn turn, amplitude *state) {
    rotor_lanes low = turn.q[0], high = turn.q[1];
    for (int four = 0; four < 4; four++) {
        amplitude u[4];
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) u[k] = state[place_in_four(turn, four, k)];
        rotate(QDP_ROTOR_ANY, low, &u[0], &u[1]);
        rotate(QDP_ROTOR_ANY, low, &u[2], &u[3]);
        rotate(QDP_ROTOR_ANY, high, &u[0], &u[2]);
        rotate(QDP_ROTOR_ANY, high, &u[1], &u[3]);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) state[place_in_four(turn, four, k)] = u[k];
    }
}

/* Also clears the terms' sums. */
INLINE void load_phases(const lanes *all, const qdp_round *round) {
    const qdp_term *terms = terms_of(all, round);
    for (int i = 0; i < round->terms; i++) {
        vec_turns odd = (vec_turns)odd_tiles(all, terms[i].parity);
        all->terms[i] =
            (term_lanes){.value = (vec)(((vec_turns)word_of(all, terms[i].place, 0) ^ odd) - odd)};
    }
}

INLINE void find_phases(const lanes *all, const qdp_round *round, uint32_t thread,
                        vec_turns turns[QDP_REGISTERS]) {
    const qdp_term *terms = terms_of(all, round);
    memset(turns, 0, QDP_REGISTERS * sizeof *turns);
    turns[0] += (lane_turn)qdp_round_shift(round->first_term) << (8 * REAL_BYTES - 32);
    for (int i = 0; i < round->terms; i++) {
        lane_turn odd = -(lane_turn)qdp_is_odd(terms[i].parity & thread);
        turns[terms[i].register_parity] += ((vec_turns)all->terms[i].value ^ odd) - odd;
    }
    SPREAD(turns, QDP_REGISTERS)
}

LOOP void apply_gates(const lanes *all, const qdp_round *round, amplitude *state) {
    rotor_lanes rotors[QDP_REGISTER_BITS];
    int count = load_rotors(all, round, 1, rotors);
    load_phases(all, round);
    uint32_t at[QDP_REGISTERS];
    for (uint32_t thread = 0; thread < threads_of(all); thread++) {
        find_registers(round, thread, at);
        if (round->terms) {
            vec_turns turns[QDP_REGISTERS];
            find_phases(all, round, thread, turns);
            for (int r = 0; r < QDP_REGISTERS; r++)
                state[at[r]] = product_of(state[at[r]], phase_of(turns[r]));
        }
        for (int bit = 0; bit < count; bit++) {
            rotor_turn turn = {.q = &rotors[bit], .at = at, .bit = bit};
            if (round->rotors[bit].controls) turn.active = active_registers(all, round->rotors[bit], thread);
            if (go_together(round, bit, count)) {
                apply_two_rotors(turn, state);
                bit++;
            } else {
                BY_FORM(round->rotors[bit].form, apply_rotor, turn, state);
            }
        }
    }
}

/* Adds to the sums of some terms, from the sum of the registers' values for each register parity. */
INLINE void add_to_terms(const lanes *all, const qdp_term *terms, int first, int end, uint32_t thread,
                         const vec *by_parity) {
    for (int i = first; i < end; i++) {
        vec sign = splat(qdp_is_odd(terms[i].parity & thread) ? -1 : 1);
        all->terms[i].sum = FMA(sign, by_parity[terms[i].register_parity], all->terms[i].sum);
    }
}

LOOP void put_terms(const lanes *all, const qdp_round *round) {
    const qdp_term *terms = terms_of(all, round);
    for (int i = 0; i < round->terms; i++)
        if (terms[i].tally >= 0)
            put_tally(all, terms[i].tally, signed_by_tile(all, terms[i].parity, all->terms[i].sum));
}

/* Adds Im <l, m|P|u, v> of one pair to the sums, for those of P = X, Y and Z that the form has. It starts
 * from zero, so that the pairs do not wait for each other. */
INLINE void add_slopes(qdp_rotor_form form, amplitude l, amplitude m, amplitude u, amplitude v, vec sums[3]) {
    vec zero = {0};
    if (form != QDP_ROTOR_ABOUT_Y) sums[QDP_AXIS_X] += plus_cross(plus_cross(zero, l, v), m, u);
    if (form != QDP_ROTOR_ABOUT_X)
        sums[QDP_AXIS_Y] += plus_dot(plus_dot(zero, (amplitude){-l.re, -l.im}, v), m, u);
    if (form == QDP_ROTOR_ANY || form == QDP_ROTOR_CONTROLLED)
        sums[QDP_AXIS_Z] += plus_cross(plus_cross(zero, l, u), v, m);
}

INLINE void undo_rotor(qdp_rotor_form form, rotor_turn turn, amplitude *state, amplitude *adjoint,
                       vec sums[3]) {
    vec zero = {0}, own[3] = {0};
    rotor_lanes q = *turn.q;
    for (int pair = 0; pair < PAIRS; pair++) {
        uint32_t r = pair_starts[turn.bit][pair], first = turn.at[r], second = turn.at[r | 1 << turn.bit];
        amplitude u = state[first], v = state[second];
        if (form == QDP_ROTOR_CONTROLLED) {
            vec_bits holds = -(turn.active >> r & 1);
            q = where(holds, *turn.q);
            u = (amplitude){choose(holds, u.re, zero), choose(holds, u.im, zero)};
            v = (amplitude){choose(holds, v.re, zero), choose(holds, v.im, zero)};
        }
        add_slopes(form, adjoint[first], adjoint[second], u, v, own);
        rotate(form, q, &state[first], &state[second]);
        rotate(form, q, &adjoint[first], &adjoint[second]);
    }
    for (int axis = QDP_AXIS_X; axis <= QDP_AXIS_Z; axis++) sums[axis] += own[axis];
}

INLINE void undo_pair(rotor_lanes q, amplitude *u, amplitude *l, int first, int second, vec sums[3]) {
    add_slopes(QDP_ROTOR_ANY, l[first], l[second], u[first], u[second], sums);
    rotate(QDP_ROTOR_ANY, q, &u[first], &u[second]);
    rotate(QDP_ROTOR_ANY, q, &l[first], &l[second]);
}

INLINE void undo_two_rotors(rotor_turn turn, amplitude *state, amplitude *adjoint, vec sums[2][3]) {
    vec own[2][3] = {0};
    for (int four = 0; four < 4; four++) {
        amplitude u[4], l[4];
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            u[k] = state[place_in_four(turn, four, k)];
            l[k] = adjoint[place_in_four(turn, four, k)];
        }
        undo_pair(turn.q[1], u, l, 0, 2, own[1]);
        undo_pair(turn.q[1], u, l, 1, 3, own[1]);
        undo_pair(turn.q[0], u, l, 0, 1, own[0]);
        undo_pair(turn.q[0], u, l, 2, 3, own[0]);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            state[place_in_four(turn, four, k)] = u[k];
            adjoint[place_in_four(turn, four, k)] = l[k];
        }
    }
    for (int axis = QDP_AXIS_X; axis <= QDP_AXIS_Z; axis++) {
        sums[0][axis] += own[0][axis];
        sums[1][axis] += own[1][axis];
    }
}

LOOP void undo_phases(const lanes *all, const qdp_round *round, uint32_t thread, const uint32_t *at,
                      amplitude *state, amplitude *adjoint) {
    if (round->has_term_tallies) {
        vec crosses[QDP_REGISTERS];
        for (int r = 0; r < QDP_REGISTERS; r++)
            crosses[r] = plus_cross((vec){0}, adjoint[at[r]], state[at[r]]);
        SPREAD(crosses, QDP_REGISTERS)
        add_to_terms(all, terms_of(all, round), 0, round->terms, thread, crosses);
    }
    vec_turns turns[QDP_REGISTERS];
    find_phases(all, round, thread, turns);
    for (int r = 0; r < QDP_REGISTERS; r++) {
        amplitude phase = phase_of(-turns[r]);
        state[at[r]] = product_of(state[at[r]], phase);
        adjoint[at[r]] = product_of(adjoint[at[r]], phase);
    }
}

LOOP void undo_gates(const lanes *all, const qdp_round *round, amplitude *state, amplitude *adjoint) {
    rotor_lanes inverses[QDP_REGISTER_BITS];
    vec sums[QDP_REGISTER_BITS][3] = {0};
    int count = load_rotors(all, round, -1, inverses);
    load_phases(all, round);
    uint32_t at[QDP_REGISTERS];
    for (uint32_t thread = 0; thread < threads_of(all); thread++) {
        find_registers(round, thread, at);
        for (int bit = count - 1; bit >= 0; bit--) {
            if (bit > 0 && go_together(round, bit - 1, count)) {
                bit--;
                undo_two_rotors((rotor_turn){.q = &inverses[bit], .at = at, .bit = bit}, state, adjoint,
                                &sums[bit]);
                continue;
            }
            rotor_turn turn = {.q = &inverses[bit], .at = at, .bit = bit};
            if (round->rotors[bit].controls) turn.active = active_registers(all, round->rotors[bit], thread);
            BY_FORM(round->rotors[bit].form, undo_rotor, turn, state, adjoint, sums[bit]);
        }
        if (round->terms) undo_phases(all, round, thread, at, state, adjoint);
    }
    for (int bit = 0; bit < count; bit++) {
        qdp_round_rotor rotor = round->rotors[bit];
        int first = rotor.form == QDP_ROTOR_ABOUT_Y ? QDP_AXIS_Y : QDP_AXIS_X;
        int last = rotor.form == QDP_ROTOR_ABOUT_X || rotor.form == QDP_ROTOR_ABOUT_Y ? first : QDP_AXIS_Z;
        for (int axis = first; axis <= last && rotor.tally >= 0; axis++)
            put_tally(all, rotor.tally + axis - first,
                      signed_by_tile(all, axis == QDP_AXIS_X ? 0 : rotor.swaps, sums[bit][axis]));
    }
    put_terms(all, round);
}

LOOP void read_strings(const lanes *all, const qdp_round *round, const amplitude *state) {
    const qdp_term *terms = terms_of(all, round);
    memset(all->terms, 0, round->terms * sizeof *all->terms);
    uint32_t at[QDP_REGISTERS];
    for (uint32_t thread = 0; thread < threads_of(all); thread++) {
        vec values[QDP_REGISTERS], zero = {0};
        find_registers(round, thread, at);
        if (round->ends[0]) {
            for (int r = 0; r < QDP_REGISTERS; r++) values[r] = plus_dot(zero, state[at[r]], state[at[r]]);
            SPREAD(values, QDP_REGISTERS)
            add_to_terms(all, terms, 0, round->ends[0], thread, values);
        }
        for (int group = 1; group < QDP_STRING_GROUPS; group++) {
            int bit = (group - 1) / 2, first = round->ends[group - 1], end = round->ends[group];
            if (first == end) continue;
            for (int pair = 0; pair < PAIRS; pair++) {
                amplitude u = state[at[pair_starts[bit][pair]]],
                          v = state[at[pair_starts[bit][pair]] ^ round->steps[bit]];
                values[pair] = 2 * (group % 2 ? plus_dot(zero, v, u) : plus_cross(zero, v, u));
            }
            SPREAD(values, PAIRS)
            add_to_terms(all, terms, first, end, thread, values);
        }
    }
    put_terms(all, round);
}

/* The signs of some strings in each register or pair, weighted by their gradients. */
INLINE void weigh_strings(const lanes *all, const qdp_term *terms, int first, int end, uint32_t thread,
                          vec *weights, int count) {
    memset(weights, 0, (size_t)count * sizeof *weights);
    for (int i = first; i < end; i++) {
        vec *weight = &weights[terms[i].register_parity];
        *weight = FMA(splat(qdp_is_odd(terms[i].parity & thread) ? -1 : 1), all->terms[i].value, *weight);
    }
    SPREAD(weights, count)
}

INLINE void add_scaled(amplitude *sum, vec weight, amplitude value) {
    *sum = (amplitude){FMA(weight, value.re, sum->re), FMA(weight, value.im, sum->im)};
}

LOOP void apply_strings(const lanes *all, const qdp_round *round, amplitude *state, amplitude *adjoint) {
    const qdp_term *terms = terms_of(all, round);
    const real *gradients = all->pass->string_gradients;
    for (int i = 0; i < round->terms; i++) {
        vec doubled; /* as a string has the state on both sides */
        for (int lane = 0; lane < LANES; lane++)
            doubled[lane] = 2 * gradients[all->rows[lane] * all->pass->strings + terms[i].place];
        all->terms[i].value = signed_by_tile(all, terms[i].parity, doubled);
    }
    uint32_t at[QDP_REGISTERS];
    for (uint32_t thread = 0; thread < threads_of(all); thread++) {
        vec weights[QDP_REGISTERS];
        find_registers(round, thread, at);
        if (round->ends[0]) {
            weigh_strings(all, terms, 0, round->ends[0], thread, weights, QDP_REGISTERS);
            for (int r = 0; r < QDP_REGISTERS; r++) add_scaled(&adjoint[at[r]], weights[r], state[at[r]]);
        }
        for (int group = 1; group < QDP_STRING_GROUPS; group++) {
            int bit = (group - 1) / 2, first = round->ends[group - 1], end = round->ends[group];
            if (first == end) continue;
            weigh_strings(all, terms, first, end, thread, weights, PAIRS);
            for (int pair = 0; pair < PAIRS; pair++) {
                uint32_t low = at[pair_starts[bit][pair]], high = low ^ round->steps[bit];
                amplitude u = state[low], v = state[high];
                add_scaled(&adjoint[low], weights[pair], group % 2 ? v : (amplitude){-v.im, v.re});
                add_scaled(&adjoint[high], weights[pair], group % 2 ? u : (amplitude){u.im, -u.re});
            }
        }
    }
}

#endif
