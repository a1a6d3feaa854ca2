/* Which pairs of qubits a Layers encoder entangles. */
#ifndef QDP_ENCODINGS_EDGES_H
#define QDP_ENCODINGS_EDGES_H

#include "encodings/encoder.h"

/* Sets the edges of a Layers encoder from the name of an entanglement, or from pairs such as "0-1,1-2". */
qdp_status qdp_edges_read(const char *option, const char *text, qdp_encoder *encoder, qdp_error *err);

#endif
