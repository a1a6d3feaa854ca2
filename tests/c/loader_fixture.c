#include "loader_fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fault.h"
#include "base/size.h"
#include "sources/formats.h"
#include "sources/runs.h"

typedef struct {
    qdp_source base;
    numbered_table *table;
} table_source;

static void write_values(const numbered_table *t, int64_t position, int64_t count, double *values) {
    for (int64_t i = 0; i < count; i++) {
        int64_t row = (position + i) / t->width, column = (position + i) % t->width;
        values[i] = column == 0 ? 1 : column == 1 ? (double)row + t->shift : 0;
        if (t->nan_row && row == t->nan_row) values[i] = NAN;
    }
}

static qdp_status begin(qdp_source *source, const qdp_scan_request *request, void **scan, qdp_error *err) {
    qdp_scan_request counted = *request;
    if (counted.rows < 0) counted.rows = ((table_source *)source)->table->rows;
    return qdp_runs_begin(source, &counted, scan, err);
}

static qdp_status read_piece(void *scan, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                             qdp_error *err) {
    (void)scratch;
    numbered_table *t = ((table_source *)((qdp_runs *)scan)->source)->table;
    if (qdp_fault_due(QDP_FAULT_READ)) return qdp_fail(err, QDP_ERR_IO, "the read failed");
    int64_t count = piece->words[0], null_row = qdp_max(t->null_row, piece->position / t->width);
    if (t->null_row && null_row <= t->null_row + t->null_rows_after)
        count = qdp_clamp(null_row * t->width - piece->position, 0, count);
    void *block;
    t->rows_read += count / t->width;
    if (count) {
        QDP_TRY(qdp_sink_reserve(sink, piece->position, count, &block, err));
        write_values(t, piece->position, count, block);
        QDP_TRY(qdp_sink_commit(sink, block, count, err));
    }
    return count < piece->words[0] ? qdp_fail_row(err, null_row, "the row is null") : QDP_OK;
}

static qdp_status read_labels(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                              qdp_label_fn *put, void *arg, qdp_error *err) {
    (void)scratch;
    const numbered_table *t = ((table_source *)source)->table;
    if (qdp_fault_due(QDP_FAULT_READ)) return qdp_fail(err, QDP_ERR_IO, "the read failed");
    for (int64_t row = first_row; row < first_row + rows; row++) {
        char text[2] = {'c', (char)('4' - row % 5)};
        qdp_label label = {QDP_LABEL_INTEGER, 3 * row, 3 * (double)row + 0.5, text, sizeof text};
        if (t->labels == LABELS_REAL) label.kind = QDP_LABEL_REAL;
        if (t->labels == LABELS_TEXT) label.kind = QDP_LABEL_TEXT;
        if (t->null_label_row && row == t->null_label_row) label.kind = QDP_LABEL_NULL;
        QDP_TRY(put(arg, &label, err));
    }
    return QDP_OK;
}

static void destroy(qdp_source *source) { (void)source; }

static const qdp_source_ops ops = {begin,        qdp_runs_next, read_piece,
                                   qdp_runs_end, destroy,       .read_labels = read_labels};

static void add_columns(qdp_columns *columns, label_kind labels) {
    static const qdp_dtype types[] = {
        [LABELS_INTEGER] = QDP_INT32, [LABELS_UNTYPED] = QDP_FLOAT64, [LABELS_REAL] = QDP_FLOAT32, 0};
    qdp_error err;
    qdp_source_options opt = {.labels = labels ? "y" : NULL};
    assert_ok(qdp_columns_add(columns, "x", 1, "list", QDP_COLUMN_LIST, QDP_FLOAT64, &err));
    assert_ok(qdp_columns_add(columns, "y", 1, "label",
                              labels == LABELS_TEXT ? QDP_COLUMN_TEXT : QDP_COLUMN_NUMBER, types[labels],
                              &err));
    assert_ok(qdp_columns_select(columns, &opt, &err));
}

