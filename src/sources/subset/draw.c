/* Keeps a subset's whole and the numbers of its rows. */
#include "sources/subset/draw.h"

#include "base/alloc.h"
#include "sources/notes.h"
#include "sources/search.h"

qdp_status qdp_draw_create(const qdp_source_ops *ops, size_t bytes, qdp_source *whole, const int64_t *rows,
                           int64_t count, qdp_source **out, qdp_error *err) {
    QDP_TRY(qdp_source_create(ops, bytes, whole->format, whole->name, out, err));
    qdp_source *source = *out;
    size_t list_bytes = (size_t)count * sizeof *rows;
    source->rows = count;
    source->width = whole->width;
    source->dtype = whole->dtype;
    source->drawn = (qdp_draw){.whole = qdp_source_retain(whole), .rows = qdp_malloc(list_bytes)};
    if (!source->drawn.rows) return qdp_fail_alloc(err, list_bytes);
    memcpy(source->drawn.rows, rows, list_bytes);
    QDP_TRY(qdp_columns_copy(&source->columns, &whole->columns, err));
    return qdp_source_adopt_notes(source, whole, 0, NULL, err);
}

void qdp_draw_destroy(qdp_source *source) {
    qdp_source_destroy(source->drawn.whole);
    free(source->drawn.rows);
}

qdp_origin qdp_draw_locate(const qdp_source *source, int64_t row) {
    return qdp_source_locate(source->drawn.whole, source->drawn.rows[row]);
}

int64_t qdp_draw_find(const qdp_source *source, int64_t row) {
    const int64_t *numbers = source->drawn.rows;
    if (numbers[0] >= row) return 0;
    return 1 + (int64_t)qdp_last_at_most(numbers, sizeof *numbers, (size_t)source->rows, row - 1);
}
