/* A source that is scanned as another one is, and has labels that it holds in memory. */
#include "bindings/labelled.h"

#include "base/alloc.h"
#include "sources/notes.h"
#include "sources/options.h"
#include "sources/source.h"

typedef union {
    int64_t integer;
    double real;
} label_value;

typedef struct {
    qdp_source base;
    qdp_source_ops ops; /* a scan is the features' own */
    qdp_source *features;
    label_value *values;
    char **texts;
    size_t text_count;
} labelled;

static qdp_status begin(qdp_source *source, const qdp_scan_request *request, void **scan, qdp_error *err) {
    qdp_source *features = ((labelled *)source)->features;
    return features->ops->scan_begin(features, request, scan, err);
}

static qdp_status estimate(qdp_source *source, qdp_cost_subject subject, qdp_cost *cost, qdp_error *err) {
    return qdp_source_estimate(((labelled *)source)->features, subject, cost, err);
}

static qdp_label label_of(const labelled *self, int64_t row) {
    const qdp_column *column = self->base.columns.labels;
    label_value value = self->values[row];
    if (column->kind == QDP_COLUMN_NUMBER && column->dtype == QDP_INT64)
        return (qdp_label){.kind = QDP_LABEL_INTEGER, .integer = value.integer};
    if (column->kind == QDP_COLUMN_NUMBER) return (qdp_label){.kind = QDP_LABEL_REAL, .real = value.real};
    if ((uint64_t)value.integer >= self->text_count) return (qdp_label){.kind = QDP_LABEL_NULL};
    const char *text = self->texts[value.integer];
    return (qdp_label){.kind = QDP_LABEL_TEXT, .text = text, .length = strlen(text)};
}

static qdp_status read_labels(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                              qdp_label_fn *put, void *arg, qdp_error *err) {
    (void)scratch;
    for (int64_t row = first_row; row < first_row + rows; row++) {
        qdp_label label = label_of((labelled *)source, row);
        QDP_TRY(put(arg, &label, err));
    }
    return QDP_OK;
}

static void destroy(qdp_source *source) {
    labelled *self = (labelled *)source;
    for (size_t i = 0; i < self->text_count; i++) free(self->texts[i]);
    free(self->texts);
    free(self->values);
    qdp_source_destroy(self->features);
}

static qdp_status copy_labels(labelled *self, const qdp_given_labels *given, qdp_error *err) {
    size_t bytes = (size_t)given->count * sizeof *self->values;
    self->values = qdp_malloc(bytes);
    self->texts = qdp_calloc(given->text_count, sizeof *self->texts);
    if (!self->values || !self->texts) return qdp_fail_alloc(err, bytes);
    if (bytes) memcpy(self->values, given->values, bytes);
    self->text_count = given->text_count;
    for (size_t i = 0; i < given->text_count; i++) {
        self->texts[i] = qdp_strdup(given->texts[i]);
        if (!self->texts[i]) return qdp_fail_alloc(err, strlen(given->texts[i]));
    }
    return QDP_OK;
}

static qdp_status name_columns(qdp_source *source, const qdp_given_labels *given, qdp_error *err) {
    qdp_columns *columns = &source->columns;
    const char *features = given->features_name;
    const qdp_source_options opt = {.columns = &features, .column_count = 1, .labels = given->name};
    QDP_TRY(
        qdp_columns_add(columns, features, strlen(features), "list", QDP_COLUMN_LIST, source->dtype, err));
    if (given->name)
        QDP_TRY(qdp_columns_add(columns, given->name, strlen(given->name),
                                given->texts ? "text" : qdp_dtype_name(given->dtype),
                                given->texts ? QDP_COLUMN_TEXT : QDP_COLUMN_NUMBER, given->dtype, err));
    return qdp_columns_select(columns, &opt, err);
}

static qdp_status keep_columns(qdp_source *source, qdp_source *features, const qdp_given_labels *given,
                               qdp_error *err) {
    qdp_columns *columns = &source->columns;
    QDP_TRY(qdp_columns_copy(columns, &features->columns, err));
    features->columns.labels = NULL; /* which it cannot read */
    if (!columns->labels) return QDP_OK;
    qdp_column *labels = &columns->items[columns->labels - columns->items];
    labels->kind = given->texts ? QDP_COLUMN_TEXT : QDP_COLUMN_NUMBER;
    labels->dtype = given->dtype;
    return QDP_OK;
}

qdp_status qdp_labelled_create(qdp_source *features, const qdp_given_labels *labels, qdp_source **out,
                               qdp_error *err) {
    *out = NULL;
    if (labels->name && labels->count != features->rows)
        return qdp_fail(err, QDP_ERR_DATA, "there are %" PRId64 " labels in '%s' for %" PRId64 " rows",
                        labels->count, qdp_printable_string(labels->name).text, (int64_t)features->rows);
    qdp_source *source;
    QDP_TRY(qdp_source_create(NULL, sizeof(labelled), features->format, features->name, &source, err));
    labelled *self = (labelled *)source;
    self->features = qdp_source_retain(features);
    self->ops = (qdp_source_ops){.scan_begin = begin,
                                 .scan_next = features->ops->scan_next,
                                 .scan_read = features->ops->scan_read,
                                 .scan_end = features->ops->scan_end,
                                 .destroy = destroy,
                                 .read_labels = read_labels,
                                 .estimate = features->ops->estimate ? estimate : NULL};
    source->ops = &self->ops;
    source->rows = (int64_t)features->rows;
    source->width = features->width;
    source->dtype = features->dtype;
    source->memory = features->memory;
    qdp_status rc = copy_labels(self, labels, err);
    if (!rc) rc = qdp_source_adopt_notes(source, features, 0, NULL, err);
    if (!rc)
        rc = features->columns.count ? keep_columns(source, features, labels, err)
                                     : name_columns(source, labels, err);
    if (rc)
        qdp_source_destroy(source);
    else
        *out = source;
    return rc;
}

bool qdp_labelled_has_labels(const qdp_source *source) {
    return qdp_source_plain(source)->columns.labels != NULL;
}

qdp_status qdp_labelled_set_classes(qdp_source *source, const char *const *classes, size_t count,
                                    qdp_error *err) {
    const qdp_source_options opt = {
        .labels = source->columns.labels->name, .classes = classes, .class_count = count};
    QDP_TRY(qdp_source_options_check(&opt, err));
    return qdp_columns_set_classes(&source->columns, classes, count, err);
}
