#include "sources/parquet/footer.h"

#include "base/alloc.h"
#include "sources/parquet/thrift.h"

/* The numbers in the `case` labels are the field ids of parquet.thrift. */

enum { MAGIC_BYTES = 4, TRAILER_BYTES = 8 };

/* The end of a file, which holds the whole footer of a small one. */
typedef struct {
    uint8_t bytes[4096];
    int64_t count;
} tail;

static void parse_logical_type(qdp_thrift *t, int type, qdp_pq_element *e) {
    for (qdp_thrift_field f = qdp_thrift_struct(t, type); qdp_thrift_next(t, &f);) {
        int64_t values[3] = {0};
        qdp_thrift_integers(t, f.type, values, QDP_COUNTOF(values));
        e->logical = f.id;
        if (f.id == QDP_PQ_DECIMAL) {
            e->scale = values[1];
            e->precision = values[2];
        } else if (f.id == QDP_PQ_INTEGER) {
            e->bits = values[1];
            e->is_signed = values[2];
        }
    }
}

static void apply_converted_type(int64_t converted, qdp_pq_element *e) {
    enum { UINT_8 = 11, INT_8 = 15, INT_64 = 18 };
    static const uint8_t logical[] = {QDP_PQ_STRING,    QDP_PQ_MAP,       QDP_PQ_MAP,
                                      QDP_PQ_LIST,      QDP_PQ_ENUM,      QDP_PQ_DECIMAL,
                                      QDP_PQ_DATE,      QDP_PQ_TIME,      QDP_PQ_TIME,
                                      QDP_PQ_TIMESTAMP, QDP_PQ_TIMESTAMP, [INT_64 + 1] = QDP_PQ_JSON,
                                      QDP_PQ_BSON,      QDP_PQ_INTERVAL};
    if (converted >= UINT_8 && converted <= INT_64) {
        e->logical = QDP_PQ_INTEGER;
        e->bits = 8 << (converted - UINT_8) % 4;
        e->is_signed = converted >= INT_8;
    } else if ((uint64_t)converted < QDP_COUNTOF(logical)) {
        e->logical = logical[converted];
    }
}

static void parse_element(qdp_thrift *t, qdp_pq_element *e) {
    int64_t converted = -1;
    *e = (qdp_pq_element){.type = -1};
    for (qdp_thrift_field f = {0}; qdp_thrift_next(t, &f);) {
        switch (f.id) {
        case 1: e->type = qdp_thrift_integer(t, f.type); break;
        case 2: e->size = qdp_thrift_integer(t, f.type); break;
        case 3: e->repetition = qdp_thrift_integer(t, f.type); break;
        case 4: e->name = qdp_thrift_binary(t, f.type); break;
        case 5: e->children = qdp_thrift_integer(t, f.type); break;
        case 6: converted = qdp_thrift_integer(t, f.type); break;
        case 7: e->scale = qdp_thrift_integer(t, f.type); break;
        case 8: e->precision = qdp_thrift_integer(t, f.type); break;
        case 10: parse_logical_type(t, f.type, e); break;
        default: qdp_thrift_skip(t, f.type);
        }
    }
    if (e->logical == QDP_PQ_UNMARKED) apply_converted_type(converted, e);
    if (!e->name.at) qdp_thrift_fail(t);
}

static qdp_status parse_schema(qdp_thrift *t, int type, qdp_pq_footer *footer, qdp_error *err) {
    for (int64_t left = qdp_thrift_structs(t, type); left && !t->failed; left--) {
        if (footer->element_count > 4 * QDP_LIMIT_COLUMNS)
            return qdp_fail(err, QDP_ERR_DATA, "the schema is past the limit of %" PRId64 " columns",
                            QDP_LIMIT_COLUMNS);
        if (!qdp_grow(&footer->elements, &footer->element_capacity, footer->element_count + 1,
                      sizeof *footer->elements))
            return qdp_fail_alloc(err, footer->element_count * sizeof *footer->elements);
        parse_element(t, &footer->elements[footer->element_count++]);
    }
    return QDP_OK;
}

