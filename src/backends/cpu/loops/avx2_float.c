/* The loops for AVX2, in float32. */
#ifdef __x86_64__
#define LOOPS qdp_cpu_avx2_float
#define VECTOR_BYTES 32
#define REAL_BYTES 4
#include "backends/cpu/loops/table.h"
#endif
