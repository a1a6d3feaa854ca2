/* Adding nodes and gates, within the limits. Expressions are simplified only where no rounding changes. */
#include "circuits/builder.h"

#include "base/alloc.h"

enum { MAX_STEPS = 1 << 26, MAX_GATES_MADE = 2 * QDP_CIRCUIT_MAX_GATES };

void qdp_builder_clear(qdp_builder *builder) {
    free(builder->nodes);
    free(builder->gates);
    qdp_lookup_clear(&builder->lookup);
    *builder = (qdp_builder){.cost = builder->cost};
}

qdp_status qdp_builder_spend(qdp_builder *builder, size_t steps, qdp_error *err) {
    builder->cost->steps += steps;
    if (builder->cost->steps <= MAX_STEPS) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA, "the circuit expands past the limit of %d steps", MAX_STEPS);
}

static qdp_status share(qdp_builder *builder, qdp_node wanted, int32_t *node, qdp_error *err) {
    uint64_t key[3] = {wanted.op, (uint64_t)wanted.a << 32 | (uint32_t)wanted.b};
    memcpy(&key[2], &wanted.constant, sizeof key[2]);
    uint32_t hash = qdp_lookup_hash(key, sizeof key);
    size_t probes = 0;
    while ((*node = qdp_lookup_next(&builder->lookup, hash, &probes)) >= 0) {
        const qdp_node *old = &builder->nodes[*node];
        if (old->op == wanted.op && old->a == wanted.a && old->b == wanted.b &&
            old->constant == wanted.constant)
            return qdp_builder_spend(builder, probes, err);
    }
    QDP_TRY(qdp_builder_spend(builder, probes, err));
    if (++builder->cost->nodes > QDP_CIRCUIT_MAX_NODES)
        return qdp_fail(err, QDP_ERR_DATA, "the circuit's angles expand past the limit of %d operations",
                        QDP_CIRCUIT_MAX_NODES);
    if (!qdp_grow(&builder->nodes, &builder->node_capacity, builder->node_count + 1, sizeof wanted))
        return qdp_fail_alloc(err, (builder->node_count + 1) * sizeof wanted);
    *node = (int32_t)builder->node_count++;
    builder->nodes[*node] = wanted;
    return qdp_lookup_add(&builder->lookup, hash, *node, err);
}

qdp_status qdp_builder_constant(qdp_builder *builder, double value, int32_t *node, qdp_error *err) {
    if (!isfinite(value)) return qdp_fail(err, QDP_ERR_DATA, "a constant is not finite: NaN or infinite");
    return share(builder, (qdp_node){.op = QDP_NODE_CONSTANT, .constant = value}, node, err);
}

qdp_status qdp_builder_feature(qdp_builder *builder, int32_t number, int32_t *node, qdp_error *err) {
    return share(builder, (qdp_node){.op = QDP_NODE_FEATURE, .a = number}, node, err);
}

static bool is_power_of_two(double value) {
    int exponent;
    return fabs(frexp(value, &exponent)) == 0.5 && abs(exponent) < 64;
}

/* A constant factor is always the first operand. */
qdp_status qdp_builder_scale(qdp_builder *builder, double factor, int32_t a, int32_t *node, qdp_error *err) {
    qdp_node operand = builder->nodes[a];
    if (operand.op == QDP_NODE_CONSTANT)
        return qdp_builder_constant(builder, factor * operand.constant, node, err);
    if (operand.op == QDP_NODE_MULTIPLY && qdp_builder_is_constant(builder, operand.a)) {
        double inner = builder->nodes[operand.a].constant;
        if ((is_power_of_two(factor) || is_power_of_two(inner)) && isnormal(factor * inner)) {
            factor *= inner;
            a = operand.b;
        }
    }
    *node = a;
    if (factor == 1) return QDP_OK;
    int32_t constant;
    QDP_TRY(qdp_builder_constant(builder, factor, &constant, err));
    return share(builder, (qdp_node){.op = QDP_NODE_MULTIPLY, .a = constant, .b = a}, node, err);
}

