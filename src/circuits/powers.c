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

static qdp_status raise_constant_rotation(qdp_builder *builder, int32_t exponent, qdp_error *err) {
    qdp_circuit_gate gate = builder->gates[--builder->gate_count];
    double angle = remainder(builder->nodes[gate.angle].constant, 4 * QDP_PI);
    if (fabs(angle) == 2 * QDP_PI) { /* the gate is the phase -1 */
        angle = -2 * QDP_PI;
        gate.x = gate.z = 0;
    }
    QDP_TRY(qdp_builder_scale(builder, angle, exponent, &gate.angle, err));
    return qdp_builder_add(builder, gate, err);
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
    if (is_rotation && qdp_builder_is_constant(builder, gate->angle))
        return raise_constant_rotation(builder, exponent, err);
    return qdp_fail(err, QDP_ERR_UNSUPPORTED,
                    "'pow' is not supported here: an exponent that is not a whole constant needs a Pauli "
                    "gate, or one rotation or phase by a constant");
}
