/* An Arrow C stream. Its one scan pulls the batches, and each is released when its values and labels have
 * been read. Counting instead pulls them all and holds them. */
#include <errno.h>

#include "base/alloc.h"
#include "base/size.h"
#include "sources/arrow/decode.h"
#include "sources/arrow/import.h"
#include "sources/arrow/look.h"
#include "sources/arrow/scan.h"
#include "sources/formats.h"
#include "sources/search.h"

typedef struct {
    int64_t first_row;
    qdp_arrow_batch *batch;
} held_batch;

typedef struct {
    qdp_arrow_table table;
    bool is_bare;

    pthread_mutex_t pulling; /* the producer may be slow, so it has a lock of its own */
    qdp_c_stream stream;     /* released at its end */
    qdp_error failure;       /* a batch that is lost cannot be pulled again, so this is for good */
    _Atomic int64_t pulled_rows;

    pthread_mutex_t lock;
    enum { FRESH, PASSING, HOLDING } mode;
    held_batch *held; /* from `oldest` on */
    size_t oldest, count, capacity;
    int64_t passed[2]; /* the rows that values and labels are done with */
} stream_source;

/* Of a message of several lines, the last is kept too: after a traceback, that is where the cause stands. */
static qdp_status fail_producer(qdp_c_stream *stream, int code, qdp_error *err) {
    const char *message = stream->get_last_error ? stream->get_last_error(stream) : NULL;
    if (!message || !*message) return qdp_fail_os(err, code, "the Arrow stream failed");
    size_t first_end = strcspn(message, "\n"), end = strlen(message);
    while (end > first_end && strchr(" \r\n", message[end - 1])) end--;
    size_t last_start = end;
    while (last_start > first_end && message[last_start - 1] != '\n') last_start--;
    qdp_status status = code == ENOMEM ? QDP_ERR_MEMORY : code == EIO ? QDP_ERR_IO : QDP_ERR_DATA;
    return qdp_fail(err, status, "the Arrow stream failed: %s%s%s", qdp_printable(message, first_end).text,
                    last_start < end ? " ... " : "",
                    qdp_printable(message + last_start, end - last_start).text);
}

static qdp_status hold(stream_source *s, qdp_arrow_batch *batch, qdp_error *err) {
    batch->first_row = s->pulled_rows;
    QDP_TRY(qdp_arrow_table_check_rows(&s->table, batch->first_row + batch->rows, err));
    pthread_mutex_lock(&s->lock);
    if (s->oldest > s->count / 2) {
        s->count -= s->oldest;
        memmove(s->held, s->held + s->oldest, s->count * sizeof *s->held);
        s->oldest = 0;
    }
    bool has_room = qdp_grow(&s->held, &s->capacity, s->count + 1, sizeof *s->held);
    if (has_room) {
        s->held[s->count++] = (held_batch){batch->first_row, qdp_arrow_batch_retain(batch)};
        s->pulled_rows += batch->rows;
    }
    pthread_mutex_unlock(&s->lock);
    return has_room ? QDP_OK : qdp_fail_alloc(err, sizeof *s->held);
}

static qdp_status pull_one(stream_source *s, qdp_error *err) {
    qdp_c_array array = {0};
    int code = s->stream.get_next(&s->stream, &array);
    if (code) return fail_producer(&s->stream, code, err);
    if (!array.release) {
        s->stream.release(&s->stream);
        s->stream.release = NULL;
        return QDP_OK;
    }
    qdp_arrow_batch *batch;
    QDP_TRY(qdp_arrow_import_batch(&array, &s->table.schema, s->is_bare, &batch, err));
    qdp_status rc = batch->rows ? hold(s, batch, err) : QDP_OK;
    qdp_arrow_batch_release(batch);
    return rc;
}

/* Pulls until the row has come, or the end. */
static qdp_status pull_to(stream_source *s, int64_t row, qdp_error *err) {
    if (row < s->pulled_rows) return QDP_OK;
    pthread_mutex_lock(&s->pulling);
    while (row >= s->pulled_rows && s->stream.release && !s->failure.status) (void)pull_one(s, &s->failure);
    qdp_status rc = row >= s->pulled_rows && s->failure.status ? qdp_fail_with(err, &s->failure) : QDP_OK;
    pthread_mutex_unlock(&s->pulling);
    return rc;
}

static int64_t end_row(const qdp_arrow_batch *batch) { return batch->first_row + batch->rows; }

/* The producer's release callbacks run with no lock held. */
static void release_passed(stream_source *s, qdp_arrow_use use, int64_t row) {
    for (bool more = true; more;) {
        pthread_mutex_lock(&s->lock);
        s->passed[use] = qdp_max(s->passed[use], row);
        int64_t passed = s->passed[QDP_ARROW_FOR_VALUES];
        if (s->table.base.columns.labels) passed = qdp_min(passed, s->passed[QDP_ARROW_FOR_LABELS]);
        more = s->mode == PASSING && s->oldest < s->count && end_row(s->held[s->oldest].batch) <= passed;
        qdp_arrow_batch *batch = more ? s->held[s->oldest++].batch : NULL;
        pthread_mutex_unlock(&s->lock);
        qdp_arrow_batch_release(batch);
    }
}

static qdp_status get_batch(qdp_arrow_table *table, qdp_arrow_use use, int64_t row, qdp_arrow_batch **out,
                            qdp_error *err) {
    stream_source *s = (stream_source *)table;
    *out = NULL;
    if (use != QDP_ARROW_FOR_SHAPE) release_passed(s, use, row);
    QDP_TRY(pull_to(s, row, err));
    pthread_mutex_lock(&s->lock);
    if (s->oldest < s->count && row >= s->held[s->oldest].first_row && row < s->pulled_rows) {
        const held_batch *held = s->held + s->oldest;
        *out = qdp_arrow_batch_retain(
            held[qdp_last_at_most(&held->first_row, sizeof *held, s->count - s->oldest, row)].batch);
    }
    pthread_mutex_unlock(&s->lock);
    return QDP_OK;
}

