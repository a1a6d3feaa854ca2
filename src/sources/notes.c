/* Keeps a source's notes and warnings. */
#include "sources/notes.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include "base/alloc.h"
#include "sources/source.h"

enum { NOTE_BYTES = 1024 };

typedef struct {
    bool is_warning;
    size_t cause; /* where the text goes on after the names of parts */
    char text[];
} note;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static note *note_at(const qdp_source *source, size_t index) {
    return (note *)(source->notes[index] - offsetof(note, text));
}

static const note *find(const qdp_source *source, size_t index, bool only_warnings) {
    const note *found = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = only_warnings ? 0 : index; !found && i < source->note_count; i++)
        if (!only_warnings || (note_at(source, i)->is_warning && index-- == 0)) found = note_at(source, i);
    pthread_mutex_unlock(&lock);
    return found;
}

static bool has_warning(const qdp_source *source, const char *cause) {
    for (size_t i = 0; i < source->note_count; i++) {
        const note *n = note_at(source, i);
        if (n->is_warning && strcmp(n->text + n->cause, cause) == 0) return true;
    }
    return false;
}

static qdp_status add(qdp_source *source, const char *name, const char *text, size_t cause, bool is_warning,
                      qdp_error *err) {
    size_t prefix = name ? strlen(name) + 2 : 0, bytes = prefix + strlen(text) + 1;
    note *n = qdp_malloc(sizeof *n + bytes);
    if (!n) return qdp_fail_alloc(err, bytes);
    n->is_warning = is_warning;
    n->cause = prefix + cause;
    (void)snprintf(n->text, bytes, "%s%s%s", name ? name : "", name ? ": " : "", text);
    pthread_mutex_lock(&lock);
    bool is_new = !is_warning || !has_warning(source, text + cause);
    bool is_kept = is_new && qdp_grow(&source->notes, &source->note_capacity, source->note_count + 1,
                                      sizeof *source->notes);
    if (is_kept) source->notes[source->note_count++] = n->text;
    pthread_mutex_unlock(&lock);
    if (!is_kept) free(n);
    return is_new && !is_kept ? qdp_fail_alloc(err, bytes) : QDP_OK;
}

qdp_status qdp_source_add_note(qdp_source *source, qdp_error *err, const char *format, ...) {
    char text[NOTE_BYTES];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return add(source, NULL, text, 0, false, err);
}

qdp_status qdp_source_add_warning(qdp_source *source, qdp_error *err, const char *format, ...) {
    char text[NOTE_BYTES];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return add(source, NULL, text, 0, true, err);
}

qdp_status qdp_source_adopt_notes(qdp_source *whole, const qdp_source *part, size_t first, const char *name,
                                  qdp_error *err) {
    for (size_t i = first, count = qdp_source_count_notes(part); i < count; i++) {
        const note *n = find(part, i, false);
        QDP_TRY(add(whole, name, n->text, n->cause, n->is_warning, err));
    }
    return QDP_OK;
}

size_t qdp_source_count_notes(const qdp_source *source) {
    pthread_mutex_lock(&lock);
    size_t count = source->note_count;
    pthread_mutex_unlock(&lock);
    return count;
}

size_t qdp_source_count_warnings(const qdp_source *source) {
    size_t count = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < source->note_count; i++) count += note_at(source, i)->is_warning;
    pthread_mutex_unlock(&lock);
    return count;
}

const char *qdp_source_borrow_note(const qdp_source *source, size_t index) {
    const note *n = source ? find(qdp_source_plain(source), index, false) : NULL;
    return n ? n->text : NULL;
}

const char *qdp_source_borrow_warning(const qdp_source *source, size_t index) {
    const note *n = source ? find(qdp_source_plain(source), index, true) : NULL;
    return n ? n->text : NULL;
}

void qdp_source_clear_notes(qdp_source *source) {
    for (size_t i = 0; i < source->note_count; i++) free(note_at(source, i));
    free(source->notes);
    source->notes = NULL;
    source->note_count = source->note_capacity = 0;
}
