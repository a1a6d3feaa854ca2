/* Sources with a transform, and the stages that compute their features. */
#ifndef QDP_API_TRANSFORM_H
#define QDP_API_TRANSFORM_H

#include "api/core.h"

/* Gives *source the transform of `model`, if that has one. On failure *source is destroyed, and NULL. */
qdp_status qdp_source_transform_like(const qdp_source *model, qdp_source **source, qdp_error *err);

/* From the plan's input to `features`, with a stage for each step. The engine keeps what is uploaded. */
qdp_status qdp_stage_transform(qdp_plan *plan, qdp_core *core, qdp_transform *transform,
                               qdp_operand_id features, qdp_error *err);

/* Writes the features of a counted source with a transform to host memory. The error is explained. */
qdp_status qdp_read_transformed(qdp_core *core, const qdp_source *source, void *stream,
                                qdp_progress *progress, double *values, qdp_error *err);

#endif
