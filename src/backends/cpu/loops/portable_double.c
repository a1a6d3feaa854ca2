/* The loops for any CPU, in float64. */
#define LOOPS qdp_cpu_portable_double
#define VECTOR_BYTES 16
#define REAL_BYTES 8
#include "backends/cpu/loops/table.h"
