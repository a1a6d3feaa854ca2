/* Each thread's chain of errands. */
#include "base/abandon.h"

static _Thread_local const qdp_errand *innermost;

void qdp_errand_begin(qdp_errand *errand, const atomic_bool *is_abandoned) {
    *errand = (qdp_errand){.is_abandoned = is_abandoned, .outer = innermost};
    innermost = errand;
}

void qdp_errand_end(const qdp_errand *errand) { innermost = errand->outer; }

bool qdp_errand_is_abandoned(void) {
    for (const qdp_errand *errand = innermost; errand; errand = errand->outer)
        if (*errand->is_abandoned || qdp_progress_poll(errand->progress, NULL)) return true;
    return false;
}
