/* The loops for AVX-512, in float32. */
#ifdef __x86_64__
#define LOOPS qdp_cpu_avx512_float
#define VECTOR_BYTES 64
#define REAL_BYTES 4
#include "backends/cpu/loops/table.h"
#endif
