/* Data frames, for the Python extension alone. A frame's columns are described, the table rules choose among
 * them, and the extension then supplies the values of those that were chosen in the form that suits them. */
#ifndef QDP_BINDINGS_FRAME_H
#define QDP_BINDINGS_FRAME_H

#include <stdbool.h>

#include <qdp/qdp.h>

typedef enum {
    QDP_FRAME_NUMBERS,
    QDP_FRAME_CATEGORIES, /* that are numbers */
    QDP_FRAME_TEXT,
    QDP_FRAME_BYTES,
    QDP_FRAME_NULLS, /* and no type */
    QDP_FRAME_OTHER
} qdp_frame_contents;

typedef struct {
    const char *name, *type;
    qdp_frame_contents contents;
    qdp_dtype dtype;   /* of numbers */
    const void *arrow; /* an ArrowSchema that takes the place of the last three, or NULL */
    bool is_empty;     /* it is null in every row */
} qdp_frame_column;

extern const int qdp_frame_sample_rows;
extern const char qdp_frame_null_message[]; /* follows "column 'x' " */

/* A description is a source that cannot be read. Release it with qdp_source_destroy. */
qdp_status qdp_frame_create(int64_t rows, qdp_source **out, qdp_error *err);
qdp_status qdp_frame_add_column(qdp_source *frame, const qdp_frame_column *column, qdp_error *err);
/* Shows a cell of the latest column, from its first qdp_frame_sample_rows. */
void qdp_frame_add_cell(qdp_source *frame, const char *text, size_t length);

qdp_status qdp_frame_choose(qdp_source *frame, const qdp_source_options *opt, qdp_error *err);
/* Which of the added columns gives a feature, or the labels; -1 past the last feature, or with no labels. */
int64_t qdp_frame_find_feature(const qdp_source *frame, size_t feature);
int64_t qdp_frame_find_labels(const qdp_source *frame);

/* Gives the columns, notes and warnings to a source that nothing else uses yet. It is a matrix of the
 * features, or a table with the frame's columns, opened with the same options, where those that were not
 * chosen may be nulls. */
qdp_status qdp_frame_attach(qdp_source *frame, qdp_source *values, qdp_error *err);

#endif
