/* Arrow IPC files (Feather v2 is one) and streams. Opening one lists its batches, so both are seekable. */
#include "base/alloc.h"
#include "sources/arrow/dictionaries.h"
#include "sources/arrow/look.h"
#include "sources/arrow/scan.h"
#include "sources/formats.h"
#include "sources/search.h"

enum { FOOTER_SCHEMA = 1, FOOTER_DICTIONARIES, FOOTER_BATCHES };
enum { FOOTER_BLOCK_BYTES = 24 };

typedef struct {
    int64_t offset, first_row, rows;
} batch_place;

typedef struct {
    qdp_arrow_table table;
    qdp_ipc_dictionaries dictionaries;
    batch_place *places; /* of the batches that have rows */
    size_t count, capacity;
} ipc_source;

static qdp_status parse_batch(const ipc_source *ipc, const qdp_ipc_message *message, qdp_arrow_batch **out,
                              qdp_error *err) {
    const qdp_arrow_field *schema = &ipc->table.schema;
    return qdp_ipc_parse_batch(message, message->header, schema->children, schema->child_count, out, err);
}

static qdp_status get_batch(qdp_arrow_table *table, qdp_arrow_use use, int64_t row, qdp_arrow_batch **out,
                            qdp_error *err) {
    (void)use;
    const ipc_source *ipc = (ipc_source *)table;
    *out = NULL;
    if (row >= table->base.rows) return QDP_OK;
    const batch_place *place =
        ipc->places + qdp_last_at_most(&ipc->places->first_row, sizeof *place, ipc->count, row);
    qdp_ipc_message message;
    qdp_arrow_batch *batch = NULL;
    qdp_status rc = qdp_ipc_read_message(table->file, place->offset, &message, err);
    if (!rc && message.kind == QDP_IPC_BATCH) rc = parse_batch(ipc, &message, &batch, err);
    qdp_ipc_message_clear(&message);
    if (rc) return rc;
    if (!batch || batch->rows != place->rows) {
        qdp_arrow_batch_release(batch);
        return qdp_fail(err, QDP_ERR_IO, "the file was changed while it was being read");
    }
    batch->first_row = place->first_row;
    qdp_ipc_dictionaries_attach(&ipc->dictionaries, batch);
    *out = batch;
    return QDP_OK;
}

static qdp_status list_batch(ipc_source *ipc, const qdp_ipc_message *message, int64_t offset,
                             qdp_error *err) {
    qdp_arrow_batch *batch;
    QDP_TRY(parse_batch(ipc, message, &batch, err));
    batch_place place = {offset, ipc->table.base.rows, batch->rows};
    qdp_arrow_batch_release(batch);
    if (place.rows == 0) return QDP_OK;
    if (!qdp_grow(&ipc->places, &ipc->capacity, ipc->count + 1, sizeof place))
        return qdp_fail_alloc(err, (ipc->count + 1) * sizeof place);
    ipc->places[ipc->count++] = place;
    ipc->table.base.rows += place.rows;
    return qdp_arrow_table_check_rows(&ipc->table, ipc->table.base.rows, err);
}

/* Takes in the dictionary or batch at *offset, and moves past it. */
static qdp_status list_message(ipc_source *ipc, int64_t *offset, int *kind, qdp_error *err) {
    qdp_ipc_message message;
    qdp_status rc = qdp_ipc_read_message(ipc->table.file, *offset, &message, err);
    *kind = message.kind;
    if (!rc && *kind == QDP_IPC_SCHEMA) rc = qdp_arrow_damaged(err, "it has a second schema");
    if (!rc && *kind == QDP_IPC_BATCH) rc = list_batch(ipc, &message, *offset, err);
    if (!rc && *kind == QDP_IPC_DICTIONARY)
        rc = qdp_ipc_dictionaries_add(&ipc->dictionaries, &message, ipc->table.base.rows, err);
    if (!rc) *offset = message.body_offset + message.body_bytes;
    qdp_ipc_message_clear(&message);
    return rc;
}

static qdp_status take_schema(ipc_source *ipc, qdp_flat_table schema, const qdp_source_options *opt,
                              qdp_error *err) {
    QDP_TRY(qdp_ipc_parse_schema(schema, &ipc->table.schema, &ipc->table.base.columns, err));
    QDP_TRY(qdp_arrow_table_foresee(&ipc->table, opt, err));
    return qdp_ipc_dictionaries_init(&ipc->dictionaries, &ipc->table.schema, err);
}

