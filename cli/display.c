#include "display.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>

void set_error(qdp_error *err, qdp_status status, const char *format, ...) {
    *err = (qdp_error){.status = status, .row = -1};
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

void print(FILE *out, const char *format, ...) {
    va_list args;
    va_start(args, format);
    (void)vfprintf(out, format, args);
    va_end(args);
}

enum { NOT_UTF8 = -1 };

/* The code point at `text` and its bytes; or NOT_UTF8, and one byte. */
static int32_t decode(const char *text, int *bytes) {
    static const int32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)*text;
    *bytes = 1;
    if (lead < 0x80) return lead;
    if (lead < 0xC0 || lead >= 0xF8) return NOT_UTF8;
    int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    int32_t code = lead & 0x7F >> length;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) return NOT_UTF8;
        code = code << 6 | (text[i] & 0x3F);
    }
    if (code < least[length] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return NOT_UTF8;
    *bytes = length;
    return code;
}

/* Those that break lines or reverse the direction of text count too. */
static bool is_control(int32_t code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

int print_escaped(FILE *out, const char *text) {
    int characters = 0;
    for (int bytes; *text; text += bytes) {
        bool escape = is_control(decode(text, &bytes));
        characters += escape ? 4 * bytes : 1;
        for (int i = 0; out && i < bytes; i++) print(out, escape ? "\\x%02x" : "%c", (unsigned char)text[i]);
    }
    return characters;
}

void print_json_string(FILE *out, const char *text) {
    print(out, text ? "\"" : "null");
    if (!text) return;
    for (int bytes; *text; text += bytes) {
        int32_t code = decode(text, &bytes);
        if (is_control(code))
            print(out, "\\u%04x", code == NOT_UTF8 ? 0xFFFDU : (unsigned)code);
        else
            print(out, "%s%.*s", code == '"' || code == '\\' ? "\\" : "", bytes, text);
    }
    print(out, "\"");
}

size_text format_size(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNTOF(units); unit++) bytes /= 1024;
    size_text size = {"over 1e290 EiB"};
    if (isinf(bytes)) return size;
    (void)snprintf(size.text, sizeof size.text, bytes < 1024 ? "%.*f %s" : "%.*e %s", unit > 0, bytes,
                   units[unit]);
    return size;
}

bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

void print_remarks(const char *kind, const qdp_source *source,
                   const char *(*borrow)(const qdp_source *, size_t)) {
    for (size_t i = 0; borrow(source, i); i++) {
        print(stderr, "qdp: %s: ", kind);
        print_escaped(stderr, borrow(source, i));
        print(stderr, "\n");
    }
}

void warn_of_path(const char *path, const char *what, const char *advice) {
    print(stderr, "qdp: warning: ");
    print_escaped(stderr, path);
    print(stderr, " %s; %s\n", what, advice);
}
