/* A record batch lists one node for each field, depth first, and then all their buffers in the same order. */
#include "sources/arrow/message.h"
#include "sources/limits.h"

enum { MESSAGE_METADATA = 4 };
enum { BATCH_ROWS, BATCH_NODES, BATCH_BUFFERS, BATCH_COMPRESSION, BATCH_VIEW_BUFFER_COUNTS };
enum { COMPRESSION_CODEC, COMPRESSION_METHOD };
enum { NODE_LENGTH, NODE_NULLS };
enum { BUFFER_OFFSET, BUFFER_BYTES };

typedef struct {
    const qdp_ipc_message *message;
    qdp_arrow_batch *batch;
    qdp_flat_vector nodes, buffers, view_counts;
    int64_t node, buffer, view; /* the next of each */
    struct {
        int64_t node, buffer;
    } structs[QDP_LIMIT_NESTING + 1]; /* those around the latest column, from the outermost */
} cursor;

/* The buffers of the field at the cursor, or -1 if the batch does not have so many. */
static int64_t take_buffer_count(cursor *c, const qdp_arrow_field *field) {
    int64_t count = qdp_arrow_buffer_count(field), left = c->buffers.count - c->buffer;
    bool lost_validity = field->layout == QDP_ARROW_SPARSE_UNION || field->layout == QDP_ARROW_DENSE_UNION ||
                         field->layout == QDP_ARROW_RUN_END;
    if (lost_validity && c->message->version == QDP_IPC_V4) count++; /* they still had a validity bitmap */
    int64_t more =
        field->layout == QDP_ARROW_BYTES_VIEW ? qdp_flat_item_word(c->view_counts, c->view++, 0) : 0;
    return c->node < c->nodes.count && more >= 0 && more <= left - count ? count + more : -1;
}

static qdp_status fail_mismatch(qdp_error *err) {
    return qdp_arrow_damaged(err, "a record batch does not fit the schema");
}

static qdp_status skip_field(cursor *c, const qdp_arrow_field *field, qdp_error *err) {
    int64_t count = take_buffer_count(c, field);
    if (count < 0) return fail_mismatch(err);
    c->node++;
    c->buffer += count;
    for (size_t i = 0; field->layout != QDP_ARROW_DICTIONARY && i < field->child_count; i++)
        QDP_TRY(skip_field(c, &field->children[i], err));
    return QDP_OK;
}

static qdp_status take_buffer(cursor *c, int64_t number, qdp_arrow_buffer **out, qdp_error *err) {
    int64_t offset = qdp_flat_item_word(c->buffers, number, BUFFER_OFFSET);
    int64_t bytes = qdp_flat_item_word(c->buffers, number, BUFFER_BYTES);
    if (offset < 0 || bytes < 0 || bytes > c->message->body_bytes - offset)
        return qdp_arrow_damaged(err, "a buffer lies outside its record batch");
    *out = qdp_arrow_batch_add_stored(c->batch, c->message->body_offset + offset, bytes);
    return QDP_OK;
}

/* Holds a length against the bytes behind it, since callers size their memory by the count of rows. */
static qdp_status check_length(const qdp_arrow_field *field, const qdp_arrow_array *array, qdp_error *err) {
    if (array->buffer_count == 0) return QDP_OK;
    const qdp_arrow_buffer *buffer = array->buffers;
    int64_t needed =
        field->layout == QDP_ARROW_BITS ? qdp_ceil_div(array->length, 8) : array->length * field->size;
    if (buffer->codec) return qdp_codec_check_size(buffer->codec, buffer->stored_bytes, needed, err);
    return needed <= buffer->bytes ? QDP_OK : qdp_arrow_damaged(err, "a buffer is too short for its array");
}

/* An array with the length of a node, and with the validity bitmap in a buffer, unless that is -1. */
static qdp_status start_array(cursor *c, int64_t node, int64_t validity, qdp_arrow_array **out,
                              qdp_error *err) {
    qdp_arrow_array *array = *out = &c->batch->arrays[c->batch->array_count++];
    array->length = qdp_flat_item_word(c->nodes, node, NODE_LENGTH);
    if (array->length < 0 || array->length > QDP_LIMIT_VALUES) return fail_mismatch(err);
    if (validity < 0 || qdp_flat_item_word(c->nodes, node, NODE_NULLS) == 0) return QDP_OK;
    return take_buffer(c, validity, &array->validity, err);
}

