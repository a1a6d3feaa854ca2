/* Turns each label into a number or its class's, for some rows or for all. */
#include "pipeline/loader/label_column.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/bulk.h"
#include "base/dtype.h"
#include "base/number.h"
#include "pipeline/loader/label_survey.h"

#define MOST_HELD_BYTES (128 * QDP_MIB)
#define NEGLIGIBLE_SHARE 0.05

/* ---- Classes that the options give ---- */

/* Equal numbers have equal keys, whether they came as integers or as reals. */
typedef struct {
    char text[32];
} number_key;

static number_key key_of(const qdp_label *number, qdp_dtype dtype) {
    number_key key;
    double real = dtype == QDP_FLOAT32 ? (double)(float)number->real : number->real;
    if (number->kind == QDP_LABEL_INTEGER)
        (void)snprintf(key.text, sizeof key.text, "%" PRId64, number->integer);
    else if (real == floor(real) && fabs(real) < 0x1p63)
        (void)snprintf(key.text, sizeof key.text, "%" PRId64, (int64_t)real);
    else
        (void)snprintf(key.text, sizeof key.text, "%.*g", dtype == QDP_FLOAT32 ? 9 : 17, real);
    return key;
}

/* Its kind is QDP_LABEL_NULL if the text is no number. */
static qdp_label parse_class(const char *text) {
    if (strcasecmp(text, "true") == 0) return (qdp_label){.kind = QDP_LABEL_INTEGER, .integer = 1};
    if (strcasecmp(text, "false") == 0) return (qdp_label){.kind = QDP_LABEL_INTEGER, .integer = 0};
    char *real_end, *integer_end;
    qdp_label label = {.real = qdp_strtod(text, &real_end), .integer = strtoll(text, &integer_end, 10)};
    if (real_end == text || *real_end) return label;
    label.kind = *integer_end || fabs(label.real) >= 0x1p63 ? QDP_LABEL_REAL : QDP_LABEL_INTEGER;
    return label;
}

static qdp_status add_number(qdp_label_column *column, const char *text, qdp_error *err) {
    const qdp_column *labels = column->source->columns.labels;
    qdp_label number = parse_class(text);
    if (number.kind == QDP_LABEL_NULL)
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "column '%s' holds numbers, and `classes` has '%s', which is none",
                        qdp_printable_string(labels->name).text, qdp_printable_string(text).text);
    number_key key = key_of(&number, labels->dtype);
    if (qdp_classes_find(&column->numbers, key.text, strlen(key.text)) >= 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "`classes` has the number %s twice", key.text);
    return qdp_classes_add(&column->numbers, key.text, strlen(key.text), err);
}

static qdp_status take_given_classes(qdp_label_column *column, qdp_error *err) {
    const qdp_columns *columns = &column->source->columns;
    column->dtype = QDP_INT64;
    for (size_t i = 0; i < columns->class_count; i++) {
        const char *text = columns->classes[i];
        QDP_TRY(qdp_classes_add(&column->classes, text, strlen(text), err));
        if (columns->labels->kind != QDP_COLUMN_TEXT) QDP_TRY(add_number(column, text, err));
    }
    return QDP_OK;
}

/* ---- Life ---- */

bool qdp_label_column_fits(const qdp_label_column *column) {
    return column->source->rows <= MOST_HELD_BYTES / (int64_t)sizeof(int64_t);
}

bool qdp_label_column_is_costly(const qdp_label_column *column, double bytes) {
    return bytes > NEGLIGIBLE_SHARE * column->cost.stored;
}

