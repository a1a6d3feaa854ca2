/* The distinct texts of a label column, numbered from 0. */
#ifndef QDP_PIPELINE_LOADER_CLASSES_H
#define QDP_PIPELINE_LOADER_CLASSES_H

#include <qdp/qdp.h>

typedef struct {
    char *text;
    size_t length;
} qdp_class;

typedef struct qdp_classes {
    qdp_class *items;
    size_t count, capacity;
    size_t *table; /* open addressing: an item's number plus 1, or 0 */
    size_t table_size;
} qdp_classes; /* zeroed is empty */

/* The text's number, or -1. Several threads may look at once. */
int64_t qdp_classes_find(const qdp_classes *classes, const char *text, size_t length);
/* For the public functions: NULL past the last. `classes` and `length` may be NULL. */
const char *qdp_classes_borrow(const qdp_classes *classes, size_t index, size_t *length);
/* Gives the text the next number unless it has one. */
qdp_status qdp_classes_add(qdp_classes *classes, const char *text, size_t length, qdp_error *err);
/* Numbers them anew by their bytes, which for UTF-8 is by code point. */
void qdp_classes_sort(qdp_classes *classes);
void qdp_classes_clear(qdp_classes *classes);

#endif
