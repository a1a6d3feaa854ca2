/* Reads any bytes as an Arrow IPC file or stream. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_format(qdp_ipc_open, data, size);
    return 0;
}