/* A subset has the type and the classes of its whole, and takes its own labels if the whole's are held. */
static qdp_status open_like_whole(qdp_label_column *column, qdp_progress *progress, qdp_error *err) {
    qdp_source *source = column->source;
    const qdp_draw *drawn = &source->drawn;
    qdp_cost cost = column->cost;
    qdp_status rc = qdp_label_column_open(column, drawn->whole, progress, err);
    char *all = column->held;
    column->source = source;
    column->cost = cost;
    column->held = NULL;
    if (rc && err) err->row = -1;
    size_t size = qdp_dtype_size(column->dtype), bytes = (size_t)qdp_max(source->rows, 1) * size;
    if (!rc && all && !(column->held = qdp_bulk_alloc(bytes))) rc = qdp_fail_alloc(err, bytes);
    for (int64_t row = 0; column->held && row < source->rows; row++) {
        int64_t number = drawn->rows ? drawn->rows[row] : drawn->first_row + row;
        memcpy((char *)column->held + (size_t)row * size, all + (size_t)number * size, size);
    }
    qdp_bulk_free(all);
    return rc;
}

qdp_status qdp_label_column_open(qdp_label_column *column, qdp_source *source, qdp_progress *progress,
                                 qdp_error *err) {
    column->source = source;
    if (source->rows > 0) QDP_TRY(qdp_source_estimate(source, QDP_COST_OF_LABELS, &column->cost, err));
    if (source->columns.classes) return take_given_classes(column, err);
    if (source->drawn.whole) return open_like_whole(column, progress, err);
    bool keep = qdp_label_column_fits(column) && qdp_label_column_is_costly(column, column->cost.pass);
    qdp_label_findings found = {0};
    qdp_status rc = qdp_label_survey(source, keep, progress, &found, err);
    column->dtype = found.dtype;
    column->classes = found.classes;
    column->held = found.held;
    return rc;
}

void qdp_label_column_close(qdp_label_column *column) {
    qdp_classes_clear(&column->classes);
    qdp_classes_clear(&column->numbers);
    qdp_bulk_free(column->held);
    *column = (qdp_label_column){0};
}

/* ---- Reading ---- */

typedef struct {
    qdp_label_column *column;
    qdp_interval rows;
    void *values;
    int64_t done;
} cursor;

static qdp_status fail_label(const cursor *c, const char *fault, qdp_error *err) {
    return qdp_fail_row(err, c->rows.first + c->done, "the label in column '%s' %s",
                        qdp_printable_string(c->column->source->columns.labels->name).text, fault);
}

static qdp_status find_given_class(const cursor *c, const qdp_classes *classes, const char *text,
                                   size_t length, int64_t *index, qdp_error *err) {
    *index = qdp_classes_find(classes, text, length);
    if (*index >= 0) return QDP_OK;
    char fault[sizeof(qdp_text) + 64];
    (void)snprintf(fault, sizeof fault, "is '%s', which is not among `classes`",
                   qdp_printable(text, length).text);
    return fail_label(c, fault, err);
}

static qdp_status find_class(const cursor *c, const qdp_label *label, int64_t *index, qdp_error *err) {
    qdp_label_column *column = c->column;
    qdp_source *source = column->source;
    if (label->kind != QDP_LABEL_TEXT) {
        number_key key = key_of(label, source->columns.labels->dtype);
        return find_given_class(c, &column->numbers, key.text, strlen(key.text), index, err);
    }
    if (source->columns.classes)
        return find_given_class(c, &column->classes, label->text, label->length, index, err);
    *index = qdp_classes_find(&column->classes, label->text, label->length);
    if (*index >= 0) return QDP_OK;
    if (!source->one_shot) return fail_label(c, "has changed since the loader was made", err);
    *index = (int64_t)column->classes.count;
    QDP_TRY(qdp_classes_add(&column->classes, label->text, label->length, err));
    return qdp_source_check_class(source, label->text, label->length, err);
}

