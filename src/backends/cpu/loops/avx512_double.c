/* The loops for AVX-512, in float64. */
#ifdef __x86_64__
#define LOOPS qdp_cpu_avx512_double
#define VECTOR_BYTES 64
#define REAL_BYTES 8
#include "backends/cpu/loops/table.h"
#endif
