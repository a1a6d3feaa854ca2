#include "sources/many/join.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/dtype.h"
#include "sources/formats.h"
#include "sources/limits.h"
#include "sources/many/parts_scan.h"
#include "sources/notes.h"

static qdp_origin locate(const qdp_source *source, int64_t row) {
    const qdp_parts *parts = (const qdp_parts *)source;
    const qdp_part *part = &parts->parts[qdp_parts_find(parts, row)];
    qdp_origin origin = qdp_source_locate(part->source, row - part->first_row);
    origin.row = row;
    return origin;
}

static qdp_source_range find_range(const qdp_source *source, int64_t row) {
    const qdp_parts *parts = (const qdp_parts *)source;
    const qdp_part *part = &parts->parts[qdp_parts_find(parts, row)];
    return (qdp_source_range){
        .source = part->source, .first_row = row - part->first_row, .rows = part[1].first_row - row};
}

/* Numbers the rows of the part after this one, if this one's are known. */
static qdp_status place_next(qdp_part *part, int64_t width, qdp_error *err) {
    int64_t rows = qdp_part_is_empty(part->source) ? 0 : part->source->rows;
    if (part->first_row == QDP_ROW_UNKNOWN || rows < 0) return QDP_OK;
    if (rows > QDP_LIMIT_VALUES / qdp_max(width, 1) - part->first_row)
        return qdp_fail(err, QDP_ERR_DATA, "the parts together are past the limit of %" PRId64 " values",
                        QDP_LIMIT_VALUES);
    part[1].first_row = part->first_row + rows;
    return QDP_OK;
}

typedef struct {
    char text[320];
} part_name;

/* The end of a long path is what tells parts apart. */
static part_name name_of(const qdp_parts *parts, size_t index) {
    enum { MOST = sizeof(qdp_text) - sizeof "\\xff..." };
    const char *name = parts->parts[index].source->name;
    part_name out;
    if (name) {
        size_t cut = (size_t)qdp_max((int64_t)strlen(name) - MOST, 0);
        (void)snprintf(out.text, sizeof out.text, "%s%s", cut ? "..." : "",
                       qdp_printable_string(name + cut).text);
    } else {
        (void)snprintf(out.text, sizeof out.text, "part %zu", index);
    }
    return out;
}

static qdp_status adopt_notes(qdp_parts *parts, size_t index, qdp_error *err) {
    qdp_part *part = &parts->parts[index];
    size_t first = part->notes_adopted;
    part->notes_adopted = qdp_source_count_notes(part->source);
    if (part->notes_adopted == first) return QDP_OK;
    return qdp_source_adopt_notes(&parts->base, part->source, first, name_of(parts, index).text, err);
}

typedef struct {
    const qdp_parts *parts;
    qdp_workers *alone;
} counting;

static void count_part(void *arg, int64_t task, int worker, qdp_scratch *scratch) {
    (void)worker, (void)scratch;
    const counting *c = arg;
    qdp_error err;
    (void)qdp_source_ensure_counted(c->parts->parts[task].source, c->alone, NULL, &err);
}

/* With parts enough for every thread, each counts a part by itself. One that fails stays uncounted. */
static qdp_status count_side_by_side(const qdp_parts *parts, qdp_workers *workers, qdp_progress *progress,
                                     qdp_error *err) {
    counting c = {.parts = parts};
    if (parts->count < 2 * (size_t)qdp_workers_count(workers)) return QDP_OK;
    QDP_TRY(qdp_workers_create(1, &c.alone, err));
    qdp_status rc = qdp_workers_for_polling(workers, (int64_t)parts->count, count_part, &c, progress, err);
    qdp_workers_destroy(c.alone);
    return rc;
}

static qdp_status count_rows(qdp_source *source, qdp_workers *workers, qdp_progress *progress, int64_t *rows,
                             qdp_error *err) {
    qdp_parts *parts = (qdp_parts *)source;
    QDP_TRY(count_side_by_side(parts, workers, progress, err));
    for (qdp_part *part = parts->parts; part->source; part++) {
        QDP_TRY(qdp_part_failed(part, qdp_source_ensure_counted(part->source, workers, progress, err), err));
        QDP_TRY(place_next(part, source->width, err));
        QDP_TRY(adopt_notes(parts, (size_t)(part - parts->parts), err));
        QDP_TRY(qdp_progress_poll(progress, err));
    }
    *rows = parts->parts[parts->count].first_row;
    return QDP_OK;
}

