#include "harness.h"

#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "sources/reading.h"

enum { MOST_VALUES = 1 << 16 };

static qdp_status read_bytes(void *owner, int64_t offset, size_t bytes, void *buffer, qdp_error *err) {
    (void)err;
    memcpy(buffer, (const char *)owner + offset, bytes);
    return QDP_OK;
}

static qdp_status touch_label(void *arg, const qdp_label *label, qdp_error *err) {
    (void)err;
    for (size_t i = 0; label->kind == QDP_LABEL_TEXT && i < label->length; i++)
        *(volatile char *)arg = label->text[i];
    return QDP_OK;
}

static void read_some(qdp_source *source, qdp_workers *workers) {
    qdp_error err;
    if (qdp_source_ensure_counted(source, workers, NULL, &err)) return;
    if (source->rows == 0 || source->width == 0 || source->width > MOST_VALUES) return;
    int64_t rows = qdp_min(source->rows, MOST_VALUES / source->width),
            later = qdp_min(source->rows - 1, rows / 2);
    void *values = malloc((size_t)(rows * source->width) * qdp_dtype_size(source->dtype));
    (void)qdp_source_explain(source, qdp_read_rows(source, 0, rows, workers, NULL, values, &err), &err);
    (void)qdp_read_rows(source, later, qdp_min(rows, source->rows - later), workers, NULL, values, &err);
    free(values);
    if (source->columns.labels) {
        qdp_scratch scratch = {0};
        char sink;
        (void)source->ops->read_labels(source, 0, rows, &scratch, touch_label, &sink, &err);
        qdp_scratch_trim(&scratch, 0);
    }
}

qdp_file *fuzz_file(const uint8_t *data, size_t size) {
    qdp_byte_reader reader = {sizeof reader, "input", (int64_t)size, read_bytes, NULL, (void *)data};
    qdp_file *file;
    return qdp_file_from_reader(&reader, &file, NULL) ? NULL : file;
}

void fuzz_format(qdp_format_open_fn *open, const uint8_t *data, size_t size) {
    static qdp_workers *workers;
    qdp_error err;
    if (!workers && qdp_workers_create(1, &workers, &err)) abort();
    qdp_file *file = fuzz_file(data, size);
    if (!file) return;

    qdp_source_options opt = {.struct_size = sizeof opt};
    qdp_source *first = NULL, *second = NULL;
    if (!open(file, &opt, &first, &err)) {
        read_some(first, workers);
        for (size_t i = 0; i < first->columns.count; i++)
            if (first->columns.items[i].feature < 0) opt.labels = first->columns.items[i].name;
    }
    opt.nulls = QDP_NULLS_ZERO;
    if (!open(file, &opt, &second, &err)) read_some(second, workers);
    qdp_source_destroy(first);
    qdp_source_destroy(second);
    qdp_file_release(file);
}
