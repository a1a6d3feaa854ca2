/* What every public function begins with: structs that cross the interface, whichever release of the header
 * the caller was built with, and the checks of plain arguments. */
#include <string.h>

#include "api/core.h"

static size_t size_of(const void *given) {
    size_t size;
    memcpy(&size, given, sizeof size);
    return size;
}

qdp_status qdp_struct_read(const void *given, void *full, size_t full_size, const char *type,
                           qdp_error *err) {
    if (!given) return QDP_OK;
    size_t size = size_of(given);
    if (size < sizeof size || size > 4096)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "struct_size of %s is %zu; set it to the struct's size", type,
                        size);
    memcpy(full, given, size < full_size ? size : full_size);
    memcpy(full, &full_size, sizeof full_size);
    for (size_t i = full_size; i < size; i++)
        if (((const char *)given)[i])
            return qdp_fail(err, QDP_ERR_UNSUPPORTED, "%s sets a field that qdp %s does not know", type,
                            QDP_VERSION);
    return QDP_OK;
}

void qdp_struct_write(void *given, const void *full, size_t full_size) {
    size_t size = given ? size_of(given) : 0, skipped = sizeof size;
    if (size > skipped)
        memcpy((char *)given + skipped, (const char *)full + skipped,
               (size < full_size ? size : full_size) - skipped);
}

void qdp_struct_init(void *given, size_t given_size, const void *defaults, size_t full_size) {
    if (!given || given_size < sizeof given_size) return;
    memset(given, 0, given_size);
    memcpy(given, &given_size, sizeof given_size);
    qdp_struct_write(given, defaults, full_size);
}

qdp_status qdp_require(const void *pointer, const char *name, qdp_error *err) {
    return pointer ? QDP_OK : qdp_fail(err, QDP_ERR_ARGUMENT, "%s is NULL", name);
}

void qdp_read_options_init(qdp_read_options *opt, size_t struct_size) {
    qdp_struct_init(opt, struct_size, &(qdp_read_options){0}, sizeof *opt);
}

qdp_status qdp_read_options_read(const qdp_read_options *given, qdp_progress *progress, void **stream,
                                 qdp_error *err) {
    qdp_read_options full = {0};
    QDP_TRY(qdp_struct_read(given, &full, sizeof full, "qdp_read_options", err));
    *progress = (qdp_progress){full.progress, full.progress_arg, .rows_total = -1};
    if (stream) *stream = full.stream;
    return QDP_OK;
}

qdp_status qdp_require_room(const void *buffer, size_t bytes, int64_t count, size_t item_bytes,
                            qdp_error *err) {
    if (count) QDP_TRY(qdp_require(buffer, "the buffer", err));
    if (bytes / item_bytes >= (uint64_t)count) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT,
                    "the buffer has %zu bytes; need %" PRId64 " values of %zu bytes each", bytes, count,
                    item_bytes);
}

qdp_status qdp_source_check_filled(const qdp_source *source, qdp_error *err) {
    if (source->rows != 0 && source->width != 0) return QDP_OK;
    const char *lack = source->rows == 0 ? "it has no rows" : "its rows have no values";
    return qdp_source_explain(source, qdp_fail(err, QDP_ERR_DATA, "the input is empty: %s", lack), err);
}
