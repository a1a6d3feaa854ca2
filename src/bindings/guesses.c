#include "bindings/guesses.h"

#include "sources/column_signs.h"
#include "sources/notes.h"

qdp_status qdp_guess_add(qdp_source *source, const char *warning, qdp_error *err) {
    return qdp_source_add_warning(source, err, "%s", warning);
}

bool qdp_guess_is_null(const char *text, size_t length) { return qdp_spells_null(text, length); }
