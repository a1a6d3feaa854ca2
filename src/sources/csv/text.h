/* A text file's bytes, an excerpt at a time, in a form where ASCII stands for itself. */
#ifndef QDP_SOURCES_CSV_TEXT_H
#define QDP_SOURCES_CSV_TEXT_H

#include "base/error.h"
#include "base/scratch.h"
#include "sources/file.h"

/* The scratch buffers of this format. */
enum { QDP_CSV_EXCERPT_BUFFER, QDP_CSV_RAW_BUFFER, QDP_CSV_VALUE_BUFFER, QDP_CSV_STRING_BUFFER };

/* Turns the whole lines of an excerpt into CSV in place, and returns its new end. Each byte, or with a `unit`
 * of 2 each character, stays one. */
typedef char *qdp_csv_rewrite_fn(char *begin, const char *end, int unit);

typedef struct {
    qdp_file *file;
    int unit; /* 2 for UTF-16, else 1. Offsets in the file are multiples of it. */
    bool big_endian;
    int64_t begin, end; /* without the byte-order mark */
    char first_sign;    /* the first character that is no blank or line end, if it is near the start; or 0 */
    qdp_csv_rewrite_fn *rewrite; /* or NULL */
} qdp_csv_text;

/* Part of the text. A line feed and some zeros lie at `end`, so a search for the end of a line needs no
 * bound. Each unit of UTF-16 is written as UTF-8 would write it, so an excerpt may split a surrogate pair. */
typedef struct {
    const char *begin, *end;
    int64_t from, to; /* in the file */
} qdp_csv_excerpt;

typedef enum { QDP_CSV_BYTES, QDP_CSV_UTF16_LITTLE, QDP_CSV_UTF16_BIG, QDP_CSV_UTF32 } qdp_csv_encoding;

/* What a file that starts with these bytes is written in, if it is text. */
qdp_csv_encoding qdp_csv_find_encoding(const unsigned char *head, size_t size);

/* Finds the encoding. It borrows the file. */
qdp_status qdp_csv_text_open(qdp_file *file, qdp_csv_text *text, qdp_error *err);

/* Loads as much of [from, to) as lies in the text. The excerpt lasts until the next load into the scratch. */
qdp_status qdp_csv_load(const qdp_csv_text *text, int64_t from, int64_t to, qdp_scratch *scratch,
                        qdp_csv_excerpt *excerpt, qdp_error *err);

static inline bool qdp_csv_continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/* Between places in an excerpt and offsets in the file. */
int64_t qdp_csv_offset_of(const qdp_csv_text *text, const qdp_csv_excerpt *excerpt, const char *p);
const char *qdp_csv_place_of(const qdp_csv_text *text, const qdp_csv_excerpt *excerpt, int64_t offset);

/* Writes part of an excerpt as UTF-8, in at most three times its bytes, and returns the length. Bytes that
 * are not UTF-8 are taken as Windows-1252. With `quoted`, two quotes stand for one. */
size_t qdp_csv_to_utf8(const char *begin, const char *end, bool quoted, char *out);

/* The same, made fit for a message. */
qdp_text qdp_csv_printable(const char *begin, const char *end);

#endif
