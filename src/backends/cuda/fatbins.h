/* The compiled kernels, which the build embeds. */
#ifndef QDP_BACKENDS_CUDA_FATBINS_H
#define QDP_BACKENDS_CUDA_FATBINS_H

typedef struct {
    const char *name;
    const unsigned char *image;
} qdp_fatbin;

extern const qdp_fatbin qdp_fatbins[]; /* ends with a NULL name */
/* The version of the nvcc that built them; 0 if there are none. */
extern const int qdp_fatbin_cuda_major, qdp_fatbin_cuda_minor;
/* Those that have machine code, such as 75 for 7.5: rising, and ended by 0. The first has PTX too. */
extern const int qdp_fatbin_capabilities[];

#endif
