#include "pattern.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/dtype.h"
#include "base/fault.h"
#include "base/size.h"
#include "sources/reading.h"

enum { READERS = 4 };

const qdp_source_options default_options = {.struct_size = sizeof default_options};
static qdp_workers *workers;

int start_readers(void **state) {
    (void)state;
    return (int)qdp_workers_create(READERS, &workers, NULL);
}

int stop_readers(void **state) {
    (void)state;
    qdp_workers_destroy(workers);
    return 0;
}

static bool matches(qdp_dtype dtype, const char *values, int64_t position, int64_t count) {
    enum { STEP = 1024 };
    double wide[STEP];
    int64_t size = (int64_t)qdp_dtype_size(dtype);
    for (int64_t done = 0; done < count; done += STEP) {
        int64_t run = qdp_min(STEP, count - done);
        qdp_convert(dtype, values + done * size, size, run, QDP_FLOAT64, wide);
        for (int64_t i = 0; i < run; i++)
            if (wide[i] != (double)((position + done + i) % PATTERN_PERIOD)) return false;
    }
    return true;
}

qdp_status read_pattern(qdp_source *source, int64_t first_row, int64_t rows, qdp_error *err) {
    char *values = calloc((size_t)(rows * source->width + 1), qdp_dtype_size(source->dtype));
    qdp_status rc = qdp_read_rows(source, first_row, rows, workers, NULL, values, err);
    int64_t delivered = rc ? qdp_max(err->row - first_row, 0) : rows;
    bool right = matches(source->dtype, values, first_row * source->width, delivered * source->width);
    free(values);
    assert_true(right);
    return qdp_source_explain(source, rc, err);
}

typedef struct {
    qdp_reading reading;
    atomic_bool wrong;
} checked_scan;

typedef struct {
    qdp_sink base;
    checked_scan *scan;
    int64_t position;
    void *block;
} checking_sink;

static qdp_status reserve(qdp_sink *base, qdp_block block, void **memory, qdp_error *err) {
    (void)err;
    checking_sink *sink = (checking_sink *)base;
    sink->position = block.position;
    *memory = sink->block;
    return QDP_OK;
}

static qdp_status commit(qdp_sink *base, const void *values, int64_t count, qdp_error *err) {
    (void)err;
    checking_sink *sink = (checking_sink *)base;
    if (!matches(sink->scan->reading.source->dtype, values, sink->position, count)) sink->scan->wrong = true;
    return QDP_OK;
}

static void scan_task(void *arg, int64_t task, int worker, qdp_scratch *scratch) {
    (void)task, (void)worker;
    checked_scan *scan = arg;
    checking_sink sink = {{reserve, commit, .value_bytes = qdp_dtype_size(scan->reading.source->dtype)},
                          scan,
                          0,
                          aligned_alloc(64, QDP_BLOCK_BYTES)};
    qdp_reading_work(&scan->reading, &sink.base, scratch);
    free(sink.block);
}

qdp_status scan_pattern(qdp_source *source, int64_t *rows, qdp_error *err) {
    checked_scan scan = {.wrong = false};
    int64_t end;
    QDP_TRY(qdp_reading_begin(&scan.reading, source, 0, -1, READERS, err));
    qdp_workers_for(workers, READERS, scan_task, &scan);
    qdp_status rc = qdp_reading_verdict(&scan.reading, &end, err);
    qdp_reading_end(&scan.reading);
    assert_false(scan.wrong);
    *rows = end / qdp_max(source->width, 1);
    return qdp_source_explain(source, rc, err);
}

qdp_status count_source(qdp_source *source, qdp_error *err) {
    return qdp_source_ensure_counted(source, workers, NULL, err);
}

void assert_pattern(qdp_source *source, int64_t rows, int64_t width) {
    qdp_error err;
    assert_ok(count_source(source, &err));
    assert_int_equal(source->rows, rows);
    assert_int_equal(source->width, width);
    assert_ok(read_pattern(source, 0, rows, &err));
    assert_ok(read_pattern(source, rows / 3, qdp_ceil_div(rows, 3), &err));
    assert_ok(read_pattern(source, rows - 1, 1, &err));
}

qdp_status open_path(const char *path, const qdp_source_options *opt, qdp_source **out, qdp_error *err) {
    return qdp_open_paths(&path, 1, opt, out, err);
}

qdp_status read_path(const char *path, const qdp_source_options *opt, qdp_error *err) {
    qdp_source *source;
    label_text labels;
    QDP_TRY(open_path(path, opt, &source, err));
    qdp_status rc = count_source(source, err);
    if (!rc) rc = read_pattern(source, 0, source->rows, err);
    if (!rc && opt->labels) rc = spell_labels(source, 0, source->rows, &labels, err);
    qdp_source_destroy(source);
    return rc;
}

