/* Opens files so that Ctrl-C can stop it, since that may unpack or search a whole file. */
#ifndef QDP_BINDINGS_OPENING_H
#define QDP_BINDINGS_OPENING_H

#include <qdp/qdp.h>

/* qdp_source_open, which calls `progress` as a long call does. */
qdp_status qdp_open_with_progress(const char *const *paths, size_t count, const qdp_source_options *opt,
                                  qdp_progress_fn progress, qdp_source **out, qdp_error *err);

#endif
