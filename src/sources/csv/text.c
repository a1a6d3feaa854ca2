#include "sources/csv/text.h"

#include <string.h>

#include "base/size.h"

enum { PADDING = 32, HEAD_BYTES = 256 };

/* UTF-16 without a mark shows by the zero byte beside each ASCII character. */
static bool has_zero_beside_most(const unsigned char *bytes, size_t size, size_t zero_at) {
    size_t pairs = 0;
    for (size_t i = 0; i + 1 < size; i += 2) pairs += bytes[i + zero_at] == 0 && bytes[i + 1 - zero_at] != 0;
    return pairs > size / 4;
}

qdp_csv_encoding qdp_csv_find_encoding(const unsigned char *head, size_t size) {
    size = (size_t)qdp_min((int64_t)size, HEAD_BYTES);
    if (size >= 4 && (memcmp(head, "\xFF\xFE\0\0", 4) == 0 || memcmp(head, "\0\0\xFE\xFF", 4) == 0))
        return QDP_CSV_UTF32;
    if (size >= 2 && memcmp(head, "\xFF\xFE", 2) == 0) return QDP_CSV_UTF16_LITTLE;
    if (size >= 2 && memcmp(head, "\xFE\xFF", 2) == 0) return QDP_CSV_UTF16_BIG;
    if (has_zero_beside_most(head, size, 1)) return QDP_CSV_UTF16_LITTLE;
    return has_zero_beside_most(head, size, 0) ? QDP_CSV_UTF16_BIG : QDP_CSV_BYTES;
}

qdp_status qdp_csv_text_open(qdp_file *file, qdp_csv_text *text, qdp_error *err) {
    static const char *const marks[] = {[QDP_CSV_BYTES] = "\xEF\xBB\xBF",
                                        [QDP_CSV_UTF16_LITTLE] = "\xFF\xFE",
                                        [QDP_CSV_UTF16_BIG] = "\xFE\xFF"};
    unsigned char head[HEAD_BYTES] = {0};
    *text = (qdp_csv_text){.file = file, .end = qdp_file_size(file)};
    size_t size = (size_t)qdp_min(text->end, sizeof head);
    QDP_TRY(qdp_file_read(file, 0, size, head, err));
    qdp_csv_encoding encoding = qdp_csv_find_encoding(head, size);
    if (encoding == QDP_CSV_UTF32) return qdp_fail(err, QDP_ERR_DATA, "the text is UTF-32; save it as UTF-8");
    text->unit = encoding == QDP_CSV_BYTES ? 1 : 2;
    text->big_endian = encoding == QDP_CSV_UTF16_BIG;
    size_t mark_bytes = strlen(marks[encoding]);
    if (memcmp(head, marks[encoding], mark_bytes) == 0) text->begin = (int64_t)mark_bytes;
    for (size_t i = (size_t)text->begin; i < size && !text->first_sign; i++)
        if (head[i] > ' ') text->first_sign = (char)head[i];
    if (text->end % text->unit)
        return qdp_fail(err, QDP_ERR_DATA,
                        "the UTF-16 text is truncated: it ends in the middle of a character");
    return QDP_OK;
}

static char *put_character(char *out, uint32_t code) {
    if (code < 0x80) {
        *out = (char)code;
        return out + 1;
    }
    int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(0xFF80U >> more | code >> 6 * more);
    while (more--) *out++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    return out;
}

static char *narrow(const unsigned char *units, size_t bytes, bool big_endian, char *out) {
    for (size_t i = 0; i < bytes; i += 2)
        out = put_character(out, (uint32_t)units[i + !big_endian] << 8 | units[i + big_endian]);
    return out;
}

static void mark_end(char *end) {
    memset(end, 0, PADDING);
    *end = '\n';
}

