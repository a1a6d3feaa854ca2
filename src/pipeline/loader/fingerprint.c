/* Chooses the runs of rows, and hashes their features and labels. */
#include "pipeline/loader/fingerprint.h"

#include "base/bulk.h"
#include "base/hash.h"
#include "pipeline/loader/sweep.h"

enum { RUNS = 8 };
#define RUN_BYTES (128 * QDP_KIB)

/* The first run begins with the source, and the last ends with it. */
static qdp_interval choose_run(int64_t rows, int64_t run_rows, int run) {
    qdp_interval share = qdp_even_share(rows, RUNS, run);
    int64_t count = qdp_min(share.count, run_rows);
    return (qdp_interval){share.first + (share.count - count) * run / (RUNS - 1), count};
}

static qdp_status hash_runs(int64_t total, int64_t run_rows, int64_t row_bytes, qdp_sample_fn *read,
                            void *arg, uint64_t *hash, qdp_error *err) {
    size_t bytes = (size_t)(run_rows * row_bytes);
    void *values = qdp_bulk_alloc(bytes);
    if (!values) return qdp_fail_alloc(err, bytes);
    qdp_status rc = QDP_OK;
    for (int run = 0; run < qdp_min(RUNS, total) && !rc; run++) {
        qdp_error error;
        qdp_interval rows = choose_run(total, run_rows, run);
        if (!read(arg, rows, values, &error))
            *hash = qdp_hash_bytes(*hash, values, (size_t)(rows.count * row_bytes));
        else if (error.row >= 0)
            *hash = qdp_hash_bytes(*hash, values,
                                   (size_t)(qdp_clamp(error.row - rows.first, 0, rows.count) * row_bytes));
        else
            rc = qdp_fail_with(err, &error);
    }
    qdp_bulk_free(values);
    return rc;
}

static qdp_status read_labels(void *labels, qdp_interval rows, void *values, qdp_error *err) {
    return qdp_labels_read(labels, rows, values, err);
}

typedef struct {
    const qdp_sampler *sampler;
    qdp_sweep *sweep; /* or NULL */
} feature_reader;

static qdp_status read_features(void *arg, qdp_interval rows, void *values, qdp_error *err) {
    feature_reader *r = arg;
    if (r->sweep) {
        qdp_status rc = qdp_sweep_take(r->sweep, rows, r->sampler->progress, values, err);
        if (!rc) return QDP_OK;
        qdp_sweep_end(r->sweep);
        r->sweep = NULL;
        if (rc == QDP_ERR_INTERRUPTED) return rc;
    }
    return r->sampler->read(r->sampler->arg, rows, values, err);
}

static qdp_status hash_features(qdp_source *source, int64_t run_rows, int64_t row_bytes,
                                const qdp_sampler *sampler, uint64_t *hash, qdp_error *err) {
    qdp_cost cost;
    feature_reader reader = {.sampler = sampler};
    QDP_TRY(qdp_source_estimate(source, QDP_COST_OF_FEATURES, &cost, err));
    if (RUNS * cost.jump > cost.pass)
        reader.sweep = qdp_sweep_begin(source, (qdp_interval){0, source->rows}, sampler->workers,
                                       qdp_workers_count(sampler->workers));
    qdp_status rc = hash_runs(source->rows, run_rows, row_bytes, read_features, &reader, hash, err);
    qdp_sweep_end(reader.sweep);
    return rc;
}

qdp_status qdp_fingerprint_take(qdp_labels *labels, const qdp_sampler *sampler, qdp_fingerprint *print,
                                qdp_error *err) {
    qdp_source *source = labels->source;
    int64_t row_bytes = qdp_source_row_bytes(source);
    int64_t label_bytes = labels->width * (int64_t)qdp_dtype_size(labels->dtype);
    int64_t run_rows = qdp_max(1, RUN_BYTES / row_bytes);
    *print = (qdp_fingerprint){0};
    qdp_status rc = hash_features(source, run_rows, row_bytes, sampler, &print->values, err);
    if (!rc && label_bytes)
        rc = hash_runs(source->rows, qdp_clamp(RUN_BYTES / label_bytes, 1, run_rows), label_bytes,
                       read_labels, labels, &print->labels, err);
    const qdp_classes *classes = &labels->column.classes;
    for (size_t i = 0; i < classes->count; i++)
        print->labels = qdp_hash_bytes(print->labels, classes->items[i].text, classes->items[i].length);
    return qdp_source_explain(source, rc, err);
}
