/* Text that is being written. A zeroed one is empty, and free() releases its bytes. A failure to grow is
 * remembered, so that a writer checks once. */
#ifndef QDP_CIRCUITS_SCRIPT_H
#define QDP_CIRCUITS_SCRIPT_H

#include <stdbool.h>

#include "base/error.h"

typedef struct {
    char *bytes; /* NUL-terminated, unless nothing was added */
    size_t length, capacity;
    bool has_failed;
} qdp_script;

void qdp_script_add(qdp_script *script, const char *bytes, size_t length);
void qdp_script_put(qdp_script *script, const char *string);
void qdp_script_print(qdp_script *script, const char *format, ...) QDP_PRINTF(2, 3);
/* Fails if any of the text was lost, or it is longer than a circuit's may be. */
qdp_status qdp_script_check(const qdp_script *script, qdp_error *err);

#endif
