/* Tells ids, labels and indices by the names that people and libraries give them. */
#include <string.h>

#include "base/error.h"
#include "sources/column_signs.h"

/* Lists of words between spaces. A whole name is matched without its case and punctuation. */
static const char id_names[] =
    " index level0 no rowid row rowname rownames rownum rownumber rownr rowno rowindex sno slno serialno "
    "serialnumber recordid sampleid userid itemid imageid customerid patientid passengerid subjectid "
    "recordnumber samplenumber samplecodenumber ";
static const char id_words[] = " id idx uid uuid guid hash md5 sha1 sha256 checksum ";
static const char label_names[] =
    " class classes classid classidx classindex labelid labelidx category outcome "
    "species diagnosis survived groundtruth ytrue ytrain ytest ";
static const char label_words[] = " label labels lbl target targets ";

enum { WORD_BYTES = 24 };

/* Each is in lower case between spaces, and matches nothing if it is too long. */
typedef struct {
    char whole[WORD_BYTES], first[WORD_BYTES], last[WORD_BYTES];
} name_words;

static bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
static bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

static bool is_in_word(char c) {
    return is_upper(c) || is_lower(c) || (c >= '0' && c <= '9') || (unsigned char)c >= 0x80;
}

static void fold(const char *begin, const char *end, char *word) {
    size_t used = 0;
    word[used++] = ' ';
    for (; begin < end && used + 2 < WORD_BYTES; begin++)
        if (is_in_word(*begin)) word[used++] = (char)(is_upper(*begin) ? *begin - 'A' + 'a' : *begin);
    word[used++] = ' ';
    word[used] = '\0';
}

/* A word also starts at a capital, as in PassengerId. */
static const char *word_end(const char *p) {
    for (p++; is_in_word(*p); p++)
        if (is_upper(*p) && is_lower(p[-1])) break;
    return p;
}

static name_words split(const char *name) {
    name_words words = {.first = "  ", .last = "  "};
    fold(name, name + strlen(name), words.whole);
    bool is_first = true;
    for (const char *p = name; *p;) {
        if (!is_in_word(*p)) {
            p++;
            continue;
        }
        const char *end = word_end(p);
        if (is_first || p + strspn(p, "0123456789") < end) fold(p, end, words.last); /* as in label_1 */
        if (is_first) fold(p, end, words.first);
        is_first = false;
        p = end;
    }
    return words;
}

/* Whether the name is `stem`, digits, and then what starts with `tail`. */
static bool is_numbered(const char *name, const char *stem, const char *tail) {
    size_t length = strlen(stem);
    if (strncmp(name, stem, length) != 0) return false;
    size_t digits = strspn(name + length, "0123456789");
    return digits > 0 && strncmp(name + length + digits, tail, strlen(tail)) == 0;
}

void qdp_column_read_name(qdp_column *column) {
    if (is_numbered(column->name, "__index_level_", "__") || strcmp(column->name, "__null_dask_index__") == 0)
        column->is_index = true;
    /* Hugging Face stores images, sound and video as struct<bytes, path>, and either may be null. */
    bool may_be_bytes = column->is_binary || column->kind == QDP_COLUMN_NULL;
    if (may_be_bytes && column->member_at && strcmp(column->name + column->member_at, "bytes") == 0)
        column->kind = QDP_COLUMN_BLOB;
}

/* What pandas, polars, DuckDB and Spark call the index of a CSV file that pandas or R wrote. The last two
 * number all the columns of a file without a header in the same way. */
static bool is_unnamed_index(const qdp_columns *columns, const qdp_column *column) {
    static const char *const stems[] = {"column", "_c"};
    if (column + 1 == columns->items + columns->count) return false;
    if (is_numbered(column->name, "Unnamed: 0.", "") || strcmp(column->name, "Unnamed: 0") == 0) return true;
    if (column != columns->items) return false;
    for (size_t i = 0; i < QDP_COUNTOF(stems); i++) {
        if (!is_numbered(column->name, stems[i], "") || is_numbered(column[1].name, stems[i], "")) continue;
        const char *number = column->name + strlen(stems[i]);
        if (strspn(number, "0") == strlen(number)) return true;
    }
    return column->name[0] == '\0';
}

/* Beside an x or a z it is a coordinate. */
static bool is_lone_y(const qdp_columns *columns, const qdp_column *column) {
    if (strcmp(column->name, "y") != 0 && strcmp(column->name, "Y") != 0) return false;
    for (const qdp_column *other = columns->items; other < columns->items + columns->count; other++)
        if (other->kind == QDP_COLUMN_NUMBER && strlen(other->name) == 1 && strchr("xXzZ", other->name[0]))
            return false;
    return !columns->labels && column->kind == QDP_COLUMN_NUMBER;
}

qdp_column_role qdp_column_role_of(const qdp_columns *columns, const qdp_column *column) {
    name_words words = split(column->name + column->member_at);
    if (strstr(label_names, words.whole) || strstr(label_words, words.last) || is_lone_y(columns, column))
        return QDP_LIKELY_LABEL;
    if (column->kind == QDP_COLUMN_LIST) return QDP_LIKELY_FEATURE;
    if (strstr(id_names, words.whole) || strstr(id_words, words.last) || strcmp(words.first, " id ") == 0 ||
        is_unnamed_index(columns, column))
        return QDP_LIKELY_ID;
    return QDP_LIKELY_FEATURE;
}
