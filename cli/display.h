/* Text for people and for JSON, and the command's own errors. A failed write shows in ferror. */
#ifndef QDP_CLI_DISPLAY_H
#define QDP_CLI_DISPLAY_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

#include <qdp/qdp.h>

#define COUNTOF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Returns from the caller on failure. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        qdp_status try_status = (call);                                                                      \
        if (try_status) return try_status;                                                                   \
    } while (0)

void set_error(qdp_error *err, qdp_status status, const char *format, ...) PRINTF(3, 4);
#define fail(err, status, ...) (set_error(err, status, __VA_ARGS__), (qdp_status)(status))
#define fail_usage(err, ...) fail(err, QDP_ERR_ARGUMENT, __VA_ARGS__)
#define fail_memory(err) fail(err, QDP_ERR_MEMORY, "out of memory")

void print(FILE *out, const char *format, ...) PRINTF(2, 3);

/* Prints text from a file or a user, with control characters and bytes that are not UTF-8 escaped. Returns
 * how many characters that makes. With a NULL `out` it only counts. */
int print_escaped(FILE *out, const char *text);

/* The source's notes or warnings, on standard error, each after "qdp: `kind`: ". */
void print_remarks(const char *kind, const qdp_source *source,
                   const char *(*borrow)(const qdp_source *, size_t));

/* A warning that starts with a path, on standard error. */
void warn_of_path(const char *path, const char *what, const char *advice);

/* In quotes. NULL gives null. */
void print_json_string(FILE *out, const char *text);

/* Such as "1.5 GiB". */
typedef struct {
    char text[32];
} size_text;
size_text format_size(double bytes);

/* Whether the name ends with such as ".csv", in any case. */
bool has_extension(const char *path, const char *extension);

static inline const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

#endif
