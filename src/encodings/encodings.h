/* From the caller's names and options to an encoder. qdp_encoding_describe is implemented beside these. */
#ifndef QDP_ENCODINGS_ENCODINGS_H
#define QDP_ENCODINGS_ENCODINGS_H

#include "encodings/kernel.h"

/* The one named encoding that is a circuit. Its encoder is QDP_GATES, and circuits/pauli_map.h reads its
 * options. */
#define QDP_PAULI_MAP_NAME "pauli-feature-map"
#define QDP_PAULI_MAP_OPTIONS "reps, alpha, paulis, entanglement, scale, bit_order"

/* Checks the encoding, its options and the dtype, whatever the data. Sets *takes_indices if a sample is one
 * basis index: a vector is then many samples, and the fewest qubits depend on the values. */
qdp_status qdp_encoding_check(const qdp_encode_options *opt, bool *takes_indices, qdp_error *err);

/* The encoder for rows of `width` values of `dtype`. If the encoding takes indices, opt->qubits is not 0.
 * *name (if `name` is not NULL) is the encoding's own spelling. */
qdp_status qdp_encoder_init(const qdp_encode_options *opt, int64_t width, qdp_dtype dtype,
                            qdp_encoder *encoder, const char **name, qdp_error *err);

/* Words a bad row of the encoder's kernels. */
qdp_explain_fn qdp_encoder_fail_row;

#endif
