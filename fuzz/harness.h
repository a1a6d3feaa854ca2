/* What every fuzz target of a file format does. */
#ifndef QDP_FUZZ_HARNESS_H
#define QDP_FUZZ_HARNESS_H

#include "sources/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The bytes as a file, or NULL. */
qdp_file *fuzz_file(const uint8_t *data, size_t size);

/* Opens the bytes with and without nulls as zeros, and reads the first and last rows and the labels. */
void fuzz_format(qdp_format_open_fn *open, const uint8_t *data, size_t size);

#endif
