/* Works out a row's nodes and entries, and takes their gradients back to the leaves, an item at a time and in
 * float64. For C and for CUDA kernels, which differ only in how they share the items out. */
#ifndef QDP_CIRCUITS_PROGRAM_ENTRIES_H
#define QDP_CIRCUITS_PROGRAM_ENTRIES_H

#include "base/hash.h"
#include "base/words.h"
#include "circuits/program/work.h"

/* The rotation b, followed by a. */
QDP_INLINE qdp_quaternion qdp_quaternion_product(qdp_quaternion a, qdp_quaternion b) {
    qdp_quaternion q = {
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x, a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w};
    return q;
}

/* For the cosine and sine of half the angle. */
QDP_INLINE qdp_quaternion qdp_quaternion_about(qdp_axis axis, double cosine, double sine) {
    qdp_quaternion q = {cosine, axis == QDP_AXIS_X ? sine : 0, axis == QDP_AXIS_Y ? sine : 0,
                        axis == QDP_AXIS_Z ? sine : 0};
    return q;
}

/* The values of the nodes, as one row sees them. */
typedef struct {
    const qdp_angle_tables *tables;
    double *shared, *own;
} qdp_node_values;

QDP_INLINE qdp_node_values qdp_row_values(const qdp_angle_work *work, int64_t row) {
    qdp_node_values values = {&work->tables, work->shared_values,
                              work->own_values + row * work->tables.own.nodes};
    return values;
}

QDP_INLINE double *qdp_node_at(qdp_node_values values, int32_t node) {
    int32_t first_own = values.tables->own.first_node;
    return node < first_own ? values.shared + node : values.own + (node - first_own);
}

/* For any node but a feature. */
QDP_INLINE double qdp_node_evaluate(qdp_node_values values, const double *weights, const qdp_node *node) {
    if (node->op == QDP_NODE_WEIGHT) return weights[node->a];
    if (node->op == QDP_NODE_CONSTANT) return node->constant;
    return qdp_node_value(node->op, *qdp_node_at(values, node->a), *qdp_node_at(values, node->b));
}

QDP_INLINE qdp_quaternion qdp_rotation_value(qdp_node_values values, const qdp_rotation *rotation) {
    if (rotation->node < 0) return rotation->constant;
    return qdp_quaternion_about(rotation->axis, *qdp_node_at(values, rotation->cosine),
                                *qdp_node_at(values, rotation->sine));
}

/* A finite angle as a fraction of a turn, in units of 2^-64. The constant has a second part, so that whole
 * turns come off without error. */
QDP_INLINE uint64_t qdp_turn_of(double radians) {
    const double per_radian = 0x1.45f306dc9c883p-3, per_radian_rest = -0x1.6b01ec5417056p-57;
    if (fabs(radians) > 0x1p40) radians = atan2(sin(radians), cos(radians));
    double turns = fma(radians, per_radian_rest, fma(radians, per_radian, -rint(radians * per_radian)));
    return (uint64_t)(int64_t)(turns * 0x1p62) << 2;
}

QDP_INLINE void *qdp_own_words(const qdp_angle_work *work, int64_t row) {
    return (char *)work->own_words + row * work->tables.own.words * (work->is_wide ? 8 : 4);
}

QDP_INLINE double *qdp_row_gradients(const qdp_angle_work *work, int64_t row) {
    return work->gradients + row * (work->tables.node_count + work->tables.rotation_count);
}

/* Rounds up or down to float32, at random and in proportion. To the nearest, a gate that is repeated would
 * repeat its error too, and that would grow with the gates and not with their root. */
QDP_INLINE double qdp_round_without_bias(double value, uint32_t random) {
    enum { EXTRA_BITS = 52 - 23 };
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + (random >> (32 - EXTRA_BITS))) >> EXTRA_BITS << EXTRA_BITS;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

