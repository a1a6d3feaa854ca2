/* Keeps the outputs apart from the inputs. Which files an input means is the library's to say. */
#ifndef QDP_CLI_OVERLAP_H
#define QDP_CLI_OVERLAP_H

#include "arguments.h"

/* Refuses an output that is a file of the input, the circuits or the weights under any name, or that is the
 * other output. */
qdp_status overlap_refuse(const arguments *args, qdp_error *err);

/* Once the outputs exist: warns of one that the same inputs would include the next time. */
void overlap_warn_of_outputs(const arguments *args);

/* Warns if the inputs hold complex arrays beside real data, as earlier output would be. */
void overlap_warn_of_states(const arguments *args);

#endif
