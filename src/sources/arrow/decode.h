/* From a column's buffers to its numbers and labels. */
#ifndef QDP_SOURCES_ARROW_DECODE_H
#define QDP_SOURCES_ARROW_DECODE_H

#include "sources/arrow/batch.h"
#include "sources/source.h"

/* Numbers on their way into packed memory. */
typedef struct {
    qdp_arrow_reader *reader;
    bool zero_nulls;
    int64_t size; /* of the column's dtype */
    char *out;
    int64_t done; /* how many are in place */
} qdp_arrow_output;

/* Appends numbers [first, first + count) of the array, counted as if its lists were flat. A null or a ragged
 * list is an error about row 0 whose message continues "column 'x' "; the numbers before it are in place. */
qdp_status qdp_arrow_decode(qdp_arrow_output *to, const qdp_arrow_field *field, const qdp_arrow_array *array,
                            int64_t first, int64_t count, qdp_error *err);

/* One element of a column of numbers or text. The text lies in the reader's scratch. */
qdp_status qdp_arrow_decode_label(qdp_arrow_reader *reader, const qdp_arrow_field *field,
                                  const qdp_arrow_array *array, int64_t element, qdp_label *label,
                                  qdp_error *err);

#endif
