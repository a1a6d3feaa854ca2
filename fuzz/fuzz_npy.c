/* Reads any bytes as a .npy file, by way of detection, which also sees every other start of a file. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_format(qdp_open_file, data, size);
    return 0;
}
