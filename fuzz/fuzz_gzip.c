/* Unpacks each input, whatever it starts with, and reads what that gives as any file. */
#include "harness.h"
#include "sources/gzip.h"

/* The harness opens a file twice, and the second time it is unpacked already. */
static qdp_status open_unpacked(qdp_file *file, const qdp_source_options *opt, qdp_source **out,
                                qdp_error *err) {
    qdp_status rc = qdp_file_is_remote(file) ? qdp_gzip_unpack(file, err) : QDP_OK;
    if (rc) return rc;
    if (opt->nulls == QDP_NULLS_ZERO) qdp_file_park(file);
    return qdp_open_file(file, opt, out, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_format(open_unpacked, data, size);
    return 0;
}
