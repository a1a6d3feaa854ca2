/* Gathers a batch's labels, from all of them in memory or from its tranche's pockets. */
#include "pipeline/loader/labels.h"

#include "base/alloc.h"

enum { GATHER_ROWS = 256 };

static int64_t label_bytes(const qdp_labels *labels) {
    return labels->width * (int64_t)qdp_dtype_size(labels->dtype);
}

qdp_status qdp_labels_check_count(const qdp_labels *labels, int64_t rows, qdp_error *err) {
    if (!labels->dtype || labels->is_column || labels->array.view.rows == rows) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA,
                    "the labels have the wrong length: %" PRId64 " labels for %" PRId64 " rows",
                    labels->array.view.rows, rows);
}

qdp_status qdp_labels_open(qdp_labels *labels, qdp_source *source, const qdp_memory *array,
                           qdp_progress *progress, qdp_error *err) {
    labels->source = source;
    if (array) {
        labels->array = *array;
        labels->dtype = array->view.dtype;
        labels->width = array->view.width;
        return source->one_shot ? QDP_OK : qdp_labels_check_count(labels, source->rows, err);
    }
    if (!source->columns.labels) return QDP_OK;
    labels->is_column = true;
    labels->width = 1;
    qdp_status rc = qdp_label_column_open(&labels->column, source, progress, err);
    labels->dtype = labels->column.dtype;
    return qdp_source_explain(source, rc, err);
}

void qdp_labels_rewind(qdp_labels *labels) {
    /* Which place a gap fails depends on the epoch and on where it began. */
    if (labels->fill.has_gaps) labels->is_held = false;
}

void qdp_labels_trim(qdp_labels *labels) {
    free(labels->pockets);
    labels->pockets = NULL;
    labels->is_held = false;
    qdp_scratch_trim(&labels->scratch, 0);
}

void qdp_labels_close(qdp_labels *labels) {
    qdp_labels_trim(labels);
    qdp_label_column_close(&labels->column);
    free(labels->batch);
}

static qdp_status read_pockets(void *arg, int64_t pocket, qdp_interval rows, qdp_scratch *scratch,
                               int64_t *good, qdp_error *err) {
    qdp_labels *labels = arg;
    return qdp_label_column_read(&labels->column, rows, scratch,
                                 labels->pockets + pocket * label_bytes(labels), good, err);
}

static int64_t count_parts(const qdp_labels *labels) {
    int64_t part_rows = qdp_label_column_part_rows(&labels->column);
    return qdp_max(labels->fill.tranche.blocks, labels->fill.tranche.places.count / part_rows);
}

static void read_part(void *arg, int64_t part, int worker, qdp_scratch *scratch) {
    (void)worker;
    qdp_labels *labels = arg;
    qdp_fill_part(&labels->fill, part, count_parts(labels), scratch);
}

static qdp_status hold_tranche(qdp_labels *labels, const qdp_order *order, int64_t tranche, int64_t from,
                               qdp_workers *workers, qdp_progress *progress, qdp_error *err) {
    if (labels->is_held && labels->fill.tranche.index == tranche && labels->deal_key == order->deal_key)
        return QDP_OK;
    size_t bytes = (size_t)(qdp_order_pockets(order) * label_bytes(labels));
    if (!labels->pockets && !(labels->pockets = qdp_malloc(bytes))) return qdp_fail_alloc(err, bytes);
    pthread_mutex_t lock;
    pthread_mutex_init(&lock, NULL);
    qdp_fill_init(&labels->fill, order, tranche, from, read_pockets, labels, &lock);
    qdp_status rc = qdp_workers_for_polling(workers, count_parts(labels), read_part, labels, progress, err);
    labels->fill.lock = NULL;
    pthread_mutex_destroy(&lock);
    labels->is_held = !rc;
    labels->deal_key = order->deal_key;
    return rc;
}

static void gather(const qdp_memory *memory, const int64_t *rows, int count, char *out) {
    const qdp_view *view = &memory->view;
    const char *data = memory->data;
    int64_t bytes = view->width * (int64_t)qdp_dtype_size(view->dtype);
    bool is_word = bytes == sizeof(int64_t) && qdp_view_rows_are_packed(view);
    for (int i = 0; i < count; i++, out += bytes) {
        if (is_word)
            memcpy(out, data + rows[i] * view->row_stride, sizeof(int64_t));
        else
            qdp_view_gather(view, data, rows[i] * view->width, view->width, view->dtype, out);
    }
}

