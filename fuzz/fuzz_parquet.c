/* Reads any bytes as a Parquet file. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_format(qdp_parquet_open, data, size);
    return 0;
}
