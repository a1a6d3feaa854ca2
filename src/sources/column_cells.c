/* Judges whether a column of text or bytes may be the data, by a sample. A cell means here what it would mean
 * in a CSV file. */
#include <string.h>

#include "base/dtype.h"
#include "base/error.h"
#include "sources/column_signs.h"
#include "sources/csv/decoration.h"

enum { LONGEST_CELL = 255 };

/* The start of a cell, with the zeros after it that the CSV reader's functions expect. */
typedef struct {
    char text[LONGEST_CELL + 32];
    size_t length;
} cell_copy;

/* A long cell is cut between two of its numbers, if it has any, and keeps its closing bracket. */
static cell_copy copy_cell(const char *text, size_t length) {
    cell_copy copy = {.length = length};
    if (length > LONGEST_CELL) {
        copy.length = LONGEST_CELL - 1;
        while (copy.length > LONGEST_CELL / 2 && !strchr(" ,;|", text[copy.length])) copy.length--;
    }
    if (length) memcpy(copy.text, text, copy.length);
    if (length > LONGEST_CELL && text[length - 1] && strchr(")]}", text[length - 1]))
        copy.text[copy.length++] = text[length - 1];
    return copy;
}

/* Text may be cut within a character, so the last bytes of a long cell are not held against it. */
static bool is_text(const char *text, size_t length) {
    enum { CHECKED = 32 };
    char head[CHECKED];
    size_t count = length < CHECKED ? length : CHECKED;
    for (int i = 0; i < 3 && count < length && (text[count] & 0xC0) == 0x80; i++) count--;
    for (size_t i = 0; i < count; i++) head[i] = text[i] && strchr("\t\n\r\\", text[i]) ? ' ' : text[i];
    return count == 0 || !strchr(qdp_printable(head, count).text, '\\');
}

static bool starts_with_any(const char *p, const char *const *starts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strncmp(p, starts[i], strlen(starts[i])) == 0) return true;
    return false;
}

static bool is_vector(const qdp_cell *cell) {
    static const char *const elements[] = {"nan,",  "nan ",     "NaN,",   "inf,",    "inf ",  "None,",
                                           "null,", "np.float", "np.int", "tensor(", "array("};
    const char *p = cell->begin;
    if (!(*p == '[' && cell->end[-1] == ']') && !(*p == '{' && cell->end[-1] == '}')) return false;
    p += strspn(p, "[{( \n+-.");
    return (*p >= '0' && *p <= '9') || starts_with_any(p, elements, QDP_COUNTOF(elements));
}

/* A fraction with something joined on, as in 4.5:yes, or several fractions with keys, as in a=1.5 b=2.5. */
static bool joins_numbers(const qdp_cell *cell) {
    int fractions = 0;
    for (const char *p = cell->begin; p < cell->end;) {
        const char *end = p + strcspn(p, ":= ,;|");
        if (end > cell->end) end = cell->end;
        bool is_fraction =
            memchr(p, '.', (size_t)(end - p)) && qdp_cell_is_number(qdp_csv_read_cell(p, end).kind);
        if (is_fraction && p == cell->begin && *end == ':' && end[1] != ' ') return true;
        bool has_key = p > cell->begin + 1 && (p[-1] == '=' || (p[-1] == ':' && p[-2] > '9'));
        fractions += is_fraction && has_key;
        p = end + 1;
    }
    return fractions > 1;
}

/* A PNG or JPEG file in base64, a data URL, or bytes as Python prints them. */
static bool spells_bytes(const qdp_cell *cell) {
    static const char *const starts[] = {"iVBORw0KGgo", "/9j/",   "data:image/", "data:audio/",
                                         "b'\\x",       "b\"\\x", "{'bytes': b"};
    return starts_with_any(cell->begin, starts, QDP_COUNTOF(starts));
}

bool qdp_spells_null(const char *text, size_t length) {
    if (length >= sizeof(qdp_column_cells){0}.null_word) return false;
    cell_copy copy = copy_cell(text, length);
    qdp_cell cell = qdp_csv_read_cell(copy.text, copy.text + length);
    return cell.kind == QDP_CELL_NULL || qdp_csv_is_spelled(cell.begin, cell.end, "nan");
}

