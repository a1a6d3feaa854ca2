/* Reduces each gate to what a frame takes, and each of a read-out's strings to an action. */
#include "circuits/circuit.h"
#include "circuits/program/commute.h"
#include "circuits/program/frame.h"
#include "circuits/readout.h"

_Static_assert((int)QDP_CIRCUIT_MAX_QUBITS <= (int)QDP_MOST_INDEX_BITS,
               "a circuit's indices must fit the tables");

/* A phase with so many controls is still written as a sum of parities, of which it has 2^controls. */
enum { MOST_EXPANDED_CONTROLS = 3 };

static qdp_angle constant(double radians) { return (qdp_angle){.node = -1, .scale = radians}; }

static qdp_angle scaled(qdp_angle angle, double factor) {
    angle.scale *= factor;
    return angle;
}

static qdp_axis axis_of(bool x, bool z) { return !x ? QDP_AXIS_Z : z ? QDP_AXIS_Y : QDP_AXIS_X; }

/* A control's bit is (1 - Z) / 2. The terms on single qubits come first, to join the rotors that wait there.
 */
static bool expand_phase(qdp_frame *frame, uint64_t qubits, uint64_t controls, qdp_angle angle) {
    angle = scaled(angle, ldexp(1, -__builtin_popcountll(controls)));
    for (int singles = 1; singles >= 0; singles--) {
        uint64_t subset = 0;
        do {
            bool is_single = __builtin_popcountll(qubits | subset) == 1;
            if (is_single == singles &&
                !qdp_frame_phase(frame, qubits | subset, scaled(angle, qdp_is_odd(subset) ? -1 : 1)))
                return false;
            subset = (subset - controls) & controls;
        } while (subset);
    }
    return true;
}

/* Makes the lowest of the qubits their parity, or undoes that. */
static bool gather_parity(qdp_frame *frame, uint64_t qubits) {
    for (uint64_t rest = qubits & (qubits - 1); rest; rest &= rest - 1)
        if (!qdp_frame_cnot(frame, qdp_lowest_bit(rest), qdp_lowest_bit(qubits))) return false;
    return true;
}

/* qdp_frame_phase, where the controls are all 1. */
static bool add_phase(qdp_frame *frame, uint64_t qubits, uint64_t controls, qdp_angle angle) {
    while (__builtin_popcountll(controls) > MOST_EXPANDED_CONTROLS) {
        if (qubits)
            return gather_parity(frame, qubits) &&
                   qdp_frame_rotate(frame, qdp_lowest_bit(qubits), controls, QDP_AXIS_Z, angle) &&
                   gather_parity(frame, qubits);
        int qubit = qdp_lowest_bit(controls);
        controls &= controls - 1;
        angle = scaled(angle, 0.5);
        if (!qdp_frame_rotate(frame, qubit, controls, QDP_AXIS_Z, scaled(angle, -1))) return false;
    }
    return expand_phase(frame, qubits, controls, angle);
}

/* Turns each X and Y of a gate into Z, or with a direction of -1 back. */
static bool change_basis(qdp_frame *frame, const qdp_circuit_gate *gate, double direction) {
    for (uint64_t rest = gate->x; rest; rest &= rest - 1) {
        int qubit = qdp_lowest_bit(rest);
        bool is_y = gate->z >> qubit & 1;
        qdp_angle quarter = constant((is_y ? direction : -direction) * QDP_PI / 2);
        if (!qdp_frame_rotate(frame, qubit, 0, is_y ? QDP_AXIS_X : QDP_AXIS_Y, quarter)) return false;
    }
    return true;
}

static bool add_rotation(qdp_frame *frame, const qdp_circuit_gate *gate, qdp_angle angle) {
    uint64_t qubits = gate->x | gate->z;
    if (gate->x && !(qubits & (qubits - 1)))
        return qdp_frame_rotate(frame, qdp_lowest_bit(qubits), gate->controls, axis_of(true, gate->z), angle);
    return change_basis(frame, gate, 1) && add_phase(frame, qubits, gate->controls, angle) &&
           change_basis(frame, gate, -1);
}

static bool add_pauli(qdp_frame *frame, const qdp_circuit_gate *gate) {
    int qubit = qdp_lowest_bit(gate->x | gate->z), controls = __builtin_popcountll(gate->controls);
    if (!gate->x) return add_phase(frame, 0, gate->controls | gate->z, constant(-2 * QDP_PI));
    if (controls == 0 && !gate->z) return qdp_frame_not(frame, qubit);
    if (controls != 1) /* P is i exp(-i pi P / 2) */
        return qdp_frame_rotate(frame, qubit, gate->controls, axis_of(true, gate->z), constant(QDP_PI)) &&
               add_phase(frame, 0, gate->controls, constant(-QDP_PI));
    /* Y is X between quarter turns about Z. */
    return (!gate->z || qdp_frame_phase(frame, gate->z, constant(-QDP_PI / 2))) &&
           qdp_frame_cnot(frame, qdp_lowest_bit(gate->controls), qubit) &&
           (!gate->z || qdp_frame_phase(frame, gate->z, constant(QDP_PI / 2)));
}

