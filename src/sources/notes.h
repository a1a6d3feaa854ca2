/* What a source says of its own decisions. A warning is a note about a guess that may be wrong: it names the
 * column or line, and the option that settles it, as in "`exclude` (--exclude)".
 *
 * Notes may be added while other threads borrow them. Read them with qdp_source_borrow_note and
 * qdp_source_borrow_warning. */
#ifndef QDP_SOURCES_NOTES_H
#define QDP_SOURCES_NOTES_H

#include "base/error.h"

qdp_status qdp_source_add_note(qdp_source *source, qdp_error *err, const char *format, ...) QDP_PRINTF(3, 4);
/* Does nothing if the source has that warning already. */
qdp_status qdp_source_add_warning(qdp_source *source, qdp_error *err, const char *format, ...)
    QDP_PRINTF(3, 4);

/* Gives `whole` the notes of `part` from number `first` on, each after "`name`: " unless that is NULL. A
 * warning that several parts share is given once. */
qdp_status qdp_source_adopt_notes(qdp_source *whole, const qdp_source *part, size_t first, const char *name,
                                  qdp_error *err);

size_t qdp_source_count_notes(const qdp_source *source);
size_t qdp_source_count_warnings(const qdp_source *source);
void qdp_source_clear_notes(qdp_source *source);

#endif
