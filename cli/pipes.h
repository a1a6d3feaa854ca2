/* Inputs that are pipes. The library reads by position, so each is first saved to a file without a name. */
#ifndef QDP_CLI_PIPES_H
#define QDP_CLI_PIPES_H

#include "display.h"

#define STANDARD_INPUT "/dev/stdin"

/* qdp_source_open, where a path may also be a pipe. */
qdp_status pipes_open_source(const char *const *paths, size_t count, const qdp_source_options *opt,
                             qdp_source **out, qdp_error *err);

#endif
