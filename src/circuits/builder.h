/* A list of gates and the graph of their angles, while they grow: those of a circuit, or of one definition.
 * In a definition, qubit k and feature k stand for its k-th qubit and parameter. */
#ifndef QDP_CIRCUITS_BUILDER_H
#define QDP_CIRCUITS_BUILDER_H

#include "circuits/circuit.h"
#include "circuits/lookup.h"

/* What all the builders of one text have spent, which bounds its time and memory. */
typedef struct {
    size_t gates, nodes, steps;
} qdp_build_cost;

/* Zero it and set `cost`. */
typedef struct {
    qdp_build_cost *cost;
    qdp_node *nodes;
    size_t node_count, node_capacity;
    qdp_lookup lookup; /* of the nodes */
    qdp_circuit_gate *gates;
    size_t gate_count, gate_capacity;
} qdp_builder;

void qdp_builder_clear(qdp_builder *builder);
qdp_status qdp_builder_spend(qdp_builder *builder, size_t steps, qdp_error *err);

/* These give the node that has the value, which is an old one if there is one. */
qdp_status qdp_builder_constant(qdp_builder *builder, double value, int32_t *node, qdp_error *err);
qdp_status qdp_builder_feature(qdp_builder *builder, int32_t number, int32_t *node, qdp_error *err);
qdp_status qdp_builder_operate(qdp_builder *builder, qdp_node_op op, int32_t a, int32_t b, int32_t *node,
                               qdp_error *err);
qdp_status qdp_builder_scale(qdp_builder *builder, double factor, int32_t a, int32_t *node, qdp_error *err);

static inline bool qdp_builder_is_constant(const qdp_builder *builder, int32_t node) {
    return builder->nodes[node].op == QDP_NODE_CONSTANT;
}
static inline bool qdp_builder_equals(const qdp_builder *builder, int32_t node, double value) {
    return qdp_builder_is_constant(builder, node) && builder->nodes[node].constant == value;
}

/* A rotation by 0 is left out. */
qdp_status qdp_builder_add(qdp_builder *builder, qdp_circuit_gate gate, qdp_error *err);
/* Adds the gates of a finished definition, with these nodes for its parameters and on these qubits. */
qdp_status qdp_builder_expand(qdp_builder *builder, const qdp_builder *definition, const int32_t *parameters,
                              const int *qubits, qdp_error *err);

/* These replace the gates from number `first` on by their inverse, or by a power of their product. */
qdp_status qdp_builder_invert(qdp_builder *builder, size_t first, qdp_error *err);
qdp_status qdp_builder_raise(qdp_builder *builder, size_t first, int32_t exponent, qdp_error *err);

/* Merges each rotation with the changes of basis and the ladder of CX that stand round it. */
qdp_status qdp_builder_fold(qdp_builder *builder, qdp_error *err);
/* Folds, and drops the nodes that no gate needs. Nothing may be added afterwards. */
qdp_status qdp_builder_finish(qdp_builder *builder, qdp_error *err);

#endif