qdp_status qdp_csv_load(const qdp_csv_text *text, int64_t from, int64_t to, qdp_scratch *scratch,
                        qdp_csv_excerpt *excerpt, qdp_error *err) {
    to = qdp_clamp(to - to % text->unit, from, text->end);
    size_t bytes = (size_t)(to - from), room = (text->unit == 1 ? bytes : bytes / 2 * 3) + PADDING;
    char *begin = qdp_scratch_get(scratch, QDP_CSV_EXCERPT_BUFFER, room);
    void *raw = text->unit == 1 ? begin : qdp_scratch_get(scratch, QDP_CSV_RAW_BUFFER, bytes);
    if (!begin || !raw) return qdp_fail_alloc(err, room);
    QDP_TRY(qdp_file_read(text->file, from, bytes, raw, err));
    char *end = text->unit == 1 ? begin + bytes : narrow(raw, bytes, text->big_endian, begin);
    mark_end(end);
    if (text->rewrite) {
        end = text->rewrite(begin, end, text->unit);
        mark_end(end);
    }
    *excerpt = (qdp_csv_excerpt){begin, end, from, to};
    return QDP_OK;
}

int64_t qdp_csv_offset_of(const qdp_csv_text *text, const qdp_csv_excerpt *excerpt, const char *p) {
    if (text->unit == 1) return excerpt->from + (p - excerpt->begin);
    int64_t units = 0;
    for (const char *q = excerpt->begin; q < p; q++) units += !qdp_csv_continues_character(*q);
    return excerpt->from + 2 * units;
}

const char *qdp_csv_place_of(const qdp_csv_text *text, const qdp_csv_excerpt *excerpt, int64_t offset) {
    if (offset >= excerpt->to) return excerpt->end;
    if (text->unit == 1) return excerpt->begin + (offset - excerpt->from);
    const char *p = excerpt->begin;
    for (int64_t at = excerpt->from; at < offset; at += 2)
        for (p++; qdp_csv_continues_character(*p); p++) continue;
    return p;
}

/* Windows-1252 is Latin-1 with these for the control characters from 0x80 on. */
static uint32_t from_windows_1252(unsigned char byte) {
    static const uint16_t codes[32] = {0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                       0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0x008D, 0x017D, 0x008F,
                                       0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                       0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};
    return byte >= 0x80 && byte < 0xA0 ? codes[byte - 0x80] : byte;
}

/* Reads one character of UTF-8, or one surrogate; failing that, one byte as Windows-1252. */
static const char *take_character(const char *p, const char *end, uint32_t *code) {
    unsigned char lead = (unsigned char)*p;
    int more = lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
    *code = from_windows_1252(lead);
    if (more == 0 || more >= end - p) return p + 1;
    uint32_t whole = lead & 0x3FU >> more;
    for (int i = 1; i <= more; i++) {
        if (!qdp_csv_continues_character(p[i])) return p + 1;
        whole = whole << 6 | (p[i] & 0x3FU);
    }
    if (whole > 0x10FFFF) return p + 1;
    *code = whole;
    return p + 1 + more;
}

static bool is_surrogate(uint32_t code) { return code >> 11 == 0xD800 >> 11; }

size_t qdp_csv_to_utf8(const char *begin, const char *end, bool quoted, char *out) {
    char *at = out;
    for (const char *p = begin; p < end;) {
        uint32_t code, low;
        p = take_character(p, end, &code);
        if (quoted && code == '"' && p < end && *p == '"') p++;
        if (is_surrogate(code) && code < 0xDC00 && p < end) {
            const char *after = take_character(p, end, &low);
            if (is_surrogate(low) && low >= 0xDC00) {
                code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
                p = after;
            }
        }
        at = put_character(at, is_surrogate(code) ? 0xFFFD : code);
    }
    return (size_t)(at - out);
}

qdp_text qdp_csv_printable(const char *begin, const char *end) {
    char utf8[3 * sizeof(qdp_text)];
    return qdp_printable(utf8,
                         qdp_csv_to_utf8(begin, begin + qdp_min(end - begin, sizeof(qdp_text)), false, utf8));
}
