/* The plan for each kind of call: which stages a job's options ask for. */
#ifndef QDP_API_PLANS_H
#define QDP_API_PLANS_H

#include "api/core.h"

/* The width and type of a row of qdp_encode's result. The width is -1 if it is too large to count. */
qdp_row_type qdp_job_result_type(const qdp_job *job);

/* In these, *plan may be set after a failure too, and is then to be released. */

/* For qdp_encode and for loaders. */
qdp_status qdp_plan_encoding(qdp_core *core, const qdp_job *job, qdp_plan **plan, qdp_error *err);
/* For a Product encoder. */
qdp_status qdp_plan_factors(const qdp_job *job, qdp_plan **plan, qdp_error *err);
/* Its result is the gradient by the input. The cotangent has packed rows of qdp_job_result_type. */
qdp_status qdp_plan_gradients(const qdp_job *job, qdp_buffer *cotangent, qdp_dtype gradient_dtype,
                              qdp_plan **plan, qdp_error *err);

#endif
