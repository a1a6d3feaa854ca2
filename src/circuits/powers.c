/* Inverses and powers of the last gates of a builder. A power that is not whole is that of each eigenvalue,
 * with its argument in (-pi, pi]. */
#include "circuits/builder.h"

qdp_status qdp_builder_invert(qdp_builder *builder, size_t first, qdp_error *err) {
    qdp_circuit_gate *gates = builder->gates;
    size_t end = builder->gate_count;
    QDP_TRY(qdp_builder_spend(builder, end - first, err));
    for (size_t i = first; i < end; i++)
        if (gates[i].kind == QDP_CIRCUIT_ROTATION)
            QDP_TRY(qdp_builder_scale(builder, -1, gates[i].angle, &gates[i].angle, err));
    for (; first + 1 < end; first++, end--) {
        qdp_circuit_gate early = gates[first];
        gates[first] = gates[end - 1];
        gates[end - 1] = early;
    }
    return QDP_OK;
}

static qdp_status repeat(qdp_builder *builder, size_t first, double times, qdp_error *err) {
    size_t end = builder->gate_count;
    if (times == 0) builder->gate_count = first;
    if (times < 0) QDP_TRY(qdp_builder_invert(builder, first, err));
    /* The limit on gates ends this. */
    for (int64_t done = 1; (double)done < fabs(times); done++)
        for (size_t i = first; i < end; i++) QDP_TRY(qdp_builder_add(builder, builder->gates[i], err));
    return QDP_OK;
}

/* P^k = exp(i pi k / 2) exp(-i pi k P / 2). */
static qdp_status raise_pauli(qdp_builder *builder, int32_t exponent, qdp_error *err) {
    qdp_circuit_gate rotation = builder->gates[--builder->gate_count];
    rotation.kind = QDP_CIRCUIT_ROTATION;
    qdp_circuit_gate phase = {.kind = QDP_CIRCUIT_ROTATION, .controls = rotation.controls};
    QDP_TRY(qdp_builder_scale(builder, QDP_PI, exponent, &rotation.angle, err));
    QDP_TRY(qdp_builder_scale(builder, -QDP_PI, exponent, &phase.angle, err));
    QDP_TRY(qdp_builder_add(builder, rotation, err));
    return qdp_builder_add(builder, phase, err);
}

/* Beyond that range the specification, which reduces the angle first, and Qiskit, which does not, disagree.
 */
static bool has_principal_angle(const qdp_builder *builder, const qdp_circuit_gate *rotation) {
    double angle = builder->nodes[rotation->angle].constant;
    bool is_phase = !rotation->x && !rotation->z;
    return qdp_builder_is_constant(builder, rotation->angle) &&
           (fabs(angle) < 2 * QDP_PI || (is_phase && angle == -2 * QDP_PI));
}

qdp_status qdp_builder_raise(qdp_builder *builder, size_t first, int32_t exponent, qdp_error *err) {
    size_t count = builder->gate_count - first;
    if (count == 0) return QDP_OK;
    qdp_circuit_gate *gate = &builder->gates[first];
    bool is_rotation = count == 1 && gate->kind == QDP_CIRCUIT_ROTATION;
    bool is_pauli = count == 1 && gate->kind == QDP_CIRCUIT_PAULI;
    double times = builder->nodes[exponent].constant;
    if (qdp_builder_is_constant(builder, exponent) && times == floor(times)) {
        if (is_rotation && times != 0)
            return qdp_builder_scale(builder, times, gate->angle, &gate->angle, err);
        return repeat(builder, first, is_pauli ? fmod(times, 2) : times, err);
    }
    if (is_pauli) return raise_pauli(builder, exponent, err);
    if (is_rotation && has_principal_angle(builder, gate))
        return qdp_builder_operate(builder, QDP_NODE_MULTIPLY, exponent, gate->angle, &gate->angle, err);
    return qdp_fail(
        err, QDP_ERR_UNSUPPORTED,
        "'pow' is not supported here: an exponent that is not a whole constant needs a Pauli gate, "
        "or one rotation by a constant within +-2 pi, or one phase within +-pi");
}
