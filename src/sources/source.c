#include "sources/source.h"

#include "base/alloc.h"
#include "sources/notes.h"

qdp_status qdp_source_create(const qdp_source_ops *ops, size_t bytes, const char *format, const char *name,
                             qdp_source **out, qdp_error *err) {
    *out = NULL;
    qdp_source *source = qdp_calloc(1, bytes);
    if (!source || (name && !(source->name = qdp_strdup(name)))) {
        free(source);
        return qdp_fail_alloc(err, bytes);
    }
    source->ops = ops;
    source->format = format;
    atomic_init(&source->references, 1);
    pthread_mutex_init(&source->counting, NULL);
    *out = source;
    return QDP_OK;
}

qdp_source *qdp_source_retain(qdp_source *source) {
    atomic_fetch_add_explicit(&source->references, 1, memory_order_relaxed);
    return source;
}

void qdp_source_destroy(qdp_source *source) {
    if (!source || --source->references > 0) return;
    source->ops->destroy(source);
    qdp_columns_clear(&source->columns);
    qdp_source_clear_notes(source);
    free(source->name);
    pthread_mutex_destroy(&source->counting);
    free(source);
}

void qdp_source_release_owner(void *source) { qdp_source_destroy(source); }

qdp_status qdp_source_ensure_counted(qdp_source *source, qdp_workers *workers, qdp_progress *progress,
                                     qdp_error *err) {
    if (source->rows >= 0) return QDP_OK;
    qdp_status rc = QDP_OK;
    int64_t rows;
    pthread_mutex_lock(&source->counting);
    if (source->rows < 0 && !(rc = source->ops->count(source, workers, progress, &rows, err))) {
        source->one_shot = false;
        source->rows = rows;
    }
    pthread_mutex_unlock(&source->counting);
    return rc;
}

qdp_status qdp_source_check_plain(const qdp_source *part, qdp_error *err) {
    if (!part->transform) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT,
                    "a part has a transform; join the parts first, and transform the whole");
}

qdp_origin qdp_source_locate(const qdp_source *source, int64_t row) {
    if (source->ops->locate) return source->ops->locate(source, row);
    const qdp_columns *columns = &source->columns;
    const char *column = columns->feature_count == 1 ? columns->items[columns->features[0]].name : NULL;
    return (qdp_origin){.file = source->name, .column = column, .row = row};
}

/* The end of a long path says more than its start. */
static void prefix_file(qdp_error *err, const char *file) {
    enum { KEPT = 400, STEP = 36 }; /* qdp_printable holds STEP bytes even if all need escaping */
    size_t length = strlen(file), start = length > KEPT ? length - KEPT : 0;
    qdp_error_prefix(err, ": ");
    for (size_t end = length, from; end > start; end = from) {
        from = end - start > STEP - 3 ? end - (STEP - 3) : start;
        for (int i = 0; i < 3 && from > start && (file[from] & 0xC0) == 0x80; i++) from--;
        qdp_error_prefix(err, "%s", qdp_printable(file + from, end - from).text);
    }
    if (start) qdp_error_prefix(err, "...");
}

qdp_status qdp_file_explain(const char *file, qdp_status status, qdp_error *err) {
    if (!status || !err || status == QDP_ERR_INTERRUPTED) return status;
    if (err->row >= 0) qdp_error_prefix(err, "row %" PRId64 ": ", err->row);
    if (file) prefix_file(err, file);
    return status;
}

qdp_status qdp_source_explain(const qdp_source *source, qdp_status status, qdp_error *err) {
    if (!status || !err) return status;
    if (!source || err->row < 0) return qdp_file_explain(source ? source->name : NULL, status, err);
    qdp_origin origin = qdp_source_locate(source, err->row);
    err->row = origin.row;
    return qdp_file_explain(origin.file, status, err);
}