static void set_codec(qdp_pq_chunk *chunk, int64_t number) {
    switch (number) {
    case 0: chunk->codec = QDP_CODEC_NONE; break;
    case 1: chunk->codec = QDP_CODEC_SNAPPY; break;
    case 2: chunk->codec = QDP_CODEC_GZIP; break;
    case 3:
        chunk->obstacle = "is compressed with LZO, which qdp does not read; save it with Snappy or zstd";
        break;
    case 4: chunk->codec = QDP_CODEC_BROTLI; break;
    case 5: chunk->codec = QDP_CODEC_LZ4_HADOOP; break;
    case 6: chunk->codec = QDP_CODEC_ZSTD; break;
    case 7: chunk->codec = QDP_CODEC_LZ4_RAW; break;
    default: chunk->obstacle = "is compressed with an unknown codec; save it with Snappy or zstd";
    }
}

static int64_t parse_null_count(qdp_thrift *t, int type) {
    int64_t statistics[4] = {[3] = -1};
    qdp_thrift_integers(t, type, statistics, QDP_COUNTOF(statistics));
    return statistics[3];
}

static void parse_column_metadata(qdp_thrift *t, int type, qdp_pq_chunk *chunk) {
    int64_t dictionary = 0;
    for (qdp_thrift_field f = qdp_thrift_struct(t, type); qdp_thrift_next(t, &f);) {
        switch (f.id) {
        case 1: chunk->type = qdp_thrift_integer(t, f.type); break;
        case 4: set_codec(chunk, qdp_thrift_integer(t, f.type)); break;
        case 5: chunk->entries = qdp_thrift_integer(t, f.type); break;
        case 7: chunk->bytes = qdp_thrift_integer(t, f.type); break;
        case 9: chunk->offset = qdp_thrift_integer(t, f.type); break;
        case 11: dictionary = qdp_thrift_integer(t, f.type); break;
        case 12: chunk->nulls = parse_null_count(t, f.type); break;
        default: qdp_thrift_skip(t, f.type);
        }
    }
    if (dictionary > 0 && dictionary < chunk->offset) chunk->offset = dictionary;
}

static void parse_chunk(qdp_thrift *t, qdp_pq_chunk *chunk) {
    bool elsewhere = false, encrypted = false;
    *chunk = (qdp_pq_chunk){.offset = -1, .bytes = -1, .entries = -1, .nulls = -1, .type = -1};
    for (qdp_thrift_field f = {0}; qdp_thrift_next(t, &f);) {
        if (f.id == 1) {
            qdp_bytes path = qdp_thrift_binary(t, f.type);
            elsewhere = path.at < path.end;
        } else if (f.id == 3) {
            parse_column_metadata(t, f.type, chunk);
        } else {
            encrypted |= f.id == 8;
            qdp_thrift_skip(t, f.type);
        }
    }
    if (encrypted)
        chunk->obstacle = "is encrypted; save a decrypted copy";
    else if (elsewhere)
        chunk->obstacle = "is kept in other files; read the directory that holds them";
    else if (chunk->offset < 0 || chunk->bytes < 0 || chunk->entries < 0 || chunk->type < 0)
        qdp_thrift_fail(t);
}

static qdp_status parse_chunks(qdp_thrift *t, int type, qdp_pq_footer *footer, qdp_error *err) {
    for (int64_t left = qdp_thrift_structs(t, type); left && !t->failed; left--) {
        if (!qdp_grow(&footer->chunks, &footer->chunk_capacity, footer->chunk_count + 1,
                      sizeof *footer->chunks))
            return qdp_fail_alloc(err, footer->chunk_count * sizeof *footer->chunks);
        parse_chunk(t, &footer->chunks[footer->chunk_count++]);
    }
    return QDP_OK;
}

static qdp_status parse_group(qdp_thrift *t, qdp_pq_footer *footer, qdp_error *err) {
    size_t first = footer->chunk_count;
    int64_t rows = -1;
    for (qdp_thrift_field f = {0}; qdp_thrift_next(t, &f);) {
        switch (f.id) {
        case 1: QDP_TRY(parse_chunks(t, f.type, footer, err)); break;
        case 3: rows = qdp_thrift_integer(t, f.type); break;
        default: qdp_thrift_skip(t, f.type);
        }
    }
    if (t->failed || rows == 0) {
        footer->chunk_count = first;
        return QDP_OK;
    }
    if (rows < 0 || rows > QDP_LIMIT_VALUES - footer->rows)
        return qdp_pq_corrupt(err, "a row group claims %" PRId64 " rows", rows);
    if ((footer->chunk_count - first) * footer->group_count != first)
        return qdp_pq_corrupt(err, "its row groups differ in their number of columns");
    for (size_t i = first; i < footer->chunk_count; i++) {
        footer->chunks[i].first_row = footer->rows;
        footer->chunks[i].rows = rows;
    }
    footer->rows += rows;
    footer->group_count++;
    return QDP_OK;
}