/* Writes an entry into its table, and returns -1; or the gate whose angle is not finite. */
QDP_INLINE int32_t qdp_entry_evaluate(qdp_node_values values, const qdp_entry *entry, bool is_wide,
                                      void *table) {
    qdp_quaternion q = {1, 0, 0, 0};
    uint64_t turn = 0;
    int32_t blamed = -1;
    for (int32_t i = 0; i < entry->rotations; i++) {
        const qdp_rotation *rotation = &values.tables->rotations[entry->first_rotation + i];
        double angle = rotation->scale * (rotation->node < 0 ? 1 : *qdp_node_at(values, rotation->node));
        if (!isfinite(angle)) {
            if (blamed < 0 || rotation->origin < blamed) blamed = rotation->origin;
        } else if (entry->is_rotor) {
            q = qdp_quaternion_product(qdp_rotation_value(values, rotation), q);
        } else {
            turn += qdp_turn_of(-0.5 * angle);
        }
    }
    if (entry->is_rotor) {
        const double parts[] = {q.w, q.x, q.y, q.z};
        for (int32_t i = 0; i < 4; i++) {
            uint32_t random = (uint32_t)qdp_hash_word(0, (uint64_t)entry->word + (uint64_t)i);
            qdp_word_set(table, is_wide, entry->word + i,
                         is_wide ? parts[i] : qdp_round_without_bias(parts[i], random));
        }
    } else if (is_wide) {
        ((uint64_t *)table)[entry->word] = turn;
    } else {
        ((uint32_t *)table)[entry->word] = (uint32_t)((turn + 0x80000000U) >> 32);
    }
    return blamed;
}

/* Sets the gradients of an entry's rotations, which follow those of the nodes in `gradients`. The entry's
 * sums are Im <adjoint|P|state> just after it, for P = X, Y and Z or for its one axis. They form a vector,
 * which is turned back through each rotation to meet the one before. */
QDP_INLINE void qdp_entry_differentiate(qdp_node_values values, const qdp_entry *entry, const double *sums,
                                        double *gradients) {
    if (entry->first_sum < 0) return;
    sums += entry->first_sum;
    qdp_quaternion v = {0, sums[0], sums[entry->has_one_axis ? 0 : 1], sums[entry->has_one_axis ? 0 : 2]};
    for (int32_t i = entry->first_rotation + entry->rotations - 1; i >= entry->first_rotation; i--) {
        const qdp_rotation *rotation = &values.tables->rotations[i];
        double along = rotation->axis == QDP_AXIS_X ? v.x : rotation->axis == QDP_AXIS_Y ? v.y : v.z;
        gradients[values.tables->node_count + i] = 0.5 * rotation->scale * along;
        if (entry->has_one_axis || i == entry->first_rotation) continue;
        qdp_quaternion q = qdp_rotation_value(values, rotation), inverse = {q.w, -q.x, -q.y, -q.z};
        v = qdp_quaternion_product(inverse, qdp_quaternion_product(v, q));
    }
}

/* Sets a node's gradient, once those of its users are set. */
QDP_INLINE void qdp_node_differentiate(qdp_node_values values, int32_t node, double *gradients) {
    const qdp_angle_tables *tables = values.tables;
    double sum = 0;
    for (int32_t i = tables->use_starts[node]; i < tables->use_starts[node + 1]; i++) {
        qdp_node_use use = tables->uses[i];
        double slope = 1;
        if (use.user < tables->node_count) {
            const qdp_node *user = &tables->nodes[use.user];
            slope = qdp_node_slope(user->op, use.is_second_operand, *qdp_node_at(values, user->a),
                                   *qdp_node_at(values, user->b), *qdp_node_at(values, use.user));
        }
        sum += slope * gradients[use.user];
    }
    gradients[node] = sum;
}

/* Writes the gradient by feature or weight number `k`, whose node is nodes[k]. That of a bad row is NaN. */
QDP_INLINE void qdp_leaf_deliver(const qdp_angle_work *work, const qdp_gradient_rows *to,
                                 const int32_t *nodes, int64_t row, int32_t k) {
    double gradient = nodes[k] < 0 ? 0 : qdp_row_gradients(work, row)[nodes[k]];
    gradient *= qdp_word_get(work->shared_words, work->is_wide, 0) *
                qdp_word_get(qdp_own_words(work, row), work->is_wide, 0);
    qdp_word_set(to->data, to->dtype == QDP_FLOAT64, row * to->width + k, gradient);
}

#endif