static qdp_status spell_label(void *arg, const qdp_label *label, qdp_error *err) {
    (void)err;
    char *text = ((label_text *)arg)->text, *end = text + strlen(text);
    size_t room = sizeof(label_text) - strlen(text);
    const char *gap = *text ? " " : "";
    switch (label->kind) {
    case QDP_LABEL_NULL: (void)snprintf(end, room, "%snull", gap); break;
    case QDP_LABEL_INTEGER: (void)snprintf(end, room, "%s%" PRId64, gap, label->integer); break;
    case QDP_LABEL_REAL: (void)snprintf(end, room, "%s%.1f", gap, label->real); break;
    case QDP_LABEL_TEXT: (void)snprintf(end, room, "%s'%.*s'", gap, (int)label->length, label->text); break;
    }
    return QDP_OK;
}

qdp_status spell_labels(qdp_source *source, int64_t first_row, int64_t rows, label_text *out,
                        qdp_error *err) {
    qdp_scratch scratch = {0};
    *out = (label_text){""};
    qdp_status rc = source->ops->read_labels(source, first_row, rows, &scratch, spell_label, out, err);
    qdp_scratch_trim(&scratch, 0);
    return rc;
}

void fail_each_step(qdp_status (*attempt)(const void *arg, qdp_error *err), const void *arg) {
    for (qdp_fault kind = QDP_FAULT_ALLOC; kind <= QDP_FAULT_READ; kind++) {
        bool struck = true;
        for (int64_t skip = 0; struck; skip++) {
            qdp_error err;
            qdp_fault_arm(kind, skip);
            qdp_status rc = attempt(arg, &err);
            struck = !qdp_fault_armed(kind);
            qdp_fault_arm(kind, -1);
            if (!struck) assert_ok(rc);
            if (rc) assert_fails(rc, kind == QDP_FAULT_ALLOC ? QDP_ERR_MEMORY : QDP_ERR_IO, "cannot");
        }
    }
}

typedef struct {
    const char *path;
    const qdp_source_options *opt;
} path_attempt;

static qdp_status attempt_path(const void *arg, qdp_error *err) {
    const path_attempt *attempt = arg;
    return read_path(attempt->path, attempt->opt, err);
}

void fail_each_step_of_path(const char *path, const qdp_source_options *opt) {
    fail_each_step(attempt_path, &(path_attempt){path, opt});
}

char *load_file(const char *path, size_t *size) {
    qdp_error err;
    qdp_file *file;
    assert_ok(qdp_file_open(path, &file, &err));
    *size = (size_t)qdp_file_size(file);
    char *bytes = malloc(*size);
    assert_ok(qdp_file_read(file, 0, *size, bytes, &err));
    qdp_file_release(file);
    return bytes;
}

void assert_truncations_fail(const char *path) {
    size_t size;
    char *bytes = load_file(path, &size);
    temp_path copy = write_temp_file("truncated", bytes, size);
    free(bytes);
    while (size-- > 8) {
        qdp_error err;
        assert_int_equal(truncate(copy.text, (off_t)size), 0);
        assert_fails(read_path(copy.text, &default_options, &err), QDP_ERR_DATA, "is truncated");
    }
}

static void store(const char *descr, int64_t value, char *out) {
    int size = descr[2] - '0';
    union {
        uint8_t byte;
        float single;
        double wide;
        char bytes[8];
    } as = {.byte = (uint8_t)value};
    if (size == 4) as.single = (float)value;
    if (size == 8) as.wide = (double)value;
    for (int i = 0; i < size; i++) out[i] = as.bytes[descr[0] == '>' ? size - 1 - i : i];
}

temp_path save_pattern(const char *name, const char *descr, bool fortran, int ndim, const int64_t *shape,
                       int64_t first) {
    enum { HEADER = 128, PREAMBLE = 10 };
    int64_t count = 1, size = descr[2] - '0', steps[8], index[8] = {0};
    for (int d = ndim - 1; d >= 0; count *= shape[d--]) steps[d] = count;
    char *file = malloc((size_t)(HEADER + count * size));
    int used = snprintf(file, HEADER, "\x93NUMPY\1%c%c%c{'descr': '%s', 'fortran_order': %s, 'shape': (", 0,
                        HEADER - PREAMBLE, 0, descr, fortran ? "True" : "False");
    for (int d = 0; d < ndim; d++) used += snprintf(file + used, 24, "%" PRId64 ", ", shape[d]);
    memset(file + used, ' ', (size_t)(HEADER - used));
    file[used] = ')', file[used + 1] = '}';
    for (int64_t i = 0, position = 0; i < count; i++) {
        store(descr, (first + (fortran ? position : i)) % PATTERN_PERIOD, file + HEADER + i * size);
        for (int d = 0; fortran && d < ndim; d++) {
            position += steps[d];
            if (++index[d] < shape[d]) break;
            position -= index[d] * steps[d];
            index[d] = 0;
        }
    }
    temp_path path = write_temp_file(name, file, (size_t)(HEADER + count * size));
    free(file);
    return path;
}
