/* Lets the Python extension make states or values from numbers that it holds, such as those of a pickle. */
#ifndef QDP_BINDINGS_UPLOAD_H
#define QDP_BINDINGS_UPLOAD_H

#include <qdp/qdp.h>

/* Copies a packed matrix in host memory, which it takes over, to the engine's device. Complex rows are
 * states, and real ones values. */
qdp_status qdp_states_upload(qdp_engine *engine, const qdp_array *matrix, qdp_states **out, qdp_error *err);

#endif
