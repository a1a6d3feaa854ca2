/* The loops for any CPU, in float32. */
#define LOOPS qdp_cpu_portable_float
#define VECTOR_BYTES 16
#define REAL_BYTES 4
#include "backends/cpu/loops/table.h"
