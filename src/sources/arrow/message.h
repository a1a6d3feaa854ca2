/* The messages of the IPC format: their framing, and the schemas and batches that they describe. */
#ifndef QDP_SOURCES_ARROW_MESSAGE_H
#define QDP_SOURCES_ARROW_MESSAGE_H

#include "sources/arrow/batch.h"
#include "sources/arrow/flatbuffer.h"

typedef enum { QDP_IPC_END = 0, QDP_IPC_SCHEMA, QDP_IPC_DICTIONARY, QDP_IPC_BATCH } qdp_ipc_kind;

enum { QDP_IPC_V4 = 3, QDP_IPC_V5 };

/* Its tables point into it, so it must not move. */
typedef struct {
    qdp_flat flat;
    qdp_flat_table root, header;
    int kind, version;
    int64_t body_offset, body_bytes; /* the next message follows the body */
} qdp_ipc_message;

/* Whether or not they succeed, release the message with qdp_ipc_message_clear. The footer is a bare
 * flatbuffer, with only `root` and `version`. */
qdp_status qdp_ipc_read_message(qdp_file *file, int64_t offset, qdp_ipc_message *message, qdp_error *err);
qdp_status qdp_ipc_read_footer(qdp_file *file, qdp_ipc_message *footer, qdp_error *err);
void qdp_ipc_message_clear(qdp_ipc_message *message);

/* Fails if reading has met damage, and otherwise gives `status`. */
qdp_status qdp_ipc_check(const qdp_flat *flat, qdp_status status, qdp_error *err);

qdp_arrow_text qdp_ipc_string(qdp_flat_table table, int field);
/* The value of a key in the custom metadata that is this field of the table. */
qdp_arrow_text qdp_ipc_metadata(qdp_flat_table table, int field, const char *key);

/* Makes the columns of a Schema table the children of `schema`, and lists them in `columns` unless that is
 * NULL. */
qdp_status qdp_ipc_parse_schema(qdp_flat_table table, qdp_arrow_field *schema, qdp_columns *columns,
                                qdp_error *err);

/* Finds the wanted ones among these fields in a RecordBatch table of the message. Their dictionaries are left
 * without chunks. */
qdp_status qdp_ipc_parse_batch(const qdp_ipc_message *message, qdp_flat_table table,
                               const qdp_arrow_field *fields, size_t field_count, qdp_arrow_batch **out,
                               qdp_error *err);

#endif
