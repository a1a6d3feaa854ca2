#include "sources/cost.h"

#include "base/dtype.h"
#include "sources/source.h"

qdp_status qdp_source_estimate(qdp_source *source, qdp_cost_subject subject, qdp_cost *cost, qdp_error *err) {
    *cost = (qdp_cost){0};
    /* The labels of a part may come from its path. */
    if (subject == QDP_COST_OF_LABELS && !source->columns.labels) return QDP_OK;
    if (source->ops->estimate) return source->ops->estimate(source, subject, cost, err);
    cost->stored = (double)source->rows * (double)source->width * (double)qdp_dtype_size(source->dtype);
    if (subject == QDP_COST_OF_FEATURES) cost->pass = cost->stored;
    return QDP_OK;
}

qdp_status qdp_estimate_share(qdp_source *whole, int64_t rows, qdp_cost_subject subject, qdp_cost *cost,
                              qdp_error *err) {
    QDP_TRY(qdp_source_estimate(whole, subject, cost, err));
    double share = (double)rows / (double)whole->rows;
    cost->pass *= share;
    cost->survey *= share;
    cost->sharing *= share;
    return QDP_OK;
}

int64_t qdp_cost_jump_rows(const qdp_cost *cost, int64_t rows) {
    if (cost->jump == 0) return 0;
    if (cost->jump >= cost->pass) return rows;
    return (int64_t)((double)rows * cost->jump / cost->pass);
}
