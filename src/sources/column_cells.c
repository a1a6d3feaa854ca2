/* Judges a column of text or bytes by a sample. A cell means here what it would mean in a CSV file. */
#include <string.h>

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

static bool is_vector(const qdp_cell *cell) {
    const char *p = cell->begin;
    if (!(*p == '[' && cell->end[-1] == ']') && !(*p == '{' && cell->end[-1] == '}')) return false;
    p += strspn(p, "[{( \n+-.");
    return *p >= '0' && *p <= '9';
}

bool qdp_spells_null(const char *text, size_t length) {
    if (length >= sizeof(qdp_column_cells){0}.null_word) return false;
    cell_copy copy = copy_cell(text, length);
    qdp_cell cell = qdp_csv_read_cell(copy.text, copy.text + length);
    return cell.kind == QDP_CELL_NULL || qdp_csv_is_spelled(cell.begin, cell.end, "nan");
}

static float *count_of(qdp_column_cells *cells, const qdp_cell *cell) {
    if (is_vector(cell)) return &cells->vectors;
    if (qdp_cell_is_number(cell->kind)) return &cells->numbers;
    switch (qdp_csv_find_decoration(cell)) {
    case QDP_CSV_DECORATED: return &cells->measures;
    case QDP_CSV_PERHAPS_DECORATED: return &cells->decorated;
    default: return &cells->words;
    }
}

void qdp_column_count_cell(qdp_column *column, const char *text, size_t length) {
    qdp_column_cells *cells = &column->cells;
    if (column->is_binary && !is_text(text, length)) {
        cells->binary++;
        return;
    }
    if (qdp_spells_null(text, length)) {
        if (!cells->null_word[0]) memcpy(cells->null_word, text, length);
        return;
    }
    cell_copy copy = copy_cell(text, length);
    qdp_cell cell = qdp_csv_read_cell(copy.text, copy.text + copy.length);
    if (cell.kind > QDP_CELL_NULL) ++*count_of(cells, &cell);
}

static float count_all(const qdp_column_cells *cells) {
    return cells->numbers + cells->vectors + cells->measures + cells->decorated + cells->words +
           cells->binary;
}

qdp_column_text qdp_column_text_of(const qdp_column *column) {
    const qdp_column_cells *cells = &column->cells;
    float all = count_all(cells);
    if (column->kind != QDP_COLUMN_TEXT || all == 0) return QDP_TEXT_OF_WORDS;
    if (2 * cells->vectors >= all) return QDP_TEXT_OF_VECTORS;
    if (10 * (cells->numbers + cells->vectors) >= all || 2 * cells->measures > all)
        return QDP_TEXT_OF_NUMBERS;
    if (cells->numbers > 0 || 2 * (cells->measures + cells->decorated) > all) return QDP_TEXT_OF_CODES;
    return QDP_TEXT_OF_WORDS;
}

bool qdp_column_is_blob(const qdp_columns *columns, const qdp_column *column) {
    const qdp_column_cells *cells = &column->cells;
    bool holds_bytes = column->kind == QDP_COLUMN_TEXT && column->is_binary && !column->is_empty &&
                       4 * cells->binary >= count_all(cells);
    return (column->kind == QDP_COLUMN_BLOB || holds_bytes) &&
           qdp_column_role_of(columns, column) != QDP_LIKELY_ID;
}
