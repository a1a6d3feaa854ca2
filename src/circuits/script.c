/* Growing text. */
#include "circuits/script.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "circuits/circuit.h"

static bool make_room(qdp_script *script, size_t length) {
    if (!script->has_failed && !qdp_grow(&script->bytes, &script->capacity, script->length + length + 1, 1))
        script->has_failed = true;
    return !script->has_failed;
}

void qdp_script_add(qdp_script *script, const char *bytes, size_t length) {
    if (length == 0 || !make_room(script, length)) return;
    memcpy(script->bytes + script->length, bytes, length);
    script->length += length;
    script->bytes[script->length] = '\0';
}

void qdp_script_put(qdp_script *script, const char *string) {
    qdp_script_add(script, string, strlen(string));
}

void qdp_script_print(qdp_script *script, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (!make_room(script, length)) return;
    va_start(args, format);
    (void)vsnprintf(script->bytes + script->length, length + 1, format, args);
    va_end(args);
    script->length += length;
}

qdp_status qdp_script_check(const qdp_script *script, qdp_error *err) {
    if (script->has_failed) return qdp_fail_alloc(err, script->length + 1);
    return qdp_circuit_check_length(script->length, err);
}
