/* The plan for each kind of call: which stages a job's options ask for. */
#ifndef QDP_API_PLANS_H
#define QDP_API_PLANS_H

#include "api/readouts.h"

/* In these, *plan may be set after a failure too, and is then to be released. */

/* For qdp_encode and for loaders. */
qdp_status qdp_plan_encoding(qdp_core *core, const qdp_job *job, qdp_plan **plan, qdp_error *err);
/* For a Product encoder. */
qdp_status qdp_plan_factors(qdp_core *core, const qdp_job *job, qdp_plan **plan, qdp_error *err);

/* The caller's arrays, all packed. Either gradient may be NULL. */
typedef struct {
    qdp_buffer *cotangent; /* rows of qdp_job_result_type */
    qdp_buffer *by_input, *by_weights;
    qdp_dtype input_dtype, weights_dtype; /* of those */
    bool sums_rows;                       /* else each row has its own gradient by the weights */
} qdp_gradient_arrays;

/* Its result is the gradient by the input, if that is wanted. */
qdp_status qdp_plan_gradients(qdp_core *core, const qdp_job *job, const qdp_gradient_arrays *arrays,
                              qdp_plan **plan, qdp_error *err);

#endif
