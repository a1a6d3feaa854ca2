/* Interprets a pass's rounds, forwards and backwards. All the threads of a block make each call together. */
#pragma once

#include <cstddef>
#include <type_traits>

#include "backends/cuda/kernels/circuit_tile.cuh"

static_assert(sizeof(qdp_round) % 16 == 0 && sizeof(qdp_term) == 16 && sizeof(qdp_round_rotor) == 16);

/* The fields of a qdp_round from `steps` on that are the same for all threads. */
struct RoundHead {
    uint16_t steps[QDP_REGISTER_BITS];
    int32_t first_term;
    uint16_t terms, has_term_tallies;
};
static_assert(offsetof(qdp_round, low) - offsetof(qdp_round, steps) == sizeof(RoundHead));

struct GroupEnds {
    uint16_t of[QDP_REGISTERS];
};

template <qdp_rotor_form FORM> using Form = std::integral_constant<qdp_rotor_form, FORM>;

template <int BIT = 0, typename Visit> __device__ inline void for_each_bit(Visit visit) {
    visit(std::integral_constant<int, BIT>{});
    if constexpr (BIT + 1 < QDP_REGISTER_BITS) for_each_bit<BIT + 1>(visit);
}

template <typename Complex> struct Round {
    using Real = RealOf<Complex>;
    using Turn = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
    using Registers = Complex[QDP_REGISTERS];

    const Thread<Complex> &thread;
    const qdp_round *round;
    RoundHead head;
    Seating<Complex> seating;

    __device__ Round(const Thread<Complex> &owner, int number)
        : thread(owner), round(owner.pass.tables.rounds + number), head(fetch<RoundHead>(round->steps)),
          seating(owner, round, head.steps) {}

    __device__ qdp_term term(int number) const {
        return fetch<qdp_term>(thread.pass.tables.terms + head.first_term + number);
    }

    /* Calls visit(r, the phase of register r). */
    template <typename Visit> __device__ void for_each_phase(Visit visit) const {
        GroupEnds ends = fetch<GroupEnds>(round->ends);
        Turn turns[QDP_REGISTERS] = {Turn{qdp_round_shift(head.first_term)} << (8 * sizeof(Turn) - 32)};
        uint32_t next = head.first_term;
#pragma unroll
        for (int group = 0; group < QDP_REGISTERS; group++) {
            uint32_t end = head.first_term + ends.of[group];
            if (next == end) continue;
            Turn negated = 0;
#pragma unroll 1
            do {
                uint2 parity_and_place =
                    __ldg(reinterpret_cast<const uint2 *>(thread.pass.tables.terms + next));
                Turn turn = __ldg(reinterpret_cast<const Turn *>(thread.entry(parity_and_place.y)));
                turns[group] += turn;
                negated += turn * thread.is_odd(parity_and_place.x);
            } while (++next != end);
            turns[group] -= 2 * negated;
        }
        spread_turns(turns);
#pragma unroll
        for (int r = 0; r < QDP_REGISTERS; r++) visit(r, phase_of(turns[r]));
    }

    /* If there is a rotor on the bit, calls visit(its form as a type, its item, its matrix, the registers
     * where its controls hold). */
    template <typename Visit> __device__ void with_rotor(int bit, Visit visit) const {
        auto rotor = fetch<qdp_round_rotor>(round->rotors + bit);
        if (rotor.place < 0) return;
        auto q = fetch<Rotor<Real>>(thread.entry(rotor.place));
        if (thread.is_odd(rotor.swaps)) q.y = -q.y, q.z = -q.z;
        uint32_t active = ~0U;
        if (rotor.form == QDP_ROTOR_ANY) return visit(Form<QDP_ROTOR_ANY>{}, rotor, q, active);
        if (rotor.form == QDP_ROTOR_ABOUT_Y) return visit(Form<QDP_ROTOR_ABOUT_Y>{}, rotor, q, active);
        if (rotor.form == QDP_ROTOR_ABOUT_X) return visit(Form<QDP_ROTOR_ABOUT_X>{}, rotor, q, active);
        const qdp_control *controls = thread.pass.tables.controls + rotor.first_control;
#pragma unroll 1
        for (uint32_t k = 0; k < rotor.controls; k++)
            active &= thread.is_odd(controls[k].parity) ? ~controls[k].pattern : controls[k].pattern;
        visit(Form<QDP_ROTOR_CONTROLLED>{}, rotor, q, active);
    }

    __device__ void apply_gates(Registers &state) const {
        if (head.terms) for_each_phase([&](int r, Complex phase) { state[r] = times(state[r], phase); });
        for_each_bit([&](auto bit) {
            with_rotor(bit.value, [&](auto form, qdp_round_rotor, Rotor<Real> q, uint32_t active) {
                rotate<decltype(bit)::value, decltype(form)::value>(state, q, active);
            });
        });
    }

    /* From sums along X, Y and Z in the registers' own sense of |0> and |1>. */
    template <qdp_rotor_form FORM> __device__ void tally_axes(qdp_round_rotor rotor, Real (&sums)[3]) const {
        if (thread.is_odd(rotor.swaps)) sums[1] = -sums[1], sums[2] = -sums[2];
        if constexpr (FORM == QDP_ROTOR_ABOUT_X || FORM == QDP_ROTOR_ABOUT_Y)
            thread.add_to_tally(rotor.tally, sums[FORM == QDP_ROTOR_ABOUT_Y]);
        else
            thread.add_to_tallies(rotor.tally, sums);
    }

    /* Fills the tallies of some terms with the signed sums of these values. */
    template <int COUNT> __device__ void sum_terms(const Real (&values)[COUNT], int first, int end) const {
#pragma unroll 1
        for (int number = first; number < end; number++) {
            qdp_term item = term(number);
            if (item.tally < 0) continue;
            Real sum = signed_sum(values, item.register_parity);
            thread.add_to_tally(item.tally, thread.is_odd(item.parity) ? -sum : sum);
        }
    }

    __device__ void undo_gates(Registers &state, Registers &adjoint) const {
        for_each_bit([&](auto from_last) {
            constexpr int BIT = QDP_REGISTER_BITS - 1 - decltype(from_last)::value;
            with_rotor(BIT, [&](auto form, qdp_round_rotor rotor, Rotor<Real> q, uint32_t active) {
                constexpr qdp_rotor_form FORM = decltype(form)::value;
                if (rotor.tally >= 0) {
                    Real sums[3] = {};
                    add_torque<BIT, FORM>(adjoint, state, active, sums);
                    tally_axes<FORM>(rotor, sums);
                }
                rotate<BIT, FORM>(state, q.inverse(), active);
                rotate<BIT, FORM>(adjoint, q.inverse(), active);
            });
        });
        if (head.has_term_tallies) {
            Real crosses[QDP_REGISTERS];
#pragma unroll
            for (int r = 0; r < QDP_REGISTERS; r++) crosses[r] = plus_cross(0, adjoint[r], state[r]);
            sum_terms(crosses, 0, head.terms);
        }
        if (!head.terms) return;
        for_each_phase([&](int r, Complex phase) {
            state[r] = times(state[r], {phase.x, -phase.y});
            adjoint[r] = times(adjoint[r], {phase.x, -phase.y});
        });
    }

    /* Calls visit(bit, whether the count of Y is odd, first, end) for each group of strings that flip a bit.
     */
    template <typename Visit>
    __device__ void for_each_flipping_group(const GroupEnds &ends, Visit visit) const {
        for_each_bit([&](auto bit) {
            constexpr int GROUP = 1 + 2 * decltype(bit)::value;
            if (ends.of[GROUP - 1] < ends.of[GROUP]) visit(bit, false, ends.of[GROUP - 1], ends.of[GROUP]);
            if (ends.of[GROUP] < ends.of[GROUP + 1]) visit(bit, true, ends.of[GROUP], ends.of[GROUP + 1]);
        });
    }

    __device__ void read_strings(const Registers &state) const {
        for_each_bit([&](auto bit) {
            auto item = fetch<qdp_round_rotor>(round->rotors + bit.value);
            if (item.place < 0) return;
            Real sums[3];
            probe<decltype(bit)::value>(state, sums);
            tally_axes<QDP_ROTOR_ANY>(item, sums);
        });
        if (!head.terms) return;
        GroupEnds ends = fetch<GroupEnds>(round->ends);
        if (ends.of[0]) {
            Real squares[QDP_REGISTERS];
#pragma unroll
            for (int r = 0; r < QDP_REGISTERS; r++) squares[r] = plus_dot(0, state[r], state[r]);
            sum_terms(squares, 0, ends.of[0]);
        }
        for_each_flipping_group(ends, [&](auto bit, bool is_odd, int first, int end) {
            Real products[QDP_REGISTERS / 2];
#pragma unroll
            for (int pair = 0; pair < QDP_REGISTERS / 2; pair++) {
                Complex u = state[pair_start(pair, bit.value)],
                        v = state[pair_start(pair, bit.value) | 1 << bit.value];
                products[pair] = 2 * (is_odd ? plus_cross(0, v, u) : plus_dot(0, v, u));
            }
            sum_terms(products, first, end);
        });
    }

    /* The strings' signs, weighted by their gradients. It is doubled, as a string has the state on both
     * sides. */
    template <int COUNT> __device__ void weigh_strings(Real (&weights)[COUNT], int first, int end) const {
        const Real *gradients =
            static_cast<const Real *>(thread.pass.string_gradients) + thread.row * thread.pass.strings;
#pragma unroll 1
        for (int number = first; number < end; number++) {
            qdp_term item = term(number);
            signed_add(weights, gradients[item.place] * (thread.is_odd(item.parity) ? -2 : 2),
                       item.register_parity);
        }
    }

    __device__ void apply_strings(const Registers &state, Registers &adjoint) const {
        auto add = [&](int r, Real weight, Complex value) {
            adjoint[r] = {fma(weight, value.x, adjoint[r].x), fma(weight, value.y, adjoint[r].y)};
        };
        GroupEnds ends = fetch<GroupEnds>(round->ends);
        if (ends.of[0]) {
            Real weights[QDP_REGISTERS] = {};
            weigh_strings(weights, 0, ends.of[0]);
#pragma unroll
            for (int r = 0; r < QDP_REGISTERS; r++) add(r, weights[r], state[r]);
        }
        for_each_flipping_group(ends, [&](auto bit, bool is_odd, int first, int end) {
            Real weights[QDP_REGISTERS / 2] = {};
            weigh_strings(weights, first, end);
#pragma unroll
            for (int pair = 0; pair < QDP_REGISTERS / 2; pair++) {
                int r = pair_start(pair, bit.value), partner = r | 1 << bit.value;
                Complex u = state[r], v = state[partner];
                add(r, weights[pair], is_odd ? Complex{-v.y, v.x} : v);
                add(partner, weights[pair], is_odd ? Complex{u.y, -u.x} : u);
            }
        });
    }
};