static qdp_status list_stream(ipc_source *ipc, qdp_ipc_message *first, const qdp_source_options *opt,
                              qdp_error *err) {
    QDP_TRY(qdp_ipc_read_message(ipc->table.file, 0, first, err));
    if (first->kind != QDP_IPC_SCHEMA)
        return qdp_arrow_damaged(err, "the stream does not begin with a schema");
    QDP_TRY(take_schema(ipc, first->header, opt, err));
    int64_t offset = first->body_offset + first->body_bytes, size = qdp_file_size(ipc->table.file);
    for (int kind = first->kind; kind != QDP_IPC_END;) QDP_TRY(list_message(ipc, &offset, &kind, err));
    if (offset == size) return QDP_OK;
    return qdp_fail(err, QDP_ERR_DATA,
                    "%" PRId64 " bytes follow the end of the Arrow stream; give each stream its own file",
                    size - offset);
}

static qdp_status list_blocks(ipc_source *ipc, qdp_flat_vector blocks, int wanted_kind, qdp_error *err) {
    int64_t unlisted = qdp_file_size(ipc->table.file);
    for (int64_t i = 0; i < blocks.count; i++) {
        int64_t start = qdp_flat_item_word(blocks, i, 0), end = start;
        int kind;
        QDP_TRY(list_message(ipc, &end, &kind, err));
        if (kind != wanted_kind || (unlisted -= end - start) < 0)
            return qdp_arrow_damaged(err, "the footer does not agree with the file");
    }
    return qdp_ipc_check(blocks.flat, QDP_OK, err);
}

static qdp_status list_file(ipc_source *ipc, qdp_ipc_message *footer, const qdp_source_options *opt,
                            qdp_error *err) {
    QDP_TRY(qdp_ipc_read_footer(ipc->table.file, footer, err));
    QDP_TRY(take_schema(ipc, qdp_flat_child(footer->root, FOOTER_SCHEMA), opt, err));
    QDP_TRY(list_blocks(ipc, qdp_flat_items(footer->root, FOOTER_DICTIONARIES, FOOTER_BLOCK_BYTES),
                        QDP_IPC_DICTIONARY, err));
    return list_blocks(ipc, qdp_flat_items(footer->root, FOOTER_BATCHES, FOOTER_BLOCK_BYTES), QDP_IPC_BATCH,
                       err);
}

static qdp_status prepare(ipc_source *ipc, const qdp_source_options *opt, qdp_error *err) {
    char magic[6];
    QDP_TRY(qdp_file_read(ipc->table.file, 0, sizeof magic, magic, err));
    qdp_ipc_message metadata;
    qdp_status rc =
        (memcmp(magic, "ARROW1", sizeof magic) == 0 ? list_file : list_stream)(ipc, &metadata, opt, err);
    qdp_ipc_message_clear(&metadata);
    if (!rc) rc = qdp_arrow_table_look(&ipc->table, err);
    if (!rc) rc = qdp_arrow_table_select(&ipc->table, opt, err);
    if (!rc) rc = qdp_arrow_table_measure(&ipc->table, err);
    return rc ? rc : qdp_arrow_table_check_rows(&ipc->table, ipc->table.base.rows, err);
}

static void destroy(qdp_source *source) {
    ipc_source *ipc = (ipc_source *)source;
    qdp_ipc_dictionaries_clear(&ipc->dictionaries);
    qdp_arrow_table_clear(&ipc->table);
    free(ipc->places);
}

static const qdp_source_ops ops = {.scan_begin = qdp_arrow_scan_begin,
                                   .scan_next = qdp_arrow_scan_next,
                                   .scan_read = qdp_arrow_scan_read,
                                   .scan_end = qdp_arrow_scan_end,
                                   .destroy = destroy,
                                   .read_labels = qdp_arrow_read_labels,
                                   .estimate = qdp_ipc_estimate};

qdp_status qdp_ipc_open(qdp_file *file, const qdp_source_options *opt, qdp_source **out, qdp_error *err) {
    QDP_TRY(qdp_source_create(&ops, sizeof(ipc_source), "arrow", qdp_file_name(file), out, err));
    ipc_source *ipc = (ipc_source *)*out;
    ipc->table.file = qdp_file_retain(file);
    ipc->table.get_batch = get_batch;
    qdp_status rc = prepare(ipc, opt, err);
    if (rc) {
        qdp_source_destroy(*out);
        *out = NULL;
    }
    return rc;
}