qdp_status qdp_builder_operate(qdp_builder *builder, qdp_node_op op, int32_t a, int32_t b, int32_t *node,
                               qdp_error *err) {
    qdp_node first = builder->nodes[a], second = builder->nodes[b];
    bool first_is_constant = first.op == QDP_NODE_CONSTANT,
         second_is_constant = second.op == QDP_NODE_CONSTANT;
    if (first_is_constant && second_is_constant)
        return qdp_builder_constant(builder, qdp_node_value(op, first.constant, second.constant), node, err);
    if (op == QDP_NODE_MULTIPLY && first_is_constant)
        return qdp_builder_scale(builder, first.constant, b, node, err);
    if (op == QDP_NODE_MULTIPLY && second_is_constant)
        return qdp_builder_scale(builder, second.constant, a, node, err);
    if (op == QDP_NODE_DIVIDE && second_is_constant && is_power_of_two(second.constant))
        return qdp_builder_scale(builder, 1 / second.constant, a, node, err);

    bool is_sum = op == QDP_NODE_ADD || op == QDP_NODE_SUBTRACT;
    if ((is_sum && qdp_builder_equals(builder, b, 0)) ||
        (op == QDP_NODE_POWER && qdp_builder_equals(builder, b, 1)))
        return qdp_builder_scale(builder, 1, a, node, err);
    if (is_sum && qdp_builder_equals(builder, a, 0))
        return qdp_builder_scale(builder, op == QDP_NODE_ADD ? 1 : -1, b, node, err);

    qdp_node wanted = {.op = op, .a = a, .b = b};
    /* This is how OpenQASM, which has no abs, spells it. */
    if (op == QDP_NODE_SQRT && first.op == QDP_NODE_POWER && qdp_builder_equals(builder, first.b, 2))
        wanted = (qdp_node){.op = QDP_NODE_ABS, .a = first.a, .b = first.a};
    if ((op == QDP_NODE_ADD || op == QDP_NODE_MULTIPLY) && a > b)
        wanted = (qdp_node){.op = op, .a = b, .b = a};
    return share(builder, wanted, node, err);
}

qdp_status qdp_builder_add(qdp_builder *builder, qdp_circuit_gate gate, qdp_error *err) {
    QDP_TRY(qdp_builder_spend(builder, 1, err));
    if (gate.kind == QDP_CIRCUIT_ROTATION && qdp_builder_equals(builder, gate.angle, 0)) return QDP_OK;
    if (builder->gate_count == QDP_CIRCUIT_MAX_GATES || ++builder->cost->gates > MAX_GATES_MADE)
        return qdp_fail(err, QDP_ERR_DATA, "the circuit expands past the limit of %d gates",
                        QDP_CIRCUIT_MAX_GATES);
    if (!qdp_grow(&builder->gates, &builder->gate_capacity, builder->gate_count + 1, sizeof gate))
        return qdp_fail_alloc(err, (builder->gate_count + 1) * sizeof gate);
    builder->gates[builder->gate_count++] = gate;
    return QDP_OK;
}

static uint64_t move_mask(uint64_t mask, const int *qubits) {
    uint64_t moved = 0;
    for (; mask; mask &= mask - 1) moved |= UINT64_C(1) << qubits[__builtin_ctzll(mask)];
    return moved;
}

qdp_status qdp_builder_expand(qdp_builder *builder, const qdp_builder *definition, const int32_t *parameters,
                              const int *qubits, qdp_error *err) {
    QDP_TRY(qdp_builder_spend(builder, definition->node_count, err));
    int32_t *copies = qdp_calloc(definition->node_count, sizeof *copies);
    if (!copies) return qdp_fail_alloc(err, definition->node_count * sizeof *copies);
    qdp_status rc = QDP_OK;
    for (size_t i = 0; !rc && i < definition->node_count; i++) {
        qdp_node node = definition->nodes[i];
        if (node.op == QDP_NODE_FEATURE)
            copies[i] = parameters[node.a];
        else if (node.op == QDP_NODE_CONSTANT)
            rc = qdp_builder_constant(builder, node.constant, &copies[i], err);
        else
            rc = qdp_builder_operate(builder, node.op, copies[node.a], copies[node.b], &copies[i], err);
    }
    for (size_t i = 0; !rc && i < definition->gate_count; i++) {
        qdp_circuit_gate gate = definition->gates[i];
        gate.x = move_mask(gate.x, qubits);
        gate.z = move_mask(gate.z, qubits);
        gate.controls = move_mask(gate.controls, qubits);
        if (gate.kind == QDP_CIRCUIT_ROTATION) gate.angle = copies[gate.angle];
        rc = qdp_builder_add(builder, gate, err);
    }
    free(copies);
    return rc;
}