static qdp_status store_label(void *arg, const qdp_label *label, qdp_error *err) {
    cursor *c = arg;
    const qdp_columns *columns = &c->column->source->columns;
    qdp_dtype dtype = c->column->dtype;
    bool is_text = label->kind == QDP_LABEL_TEXT, is_real = label->kind == QDP_LABEL_REAL;
    bool is_class = is_text || columns->classes, is_misfit = is_real && !is_class && dtype == QDP_INT64;
    int64_t integer = label->integer;
    if (c->done == c->rows.count) return fail_label(c, "is one too many: the input is damaged", err);
    if (label->kind == QDP_LABEL_NULL) return fail_label(c, "is null", err);
    if (is_real && isnan(label->real)) return fail_label(c, "is NaN, which counts as null", err);
    if (is_misfit && label->real >= 0x1p63)
        return fail_label(c, "is 2^63 or more, which int64 cannot hold; give the labels as an array", err);
    if (is_misfit || is_text != (columns->labels->kind == QDP_COLUMN_TEXT))
        return fail_label(c, "is not of the same type as those before it", err);
    if (is_class) QDP_TRY(find_class(c, label, &integer, err));

    double real = is_real ? label->real : (double)integer;
    switch (dtype) {
    case QDP_INT64: ((int64_t *)c->values)[c->done++] = integer; break;
    case QDP_FLOAT32: ((float *)c->values)[c->done++] = (float)real; break;
    default: ((double *)c->values)[c->done++] = real;
    }
    return QDP_OK;
}

qdp_status qdp_label_column_read(qdp_label_column *column, qdp_interval rows, qdp_scratch *scratch,
                                 void *values, int64_t *good, qdp_error *err) {
    qdp_source *source = column->source;
    cursor c = {.column = column, .rows = rows, .values = values};
    qdp_status rc = source->ops->read_labels(source, rows.first, rows.count, scratch, store_label, &c, err);
    if (!rc && c.done < rows.count) rc = fail_label(&c, "is missing: the input is damaged", err);
    *good = c.done;
    return rc;
}

/* A format that stores rows together reads their features too, so a thread's share goes by those. */
int64_t qdp_label_column_part_rows(const qdp_label_column *column) {
    enum { JUMPS_TO_A_PART = 16 };
    const qdp_source *source = column->source;
    int64_t row_bytes = qdp_max(1, qdp_source_row_bytes(source));
    return qdp_max(qdp_clamp(4 * QDP_MIB / row_bytes, QDP_KIB, 64 * QDP_KIB),
                   JUMPS_TO_A_PART * qdp_cost_jump_rows(&column->cost, source->rows));
}

typedef struct {
    qdp_label_column *column;
    char *values;
    int64_t parts;
    pthread_mutex_t lock;
    _Atomic int64_t failed_part; /* the first, or INT64_MAX */
    qdp_error error;
} holding;

static void hold_part(void *arg, int64_t part, int worker, qdp_scratch *scratch) {
    (void)worker;
    holding *h = arg;
    qdp_interval rows = qdp_even_share(h->column->source->rows, h->parts, part);
    char *values = h->values + (size_t)rows.first * qdp_dtype_size(h->column->dtype);
    qdp_error err;
    int64_t good;
    if (part > h->failed_part || !qdp_label_column_read(h->column, rows, scratch, values, &good, &err))
        return;
    pthread_mutex_lock(&h->lock);
    if (part < h->failed_part) {
        h->failed_part = part;
        h->error = err;
    }
    pthread_mutex_unlock(&h->lock);
}

qdp_status qdp_label_column_hold(qdp_label_column *column, qdp_workers *workers, qdp_progress *progress,
                                 qdp_error *err) {
    if (column->held) return QDP_OK;
    int64_t rows = column->source->rows;
    size_t bytes = (size_t)qdp_max(rows, 1) * qdp_dtype_size(column->dtype);
    holding h = {.column = column,
                 .values = qdp_bulk_alloc(bytes),
                 .parts = qdp_ceil_div(rows, qdp_label_column_part_rows(column)),
                 .failed_part = INT64_MAX};
    if (!h.values) return qdp_fail_alloc(err, bytes);
    pthread_mutex_init(&h.lock, NULL);
    qdp_status rc = qdp_workers_for_polling(workers, h.parts, hold_part, &h, progress, err);
    pthread_mutex_destroy(&h.lock);
    if (!rc && h.failed_part != INT64_MAX) rc = qdp_fail_with(err, &h.error);
    if (rc)
        qdp_bulk_free(h.values);
    else
        column->held = h.values;
    return rc;
}
