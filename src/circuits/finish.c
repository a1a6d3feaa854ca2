/* Finishes a builder: folds its gates, and drops the nodes that none needs. */
#include "base/alloc.h"
#include "circuits/builder.h"

qdp_status qdp_builder_finish(qdp_builder *builder, qdp_error *err) {
    QDP_TRY(qdp_builder_fold(builder, err));
    qdp_lookup_clear(&builder->lookup);
    /* First whether a node is needed, and then its new place. */
    int32_t *places = qdp_calloc(builder->node_count, sizeof *places);
    if (!places) return qdp_fail_alloc(err, builder->node_count * sizeof *places);
    for (size_t i = 0; i < builder->gate_count; i++)
        if (builder->gates[i].kind == QDP_CIRCUIT_ROTATION) places[builder->gates[i].angle] = true;
    for (size_t i = builder->node_count; i-- > 0;) {
        const qdp_node *node = &builder->nodes[i];
        if (places[i] && !qdp_node_is_leaf(node->op)) places[node->a] = places[node->b] = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < builder->node_count; i++) {
        if (!places[i]) continue;
        qdp_node node = builder->nodes[i];
        if (!qdp_node_is_leaf(node.op)) {
            node.a = places[node.a];
            node.b = places[node.b];
        }
        places[i] = (int32_t)kept;
        builder->nodes[kept++] = node;
    }
    builder->node_count = kept;
    for (size_t i = 0; i < builder->gate_count; i++)
        if (builder->gates[i].kind == QDP_CIRCUIT_ROTATION)
            builder->gates[i].angle = places[builder->gates[i].angle];
    free(places);
    return QDP_OK;
}
