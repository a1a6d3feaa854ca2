/* Reads a Parquet column as labels. */
#include "base/dtype.h"
#include "sources/parquet/parquet.h"
#include "sources/parquet/seek.h"

enum { STEP = 256 };

static qdp_label make_label(qdp_dtype dtype, const uint8_t *value) {
    if (dtype) return qdp_label_of_number(dtype, value);
    qdp_bytes text;
    memcpy(&text, value, sizeof text);
    return (qdp_label){
        .kind = QDP_LABEL_TEXT, .text = (const char *)text.at, .length = (size_t)qdp_bytes_left(&text)};
}

/* Reads up to `most` labels that are all null or all there. Text comes singly, since the next may take its
 * place. */
static qdp_status read_some(qdp_pq_cursor *c, int64_t most, qdp_label *labels, int64_t *count,
                            qdp_error *err) {
    qdp_dtype dtype = c->field->dtype;
    uint64_t values[STEP];
    qdp_pq_entry entry;
    bool found;
    QDP_TRY(qdp_pq_cursor_peek(c, &entry, &found, err));
    if (!found) return qdp_pq_corrupt(err, "a row group has fewer rows than it states");
    QDP_TRY(qdp_pq_cursor_take(c, entry, dtype ? qdp_min(most, STEP) : 1, values, count, err));
    for (int64_t i = 0; i < *count; i++)
        labels[i] = entry.definition < c->field->leaf->max_definition
                        ? (qdp_label){.kind = QDP_LABEL_NULL}
                        : make_label(dtype, (const uint8_t *)values + (size_t)i * qdp_dtype_size(dtype));
    return QDP_OK;
}

qdp_status qdp_pq_read_labels(qdp_source *base, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                              qdp_label_fn *put, void *arg, qdp_error *err) {
    const qdp_pq_source *source = (qdp_pq_source *)base;
    const qdp_pq_field *field = &source->labels;
    for (int64_t row = first_row, count = 0; row < first_row + rows;) {
        qdp_pq_chunk *chunk = qdp_pq_chunk_of(source, qdp_pq_group_of_row(source, row), field);
        qdp_pq_cursor c;
        qdp_pq_cursor_start(&c, field, chunk, scratch, scratch);
        QDP_TRY(qdp_pq_blame(field, chunk, qdp_pq_seek(&c, row - chunk->first_row, err), err));
        for (int64_t end = qdp_min(first_row + rows, chunk->first_row + chunk->rows); row < end;
             row += count) {
            qdp_label labels[STEP];
            QDP_TRY(qdp_pq_blame(field, chunk, read_some(&c, end - row, labels, &count, err), err));
            for (int64_t i = 0; i < count; i++) QDP_TRY(put(arg, &labels[i], err));
        }
    }
    return qdp_file_check_unchanged(source->input.file, err);
}
