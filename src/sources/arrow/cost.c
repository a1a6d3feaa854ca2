/* What a jump costs in an Arrow file, judged by the batches that hold a few rows spread over it. A compressed
 * buffer is read whole, and short reads of another share pages. */
#include "sources/arrow/table.h"

enum { SAMPLES = 8 };

/* A batch's header has an entry of this size for each array and each buffer. */
enum { ENTRY_BYTES = 16 };

static double stored_bytes(const qdp_arrow_array *array, const qdp_arrow_field *field) {
    double bytes = array->validity ? (double)array->validity->stored_bytes : 0;
    for (int64_t i = 0; i < array->buffer_count; i++) bytes += (double)array->buffers[i].stored_bytes;
    /* A dictionary is read once and kept. */
    if (array->inner && field->layout != QDP_ARROW_DICTIONARY)
        bytes += stored_bytes(array->inner, qdp_arrow_inner(field));
    return bytes;
}

/* `pass` is for the batch alone. */
static qdp_cost estimate_batch(const qdp_arrow_table *table, const qdp_arrow_batch *batch,
                               qdp_cost_subject subject) {
    const qdp_columns *columns = &table->base.columns;
    qdp_cost cost = {0};
    for (size_t i = 0; i < columns->count; i++) {
        const qdp_column *column = &columns->items[i];
        bool is_read = subject == QDP_COST_OF_FEATURES && column->feature >= 0;
        /* A scan unpacks every buffer of a batch, the labels' too. */
        if (column == columns->labels) is_read |= subject == QDP_COST_OF_LABELS || batch->codec;
        if (!is_read) continue;
        double bytes = stored_bytes(batch->columns[i], &table->schema.children[i]);
        /* Reads of an eighth of a page or more go past the pages, and waste nothing. */
        double short_read = (double)qdp_arrow_page_bytes(table->file) / 4;
        cost.pass += bytes;
        cost.jump += batch->codec || bytes < short_read ? bytes : short_read;
    }
    cost.jump += (double)(3 * columns->count * ENTRY_BYTES);
    return cost;
}

qdp_status qdp_ipc_estimate(qdp_source *source, qdp_cost_subject subject, qdp_cost *cost, qdp_error *err) {
    qdp_arrow_table *table = (qdp_arrow_table *)source;
    qdp_cost own = {0};
    qdp_arrow_batch *batch = NULL;
    cost->stored = (double)qdp_file_size(table->file);
    for (int i = 0; i < SAMPLES; i++) {
        int64_t row = (int64_t)qdp_cost_sample((double)source->rows, i, SAMPLES);
        if (!batch || row >= batch->first_row + batch->rows) {
            qdp_arrow_batch_release(batch);
            qdp_status rc = table->get_batch(table, QDP_ARROW_FOR_SHAPE, row, &batch, err);
            if (rc) return qdp_arrow_table_verify(table, rc, err);
            own = estimate_batch(table, batch, subject);
        }
        cost->pass += own.pass * (double)source->rows / SAMPLES / (double)batch->rows;
        cost->jump += own.jump / SAMPLES;
    }
    qdp_arrow_batch_release(batch);
    return QDP_OK;
}
