/* Makes a read-out's tables. */
#ifndef QDP_CIRCUITS_MEASURE_COMPILE_H
#define QDP_CIRCUITS_MEASURE_COMPILE_H

#include "circuits/measure/tables.h"
#include "circuits/readout.h"

/* For observables. The block starts with the struct itself; release it with free(). */
qdp_status qdp_measure_tables_create(const qdp_readout *readout, qdp_measure_tables **out, qdp_error *err);

/* Whether each observable is just its string, so that the strings' values are the result. */
bool qdp_readout_is_plain(const qdp_readout *readout);

#endif
