/* For a fidelity matrix whose products a BLAS makes, a block at a time. Both take their arrays over. */
#ifndef QDP_BINDINGS_MATRIX_H
#define QDP_BINDINGS_MATRIX_H

#include <qdp/qdp.h>

/* Refuses a matrix that qdp_encode_fidelity would, and one that shares memory with a source. */
qdp_status qdp_matrix_check(const qdp_array *out, int64_t rows, int64_t columns, qdp_source *x, qdp_source *y,
                            qdp_error *err);

/* Copies a packed block on the engine's device into a part of a matrix in host memory, of the same shape and
 * type, on all threads. */
qdp_status qdp_matrix_download(qdp_engine *engine, const qdp_array *block, const qdp_array *part,
                               const qdp_read_options *opt, qdp_error *err);

#endif