static qdp_status take_array(cursor *c, const qdp_arrow_field *field, qdp_arrow_array **out, qdp_error *err) {
    int64_t count = take_buffer_count(c, field);
    if (count < 0) return fail_mismatch(err);
    QDP_TRY(start_array(c, c->node++, count > 0 ? c->buffer++ : -1, out, err));
    qdp_arrow_array *array = *out, *child;
    array->buffers = c->batch->buffers + c->batch->buffer_count;
    for (qdp_arrow_buffer *buffer; array->buffer_count < count - 1; array->buffer_count++)
        QDP_TRY(take_buffer(c, c->buffer++, &buffer, err));
    QDP_TRY(check_length(field, array, err));
    for (size_t i = 0; field->layout != QDP_ARROW_DICTIONARY && i < field->child_count; i++) {
        QDP_TRY(take_array(c, &field->children[i], &child, err));
        QDP_TRY(qdp_arrow_array_adopt(array, field, i, child, err));
    }
    return QDP_OK;
}

/* A struct's node comes once, before its first member. With a NULL `out`, the column is skipped. */
static qdp_status take_column(cursor *c, const qdp_arrow_field *field, int depth, qdp_arrow_array **out,
                              qdp_error *err) {
    if (!qdp_arrow_is_wrapper(field)) return out ? take_array(c, field, out, err) : skip_field(c, field, err);
    if (field->opens_struct) {
        if (take_buffer_count(c, field) < 0) return fail_mismatch(err);
        c->structs[depth].node = c->node++;
        c->structs[depth].buffer = c->buffer++;
    }
    if (!out) return take_column(c, field->children, depth + 1, NULL, err);
    qdp_arrow_array *member;
    QDP_TRY(start_array(c, c->structs[depth].node, c->structs[depth].buffer, out, err));
    QDP_TRY(take_column(c, field->children, depth + 1, &member, err));
    return qdp_arrow_array_adopt(*out, field, 0, member, err);
}

static size_t count_wrappers(const qdp_arrow_field *fields, size_t field_count) {
    size_t count = 0;
    for (size_t i = 0; i < field_count; i++)
        for (const qdp_arrow_field *f = &fields[i]; fields[i].is_wanted && qdp_arrow_is_wrapper(f);
             f = f->children)
            count++;
    return count;
}

static qdp_status find_codec(const qdp_ipc_message *message, qdp_flat_table table, qdp_codec *codec,
                             qdp_error *err) {
    qdp_flat_table compression = qdp_flat_child(table, BATCH_COMPRESSION);
    /* Arrow 0.17, the first to write Feather v2, named the codec here. */
    qdp_arrow_text name = qdp_ipc_metadata(message->root, MESSAGE_METADATA, "ARROW:experimental_compression");
    if (!compression.at && !name.length) return QDP_OK;
    int64_t code =
        compression.at ? qdp_flat_integer(compression, COMPRESSION_CODEC, 1, 0) : (*name.bytes | 0x20) == 'z';
    *codec = code ? QDP_CODEC_ZSTD : QDP_CODEC_LZ4_FRAME;
    if ((code == 0 || code == 1) && qdp_flat_integer(compression, COMPRESSION_METHOD, 1, 0) == 0)
        return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA, "a record batch has an unknown compression; LZ4 and zstd are known");
}

static qdp_status take_columns(cursor *c, const qdp_arrow_field *fields, size_t count, qdp_error *err) {
    if (c->batch->rows < 0 || c->batch->rows > QDP_LIMIT_VALUES) return fail_mismatch(err);
    for (size_t i = 0; i < count; i++) {
        qdp_arrow_array **column = &c->batch->columns[i];
        QDP_TRY(take_column(c, &fields[i], 0, fields[i].is_wanted ? column : NULL, err));
        if (*column && (*column)->length != c->batch->rows)
            return qdp_arrow_damaged(err, "a column's length is not that of its record batch");
    }
    return c->node == c->nodes.count && c->buffer == c->buffers.count ? QDP_OK : fail_mismatch(err);
}

qdp_status qdp_ipc_parse_batch(const qdp_ipc_message *message, qdp_flat_table table,
                               const qdp_arrow_field *fields, size_t field_count, qdp_arrow_batch **out,
                               qdp_error *err) {
    cursor c = {.message = message,
                .nodes = qdp_flat_items(table, BATCH_NODES, 16),
                .buffers = qdp_flat_items(table, BATCH_BUFFERS, 16),
                .view_counts = qdp_flat_items(table, BATCH_VIEW_BUFFER_COUNTS, 8)};
    *out = NULL;
    size_t wrappers = count_wrappers(fields, field_count);
    QDP_TRY(qdp_arrow_batch_create(field_count, (size_t)c.nodes.count + wrappers,
                                   (size_t)c.buffers.count + wrappers, &c.batch, err));
    c.batch->rows = qdp_flat_integer(table, BATCH_ROWS, 8, 0);
    qdp_status rc = find_codec(message, table, &c.batch->codec, err);
    if (!rc) rc = take_columns(&c, fields, field_count, err);
    if ((rc = qdp_ipc_check(table.flat, rc, err)))
        qdp_arrow_batch_release(c.batch);
    else
        *out = c.batch;
    return rc;
}