static qdp_status read_part_labels(const qdp_part *part, int64_t first_row, int64_t rows,
                                   qdp_scratch *scratch, qdp_label_fn *put, void *arg, qdp_error *err) {
    qdp_source *source = part->source;
    if (part->label.kind == QDP_LABEL_NULL && source->columns.labels)
        return source->ops->read_labels(source, first_row, rows, scratch, put, arg, err);
    for (int64_t i = 0; i < rows; i++) QDP_TRY(put(arg, &part->label, err));
    return QDP_OK;
}

static qdp_status read_labels(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                              qdp_label_fn *put, void *arg, qdp_error *err) {
    const qdp_parts *parts = (qdp_parts *)source;
    qdp_label_relay relay = {put, arg, QDP_OK};
    for (int64_t row = first_row, end = first_row + rows; row < end;) {
        const qdp_part *part = &parts->parts[qdp_parts_find(parts, row)];
        int64_t run = qdp_min(end, part[1].first_row) - row;
        qdp_status rc =
            read_part_labels(part, row - part->first_row, run, scratch, qdp_relay_label, &relay, err);
        if (rc) return relay.status ? rc : qdp_part_failed(part, rc, err);
        row += run;
    }
    return QDP_OK;
}

static qdp_status as_column(qdp_source *source, qdp_source **out, qdp_error *err) {
    const qdp_parts *parts = (qdp_parts *)source;
    qdp_parts *joined = NULL;
    qdp_source **columns = qdp_calloc(parts->count, sizeof *columns);
    qdp_status rc = columns ? QDP_OK : qdp_fail_alloc(err, parts->count * sizeof *columns);
    for (size_t i = 0; !rc && i < parts->count; i++)
        rc = parts->parts[i].source->ops->as_column(parts->parts[i].source, &columns[i], err);
    if (!rc) rc = qdp_parts_create(columns, parts->count, source->name, &joined, err);
    for (size_t i = 0; columns && i < parts->count; i++) qdp_source_destroy(columns[i]);
    free(columns);
    *out = (qdp_source *)joined;
    return rc;
}

static void destroy(qdp_source *source) {
    qdp_parts *parts = (qdp_parts *)source;
    for (size_t i = 0; i < parts->count; i++) {
        qdp_source_destroy(parts->parts[i].source);
        free((void *)parts->parts[i].label.text);
    }
    free(parts->parts);
}

static const qdp_source_ops ops = {.scan_begin = qdp_parts_scan_begin,
                                   .scan_next = qdp_parts_scan_next,
                                   .scan_read = qdp_parts_scan_read,
                                   .scan_end = qdp_parts_scan_end,
                                   .destroy = destroy,
                                   .count = count_rows,
                                   .read_labels = read_labels,
                                   .as_column = as_column,
                                   .locate = locate,
                                   .find_range = find_range,
                                   .estimate = qdp_parts_estimate};

/* ---- Whether parts agree ---- */

static qdp_status compare_features(const qdp_parts *parts, size_t a, size_t b, qdp_error *err) {
    const qdp_columns *x = &parts->parts[a].source->columns, *y = &parts->parts[b].source->columns;
    if (!x->feature_count || !y->feature_count) return QDP_OK;
    size_t i = 0;
    while (i < x->feature_count && i < y->feature_count &&
           strcmp(qdp_columns_feature_name(x, i), qdp_columns_feature_name(y, i)) == 0)
        i++;
    if (i == x->feature_count && i == y->feature_count) return QDP_OK;
    if (i < x->feature_count && i < y->feature_count)
        return qdp_fail(
            err, QDP_ERR_DATA,
            "the parts disagree: feature column %zu is '%s' in %s but '%s' in %s; name those that "
            "they share with `columns` (--columns)",
            i, qdp_printable_string(qdp_columns_feature_name(x, i)).text, name_of(parts, a).text,
            qdp_printable_string(qdp_columns_feature_name(y, i)).text, name_of(parts, b).text);
    bool a_has_more = i < x->feature_count;
    return qdp_fail(
        err, QDP_ERR_DATA,
        "the parts disagree: %s has the feature column '%s' and %s does not; name those that they "
        "share with `columns` (--columns)",
        name_of(parts, a_has_more ? a : b).text,
        qdp_printable_string(qdp_columns_feature_name(a_has_more ? x : y, i)).text,
        name_of(parts, a_has_more ? b : a).text);
}

static const char *label_kind(const qdp_source *source) {
    if (!source->columns.labels) return "no";
    return source->columns.labels->kind == QDP_COLUMN_TEXT ? "text" : "numeric";
}