/* Its nodes, weights and gates are numbered after those of the circuit before. */
static bool add_circuit(qdp_frame *frame, const qdp_circuit *circuit, int32_t first_origin) {
    qdp_draft *draft = frame->draft;
    qdp_program *program = draft->program;
    int32_t first_node = (int32_t)draft->raw_nodes.count;
    for (size_t i = 0; i < circuit->node_count; i++) {
        qdp_node node = circuit->nodes[i];
        if (node.op == QDP_NODE_WEIGHT) node.a += program->weights;
        if (!qdp_node_is_leaf(node.op)) node.a += first_node, node.b += first_node;
        if (!QDP_APPEND(draft->raw_nodes, node)) return false;
    }
    program->weights += circuit->weights;
    if (circuit->features > program->features) program->features = circuit->features;

    for (size_t i = 0; i < circuit->gate_count; i++) {
        const qdp_circuit_gate *gate = &circuit->gates[i];
        if (gate->kind == QDP_CIRCUIT_PAULI) {
            if (!add_pauli(frame, gate)) return false;
            continue;
        }
        const qdp_node *node = &circuit->nodes[gate->angle];
        qdp_angle angle = {first_node + gate->angle, first_origin + gate->origin, 1};
        if (node->op == QDP_NODE_CONSTANT && isfinite(node->constant)) angle = constant(node->constant);
        if (!add_rotation(frame, gate, angle)) return false;
    }
    return true;
}

/* With u = conj(psi[b ^ flip]) psi[b], a string's value is the sum over b of its sign times Re u, or times Im
 * u if it has an odd count of Y. The power of i that the Ys bring goes into the sign. */
static bool add_string(qdp_draft *draft, const qdp_readout *readout, int32_t number) {
    const qdp_program_spec *spec = &draft->program->spec;
    qdp_pauli_string string = readout->strings[number];
    qdp_action action = {QDP_ACTION_STRING, .chain = {-1, -1}, .place = number, .tallies = !spec->is_backward,
                         .targets = {number}};
    for (int32_t i = 0; i < string.factor_count; i++) {
        qdp_pauli_factor factor = readout->factors[string.first_factor + i];
        uint64_t bit = qdp_bit(qdp_bit_of_qubit(spec->qubits, spec->reversed, factor.qubit));
        if (factor.pauli & QDP_PAULI_X) action.flip |= bit;
        if (factor.pauli & QDP_PAULI_Z) action.parity |= bit;
    }
    int ys = __builtin_popcountll(action.flip & action.parity) % 4;
    if (ys == 1 || ys == 2) action.parity |= QDP_PARITY_ONE;
    return QDP_APPEND(draft->actions, action);
}

/* A qubit whose X or Y is read alone gets a probe, which serves all of its single Paulis. */
static bool add_strings(qdp_draft *draft, const qdp_readout *readout) {
    const qdp_program_spec *spec = &draft->program->spec;
    bool may_probe = spec->shape.has_probes && !spec->is_backward;
    uint64_t probed = 0;
    qdp_action probes[QDP_MOST_INDEX_BITS];
    for (size_t i = 0; may_probe && i < readout->string_count; i++) {
        if (readout->strings[i].factor_count != 1) continue;
        qdp_pauli_factor factor = readout->factors[readout->strings[i].first_factor];
        uint64_t bit = qdp_bit(qdp_bit_of_qubit(spec->qubits, spec->reversed, factor.qubit));
        if (factor.pauli & QDP_PAULI_X) probed |= qdp_bit(factor.qubit);
        probes[factor.qubit] =
            (qdp_action){QDP_ACTION_PROBE, bit, bit, .tallies = 3, .targets = {-1, -1, -1}};
    }
    for (int32_t i = 0; i < (int32_t)readout->string_count; i++) {
        qdp_pauli_string string = readout->strings[i];
        bool is_single = string.factor_count == 1;
        qdp_pauli_factor only = is_single ? readout->factors[string.first_factor] : (qdp_pauli_factor){0};
        if (is_single && probed >> only.qubit & 1)
            probes[only.qubit].targets[axis_of(only.pauli & QDP_PAULI_X, only.pauli & QDP_PAULI_Z)] = i;
        else if (!add_string(draft, readout, i))
            return false;
    }
    for (; probed; probed &= probed - 1)
        if (!QDP_APPEND(draft->actions, probes[qdp_lowest_bit(probed)])) return false;
    return true;
}

/* A gate that commutes with the strings, and with the later gates that are kept, changes no value and no
 * gradient. The global phase is one. */
static void drop_unseen_gates(qdp_draft *draft) {
    qdp_obstacles later = {0};
    for (size_t i = draft->actions.count; i-- > 0;) {
        qdp_action *action = &draft->actions.items[i];
        if (i < draft->gate_actions && qdp_may_overtake(draft, &later, action))
            action->kind = QDP_ACTION_NONE;
        else
            qdp_obstacles_add(draft, &later, action);
    }
}

bool qdp_draft_lower(qdp_draft *draft) {
    const qdp_program_spec *spec = &draft->program->spec;
    qdp_frame frame;
    qdp_frame_begin(&frame, draft);
    int32_t origins = 0;
    for (int i = 0; i < QDP_PROGRAM_CIRCUITS; i++) {
        if (!spec->circuits[i]) continue;
        if (!add_circuit(&frame, spec->circuits[i], origins)) return false;
        origins += (int32_t)spec->circuits[i]->origin_count;
    }
    if (!qdp_frame_end(&frame)) return false;
    draft->program->strings = spec->readout ? (int32_t)spec->readout->string_count : 0;
    if (!spec->readout) return true;
    if (!add_strings(draft, spec->readout)) return false;
    drop_unseen_gates(draft);
    return true;
}
