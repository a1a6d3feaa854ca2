/* Filling a qdp_error. Each function accepts a NULL err and returns the status. */
#ifndef QDP_BASE_ERROR_H
#define QDP_BASE_ERROR_H

#include <inttypes.h>

#include <qdp/qdp.h>

#define QDP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define QDP_COUNTOF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the caller on failure. Only for code that has nothing to release. */
#define QDP_TRY(call)                                                                                        \
    do {                                                                                                     \
        qdp_status qdp_try_status = (call);                                                                  \
        if (qdp_try_status) return qdp_try_status;                                                           \
    } while (0)

void qdp_error_set(qdp_error *err, qdp_status status, int os_error, int64_t row, const char *format, ...)
    QDP_PRINTF(5, 6);

/* These are macros so that static analysis sees the status they yield. `status` is evaluated twice. */
#define qdp_fail(err, status, ...) (qdp_error_set(err, status, 0, -1, __VA_ARGS__), (qdp_status)(status))
/* Bad data in a row. The message gives the cause alone; qdp_source_explain adds the file and the row. */
#define qdp_fail_row(err, row, ...) (qdp_error_set(err, QDP_ERR_DATA, 0, row, __VA_ARGS__), QDP_ERR_DATA)
/* A failed system call; the text of os_error is appended. */
#define qdp_fail_os(err, os_error, ...)                                                                      \
    (qdp_error_set(err, QDP_ERR_IO, os_error, -1, __VA_ARGS__), QDP_ERR_IO)
#define qdp_fail_alloc(err, bytes)                                                                           \
    qdp_fail(err, QDP_ERR_MEMORY, "cannot allocate %zu bytes of host memory", (size_t)(bytes))
#define qdp_fail_interrupted(err) qdp_fail(err, QDP_ERR_INTERRUPTED, "interrupted")

/* What ends a noun after this count. */
static inline const char *qdp_plural(int64_t count) { return count == 1 ? "" : "s"; }

/* Puts text in front of the message. */
void qdp_error_prefix(qdp_error *err, const char *format, ...) QDP_PRINTF(2, 3);

/* Reports a stored failure. */
static inline qdp_status qdp_fail_with(qdp_error *err, const qdp_error *cause) {
    if (err) *err = *cause;
    return cause->status;
}

/* Text from a file, made fit for a message: cut to size, with control characters and bytes that are not
 * UTF-8 escaped. Use as qdp_printable(name, length).text in an argument list. */
typedef struct {
    char text[160];
} qdp_text;
qdp_text qdp_printable(const char *bytes, size_t length);
qdp_text qdp_printable_string(const char *string);

#endif
