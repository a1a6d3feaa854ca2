#include "sources/npy/header.h"

#include "base/alloc.h"
#include "base/error.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1 };

static const struct {
    const char *code;
    qdp_dtype dtype;
} numeric_types[] = {
    {"b1", QDP_BOOL},    {"?", QDP_BOOL},       {"i1", QDP_INT8},        {"i2", QDP_INT16},
    {"i4", QDP_INT32},   {"i8", QDP_INT64},     {"u1", QDP_UINT8},       {"u2", QDP_UINT16},
    {"u4", QDP_UINT32},  {"u8", QDP_UINT64},    {"f2", QDP_FLOAT16},     {"f4", QDP_FLOAT32},
    {"f8", QDP_FLOAT64}, {"c8", QDP_COMPLEX64}, {"c16", QDP_COMPLEX128},
};

static const struct {
    char kind;
    const char *what;
} other_types[] = {
    {'O', "object: pickled Python objects such as rows of unequal length, which are never loaded"},
    {'U', "text"},
    {'S', "bytes"},
    {'M', "datetime64"},
    {'m', "timedelta64"},
    {'V', "void: raw bytes, which is also how bfloat16 is saved"},
    {'f', "longdouble, whose layout depends on the machine"},
    {'c', "clongdouble, whose layout depends on the machine"},
};

/* The parser moves a pointer through NUL-terminated text. */

static bool take(const char **at, const char *word) {
    *at += strspn(*at, " \t\r\n");
    if (strncmp(*at, word, strlen(word)) != 0) return false;
    *at += strlen(word);
    return true;
}

static bool take_string(const char **at, qdp_text *string) {
    if (!take(at, "'") && !take(at, "\"")) return false;
    const char *end = strchr(*at, (*at)[-1]);
    if (!end) return false;
    *string = qdp_printable(*at, (size_t)(end - *at));
    *at = end + 1;
    return true;
}

static bool take_size(const char **at, int64_t *size) {
    if (**at < '0' || **at > '9') return false;
    for (*size = 0; **at >= '0' && **at <= '9'; ++*at)
        if (!qdp_checked_mul(*size, 10, size) || !qdp_checked_add(*size, **at - '0', size)) return false;
    (void)take(at, "L"); /* Python 2 */
    return true;
}

static bool take_shape(const char **at, qdp_npy_header *header) {
    if (!take(at, "(")) return false;
    for (header->ndim = 0; !take(at, ")");) {
        if (header->ndim == QDP_LIMIT_NESTING || !take_size(at, &header->shape[header->ndim++])) return false;
        if (!take(at, ",")) return take(at, ")");
    }
    return true;
}

static qdp_status set_type(qdp_npy_header *header, const char *descr, qdp_error *err) {
    const char *code = descr + (*descr && strchr("<>|=", *descr));
    header->swapped = *descr == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    for (size_t i = 0; i < QDP_COUNTOF(numeric_types); i++) {
        if (strcmp(code, numeric_types[i].code) != 0) continue;
        header->dtype = numeric_types[i].dtype;
        return QDP_OK;
    }
    const char *what = "unknown";
    for (size_t i = 0; i < QDP_COUNTOF(other_types); i++)
        if (*code == other_types[i].kind) what = other_types[i].what;
    return qdp_fail(err, QDP_ERR_DATA,
                    "the array's dtype is '%s' (%s); save a rectangular array of numbers, such as "
                    "np.asarray(x, dtype=np.float64)",
                    descr, what);
}

static qdp_status parse_dictionary(const char *text, qdp_npy_header *header, qdp_error *err) {
    const char *at = text;
    bool ok = take(&at, "{"), has_type = false, has_order = false, has_shape = false;
    qdp_text key, descr;
    while (ok && !take(&at, "}")) {
        if (!take_string(&at, &key) || !take(&at, ":")) {
            ok = false;
        } else if (strcmp(key.text, "descr") == 0) {
            if (take(&at, "["))
                return qdp_fail(err, QDP_ERR_DATA,
                                "the array has a structured dtype; save plain numbers, for instance by "
                                "numpy.lib.recfunctions.structured_to_unstructured");
            ok = has_type = take_string(&at, &descr);
        } else if (strcmp(key.text, "fortran_order") == 0) {
            header->fortran = take(&at, "True");
            ok = has_order = header->fortran || take(&at, "False");
        } else {
            ok = has_shape = strcmp(key.text, "shape") == 0 && take_shape(&at, header);
        }
        (void)take(&at, ",");
    }
    if (ok && has_type && has_order && has_shape) return set_type(header, descr.text, err);
    return qdp_fail(err, QDP_ERR_DATA, "the .npy header is damaged: %s", qdp_printable_string(text).text);
}