static float *count_of(qdp_column_cells *cells, const qdp_cell *cell) {
    if (spells_bytes(cell)) return &cells->binary;
    if (is_vector(cell)) return &cells->vectors;
    if (qdp_cell_is_number(cell->kind) || joins_numbers(cell)) return &cells->numbers;
    switch (qdp_csv_find_decoration(cell)) {
    case QDP_CSV_DECORATED: return &cells->measures;
    case QDP_CSV_PERHAPS_DECORATED: return &cells->decorated;
    default: return &cells->words;
    }
}

void qdp_cells_count_text(qdp_column_cells *cells, const char *text, size_t length) {
    if (qdp_spells_null(text, length)) {
        if (!cells->null_word[0]) memcpy(cells->null_word, text, length);
        return;
    }
    cell_copy copy = copy_cell(text, length);
    qdp_cell cell = qdp_csv_read_cell(copy.text, copy.text + copy.length);
    if (cell.kind > QDP_CELL_NULL) ++*count_of(cells, &cell);
}

void qdp_column_count_cell(qdp_column *column, const char *text, size_t length) {
    if (column->is_binary && !is_text(text, length))
        column->cells.binary++;
    else
        qdp_cells_count_text(&column->cells, text, length);
}

static float count_all(const qdp_column_cells *cells) {
    return cells->numbers + cells->vectors + cells->measures + cells->decorated + cells->words +
           cells->binary;
}

qdp_column_text qdp_column_text_of(const qdp_column *column) {
    const qdp_column_cells *cells = &column->cells;
    float all = count_all(cells);
    if (column->kind != QDP_COLUMN_TEXT || all == 0) return QDP_TEXT_OF_WORDS;
    if (4 * cells->binary >= all) return QDP_TEXT_OF_BYTES;
    if (2 * cells->vectors >= all) return QDP_TEXT_OF_VECTORS;
    if (10 * (cells->numbers + cells->vectors) >= all || 2 * cells->measures > all)
        return QDP_TEXT_OF_NUMBERS;
    if (cells->numbers > 0 || 2 * (cells->measures + cells->decorated) > all) return QDP_TEXT_OF_CODES;
    return QDP_TEXT_OF_WORDS;
}

bool qdp_column_is_blob(const qdp_columns *columns, const qdp_column *column) {
    bool is_unseen = column->kind == QDP_COLUMN_TEXT && column->is_binary && !column->is_empty &&
                     count_all(&column->cells) == 0;
    bool holds_bytes = is_unseen || qdp_column_text_of(column) == QDP_TEXT_OF_BYTES;
    return (column->kind == QDP_COLUMN_BLOB || holds_bytes) &&
           qdp_column_role_of(columns, column) != QDP_LIKELY_ID;
}

static bool is_beside(const qdp_column *column, const qdp_column *member) {
    return member->member_at && column->member_at == member->member_at &&
           strncmp(column->name, member->name, member->member_at) == 0;
}

static bool is_image_size(const qdp_column *column) {
    return strcmp(column->name, "width") == 0 || strcmp(column->name, "height") == 0;
}

bool qdp_columns_have_real_features(const qdp_columns *columns, const qdp_column *left_out) {
    int integers = 0;
    for (size_t i = 0; i < columns->feature_count; i++) {
        const qdp_column *column = &columns->items[columns->features[i]];
        if (column->is_empty || column->kind == QDP_COLUMN_NULL || is_beside(column, left_out) ||
            qdp_column_role_of(columns, column) != QDP_LIKELY_FEATURE)
            continue;
        bool is_whole = column->is_whole || qdp_dtype_is_integer(column->dtype);
        if (is_whole && is_image_size(column) && qdp_column_is_blob(columns, left_out)) continue;
        if (column->kind == QDP_COLUMN_LIST || !is_whole || ++integers > 1) return true;
    }
    return false;
}