static void parse_key_value(qdp_thrift *t, qdp_pq_footer *footer) {
    qdp_bytes key = {0}, value = {0};
    for (qdp_thrift_field f = {0}; qdp_thrift_next(t, &f);) {
        switch (f.id) {
        case 1: key = qdp_thrift_binary(t, f.type); break;
        case 2: value = qdp_thrift_binary(t, f.type); break;
        default: qdp_thrift_skip(t, f.type);
        }
    }
    if (key.at && qdp_pq_is_named(key, "pandas")) footer->pandas = value;
    if (key.at && qdp_pq_is_named(key, "ARROW:schema")) footer->arrow_schema = value;
}

static qdp_status parse(qdp_thrift *t, qdp_pq_footer *footer, qdp_error *err) {
    int64_t rows = 0;
    for (qdp_thrift_field f = {0}; qdp_thrift_next(t, &f);) {
        switch (f.id) {
        case 2: QDP_TRY(parse_schema(t, f.type, footer, err)); break;
        case 3: rows = qdp_thrift_integer(t, f.type); break;
        case 4:
            for (int64_t left = qdp_thrift_structs(t, f.type); left && !t->failed; left--)
                QDP_TRY(parse_group(t, footer, err));
            break;
        case 5:
            for (int64_t left = qdp_thrift_structs(t, f.type); left && !t->failed; left--)
                parse_key_value(t, footer);
            break;
        default: qdp_thrift_skip(t, f.type);
        }
    }
    if (t->failed || footer->element_count == 0) return qdp_pq_corrupt(err, "its footer cannot be parsed");
    if (rows != footer->rows && rows != 0) /* some writers leave the total at 0 */
        return qdp_pq_corrupt(err, "its footer states %" PRId64 " rows, but its row groups hold %" PRId64,
                              rows, footer->rows);
    return QDP_OK;
}

static qdp_status read_length(qdp_file *file, tail *end, int64_t *length, qdp_error *err) {
    int64_t size = qdp_file_size(file), room = size - MAGIC_BYTES - TRAILER_BYTES;
    uint8_t trailer[TRAILER_BYTES] = {0};
    if (room >= 0) {
        end->count = qdp_min(size, sizeof end->bytes);
        QDP_TRY(qdp_file_read(file, size - end->count, (size_t)end->count, end->bytes, err));
        memcpy(trailer, end->bytes + end->count - TRAILER_BYTES, TRAILER_BYTES);
    }
    if (memcmp(trailer + 4, "PARE", MAGIC_BYTES) == 0)
        return qdp_fail(err, QDP_ERR_UNSUPPORTED, "the Parquet file is encrypted; save a decrypted copy");
    if (memcmp(trailer + 4, "PAR1", MAGIC_BYTES) != 0)
        return qdp_fail(
            err, QDP_ERR_DATA,
            "the Parquet file is truncated or still being written: it does not end with a footer");
    *length = qdp_load32(trailer);
    if (*length > room)
        return qdp_pq_corrupt(err, "its footer claims %" PRId64 " bytes, more than the file has", *length);
    if (*length > QDP_LIMIT_METADATA_BYTES)
        return qdp_fail(err, QDP_ERR_DATA, "the footer has %" PRId64 " bytes; the limit is %" PRId64, *length,
                        QDP_LIMIT_METADATA_BYTES);
    return QDP_OK;
}

qdp_status qdp_pq_footer_read(qdp_file *file, qdp_pq_footer *footer, qdp_error *err) {
    int64_t length;
    tail end = {0};
    QDP_TRY(read_length(file, &end, &length, err));
    footer->offset = qdp_file_size(file) - TRAILER_BYTES - length;
    if (!(footer->buffer = qdp_malloc((size_t)length))) return qdp_fail_alloc(err, length);
    int64_t held = qdp_min(length, end.count - TRAILER_BYTES);
    QDP_TRY(qdp_file_read(file, footer->offset, (size_t)(length - held), footer->buffer, err));
    memcpy(footer->buffer + length - held, end.bytes + end.count - TRAILER_BYTES - held, (size_t)held);
    return parse(&(qdp_thrift){.in = {footer->buffer, footer->buffer + length}}, footer, err);
}

void qdp_pq_footer_clear(qdp_pq_footer *footer) {
    free(footer->buffer);
    free(footer->elements);
    free(footer->chunks);
    *footer = (qdp_pq_footer){0};
}
