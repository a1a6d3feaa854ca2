#include "parquet_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/size.h"

enum { WINDOW = 1 << 16, PERIOD_BYTES = PATTERN_PERIOD * sizeof(float) };
enum { THRIFT_I64 = 6, THRIFT_BINARY = 8, THRIFT_LIST = 9, THRIFT_STRUCT = 12 };

typedef struct {
    uint8_t *bytes;
    int64_t size, capacity;
} buffer;

static void put(buffer *b, const void *bytes, int64_t count) {
    if (b->size + count > b->capacity) {
        uint8_t *grown = realloc(b->bytes, (size_t)(b->capacity = 2 * (b->size + count)));
        if (!grown) abort();
        b->bytes = grown;
    }
    if (count) memcpy(b->bytes + b->size, bytes, (size_t)count);
    b->size += count;
}

static void put_number(buffer *b, int64_t value, int64_t bytes) { put(b, &value, bytes); }

static void put_varint(buffer *b, int64_t value) {
    for (; value > 127; value >>= 7) put_number(b, value | 128, 1);
    put_number(b, value, 1);
}

static void put_field(buffer *b, int id, int type) {
    put_number(b, type, 1);
    put_varint(b, 2 * id);
}

static void put_integer(buffer *b, int id, int64_t value) {
    put_field(b, id, THRIFT_I64);
    put_varint(b, 2 * value);
}

static void put_list(buffer *b, int id, int64_t count) {
    put_field(b, id, THRIFT_LIST);
    put_number(b, 0xF0 | THRIFT_STRUCT, 1);
    put_varint(b, count);
}

static void end_struct(buffer *b) { put_number(b, 0, 1); }

static void put_run(buffer *b, int64_t count, int level) {
    if (!count) return;
    put_varint(b, 2 * count);
    put_number(b, level, 1);
}

static void end_levels(buffer *page, buffer *runs) {
    put_number(page, runs->size, 4);
    put(page, runs->bytes, runs->size);
    runs->size = 0;
}

static void put_page_body(buffer *page, const parquet_layout *l, int64_t column, int64_t first, int64_t end) {
    int64_t width = qdp_max(l->width, 1),
            null = l->null_row ? qdp_clamp(l->null_row - column, first - 1, end) : end;
    buffer runs = {0};
    for (int64_t at = first, count; l->width && at < end; at += count) {
        count = at % width ? qdp_min(width - at % width, end - at) : 1;
        put_run(&runs, count, at % width != 0);
    }
    if (l->width) end_levels(page, &runs);
    put_run(&runs, qdp_max(null - first, 0), 1);
    put_run(&runs, null >= first && null < end, 0);
    put_run(&runs, qdp_max(end - null - 1, 0), 1);
    end_levels(page, &runs);
    free(runs.bytes);

    if (l->has_dictionary) {
        put_number(page, 8, 1); /* bits in an index, which is the value */
        for (int64_t at = first; at < end; at++)
            put_run(page, 1, (int)((at * l->columns + column) % PATTERN_PERIOD));
        return;
    }
    float pattern[2 * PATTERN_PERIOD];
    for (size_t i = 0; i < QDP_COUNTOF(pattern); i++) pattern[i] = (float)(i % PATTERN_PERIOD);
    for (int64_t at = first, count; at < end; at += count) {
        count = qdp_min(qdp_min(PATTERN_PERIOD, width - at % width), end - at);
        if (at != null)
            put(page, pattern + ((at / width * l->columns + column) * width + at % width) % PATTERN_PERIOD,
                4 * count);
    }
}

