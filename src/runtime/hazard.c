/* A buffer's history holds marks, and a mark stops being pending by itself when its lane passes it. So no
 * completion ever edits a history, and a finished writer cannot erase a newer one. */
#include "runtime/hazard.h"

#include "base/assert.h"
#include "runtime/lane.h"

static unsigned hazard_between(qdp_access earlier, qdp_role role) {
    if (earlier == QDP_WAS_READ) return role & QDP_WRITE ? QDP_WRITE_AFTER_READ : 0;
    return (role & QDP_READ ? QDP_READ_AFTER_WRITE : 0) | (role & QDP_WRITE ? QDP_WRITE_AFTER_WRITE : 0);
}

static qdp_role role_of(const qdp_binding *binding) {
    return binding->range.buffer->memory.foreign ? QDP_READ_WRITE : binding->role;
}

static qdp_scope scope_of(const qdp_binding *binding) {
    return role_of(binding) == QDP_WRITE ? binding->scope : 0;
}

static void forget_finished(qdp_history *history) {
    for (int i = history->count - 1; i >= 0; i--)
        if (!qdp_mark_is_pending(history->entries[i].mark))
            history->entries[i] = history->entries[--history->count];
}

static void follow_history(qdp_runtime *runtime, const qdp_history *history, qdp_role role, qdp_scope scope) {
    for (int i = 0; i < history->count; i++) {
        qdp_access access = history->entries[i].access;
        if (access == QDP_WAS_WRITTEN_IN_SCOPE && scope == history->scope) continue;
        if (hazard_between(access, role) & ~runtime->ignored_hazards)
            qdp_lane_need(runtime, history->entries[i].mark);
    }
}

static bool overlap(const qdp_loan *a, const qdp_loan *b) {
    uintptr_t x = (uintptr_t)a->data, y = (uintptr_t)b->data;
    return x < y + (uintptr_t)b->bytes && y < x + (uintptr_t)a->bytes;
}

void qdp_hazards_find(qdp_runtime *runtime, const qdp_binding *binding) {
    qdp_buffer *buffer = binding->range.buffer;
    qdp_history *history = &buffer->history;
    forget_finished(history);
    follow_history(runtime, history, role_of(binding), scope_of(binding));
    /* A full history will drop its first entry, which the new one then has to stand for. */
    if (history->count == QDP_HISTORY) qdp_lane_need(runtime, history->entries[0].mark);
    if (!buffer->memory.foreign) return;
    for (const qdp_buffer *other = runtime->foreign; other; other = other->next_foreign)
        if (other != buffer && overlap(&other->memory, &buffer->memory))
            follow_history(runtime, &other->history, QDP_READ_WRITE, 0);
}

void qdp_hazards_note(qdp_runtime *runtime, const qdp_binding *binding, qdp_mark mark) {
    qdp_history *history = &binding->range.buffer->history;
    QDP_ASSERT(qdp_mark_is_pending(mark) && history->count <= QDP_HISTORY);
    qdp_scope scope = scope_of(binding);
    qdp_access access = scope                          ? QDP_WAS_WRITTEN_IN_SCOPE
                        : role_of(binding) & QDP_WRITE ? QDP_WAS_WRITTEN
                                                       : QDP_WAS_READ;
    /* A plain write follows all that came before it. */
    if (access == QDP_WAS_WRITTEN && !runtime->ignored_hazards) history->count = 0;
    if (scope && scope != history->scope) {
        history->scope = scope;
        for (int i = 0; i < history->count; i++)
            if (history->entries[i].access == QDP_WAS_WRITTEN_IN_SCOPE)
                history->entries[i].access = QDP_WAS_WRITTEN;
    }
    int at = 0;
    while (at < history->count &&
           (history->entries[at].mark.lane != mark.lane || history->entries[at].access != access))
        at++;
    if (at == QDP_HISTORY) {
        at = 0;
        if (history->entries[0].access != access) access = QDP_WAS_WRITTEN;
    } else if (at == history->count) {
        history->count++;
    }
    history->entries[at].mark = mark;
    history->entries[at].access = access;
}

qdp_mark qdp_hazards_first(const qdp_buffer *buffer, qdp_role role) {
    const qdp_history *history = &buffer->history;
    for (int i = 0; i < history->count; i++)
        if (qdp_mark_is_pending(history->entries[i].mark) && hazard_between(history->entries[i].access, role))
            return history->entries[i].mark;
    return (qdp_mark){0};
}
