/* Reads a label column until its type is known, or to its end for the classes of texts. */
#include "pipeline/loader/label_survey.h"

#include <math.h>

#include "base/alloc.h"
#include "base/bulk.h"
#include "base/dtype.h"
#include "pipeline/loader/fill.h"

enum { POLL_ROWS = 4096 };
/* A survey that has read this share of the rows when it learns the type goes on, for the labels' sake. */
enum { LATE_SHARE = 16 };

typedef union {
    int64_t integer; /* or a class, as it was numbered when it was met */
    double real;
} kept_label;

typedef struct {
    qdp_source *source;
    qdp_classes *classes;
    bool is_text, has_reals;
    kept_label *kept; /* or NULL */
    qdp_progress *progress;
    int64_t seen;
} survey;

static void stop_keeping(survey *s) {
    qdp_bulk_free(s->kept);
    s->kept = NULL;
}

static void meet_first_real(survey *s) {
    const qdp_source *source = s->source;
    s->has_reals = true;
    if (s->seen < source->rows / LATE_SHARE || source->columns.labels->dtype != QDP_FLOAT64) stop_keeping(s);
    for (int64_t row = 0; s->kept && row < s->seen; row++) s->kept[row].real = (double)s->kept[row].integer;
}

static void keep_label(survey *s, const qdp_label *label) {
    bool is_null = label->kind == QDP_LABEL_NULL || (label->kind == QDP_LABEL_REAL && isnan(label->real));
    if (is_null || s->is_text != (label->kind == QDP_LABEL_TEXT) || s->seen == s->source->rows)
        stop_keeping(s);
    else if (s->is_text)
        s->kept[s->seen].integer = qdp_classes_find(s->classes, label->text, label->length);
    else if (s->has_reals)
        s->kept[s->seen].real = label->kind == QDP_LABEL_REAL ? label->real : (double)label->integer;
    else
        s->kept[s->seen].integer = label->integer;
}

static bool is_over(const survey *s) { return s->has_reals && !s->kept; }

static qdp_status survey_label(void *arg, const qdp_label *label, qdp_error *err) {
    survey *s = arg;
    if (s->is_text && label->kind == QDP_LABEL_TEXT)
        QDP_TRY(qdp_classes_add(s->classes, label->text, label->length, err));
    if (!s->is_text && label->kind == QDP_LABEL_REAL && !s->has_reals) meet_first_real(s);
    if (s->kept) keep_label(s, label);
    if (is_over(s)) return qdp_fail(err, QDP_ERR_INTERRUPTED, "the type is known");
    return ++s->seen % POLL_ROWS ? QDP_OK : qdp_progress_poll(s->progress, err);
}

/* Bad rows are passed over here, to be reported at their batch. */
static qdp_status survey_rows(survey *s, qdp_error *err) {
    qdp_source *source = s->source;
    qdp_scratch scratch = {0};
    qdp_status rc = QDP_OK;
    for (int64_t row = 0, skips = 0; row < source->rows && !is_over(s); skips++) {
        qdp_error error;
        if (!source->ops->read_labels(source, row, source->rows - row, &scratch, survey_label, s, &error) ||
            is_over(s))
            break;
        if (error.row < row || skips == QDP_MOST_SKIPS) {
            rc = qdp_fail_with(err, &error);
            break;
        }
        stop_keeping(s);
        row = error.row + 1;
    }
    qdp_scratch_trim(&scratch, 0);
    if (s->seen < source->rows) stop_keeping(s);
    return rc;
}

static qdp_status sort_classes(survey *s, qdp_error *err) {
    qdp_classes *classes = s->classes;
    if (!s->kept || !classes->count) {
        qdp_classes_sort(classes);
        return QDP_OK;
    }
    size_t bytes = classes->count * sizeof(qdp_class);
    qdp_class *as_met = qdp_calloc(classes->count, sizeof *as_met);
    if (!as_met) return qdp_fail_alloc(err, bytes);
    memcpy(as_met, classes->items, bytes);
    qdp_classes_sort(classes);
    for (int64_t row = 0; row < s->seen; row++) {
        const qdp_class *met = &as_met[s->kept[row].integer];
        s->kept[row].integer = qdp_classes_find(classes, met->text, met->length);
    }
    free(as_met);
    return QDP_OK;
}

qdp_status qdp_label_survey(qdp_source *source, bool keep, qdp_progress *progress, qdp_label_findings *found,
                            qdp_error *err) {
    const qdp_column *labels = source->columns.labels;
    survey s = {.source = source,
                .classes = &found->classes,
                .is_text = labels->kind == QDP_COLUMN_TEXT,
                .progress = progress};
    found->dtype = QDP_INT64;
    if (!s.is_text && qdp_dtype_is_integer(labels->dtype)) return QDP_OK;
    /* A format without types calls every numeric column float64, and tells integers by the label. */
    qdp_status rc = QDP_OK;
    if (source->one_shot) {
        s.has_reals = !s.is_text;
    } else {
        size_t bytes = (size_t)source->rows * sizeof *s.kept;
        if (keep && !(s.kept = qdp_bulk_alloc(bytes))) return qdp_fail_alloc(err, bytes);
        rc = survey_rows(&s, err);
    }
    if (s.has_reals) found->dtype = labels->dtype == QDP_FLOAT64 ? QDP_FLOAT64 : QDP_FLOAT32;
    if (!rc) rc = sort_classes(&s, err);
    if (rc) stop_keeping(&s);
    found->held = s.kept;
    for (size_t i = 0; !rc && i < found->classes.count; i++)
        rc =
            qdp_source_check_class(source, found->classes.items[i].text, found->classes.items[i].length, err);
    return rc;
}