static void put_snappy(buffer *out, const buffer *page, page_compression how) {
    int64_t offset = how == SNAPPY_FAR_COPIES ? 200 * PERIOD_BYTES : PERIOD_BYTES;
    put_varint(out, page->size);
    for (int64_t at = 0, count; at < page->size; at += count) {
        count = qdp_min(how == SNAPPY_LITERALS ? WINDOW : 64, page->size - at);
        bool in_reach = how == SNAPPY_FAR_COPIES ? at >= offset : at % WINDOW >= offset;
        if (in_reach && memcmp(page->bytes + at, page->bytes + at - offset, (size_t)count) == 0) {
            put_number(out, (count - 1) << 2 | (offset < WINDOW ? 2 : 3), 1);
            put_number(out, offset, offset < WINDOW ? 2 : 4);
        } else {
            put_number(out, 61 << 2 | (count - 1) << 8, 3);
            put(out, page->bytes + at, count);
        }
    }
}

static void put_page(buffer *file, const parquet_layout *l, int64_t column, int64_t first, int64_t end) {
    buffer page = {0}, compressed = {0}, *stored = l->compression ? &compressed : &page;
    put_page_body(&page, l, column, first, end);
    if (l->compression) put_snappy(&compressed, &page, l->compression);
    put_integer(file, 1, 0);
    put_integer(file, 2, page.size);
    put_integer(file, 3, stored->size);
    put_field(file, 5, THRIFT_STRUCT);
    put_integer(file, 1, end - first);
    put_integer(file, 2, l->has_dictionary ? 8 : 0); /* the encoding */
    put_integer(file, 3, 3);                         /* both kinds of levels are in runs */
    put_integer(file, 4, 3);
    end_struct(file);
    end_struct(file);
    put(file, stored->bytes, stored->size);
    free(page.bytes);
    free(compressed.bytes);
}

static void put_dictionary(buffer *file) {
    put_integer(file, 1, 2);
    put_integer(file, 2, PERIOD_BYTES);
    put_integer(file, 3, PERIOD_BYTES);
    put_field(file, 7, THRIFT_STRUCT);
    put_integer(file, 1, PATTERN_PERIOD);
    end_struct(file);
    end_struct(file);
    for (int i = 0; i < PATTERN_PERIOD; i++) put(file, &(float){(float)i}, sizeof(float));
}

static void put_schema(buffer *footer, const parquet_layout *l) {
    put_list(footer, 2, l->columns + 1);
    for (int64_t i = -1; i < l->columns; i++) {
        put_integer(footer, i < 0 ? 5 : 1, i < 0 ? l->columns : 4); /* the root's children, or FLOAT */
        put_integer(footer, 3, l->width ? 2 : 1);                   /* repeated or optional */
        put_field(footer, 4, THRIFT_BINARY);
        put_number(footer, 1 | ('a' + i) << 8, 2);
        end_struct(footer);
    }
}

temp_path save_parquet(const char *name, parquet_layout layout) {
    buffer file = {0}, footer = {0};
    int64_t entries = layout.rows * qdp_max(layout.width, 1);
    put(&file, "PAR1", 4);
    put_schema(&footer, &layout);
    put_list(&footer, 4, 1);
    put_list(&footer, 1, layout.columns);
    for (int64_t column = 0; column < layout.columns; column++) {
        int64_t offset = file.size;
        if (layout.has_dictionary) put_dictionary(&file);
        for (int64_t first = 0; first < entries; first += layout.page_entries)
            put_page(&file, &layout, column, first, qdp_min(entries, first + layout.page_entries));
        put_field(&footer, 3, THRIFT_STRUCT);
        put_integer(&footer, 1, 4);
        put_integer(&footer, 4, layout.compression != NOT_COMPRESSED);
        put_integer(&footer, 5, entries);
        put_integer(&footer, 7, file.size - offset);
        put_integer(&footer, 9, offset);
        end_struct(&footer);
        end_struct(&footer);
    }
    put_integer(&footer, 3, layout.rows);
    end_struct(&footer);
    end_struct(&footer);
    put(&file, footer.bytes, footer.size);
    put_number(&file, footer.size, 4);
    put(&file, "PAR1", 4);
    temp_path path = write_temp_file(name, file.bytes, (size_t)file.size);
    free(file.bytes);
    free(footer.bytes);
    return path;
}
