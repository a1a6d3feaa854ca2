/* One row's label, as a source gives it. */
#ifndef QDP_SOURCES_LABEL_H
#define QDP_SOURCES_LABEL_H

#include "base/dtype.h"

typedef struct {
    enum { QDP_LABEL_NULL, QDP_LABEL_INTEGER, QDP_LABEL_REAL, QDP_LABEL_TEXT } kind;
    int64_t integer; /* bool too */
    double real;
    const char *text; /* valid during the call */
    size_t length;
} qdp_label;

/* An integer, unless it is of a real type or too large for one. */
static inline qdp_label qdp_label_of_number(qdp_dtype dtype, const void *value) {
    qdp_label label = {.kind = QDP_LABEL_REAL};
    qdp_convert(dtype, value, 0, 1, QDP_FLOAT64, &label.real);
    if (!qdp_dtype_is_integer(dtype)) return label;
    if (qdp_dtype_size(dtype) == sizeof label.integer)
        memcpy(&label.integer, value, sizeof label.integer);
    else
        label.integer = (int64_t)label.real;
    if (dtype != QDP_UINT64 || label.integer >= 0) label.kind = QDP_LABEL_INTEGER;
    return label;
}

typedef qdp_status qdp_label_fn(void *arg, const qdp_label *label, qdp_error *err);

/* Passes labels on, and keeps the consumer's failure apart from the source's, whose rows count otherwise. */
typedef struct {
    qdp_label_fn *put;
    void *arg;
    qdp_status status;
} qdp_label_relay;

static inline qdp_status qdp_relay_label(void *arg, const qdp_label *label, qdp_error *err) {
    qdp_label_relay *relay = arg;
    return relay->status = relay->put(relay->arg, label, err);
}

#endif
