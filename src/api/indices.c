/* A source of the rows that have certain numbers. */
#include "api/transform.h"
#include "sources/subset/subset.h"

static qdp_status check_rows(const int64_t *rows, int64_t count, int64_t total, qdp_error *err) {
    if (count < 0) return qdp_fail(err, QDP_ERR_ARGUMENT, "the count of rows is %" PRId64, count);
    if (count) QDP_TRY(qdp_require(rows, "the list of rows", err));
    for (int64_t i = 0; i < count; i++)
        if (rows[i] < 0 || rows[i] >= total)
            return qdp_fail(err, QDP_ERR_ARGUMENT,
                            "row %" PRId64 " is out of range: the data has %" PRId64 " rows", rows[i], total);
    return QDP_OK;
}

qdp_status qdp_source_from_indices(qdp_engine *engine, qdp_source *whole, const int64_t *rows, int64_t count,
                                   const qdp_read_options *opt, qdp_source **out, qdp_error *err) {
    qdp_core *core;
    qdp_progress progress;
    void *stream;
    int64_t total;
    QDP_TRY(qdp_require(out, "out", err));
    *out = NULL;
    QDP_TRY(qdp_source_count(engine, whole, opt, &total, err));
    QDP_TRY(check_rows(rows, count, total, err));
    QDP_TRY(qdp_read_options_read(opt, &progress, &stream, err));
    QDP_TRY(qdp_engine_enter(engine, &core, err));

    qdp_source *plain = qdp_source_plain(whole);
    if (qdp_rows_are_consecutive(rows, count))
        qdp_source_retain(plain);
    else
        QDP_TRY(qdp_source_on_host(core, qdp_source_plain(whole), stream, &progress, &plain, err));
    qdp_status rc = qdp_open_subset(plain, rows, count, core->pipeline.workers, &progress, out, err);
    if (!rc) (*out)->states = plain->states;
    qdp_source_destroy(plain);
    return rc ? rc : qdp_source_transform_like(whole, out, err);
}
