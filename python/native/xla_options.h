/* A call's description, which a compiled or exported program stores, and the options that it stands for.
 *
 * It is pairs of a name and a value, each of them followed by a NUL. The first pair is "version" and "1".
 *   encoding, dtype, qubits, shots    as in qdp_encode_options
 *   circuit, then                     OpenQASM
 *   observable, probability           one for each, in order; a probability is a qubit, or "all"
 *   .NAME                             the encoding's option NAME */
#ifndef QDP_PYTHON_XLA_OPTIONS_H
#define QDP_PYTHON_XLA_OPTIONS_H

#include "xla_kept.h"

/* From a description to a qdp_encode_options. */
extern const qdp_xla_kind qdp_xla_options_kind;

#endif
