/* OpenQASM spells a Pauli rotation as G, a rotation about P, and the inverse of G, where G is a Clifford
 * gate. That is one rotation about G' P G, with G' the inverse. This finds it where G is CX, H or RX(+-pi/2),
 * from the inside out. */
#include "circuits/builder.h"

static bool is_one_bit(uint64_t mask) { return mask && !(mask & (mask - 1)); }

static bool is_cx(const qdp_circuit_gate *gate) {
    return gate->kind == QDP_CIRCUIT_PAULI && !gate->z && is_one_bit(gate->controls);
}

static bool is_turn(const qdp_builder *builder, const qdp_circuit_gate *gate, uint64_t x, uint64_t z,
                    double angle) {
    return gate->kind == QDP_CIRCUIT_ROTATION && !gate->controls && is_one_bit(x) && gate->x == x &&
           gate->z == z && qdp_builder_equals(builder, gate->angle, angle);
}

/* H is two gates: Z, and RY(pi/2). */
static bool is_hadamard(const qdp_builder *builder, const qdp_circuit_gate *pair, uint64_t bit) {
    return pair[0].kind == QDP_CIRCUIT_PAULI && !pair[0].x && pair[0].z == bit && !pair[0].controls &&
           is_turn(builder, &pair[1], bit, bit, QDP_PI / 2);
}

static bool is_free_rotation(const qdp_circuit_gate *gate, uint64_t qubits) {
    return gate->kind == QDP_CIRCUIT_ROTATION && !(gate->controls & qubits);
}

/* Each of these three turns the rotation's axis, and says whether that changes its sign. */

static bool pass_cx(qdp_circuit_gate *rotation, uint64_t control, uint64_t target) {
    bool x_control = rotation->x & control, z_control = rotation->z & control;
    bool x_target = rotation->x & target, z_target = rotation->z & target;
    if (x_control) rotation->x ^= target;
    if (z_target) rotation->z ^= control;
    return x_control && z_target && x_target == z_control;
}

static bool pass_hadamard(qdp_circuit_gate *rotation, uint64_t bit) {
    uint64_t differs = (rotation->x ^ rotation->z) & bit;
    rotation->x ^= differs;
    rotation->z ^= differs;
    return rotation->x & rotation->z & bit;
}

/* RX(pi/2) takes Z to Y, and Y to -Z. */
static bool pass_quarter_turn(qdp_circuit_gate *rotation, uint64_t bit, bool is_positive) {
    if (!(rotation->z & bit)) return false;
    bool was_y = rotation->x & bit;
    rotation->x ^= bit;
    return was_y == is_positive;
}

/* If the `count` gates end in such a sandwich, turns its rotation and gives the gates on each side of it. */
static size_t fold_end(const qdp_builder *builder, size_t count, bool *negates) {
    if (count < 3) return 0;
    qdp_circuit_gate *last = &builder->gates[count - 1], *middle = last - 1, *first = last - 2;
    uint64_t bit = last->x;
    if (is_cx(last) && is_cx(first) && first->x == bit && first->controls == last->controls &&
        is_free_rotation(middle, bit | last->controls)) {
        *negates = pass_cx(middle, last->controls, bit);
        return 1;
    }
    for (int sign = -1; sign <= 1; sign += 2) {
        if (is_turn(builder, first, bit, 0, sign * QDP_PI / 2) &&
            is_turn(builder, last, bit, 0, -sign * QDP_PI / 2) && is_free_rotation(middle, bit)) {
            *negates = pass_quarter_turn(middle, bit, sign > 0);
            return 1;
        }
    }
    if (count >= 5 && is_hadamard(builder, last - 1, bit) && is_hadamard(builder, last - 4, bit) &&
        is_free_rotation(last - 2, bit)) {
        *negates = pass_hadamard(last - 2, bit);
        return 2;
    }
    return 0;
}

qdp_status qdp_builder_fold(qdp_builder *builder, qdp_error *err) {
    qdp_circuit_gate *gates = builder->gates;
    size_t kept = 0;
    for (size_t i = 0; i < builder->gate_count; i++) {
        gates[kept++] = gates[i];
        bool negates = false;
        size_t side = fold_end(builder, kept, &negates);
        if (side == 0) continue;
        qdp_circuit_gate rotation = gates[kept - 1 - side];
        if (negates) QDP_TRY(qdp_builder_scale(builder, -1, rotation.angle, &rotation.angle, err));
        kept -= 2 * side;
        gates[kept - 1] = rotation;
    }
    builder->gate_count = kept;
    return QDP_OK;
}