static qdp_status shape_as_rows(qdp_npy_header *header, qdp_error *err) {
    header->is_vector = header->ndim == 1;
    if (header->ndim < 2) {
        header->shape[1] = header->is_vector ? header->shape[0] : 1;
        header->shape[0] = 1;
        header->ndim = 2;
    }
    int long_dimensions = header->shape[0] > 1;
    int64_t values;
    header->width = 1;
    for (int d = 1; d < header->ndim; d++) {
        long_dimensions += header->shape[d] > 1;
        if (!qdp_checked_mul(header->width, header->shape[d], &header->width) ||
            header->width > QDP_LIMIT_ROW_VALUES)
            return qdp_fail(err, QDP_ERR_DATA, "a row is past the limit of %" PRId64 " values",
                            QDP_LIMIT_ROW_VALUES);
    }
    if (!qdp_checked_mul(header->shape[0], qdp_max(header->width, 1), &values) || values > QDP_LIMIT_VALUES)
        return qdp_fail(err, QDP_ERR_DATA, "the array is past the limit of %" PRId64 " values",
                        QDP_LIMIT_VALUES);
    header->fortran &= long_dimensions > 1;
    return QDP_OK;
}

static qdp_status check_size(const qdp_npy_header *header, int64_t file_size, qdp_error *err) {
    int64_t needed = header->shape[0] * header->width * (int64_t)qdp_dtype_size(header->dtype);
    int64_t held = file_size - header->data_offset;
    if (held < needed)
        return qdp_fail(err, QDP_ERR_DATA,
                        "the file is truncated: its header describes %" PRId64
                        " bytes of values, and %" PRId64 " are there",
                        needed, held);
    if (held > needed)
        return qdp_fail(err, QDP_ERR_DATA,
                        "%" PRId64
                        " bytes follow the array that the header describes; if several arrays were "
                        "saved into this file, join them or give each its own",
                        held - needed);
    return QDP_OK;
}

qdp_status qdp_npy_complete_header(const qdp_file *file, qdp_npy_header *header, qdp_error *err) {
    QDP_TRY(shape_as_rows(header, err));
    return check_size(header, qdp_file_size(file), err);
}

/* Finds the dictionary, which ends at header->data_offset. */
static qdp_status read_preamble(qdp_file *file, qdp_npy_header *header, int64_t *start, qdp_error *err) {
    uint8_t bytes[MAGIC_BYTES + 6];
    QDP_TRY(qdp_file_read(file, 0, sizeof bytes, bytes, err));
    if (memcmp(bytes, magic, MAGIC_BYTES) != 0) return qdp_fail(err, QDP_ERR_DATA, "this is not a .npy file");
    const uint8_t *version = bytes + MAGIC_BYTES, *length_bytes = version + 2;
    if (version[0] < 1 || version[0] > 3)
        return qdp_fail(err, QDP_ERR_DATA, "the .npy version is %d.%d; 1.0 to 3.0 are known", version[0],
                        version[1]);
    int size = version[0] == 1 ? 2 : 4;
    int64_t length = 0;
    for (int i = size; i-- > 0;) length = length << 8 | length_bytes[i];
    *start = MAGIC_BYTES + 2 + size;
    header->data_offset = *start + length;
    if (header->data_offset > qdp_file_size(file))
        return qdp_fail(err, QDP_ERR_DATA, "the file is truncated: it ends inside its .npy header");
    if (length > QDP_LIMIT_METADATA_BYTES)
        return qdp_fail(err, QDP_ERR_DATA, "the .npy header is past the limit of %" PRId64 " bytes",
                        QDP_LIMIT_METADATA_BYTES);
    return QDP_OK;
}

qdp_status qdp_npy_read_header(qdp_file *file, qdp_npy_header *header, qdp_error *err) {
    int64_t start;
    *header = (qdp_npy_header){0};
    QDP_TRY(read_preamble(file, header, &start, err));
    size_t length = (size_t)(header->data_offset - start);
    char *text = qdp_calloc(length + 1, 1);
    if (!text) return qdp_fail_alloc(err, length + 1);
    qdp_status rc = qdp_file_read(file, start, length, text, err);
    if (!rc) rc = parse_dictionary(text, header, err);
    free(text);
    return rc ? rc : qdp_npy_complete_header(file, header, err);
}
