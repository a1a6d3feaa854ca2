#include "sources/arrow/piece.h"

#include "base/dtype.h"
#include "base/size.h"
#include "sources/arrow/decode.h"
#include "sources/search.h"
#include "sources/transpose.h"

typedef struct {
    const qdp_arrow_table *table;
    const qdp_arrow_piece *piece;
    qdp_arrow_reader reader;
    int64_t size; /* of the table's dtype */
} task;

bool qdp_arrow_is_tiled(const qdp_arrow_table *table) {
    const qdp_source *source = &table->base;
    return source->columns.feature_count > 1 &&
           (size_t)source->width * qdp_dtype_size(source->dtype) <= QDP_BLOCK_BYTES;
}

/* Writes numbers [first, first + count) of a feature column, counted over the whole table, in the table's
 * dtype. After an error about a row, the rows before it are in place. */
static qdp_status read_feature(task *j, size_t feature, int64_t first, int64_t count, void *out,
                               qdp_error *err) {
    const qdp_source *source = &j->table->base;
    const qdp_arrow_field *field = qdp_arrow_feature(j->table, feature);
    size_t index = source->columns.features[feature];
    const qdp_column *column = &source->columns.items[index];
    qdp_arrow_output to = {&j->reader, j->table->zero_nulls, (int64_t)qdp_dtype_size(column->dtype), out, 0};
    bool converts = column->dtype != source->dtype;
    if (converts &&
        !(to.out = qdp_scratch_get(j->reader.scratch, QDP_ARROW_UNCONVERTED, (size_t)(count * to.size))))
        return qdp_fail_alloc(err, count * to.size);

    qdp_status rc = QDP_OK;
    for (size_t i = 0; !rc && to.done < count; i++) {
        const qdp_arrow_batch *batch = j->piece->batches[i];
        int64_t from = first + to.done - batch->first_row * field->reach;
        int64_t run = qdp_min(count - to.done, batch->rows * field->reach - from);
        if (run > 0) rc = qdp_arrow_decode(&to, field, batch->columns[index], from, run, err);
    }
    if (converts) qdp_convert(column->dtype, to.out, to.size, to.done, source->dtype, out);
    if (rc && err->row >= 0) err->row = (first + to.done) / field->reach;
    return qdp_arrow_name_column(column, rc, err);
}

static qdp_status fill_block(task *j, char *block, qdp_error *err) {
    const qdp_arrow_table *table = j->table;
    if (table->base.columns.feature_count == 1)
        return read_feature(j, 0, j->piece->position, j->piece->count, block, err);
    for (int64_t done = 0, run; done < j->piece->count; done += run) {
        int64_t position = j->piece->position + done, place = position % table->base.width;
        size_t feature =
            qdp_last_at_most(table->feature_starts, sizeof place, table->base.columns.feature_count, place);
        int64_t reach = qdp_arrow_feature(table, feature)->reach,
                skip = place - table->feature_starts[feature];
        run = qdp_min(j->piece->count - done, reach - skip);
        QDP_TRY(read_feature(j, feature, position / table->base.width * reach + skip, run,
                             block + done * j->size, err));
    }
    return QDP_OK;
}

/* How many of the piece's values can be delivered, after decoding ended with `status`. */
static int64_t good_values(const task *j, qdp_status status, const qdp_error *err) {
    if (!status) return j->piece->count;
    return err->row < 0 ? 0 : qdp_max(err->row * j->table->base.width - j->piece->position, 0);
}

static qdp_status write_direct(task *j, qdp_sink *sink, qdp_error *err) {
    void *block;
    QDP_TRY(qdp_sink_reserve(sink, j->piece->position, j->piece->count, &block, err));
    qdp_status rc = qdp_arrow_table_verify(j->table, fill_block(j, block, err), err);
    int64_t good = good_values(j, rc, err);
    if (good > 0) QDP_TRY(qdp_sink_commit(sink, block, good, err));
    return rc;
}

/* Decodes every feature column into the tile, up to the first bad row of any, and points `columns` at them.
 */
static qdp_status fill_tile(task *j, const void **columns, qdp_error *err) {
    const qdp_source *source = &j->table->base;
    int64_t first_row = j->piece->position / source->width, rows = j->piece->count / source->width;
    int64_t pitch = qdp_transpose_pitch(rows * j->size);
    char *tile = qdp_scratch_get(j->reader.scratch, QDP_ARROW_TILE, (size_t)(pitch * source->width));
    if (!tile) return qdp_fail_alloc(err, pitch * source->width);
    qdp_status verdict = QDP_OK;
    for (size_t i = 0; i < source->columns.feature_count && rows > 0; i++) {
        int64_t reach = qdp_arrow_feature(j->table, i)->reach;
        char *values = tile + j->table->feature_starts[i] * pitch;
        columns[i] = values;
        qdp_status rc = read_feature(j, i, first_row * reach, rows * reach, values, err);
        if (!rc) continue;
        if (err->row < 0) return rc;
        verdict = rc;
        rows = err->row - first_row;
    }
    return verdict;
}

static void tile_to_rows(const task *j, const void *const *columns, int64_t first, int64_t rows,
                         char *block) {
    const int64_t *starts = j->table->feature_starts, row_bytes = j->table->base.width * j->size;
    const size_t count = j->table->base.columns.feature_count;
    for (size_t i = 0, end; i < count; i = end) {
        char *out = block + starts[i] * j->size;
        int64_t bytes = (starts[i + 1] - starts[i]) * j->size;
        end = i + 1;
        if (bytes > j->size) {
            for (int64_t r = 0; r < rows; r++)
                memcpy(out + r * row_bytes, (const char *)columns[i] + (first + r) * bytes, (size_t)bytes);
            continue;
        }
        while (end < count && starts[end + 1] - starts[end] == 1) end++;
        qdp_transpose((size_t)j->size, columns + i, (int64_t)(end - i), first, rows, out, row_bytes);
    }
}

static qdp_status write_tiled(task *j, qdp_sink *sink, qdp_error *err) {
    size_t bytes = j->table->base.columns.feature_count * sizeof(void *);
    const void **columns = qdp_scratch_get(j->reader.scratch, QDP_ARROW_TILE_COLUMNS, bytes);
    if (!columns) return qdp_fail_alloc(err, bytes);
    qdp_status rc = qdp_arrow_table_verify(j->table, fill_tile(j, columns, err), err);
    int64_t width = j->table->base.width, rows = good_values(j, rc, err) / width;
    int64_t step = qdp_sink_capacity(sink) / width;
    if (step > 16) step -= step % 16; /* the transposer's squares */
    for (int64_t done = 0; done < rows; done += step) {
        int64_t run = qdp_min(step, rows - done);
        void *block;
        QDP_TRY(qdp_sink_reserve(sink, j->piece->position + done * width, run * width, &block, err));
        tile_to_rows(j, columns, done, run, block);
        QDP_TRY(qdp_sink_commit(sink, block, run * width, err));
    }
    return rc;
}

qdp_status qdp_arrow_piece_write(const qdp_arrow_table *table, const qdp_arrow_piece *piece,
                                 qdp_scratch *scratch, qdp_sink *sink, qdp_error *err) {
    task j = {table, piece, {.file = table->file, .scratch = scratch}, (int64_t)sink->value_bytes};
    return qdp_arrow_is_tiled(table) ? write_tiled(&j, sink, err) : write_direct(&j, sink, err);
}
