/* The options of encodings, read from text. */
#ifndef QDP_ENCODINGS_OPTIONS_H
#define QDP_ENCODINGS_OPTIONS_H

#include "encodings/encoder.h"
#include "encodings/names.h"

enum { QDP_MAX_REPS = 1000 };

/* Lays the options over an encoder that holds the encoding's defaults. `allowed` lists the names that it
 * takes, as in qdp_encoding_info. A Layers encoder gets its edges; with 0 qubits they are only checked for
 * syntax. */
qdp_status qdp_options_apply(const qdp_encode_options *opt, const char *encoding, const char *allowed,
                             qdp_encoder *encoder, qdp_error *err);

/* Whether bit_order is among options that qdp_options_apply has accepted. */
bool qdp_options_set_bit_order(const qdp_encode_options *opt);

#endif
