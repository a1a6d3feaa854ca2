#include "bindings/opening.h"

#include "base/abandon.h"

qdp_status qdp_open_with_progress(const char *const *paths, size_t count, const qdp_source_options *opt,
                                  qdp_progress_fn progress, qdp_source **out, qdp_error *err) {
    static const atomic_bool never = false;
    qdp_progress caller = {.fn = progress, .rows_total = -1};
    qdp_errand errand;
    qdp_errand_begin(&errand, &never);
    errand.progress = &caller;
    qdp_status rc = qdp_source_open(paths, count, opt, out, err);
    qdp_errand_end(&errand);
    return rc;
}
