/* Reading a source into a matrix in host memory. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/dtype.h"
#include "sources/reading.h"

typedef struct {
    qdp_reading reading;
    char *values;
} matrix;

typedef struct {
    qdp_sink base;
    char *values;
    int64_t start; /* the position of the first */
} matrix_sink;

static qdp_status reserve(qdp_sink *base, qdp_block block, void **memory, qdp_error *err) {
    (void)err;
    const matrix_sink *sink = (matrix_sink *)base;
    *memory = sink->values + (size_t)(block.position - sink->start) * base->value_bytes;
    return QDP_OK;
}

static qdp_status commit(qdp_sink *base, const void *values, int64_t count, qdp_error *err) {
    (void)base, (void)values, (void)count, (void)err;
    return QDP_OK;
}

static matrix_sink sink_into(void *values, const qdp_source *source, int64_t start) {
    return (matrix_sink){.base = {reserve, commit, .value_bytes = qdp_dtype_size(source->dtype)},
                         .values = values,
                         .start = start};
}

static void work(void *arg, int worker, qdp_scratch *scratch) {
    (void)worker;
    matrix *m = arg;
    matrix_sink sink = sink_into(m->values, m->reading.source, m->reading.start);
    qdp_reading_work(&m->reading, &sink.base, scratch);
}

qdp_status qdp_read_rows(qdp_source *source, int64_t first_row, int64_t rows, qdp_workers *workers,
                         qdp_progress *progress, void *values, qdp_error *err) {
    if (rows == 0 || source->width == 0) return QDP_OK;
    matrix m = {.values = values};
    QDP_TRY(qdp_reading_begin(&m.reading, source, first_row, rows, qdp_workers_count(workers), err));

    /* The calling thread stays free to poll, unless there is nothing to poll or little to read. */
    qdp_crew crew = {0};
    bool alone =
        m.reading.readers == 1 && (qdp_progress_deadline(progress) == INT64_MAX || m.reading.is_small);
    if (alone || !qdp_crew_start(&crew, workers, m.reading.readers, work, &m))
        qdp_workers_run_here(workers, work, &m);

    qdp_status rc = QDP_OK;
    while (!qdp_crew_join(&crew, rc ? INT64_MAX : qdp_progress_deadline(progress))) {
        if (!progress) continue;
        progress->rows_done = m.reading.written / source->width;
        progress->rows_total = rows;
        if ((rc = qdp_progress_poll(progress, err))) qdp_reading_cancel(&m.reading);
    }
    int64_t end;
    if (!rc) rc = qdp_reading_verdict(&m.reading, &end, err);
    qdp_reading_end(&m.reading);
    return rc;
}

qdp_status qdp_scan_here(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                         qdp_sink *sink, qdp_error *err) {
    qdp_reading reading;
    int64_t end;
    QDP_TRY(qdp_reading_begin(&reading, source, first_row, rows, 1, err));
    qdp_reading_work(&reading, sink, scratch);
    qdp_status rc = qdp_reading_verdict(&reading, &end, err);
    qdp_reading_end(&reading);
    return rc;
}

qdp_status qdp_read_rows_here(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                              void *values, qdp_error *err) {
    matrix_sink sink = sink_into(values, source, first_row * source->width);
    return qdp_scan_here(source, first_row, rows, scratch, &sink.base, err);
}

const char *qdp_find_nonfinite_column(qdp_source *source, int64_t row) {
    const qdp_columns *columns = &source->columns;
    if (row >= source->rows || source->width != (int64_t)columns->feature_count ||
        qdp_dtype_is_complex(source->dtype))
        return NULL;
    size_t size = qdp_dtype_size(source->dtype);
    char *values = qdp_malloc(columns->feature_count * size);
    qdp_scratch scratch = {0};
    qdp_error ignored;
    const char *name = NULL;
    bool is_read = values && !qdp_read_rows_here(source, row, 1, &scratch, values, &ignored);
    for (size_t i = 0; is_read && !name && i < columns->feature_count; i++) {
        double value;
        qdp_convert(source->dtype, values + i * size, (int64_t)size, 1, QDP_FLOAT64, &value);
        if (!isfinite(value)) name = qdp_columns_feature_name(columns, i);
    }
    qdp_scratch_trim(&scratch, 0);
    free(values);
    return name;
}