static qdp_status enter_mode(stream_source *s, bool to_hold, qdp_error *err) {
    pthread_mutex_lock(&s->lock);
    bool is_spent = s->mode == PASSING;
    if (s->mode == FRESH) s->mode = to_hold ? HOLDING : PASSING;
    pthread_mutex_unlock(&s->lock);
    if (!is_spent) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT,
                    "this Arrow stream has been read already, and can be read only once");
}

static qdp_status scan_begin(qdp_source *source, const qdp_scan_request *request, void **scan,
                             qdp_error *err) {
    QDP_TRY(enter_mode((stream_source *)source, false, err));
    return qdp_arrow_scan_begin(source, request, scan, err);
}

static qdp_status count_rows(qdp_source *source, qdp_workers *workers, qdp_progress *progress, int64_t *rows,
                             qdp_error *err) {
    (void)workers;
    stream_source *s = (stream_source *)source;
    QDP_TRY(enter_mode(s, true, err));
    do {
        QDP_TRY(qdp_progress_poll(progress, err));
        *rows = s->pulled_rows;
        QDP_TRY(pull_to(s, *rows, err));
    } while (*rows < s->pulled_rows);
    return qdp_arrow_table_check_rows(&s->table, *rows, err);
}

static void destroy(qdp_source *source) {
    stream_source *s = (stream_source *)source;
    for (size_t i = s->oldest; i < s->count; i++) qdp_arrow_batch_release(s->held[i].batch);
    free(s->held);
    qdp_arrow_table_clear(&s->table);
    if (s->stream.release) s->stream.release(&s->stream);
    pthread_mutex_destroy(&s->pulling);
    pthread_mutex_destroy(&s->lock);
}

static const qdp_source_ops ops = {.scan_begin = scan_begin,
                                   .scan_next = qdp_arrow_scan_next,
                                   .scan_read = qdp_arrow_scan_read,
                                   .scan_end = qdp_arrow_scan_end,
                                   .destroy = destroy,
                                   .count = count_rows,
                                   .read_labels = qdp_arrow_read_labels};

static qdp_status prepare(stream_source *s, const qdp_source_options *opt, qdp_error *err) {
    qdp_c_schema schema = {0};
    int code = s->stream.get_schema(&s->stream, &schema);
    if (code) return fail_producer(&s->stream, code, err);
    qdp_status rc =
        qdp_arrow_import_schema(&schema, &s->table.schema, &s->table.base.columns, &s->is_bare, err);
    if (schema.release) schema.release(&schema);
    if (!rc) rc = qdp_arrow_table_foresee(&s->table, opt, err);
    if (!rc) rc = qdp_arrow_table_look(&s->table, err);
    if (!rc) rc = qdp_arrow_table_select(&s->table, opt, err);
    if (!rc) rc = qdp_arrow_table_measure(&s->table, err);
    return rc ? rc : qdp_arrow_table_check_rows(&s->table, s->pulled_rows, err);
}

/* A bare array of numbers has one dimension, which makes it one sample like any other such array. */
static qdp_status gather_vector(stream_source *s, qdp_source **out, qdp_error *err) {
    int64_t count, size = (int64_t)qdp_dtype_size(s->table.base.dtype);
    qdp_status rc = QDP_OK;
    QDP_TRY(count_rows(&s->table.base, NULL, NULL, &count, err));
    qdp_arrow_output to = {&(qdp_arrow_reader){0}, s->table.zero_nulls, size,
                           qdp_malloc((size_t)(count * size)), 0};
    if (!to.out) return qdp_fail_alloc(err, count * size);
    for (size_t i = 0; !rc && i < s->count; i++)
        rc = qdp_arrow_decode(&to, s->table.schema.children, s->held[i].batch->columns[0], 0,
                              s->held[i].batch->rows, err);
    if (rc) {
        qdp_error_prefix(err, "at index %" PRId64 ", the array ", to.done);
        free(to.out);
        return rc;
    }
    qdp_memory memory = {to.out, qdp_view_packed(s->table.base.dtype, 1, count), -1};
    return qdp_open_memory(&memory, true, free, to.out, out, err);
}

qdp_status qdp_open_arrow_stream(struct ArrowArrayStream *stream, const qdp_source_options *opt,
                                 qdp_source **out, qdp_error *err) {
    qdp_c_stream *given = (qdp_c_stream *)stream;
    qdp_source *source;
    *out = NULL;
    if (!given->release) return qdp_fail(err, QDP_ERR_ARGUMENT, "the Arrow stream has been released already");
    qdp_status rc = qdp_source_create(&ops, sizeof(stream_source), "arrow stream", NULL, &source, err);
    if (rc) {
        given->release(given);
        return rc;
    }
    stream_source *s = (stream_source *)source;
    s->stream = *given;
    given->release = NULL;
    pthread_mutex_init(&s->pulling, NULL);
    pthread_mutex_init(&s->lock, NULL);
    s->table.get_batch = get_batch;
    source->rows = -1;
    source->one_shot = true;
    if (!(rc = prepare(s, opt, err))) {
        if (s->is_bare && source->columns.feature_count == 1 &&
            source->columns.items->kind == QDP_COLUMN_NUMBER)
            rc = gather_vector(s, out, err);
        else
            *out = qdp_source_retain(source);
    }
    qdp_source_destroy(source);
    return rc;
}
