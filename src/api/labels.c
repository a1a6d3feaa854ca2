/* A source's labels as a source of their own. */
#include "api/core.h"
#include "base/alloc.h"
#include "pipeline/loader/label_column.h"
#include "sources/formats.h"

static void release_column(void *column) {
    qdp_label_column_close(column);
    free(column);
}

static qdp_status read_column(qdp_label_column *column, qdp_source *source, qdp_workers *workers,
                              qdp_progress *progress, qdp_error *err) {
    QDP_TRY(qdp_source_ensure_counted(source, workers, progress, err));
    QDP_TRY(qdp_label_column_open(column, source, progress, err));
    return qdp_label_column_hold(column, workers, progress, err);
}

qdp_status qdp_source_from_labels(qdp_engine *engine, qdp_source *source, const qdp_read_options *opt,
                                  qdp_source **out, qdp_error *err) {
    qdp_core *core;
    qdp_progress progress;
    QDP_TRY(qdp_require(out, "out", err));
    *out = NULL;
    QDP_TRY(qdp_read_options_read(opt, &progress, NULL, err));
    QDP_TRY(qdp_engine_enter(engine, &core, err));
    QDP_TRY(qdp_require(source, "the source", err));
    source = qdp_source_plain(source);
    if (!source->columns.labels)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "the source has no labels; name their column when you open it");

    qdp_label_column *column = qdp_calloc(1, sizeof *column);
    if (!column) return qdp_fail_alloc(err, sizeof *column);
    qdp_status rc = read_column(column, source, core->pipeline.workers, &progress, err);
    if (rc) {
        release_column(column);
        return qdp_source_explain(source, rc, err);
    }
    column->source = NULL; /* which the labels may outlive */
    const qdp_memory memory = {column->held, qdp_view_packed(column->dtype, source->rows, 1), -1};
    QDP_TRY(qdp_open_memory(&memory, false, release_column, column, out, err));
    (*out)->indexed_classes = &column->classes;
    return QDP_OK;
}

const char *qdp_source_borrow_class(const qdp_source *labels, size_t index, size_t *length) {
    return qdp_classes_borrow(labels ? labels->indexed_classes : NULL, index, length);
}
