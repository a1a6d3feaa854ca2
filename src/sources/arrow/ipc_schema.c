/* Reads a file's schema by spelling each type as the C interface does, so that both share one table of types.
 */
#include <stdio.h>

#include "sources/arrow/column.h"
#include "sources/arrow/message.h"

enum { SCHEMA_ENDIANNESS, SCHEMA_FIELDS, SCHEMA_METADATA };
enum { FIELD_NAME, FIELD_TYPE_CODE = 2, FIELD_TYPE, FIELD_DICTIONARY, FIELD_CHILDREN, FIELD_METADATA };
enum { DICTIONARY_ID, DICTIONARY_INDEX_TYPE };
enum { TYPE_INT = 2, TYPE_FLOAT = 3, TYPE_DECIMAL = 7, TYPE_UNION = 14, TYPE_FIXED_LIST = 16 };

/* By type code; NULL where the format depends on the type's parameters. */
static const char *const plain_formats[] = {
    [1] = "n",   [4] = "z",   [5] = "u",   [6] = "b",   [8] = "td",  [9] = "tt",   [10] = "ts",
    [11] = "ti", [12] = "+l", [13] = "+s", [15] = "w:", [17] = "+m", [18] = "tD",  [19] = "Z",
    [20] = "U",  [21] = "+L", [22] = "+r", [23] = "vz", [24] = "vu", [25] = "+vl", [26] = "+vL",
};

/* Each of these gives NULL for a type that does not exist. */

static const char *integer_format(qdp_flat_table type) {
    bool is_signed = qdp_flat_integer(type, 1, 1, 0);
    switch (qdp_flat_integer(type, 0, 4, 0)) {
    case 8: return is_signed ? "c" : "C";
    case 16: return is_signed ? "s" : "S";
    case 32: return is_signed ? "i" : "I";
    case 64: return is_signed ? "l" : "L";
    case 128: return is_signed ? "_pli128" : "_plu128";
    default: return NULL;
    }
}

static const char *format_of(int64_t code, qdp_flat_table type, qdp_text *room) {
    static const char *const floats[] = {"e", "f", "g"};
    switch (code) {
    case TYPE_INT: return integer_format(type);
    case TYPE_FLOAT: {
        uint64_t precision = (uint64_t)qdp_flat_integer(type, 0, 2, 0);
        return precision < QDP_COUNTOF(floats) ? floats[precision] : NULL;
    }
    case TYPE_DECIMAL:
        (void)snprintf(room->text, sizeof room->text, "d:%" PRId64 ",%" PRId64 ",%" PRId64,
                       qdp_flat_integer(type, 0, 4, 0), qdp_flat_integer(type, 1, 4, 0),
                       qdp_flat_integer(type, 2, 4, 128));
        return room->text;
    case TYPE_UNION: return qdp_flat_integer(type, 0, 2, 0) ? "+ud:" : "+us:";
    case TYPE_FIXED_LIST:
        (void)snprintf(room->text, sizeof room->text, "+w:%" PRId64, qdp_flat_integer(type, 0, 4, 0));
        return room->text;
    default: return (uint64_t)code < QDP_COUNTOF(plain_formats) ? plain_formats[code] : NULL;
    }
}

static qdp_status parse_field(qdp_flat_table table, qdp_arrow_field *field, int depth, qdp_error *err);

static qdp_status parse_children(qdp_flat_vector children, qdp_arrow_field *field, int depth,
                                 qdp_error *err) {
    QDP_TRY(qdp_arrow_field_add_children(field, children.count, depth, err));
    for (int64_t i = 0; i < children.count; i++)
        QDP_TRY(parse_field(qdp_flat_item_table(children, i), &field->children[i], depth + 1, err));
    return QDP_OK;
}

static qdp_status parse_field(qdp_flat_table table, qdp_arrow_field *field, int depth, qdp_error *err) {
    QDP_TRY(qdp_arrow_field_set_name(field, qdp_ipc_string(table, FIELD_NAME), err));
    qdp_flat_table dictionary = qdp_flat_child(table, FIELD_DICTIONARY);
    if (dictionary.at) {
        qdp_flat_table index_type = qdp_flat_child(dictionary, DICTIONARY_INDEX_TYPE);
        const char *index_format = index_type.at ? integer_format(index_type) : "i";
        QDP_TRY(qdp_arrow_field_add_children(field, 1, depth++, err));
        QDP_TRY(qdp_arrow_field_set_dictionary(field, index_format ? index_format : "", err));
        field->dictionary_id = qdp_flat_integer(dictionary, DICTIONARY_ID, 8, 0);
        field = field->children;
    }
    qdp_text room;
    int64_t code = qdp_flat_integer(table, FIELD_TYPE_CODE, 1, 0);
    const char *format = format_of(code, qdp_flat_child(table, FIELD_TYPE), &room);
    if (!format)
        return qdp_fail(err, QDP_ERR_DATA,
                        "the schema is damaged, or has a type (code %" PRId64 ") newer than this reader",
                        code);
    QDP_TRY(parse_children(qdp_flat_items(table, FIELD_CHILDREN, 4), field, depth, err));
    QDP_TRY(qdp_arrow_field_set_format(field, format, err));
    return qdp_arrow_field_set_extension(
        field, qdp_ipc_metadata(table, FIELD_METADATA, QDP_ARROW_EXTENSION_NAME),
        qdp_ipc_metadata(table, FIELD_METADATA, QDP_ARROW_EXTENSION_METADATA), err);
}

qdp_status qdp_ipc_parse_schema(qdp_flat_table table, qdp_arrow_field *schema, qdp_columns *columns,
                                qdp_error *err) {
    if (qdp_flat_integer(table, SCHEMA_ENDIANNESS, 2, 0))
        return qdp_fail(err, QDP_ERR_DATA,
                        "the Arrow data is big-endian; read it with pyarrow and write it again");
    qdp_flat_vector fields = qdp_flat_items(table, SCHEMA_FIELDS, 4);
    qdp_status rc = parse_children(fields, schema, 0, err);
    if (!rc) rc = qdp_arrow_list_columns(schema, columns, err);
    qdp_arrow_text pandas = qdp_ipc_metadata(table, SCHEMA_METADATA, "pandas");
    if (!rc && columns && pandas.bytes) qdp_columns_mark_pandas_index(columns, pandas.bytes, pandas.length);
    return qdp_ipc_check(table.flat, rc, err);
}
