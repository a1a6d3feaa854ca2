/* Reads any bytes as an idx file. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_format(qdp_idx_open, data, size);
    return 0;
}