/* Loads the states before the pass, and leaves those after its gates in the tiles. */
template <typename Complex> __device__ inline void run_gates(const Thread<Complex> &thread, char *tiles) {
    const qdp_pass_work &pass = thread.pass;
    if (pass.gate_rounds) thread.fetch_entries();
    if (pass.state_in) {
        thread.load(pass.earlier_map, pass.state_in, tiles);
        __syncthreads();
    }
#pragma unroll 1
    for (int number = 0; number < pass.gate_rounds; number++) {
        Round<Complex> round(thread, number);
        Complex state[QDP_REGISTERS];
        if (number || pass.state_in) {
            round.seating.take(tiles, state);
        } else {
            uint32_t ground = thread.tile == pass.ground_tile
                                  ? (thread.team_place ^ pass.ground_place) * sizeof(Complex)
                                  : ~0U;
            for_each_register(round.seating.first, round.seating.steps, [&](int r, uint32_t at) {
                state[r] = {static_cast<RealOf<Complex>>(at == ground), 0};
            });
        }
        if (number == 0 && pass.starts) {
            Complex gain = thread.gain();
#pragma unroll
            for (Complex &amplitude : state) amplitude = times(amplitude, gain);
        }
        bool may_be_empty = !pass.state_in && (number < 2 || thread.tile != pass.ground_tile);
        if (!may_be_empty || warp_has_amplitudes(state)) round.apply_gates(state);
        round.seating.put(state, tiles);
        thread.sync_team();
    }
}
