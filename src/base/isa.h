/* The vector instructions that may be used. */
#ifndef QDP_BASE_ISA_H
#define QDP_BASE_ISA_H

typedef enum { QDP_ISA_PORTABLE, QDP_ISA_AVX2, QDP_ISA_AVX512 } qdp_isa;

/* The best that the processor has, held down by the environment variable QDP_CPU (portable or avx2). It is
 * settled at the first call. */
qdp_isa qdp_isa_best(void);

#ifdef __x86_64__
/* For functions that run only where qdp_isa_best allows. */
#define QDP_TARGET_AVX2 __attribute__((target("avx2,fma")))
#define QDP_TARGET_AVX512 __attribute__((target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")))
#endif

/* In test builds only: reads QDP_CPU again. No work may be running. */
void qdp_isa_refresh(void);

#endif
