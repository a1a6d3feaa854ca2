#include "writer.h"

#include <string.h>

enum { NPY_HEADER_BYTES = 128, NPY_PREFIX_BYTES = 10 };

static char numpy_kind(qdp_dtype dtype) {
    if (dtype == QDP_COMPLEX64 || dtype == QDP_COMPLEX128) return 'c';
    return dtype == QDP_INT64 ? 'i' : 'f';
}

qdp_status writer_put_shape(writer *w, int64_t rows, bool is_flat, qdp_error *err) {
    char width[24] = "";
    if (!is_flat) (void)snprintf(width, sizeof width, " %" PRId64, w->width);
    char fields[NPY_HEADER_BYTES - NPY_PREFIX_BYTES];
    (void)snprintf(fields, sizeof fields,
                   "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%" PRId64 ",%s), }",
                   __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', numpy_kind(w->dtype),
                   qdp_dtype_size(w->dtype), rows, width);
    char header[NPY_HEADER_BYTES + 1] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, sizeof fields, 0};
    (void)snprintf(header + NPY_PREFIX_BYTES, sizeof header - NPY_PREFIX_BYTES, "%-*s\n",
                   (int)sizeof fields - 1, fields);
    return output_write(&w->out, header, NPY_HEADER_BYTES, err);
}

qdp_status writer_flush(writer *w, qdp_error *err) {
    size_t bytes = w->pending_bytes;
    w->pending_bytes = 0;
    return output_write(&w->out, w->pending, bytes, err);
}

/* For a few bytes. */
static qdp_status put(writer *w, const char *bytes, size_t count, qdp_error *err) {
    if (count > sizeof w->pending - w->pending_bytes) TRY(writer_flush(w, err));
    memcpy(w->pending + w->pending_bytes, bytes, count);
    w->pending_bytes += count;
    return QDP_OK;
}

static qdp_status end_cell(writer *w, int64_t column, qdp_error *err) {
    return put(w, column + 1 < w->width ? "," : "\n", 1, err);
}

static bool holds_any(const char *text, size_t length, const char *set) {
    for (; *set; set++)
        if (memchr(text, *set, length)) return true;
    return false;
}

static bool could_be_formula(const char *text, size_t length) {
    size_t first = 0;
    while (first < length && (unsigned char)text[first] <= ' ') first++;
    return first < length && strchr("=+-@", text[first]);
}

/* Quotes do not stop a spreadsheet from working a formula out, but an apostrophe does. */
qdp_status writer_put_text(writer *w, int64_t column, const char *text, size_t length, qdp_error *err) {
    bool is_quoted = length == 0 || holds_any(text, length, ",;\"\t\r\n#");
    if (is_quoted) TRY(put(w, "\"", 1, err));
    if (could_be_formula(text, length)) TRY(put(w, "'", 1, err));
    for (const char *p = text; p < text + length; p++) {
        if (*p == '"') TRY(put(w, p, 1, err));
        TRY(put(w, p, 1, err));
    }
    if (is_quoted) TRY(put(w, "\"", 1, err));
    return end_cell(w, column, err);
}

static qdp_status put_number(writer *w, const void *values, int64_t index, qdp_error *err) {
    char text[32];
    int length;
    if (w->dtype == QDP_INT64)
        length = snprintf(text, sizeof text, "%" PRId64, ((const int64_t *)values)[index]);
    else if (w->dtype == QDP_FLOAT32)
        length = snprintf(text, sizeof text, "%.9g", (double)((const float *)values)[index]);
    else
        length = snprintf(text, sizeof text, "%.17g", ((const double *)values)[index]);
    TRY(put(w, text, (size_t)length, err));
    return end_cell(w, index % w->width, err);
}

qdp_status writer_put_rows(writer *w, const void *values, int64_t rows, qdp_error *err) {
    int64_t count = rows * w->width;
    if (!w->is_csv) return output_write(&w->out, values, (size_t)count * qdp_dtype_size(w->dtype), err);
    for (int64_t i = 0; i < count; i++) TRY(put_number(w, values, i, err));
    return QDP_OK;
}
