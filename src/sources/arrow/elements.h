/* Following the elements of a list, a dictionary or a run-end array to the elements of its inner array. */
#ifndef QDP_SOURCES_ARROW_ELEMENTS_H
#define QDP_SOURCES_ARROW_ELEMENTS_H

#include "sources/arrow/batch.h"

enum { QDP_ARROW_STEP = 1024, QDP_ARROW_NULL_ELEMENT = -1 };

typedef struct {
    int64_t starts[QDP_ARROW_STEP + 1];
    int64_t lengths[QDP_ARROW_STEP]; /* or QDP_ARROW_NULL_ELEMENT */
} qdp_arrow_elements;

/* For up to QDP_ARROW_STEP elements of the array. Those that are not null lie within the inner array. */
qdp_status qdp_arrow_follow(qdp_arrow_reader *reader, const qdp_arrow_field *field,
                            const qdp_arrow_array *array, int64_t first, int64_t count,
                            qdp_arrow_elements *elements, qdp_error *err);

/* The inner array, or the chunk of a dictionary, that holds an inner element. */
const qdp_arrow_array *qdp_arrow_inner_at(const qdp_arrow_array *array, int64_t element);

/* Gives each list in the field whose length is not known yet that of the first one that is neither null nor
 * empty, if the array has one. */
qdp_status qdp_arrow_learn_lengths(qdp_arrow_reader *reader, qdp_arrow_field *field,
                                   const qdp_arrow_array *array, qdp_error *err);

#endif
