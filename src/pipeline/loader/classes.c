/* A list of texts, with a hash table of their numbers. */
#include "pipeline/loader/classes.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/hash.h"

static int compare(const qdp_class *a, const char *text, size_t length) {
    size_t common = a->length < length ? a->length : length;
    int order = common ? memcmp(a->text, text, common) : 0;
    return order ? order : (a->length > length) - (a->length < length);
}

/* The text's entry in the table, or the empty one where it belongs. */
static size_t *entry_for(const qdp_classes *classes, const char *text, size_t length) {
    for (uint64_t at = qdp_hash_bytes(0, text, length);; at++) {
        size_t *entry = &classes->table[at & (classes->table_size - 1)];
        if (!*entry || compare(&classes->items[*entry - 1], text, length) == 0) return entry;
    }
}

static void rebuild_table(qdp_classes *classes) {
    memset(classes->table, 0, classes->table_size * sizeof *classes->table);
    for (size_t i = 0; i < classes->count; i++)
        *entry_for(classes, classes->items[i].text, classes->items[i].length) = i + 1;
}

static qdp_status make_room(qdp_classes *classes, qdp_error *err) {
    if (!qdp_grow(&classes->items, &classes->capacity, classes->count + 1, sizeof *classes->items))
        return qdp_fail_alloc(err, (classes->count + 1) * sizeof *classes->items);
    if (2 * classes->count < classes->table_size) return QDP_OK;
    size_t size = classes->table_size ? 2 * classes->table_size : 64;
    size_t *table = qdp_realloc(classes->table, size * sizeof *table);
    if (!table) return qdp_fail_alloc(err, size * sizeof *table);
    classes->table = table;
    classes->table_size = size;
    rebuild_table(classes);
    return QDP_OK;
}

int64_t qdp_classes_find(const qdp_classes *classes, const char *text, size_t length) {
    return classes->count ? (int64_t)*entry_for(classes, text, length) - 1 : -1;
}

const char *qdp_classes_borrow(const qdp_classes *classes, size_t index, size_t *length) {
    const qdp_class *found = classes && index < classes->count ? &classes->items[index] : NULL;
    if (length) *length = found ? found->length : 0;
    return found ? found->text : NULL;
}

qdp_status qdp_classes_add(qdp_classes *classes, const char *text, size_t length, qdp_error *err) {
    if (qdp_classes_find(classes, text, length) >= 0) return QDP_OK;
    QDP_TRY(make_room(classes, err));
    char *copy = qdp_strndup(text, length);
    if (!copy) return qdp_fail_alloc(err, length + 1);
    *entry_for(classes, text, length) = classes->count + 1;
    classes->items[classes->count++] = (qdp_class){copy, length};
    return QDP_OK;
}

static int compare_items(const void *a, const void *b) {
    const qdp_class *other = b;
    return compare(a, other->text, other->length);
}

void qdp_classes_sort(qdp_classes *classes) {
    if (!classes->count) return;
    qsort(classes->items, classes->count, sizeof *classes->items, compare_items);
    rebuild_table(classes);
}

void qdp_classes_clear(qdp_classes *classes) {
    for (size_t i = 0; i < classes->count; i++) free(classes->items[i].text);
    free(classes->items);
    free(classes->table);
    *classes = (qdp_classes){0};
}
