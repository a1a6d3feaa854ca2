/* Lets a read callback, deep in a thread's work, learn that nobody wants that work any more. */
#ifndef QDP_BASE_ABANDON_H
#define QDP_BASE_ABANDON_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/progress.h"

/* Some work that the calling thread is in the middle of. It lies on that thread's stack. */
typedef struct qdp_errand {
    const atomic_bool *is_abandoned; /* which any thread may set */
    qdp_progress *progress;          /* which may stop it too, or NULL */
    const struct qdp_errand *outer;
} qdp_errand;

void qdp_errand_begin(qdp_errand *errand, const atomic_bool *is_abandoned);
void qdp_errand_end(const qdp_errand *errand);
/* Whether this thread's errand is abandoned, or one that it is part of. */
bool qdp_errand_is_abandoned(void);

#endif
