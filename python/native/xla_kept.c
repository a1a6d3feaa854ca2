/* A short list, with the most recently used first. Making and destroying a value may take long, so neither
 * holds the lock. */
#include "xla_kept.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_UNUSED = 64 };

typedef struct entry {
    struct entry *next;
    const qdp_xla_kind *kind;
    void *value;
    int users;
    size_t length;
    char key[];
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry *entries;

qdp_status qdp_xla_fail(qdp_error *err, qdp_status status, const char *message) {
    *err = (qdp_error){.status = status, .row = -1};
    (void)snprintf(err->message, sizeof err->message, "%s", message);
    return status;
}

static void destroy_all(entry *list) {
    while (list) {
        entry *next = list->next;
        list->kind->destroy(list->value);
        free(list);
        list = next;
    }
}

static void keep_unused(int most) {
    entry *dropped = NULL;
    int unused = 0;
    pthread_mutex_lock(&lock);
    for (entry **link = &entries; *link;) {
        entry *item = *link;
        if (item->users == 0) unused++;
        if (item->users > 0 || unused <= most) {
            link = &item->next;
            continue;
        }
        *link = item->next;
        item->next = dropped;
        dropped = item;
    }
    pthread_mutex_unlock(&lock);
    destroy_all(dropped);
}

/* Puts the key's entry first and counts a user. If there is none, `fresh` becomes it, which may be NULL. */
static entry *use(const qdp_xla_kind *kind, const char *key, size_t length, entry *fresh) {
    entry *found = fresh;
    pthread_mutex_lock(&lock);
    for (entry **link = &entries; *link; link = &(*link)->next) {
        entry *item = *link;
        if (item->kind != kind || item->length != length || memcmp(item->key, key, length) != 0) continue;
        *link = item->next;
        found = item;
        break;
    }
    if (found) {
        found->users++;
        found->next = entries;
        entries = found;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

qdp_status qdp_xla_take(const qdp_xla_kind *kind, const char *key, size_t length, void **value,
                        qdp_error *err) {
    entry *found = use(kind, key, length, NULL);
    if (!found) {
        entry *fresh = calloc(1, sizeof *fresh + length + 1);
        if (!fresh) return qdp_xla_fail(err, QDP_ERR_MEMORY, "out of memory for a call's description");
        fresh->kind = kind;
        fresh->length = length;
        memcpy(fresh->key, key, length);
        qdp_status rc = kind->create(fresh->key, length, &fresh->value, err);
        if (!rc) found = use(kind, key, length, fresh); /* another thread may have been quicker */
        if (found != fresh) destroy_all(fresh);
        if (rc) return rc;
        keep_unused(MOST_UNUSED);
    }
    *value = found->value;
    return QDP_OK;
}

void qdp_xla_give_back(const void *value) {
    pthread_mutex_lock(&lock);
    for (entry *item = entries; item; item = item->next) {
        if (item->value != value) continue;
        item->users--;
        break;
    }
    pthread_mutex_unlock(&lock);
}

void qdp_xla_drop_unused(void) { keep_unused(0); }
