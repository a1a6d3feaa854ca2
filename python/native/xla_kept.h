/* What XLA's handlers keep between calls: an engine for each device, and the options of recent calls, whose
 * circuits the engines have compiled. Each is made again from its key when it is missing, so a program needs
 * no Python object to stay alive. Any thread may call these. */
#ifndef QDP_PYTHON_XLA_KEPT_H
#define QDP_PYTHON_XLA_KEPT_H

#include <qdp/qdp.h>

typedef struct {
    /* The key is followed by a NUL, and lives as long as the value. One that is left half made is destroyed.
     */
    qdp_status (*create)(const char *key, size_t length, void **value, qdp_error *err);
    void (*destroy)(void *value); /* accepts NULL */
} qdp_xla_kind;

/* The value for a key. It is yours to use until you give it back. */
qdp_status qdp_xla_take(const qdp_xla_kind *kind, const char *key, size_t length, void **value,
                        qdp_error *err);
void qdp_xla_give_back(const void *value); /* accepts NULL */
/* Destroys all that is not in use. An engine first waits for its queued work. */
void qdp_xla_drop_unused(void);

/* Fills *err, and returns the status. */
qdp_status qdp_xla_fail(qdp_error *err, qdp_status status, const char *message);

#endif