static qdp_status compare(const qdp_parts *parts, size_t a, size_t b, qdp_error *err) {
    const qdp_source *x = parts->parts[a].source, *y = parts->parts[b].source;
    QDP_TRY(compare_features(parts, a, b, err));
    if (strcmp(label_kind(x), label_kind(y)) != 0)
        return qdp_fail(err, QDP_ERR_DATA, "the parts disagree: %s has %s labels but %s has %s labels",
                        name_of(parts, a).text, label_kind(x), name_of(parts, b).text, label_kind(y));
    if (x->width == y->width) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA,
                    "the parts disagree in width: rows have %" PRId64 " values in %s but %" PRId64 " in %s",
                    x->width, name_of(parts, a).text, y->width, name_of(parts, b).text);
}

/* The part that the others are held against: the first with rows, and with columns if any has them. */
static size_t choose_model(const qdp_parts *parts) {
    size_t model = 0;
    int best = 0;
    for (size_t i = 0; i < parts->count; i++) {
        const qdp_source *source = parts->parts[i].source;
        int merit = qdp_part_is_empty(source) ? 0 : source->columns.count ? 2 : 1;
        if (merit > best) best = merit, model = i;
    }
    return model;
}

static void widen_labels(qdp_columns *columns, const qdp_column *other) {
    if (!other) return;
    qdp_column *labels = &columns->items[columns->labels - columns->items];
    if (labels->dtype == other->dtype) return;
    bool whole = qdp_dtype_is_integer(labels->dtype) && qdp_dtype_is_integer(other->dtype);
    labels->dtype = whole ? QDP_INT64 : QDP_FLOAT64;
}

static qdp_status absorb(qdp_parts *parts, size_t model, size_t index, qdp_error *err) {
    qdp_source *whole = &parts->base;
    const qdp_source *source = parts->parts[index].source;
    if (source->memory && source->memory->device >= 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "%s is on a GPU; join such arrays there, and pass the result",
                        name_of(parts, index).text);
    whole->is_vector &= source->is_vector;
    if (strcmp(whole->format, source->format) != 0) whole->format = "mixed";
    QDP_TRY(adopt_notes(parts, index, err));
    if (!qdp_part_is_empty(source)) {
        QDP_TRY(model < index ? compare(parts, model, index, err) : compare(parts, index, model, err));
        whole->dtype = whole->columns.dtype = qdp_dtype_common(whole->dtype, source->dtype);
        widen_labels(&whole->columns, source->columns.labels);
    }
    return place_next(&parts->parts[index], whole->width, err);
}

/* Any other uncounted part has to be counted before it is read, and then so has the whole. */
static bool streams_without_counting(qdp_source *const *sources, size_t count) {
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        if (sources[i]->rows < 0 && !sources[i]->one_shot) return false;
        any |= sources[i]->one_shot;
    }
    return any;
}

static qdp_status join(qdp_parts *parts, qdp_source *const *sources, size_t count, qdp_error *err) {
    if (!(parts->parts = qdp_calloc(count + 1, sizeof *parts->parts)))
        return qdp_fail_alloc(err, (count + 1) * sizeof *parts->parts);
    parts->count = count;
    for (size_t i = 0; i < count; i++) {
        parts->parts[i].source = qdp_source_retain(sources[i]);
        parts->parts[i + 1].first_row = QDP_ROW_UNKNOWN;
    }
    size_t model = choose_model(parts);
    parts->base.format = sources[model]->format;
    parts->base.width = sources[model]->width;
    parts->base.dtype = sources[model]->dtype;
    parts->base.is_vector = true;
    QDP_TRY(qdp_columns_copy(&parts->base.columns, &sources[model]->columns, err));
    for (size_t i = 0; i < count; i++) QDP_TRY(absorb(parts, model, i, err));
    parts->base.one_shot = streams_without_counting(sources, count);
    int64_t rows = parts->parts[count].first_row;
    parts->base.rows = rows == QDP_ROW_UNKNOWN ? -1 : rows;
    return QDP_OK;
}

qdp_status qdp_parts_create(qdp_source *const *sources, size_t count, const char *name, qdp_parts **out,
                            qdp_error *err) {
    qdp_source *source;
    *out = NULL;
    if (count == 0) return qdp_fail(err, QDP_ERR_ARGUMENT, "the list of parts is empty");
    QDP_TRY(qdp_source_create(&ops, sizeof(qdp_parts), "", name, &source, err));
    qdp_status rc = join((qdp_parts *)source, sources, count, err);
    if (rc)
        qdp_source_destroy(source);
    else
        *out = (qdp_parts *)source;
    return rc;
}

qdp_status qdp_open_parts(qdp_source *const *parts, size_t count, qdp_source **out, qdp_error *err) {
    qdp_parts *joined = NULL;
    qdp_status rc = count == 1 ? QDP_OK : qdp_parts_create(parts, count, NULL, &joined, err);
    *out = count == 1 ? qdp_source_retain(parts[0]) : (qdp_source *)joined;
    return rc;
}