/* Gathers from the column at up to *count places, and says how many that was. */
static qdp_status gather_column(qdp_labels *labels, const qdp_order *order, int64_t place, int *count,
                                qdp_workers *workers, qdp_progress *progress, char *out, qdp_error *err) {
    int64_t pockets[GATHER_ROWS];
    qdp_shuffle_tranche tranche = qdp_order_tranche_at(order, place);
    *count = (int)qdp_min(*count, qdp_interval_end(tranche.places) - place);
    QDP_TRY(hold_tranche(labels, order, tranche.index, place, workers, progress, err));
    if (labels->fill.flaw < place + *count)
        return qdp_source_explain(labels->source, qdp_fail_with(err, &labels->fill.error), err);
    qdp_permutation_list(&tranche.pockets, place - tranche.places.first, *count, pockets);
    qdp_memory held = {labels->pockets, qdp_view_packed(labels->dtype, tranche.places.count, 1), -1};
    gather(&held, pockets, *count, out);
    return QDP_OK;
}

static qdp_status reserve_batch(qdp_labels *labels, int64_t rows, qdp_error *err) {
    size_t bytes = (size_t)(rows * label_bytes(labels));
    return qdp_grow(&labels->batch, &labels->batch_capacity, bytes, 1) ? QDP_OK : qdp_fail_alloc(err, bytes);
}

/* A column with a bad label is left to the tranches, which find the batch that it belongs to. */
static qdp_status try_whole(qdp_labels *labels, qdp_workers *workers, qdp_progress *progress,
                            qdp_error *err) {
    qdp_error error;
    qdp_status rc = qdp_label_column_hold(&labels->column, workers, progress, &error);
    if (rc && rc != QDP_ERR_DATA) return qdp_source_explain(labels->source, qdp_fail_with(err, &error), err);
    labels->wants_whole = false;
    return QDP_OK;
}

/* Every row's labels, if they are in memory. */
static bool find_all(const qdp_labels *labels, qdp_memory *all) {
    *all = labels->array;
    if (labels->column.held)
        *all = (qdp_memory){labels->column.held, qdp_view_packed(labels->dtype, labels->source->rows, 1), -1};
    return !labels->is_column || labels->column.held;
}

qdp_status qdp_labels_at(qdp_labels *labels, const qdp_order *order, qdp_interval places,
                         qdp_workers *workers, qdp_progress *progress, qdp_error *err) {
    if (!labels->dtype) return QDP_OK;
    QDP_TRY(reserve_batch(labels, places.count, err));
    if (labels->wants_whole) QDP_TRY(try_whole(labels, workers, progress, err));
    qdp_memory all;
    bool has_all = find_all(labels, &all);
    for (int64_t done = 0; done < places.count;) {
        int count = (int)qdp_min(places.count - done, GATHER_ROWS);
        char *out = (char *)labels->batch + done * label_bytes(labels);
        if (!has_all) {
            QDP_TRY(gather_column(labels, order, places.first + done, &count, workers, progress, out, err));
        } else {
            int64_t rows[GATHER_ROWS];
            qdp_order_list(order, places.first + done, count, rows);
            gather(&all, rows, count, out);
        }
        done += count;
    }
    return QDP_OK;
}

qdp_status qdp_labels_read(qdp_labels *labels, qdp_interval rows, void *values, qdp_error *err) {
    int64_t good;
    qdp_memory all;
    if (!find_all(labels, &all))
        return qdp_label_column_read(&labels->column, rows, &labels->scratch, values, &good, err);
    const qdp_view *view = &all.view;
    if (qdp_interval_end(rows) > view->rows)
        return qdp_fail(err, QDP_ERR_DATA,
                        "the labels have the wrong length: %" PRId64 " labels for a stream of more rows",
                        view->rows);
    qdp_view_gather(view, all.data, rows.first * view->width, rows.count * view->width, view->dtype, values);
    return QDP_OK;
}

qdp_status qdp_labels_of_stream(qdp_labels *labels, qdp_interval rows, qdp_error *err) {
    if (!labels->dtype) return QDP_OK;
    QDP_TRY(reserve_batch(labels, rows.count, err));
    return qdp_source_explain(labels->source, qdp_labels_read(labels, rows, labels->batch, err), err);
}
