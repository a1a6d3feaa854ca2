/* A transform: the caller's steps, checked, and folded into as few as their clips allow. It never changes. */
#ifndef QDP_ENCODINGS_TRANSFORM_H
#define QDP_ENCODINGS_TRANSFORM_H

#include <stdatomic.h>

#include "base/error.h"
#include "encodings/affine.h"

enum { QDP_TRANSFORM_MAX_STEPS = 8 };

typedef struct {
    qdp_affine layout; /* first, since a kernel's constants point here */
    double *values;
    qdp_transform *owner;
} qdp_folded_step;

struct qdp_transform {
    atomic_int references;
    uint64_t id;   /* no other in the process has it */
    uint64_t hash; /* of the steps as they were given; checkpoints hold it */
    int count;
    qdp_folded_step steps[QDP_TRANSFORM_MAX_STEPS];
};

/* qdp_transform_create, for a step whose struct is complete. */
qdp_status qdp_transform_extend(const qdp_transform *before, const qdp_transform_step *given,
                                qdp_transform **out, qdp_error *err);
qdp_transform *qdp_transform_retain(qdp_transform *transform);

static inline int64_t qdp_transform_inputs(const qdp_transform *transform) {
    return transform->steps[0].layout.inputs;
}

static inline int64_t qdp_transform_outputs(const qdp_transform *transform) {
    return transform->steps[transform->count - 1].layout.outputs;
}

#endif
