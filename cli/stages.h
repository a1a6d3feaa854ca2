/* The circuits, weights and read-out that the command line asks for. */
#ifndef QDP_CLI_STAGES_H
#define QDP_CLI_STAGES_H

#include "arguments.h"

typedef struct {
    qdp_encode_options encode; /* the arguments' own, with these added */
    qdp_array weights;
    int64_t weight_count;
} stages; /* zeroed is empty */

/* `encode` points into the struct, so that must stay where it is. Close it whatever the result. */
qdp_status stages_open(stages *s, const arguments *args, qdp_engine *engine, qdp_error *err);
void stages_close(stages *s);

/* Zeros for NULL. */
qdp_circuit_info describe_circuit(const qdp_circuit *circuit);

#endif
