/* The loops for AVX2, in float64. */
#ifdef __x86_64__
#define LOOPS qdp_cpu_avx2_double
#define VECTOR_BYTES 32
#define REAL_BYTES 8
#include "backends/cpu/loops/table.h"
#endif
