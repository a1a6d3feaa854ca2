/* Lets the Python extension say what its own readers guessed, as the library's readers do. */
#ifndef QDP_BINDINGS_GUESSES_H
#define QDP_BINDINGS_GUESSES_H

#include <stdbool.h>

#include <qdp/qdp.h>

qdp_status qdp_guess_add(qdp_source *source, const char *warning, qdp_error *err);

/* Whether a text label, such as NA, may stand for a missing one. */
bool qdp_guess_is_null(const char *text, size_t length);

#endif
