/* Opens a Parquet file's first pages by a GPU's steps. What those accept, the CPU's decoder must read too,
 * and as the same values. */
#include <stdlib.h>

#include "backends/cpu/pages.h"
#include "base/hash.h"
#include "harness.h"
#include "sources/parquet/stored.h"
#include "sources/reading.h"

enum { MOST_BYTES = 4 << 20, MOST_VALUES = 1 << 18 };

static void compare(qdp_source *source, const qdp_manifest *manifest, uint8_t *load) {
    qdp_view view = qdp_view_packed(source->dtype, manifest->sizes.rows, source->width);
    size_t bytes = (size_t)(view.rows * view.width) * qdp_dtype_size(view.dtype);
    char *unpacked = malloc(bytes), *decoded = malloc(bytes);
    qdp_scratch scratch = {0};
    qdp_error err;
    qdp_cpu_read_load(load, &manifest->rows, &view, unpacked);
    if (qdp_read_rows_here(source, 0, view.rows, &scratch, decoded, &err) ||
        memcmp(unpacked, decoded, bytes) != 0)
        abort();
    qdp_scratch_trim(&scratch, 0);
    free(unpacked);
    free(decoded);
}

/* The steps peek past the end of a page, where a GPU's memory holds whatever was there before. */
static void open_load(qdp_source *source, qdp_manifest *manifest, uint8_t leftover) {
    int64_t bytes = qdp_manifest_bytes(manifest, INT64_MAX);
    if (manifest->sizes.rows == 0 || manifest->sizes.rows * source->width > MOST_VALUES ||
        bytes > MOST_BYTES || qdp_manifest_seal(manifest, bytes, NULL))
        return;
    uint8_t *load = malloc((size_t)bytes);
    memset(load, leftover, (size_t)bytes);
    if (qdp_pq_read_load(manifest, 0, manifest->upload_bytes, load, NULL) == QDP_OK &&
        qdp_pq_checksums_match(manifest) && qdp_cpu_open_load(load, &manifest->layout))
        compare(source, manifest, load);
    free(load);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    qdp_file *file = fuzz_file(data, size);
    qdp_source_options opt = {.struct_size = sizeof opt};
    qdp_source *source = NULL;
    qdp_manifest manifest = {0};
    qdp_error err;
    if (file && !qdp_parquet_open(file, &opt, &source, &err) && source->rows > 0 && source->width > 0) {
        for (int64_t rows; manifest.sizes.rows < source->rows;)
            if (qdp_pq_list_pages(source, manifest.sizes.rows, false, &manifest, &rows) != QDP_PQ_LISTED)
                break;
        open_load(source, &manifest, (uint8_t)qdp_hash_bytes(0, data, size));
    }
    qdp_manifest_clear(&manifest);
    qdp_source_destroy(source);
    qdp_file_release(file);
    return 0;
}
