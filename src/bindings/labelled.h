/* Lets the Python extension give labels to the matrix that one of its own readers has made. */
#ifndef QDP_BINDINGS_LABELLED_H
#define QDP_BINDINGS_LABELLED_H

#include <stdbool.h>

#include <qdp/qdp.h>

/* All of it is copied. */
typedef struct {
    const char *features_name; /* of the one column of features, unless the matrix has columns of its own */
    const char *name;          /* NULL if there are no labels */
    qdp_dtype dtype;           /* int64, float32 or float64 */
    const void *values;        /* one for each row, of 8 bytes: int64, or else double */
    int64_t count;
    /* If there are texts, a value is the number of one, or -1 for a null. */
    const char *const *texts;
    size_t text_count;
} qdp_given_labels;

/* The rows of a counted source in host memory or a callback, as a table with these labels. */
qdp_status qdp_labelled_create(qdp_source *features, const qdp_given_labels *labels, qdp_source **out,
                               qdp_error *err);

bool qdp_labelled_has_labels(const qdp_source *source);
/* For a source with labels that nothing else uses yet: as `classes` among its options. */
qdp_status qdp_labelled_set_classes(qdp_source *source, const char *const *classes, size_t count,
                                    qdp_error *err);

#endif