qdp_source *open_numbered(numbered_table *table) {
    qdp_error err;
    qdp_source *source;
    table->width = qdp_max(table->width, 2);
    if (table->in_memory) {
        double *values = malloc((size_t)(table->rows * table->width) * sizeof *values);
        assert_non_null(values);
        write_values(table, 0, table->rows * table->width, values);
        qdp_memory memory = {values, qdp_view_packed(QDP_FLOAT64, table->rows, table->width), -1};
        assert_ok(qdp_open_memory(&memory, false, free, values, &source, &err));
        return source;
    }
    assert_ok(qdp_source_create(&ops, sizeof(table_source), "test", "table", &source, &err));
    ((table_source *)source)->table = table;
    source->rows = table->one_shot ? -1 : table->rows;
    source->one_shot = table->one_shot;
    source->width = table->width;
    source->dtype = QDP_FLOAT64;
    add_columns(&source->columns, table->labels);
    return source;
}

qdp_engine *engine_with_threads(int threads) {
    qdp_error err;
    qdp_engine *engine;
    qdp_engine_options opt;
    qdp_engine_options_init(&opt, sizeof opt);
    opt.device = "cpu";
    opt.threads = threads;
    assert_ok(qdp_engine_create(&opt, &engine, &err));
    return engine;
}

qdp_loader_options loader_options(int64_t batch_size) {
    qdp_loader_options opt;
    qdp_loader_options_init(&opt, sizeof opt);
    opt.batch_size = batch_size;
    return opt;
}

qdp_status create_loader(qdp_engine *engine, qdp_source *source, const qdp_loader_options *opt,
                         qdp_loader **out, qdp_error *err) {
    qdp_encode_options encode;
    qdp_encode_options_init(&encode, sizeof encode);
    encode.dtype = QDP_COMPLEX128;
    return qdp_loader_create(engine, source, &encode, opt, out, err);
}

qdp_loader *loader_over(qdp_engine *engine, numbered_table *table, const qdp_loader_options *opt) {
    qdp_error err;
    qdp_loader *loader;
    qdp_source *source = open_numbered(table);
    assert_ok(create_loader(engine, source, opt, &loader, &err));
    qdp_source_destroy(source);
    return loader;
}

qdp_loader_info loader_info(const qdp_loader *loader) {
    qdp_loader_info info = {.struct_size = sizeof info};
    qdp_loader_describe(loader, &info);
    return info;
}

static double label_at(const void *labels, qdp_dtype dtype, int64_t i) {
    switch (dtype) {
    case QDP_INT64: return (double)((const int64_t *)labels)[i];
    case QDP_FLOAT32: return ((const float *)labels)[i];
    case QDP_FLOAT64: return ((const double *)labels)[i];
    default: return 0;
    }
}

static void record(loader_trace *trace, qdp_states *states, const void *labels, qdp_dtype label_dtype) {
    qdp_states_info info = {.struct_size = sizeof info};
    qdp_states_describe(states, &info);
    assert_in_range(info.rows, 1, TRACE_ROWS - trace->count);
    qdp_error err;
    size_t bytes = (size_t)(2 * info.rows << info.qubits) * sizeof(double);
    double *values = malloc(bytes);
    if (info.place == QDP_PLACE_HOST)
        memcpy(values, qdp_states_borrow_data(states), bytes);
    else
        assert_ok(qdp_states_read(states, 0, info.rows, NULL, values, bytes, &err));
    for (int64_t i = 0; i < info.rows; i++) {
        const double *psi = values + (2 * i << info.qubits);
        trace->rows[trace->count] = llround(psi[2] / psi[0]);
        trace->labels[trace->count++] = label_at(labels, label_dtype, i);
    }
    free(values);
    trace->smallest = trace->steps++ ? qdp_min(trace->smallest, info.rows) : info.rows;
    trace->largest = qdp_max(trace->largest, info.rows);
}

qdp_status trace_steps(qdp_loader *loader, int64_t steps, loader_trace *trace, qdp_error *err) {
    for (int64_t step = 0; step != steps; step++) {
        qdp_states *states;
        const void *labels;
        QDP_TRY(qdp_loader_next(loader, &states, &labels, err));
        if (!states) break;
        record(trace, states, labels, loader_info(loader).label_dtype);
        qdp_states_destroy(states);
    }
    return QDP_OK;
}

void assert_same_trace(const loader_trace *a, const loader_trace *b) {
    assert_int_equal(a->count, b->count);
    assert_int_equal(a->steps, b->steps);
    assert_memory_equal(a->rows, b->rows, (size_t)a->count * sizeof *a->rows);
    assert_memory_equal(a->labels, b->labels, (size_t)a->count * sizeof *a->labels);
}
