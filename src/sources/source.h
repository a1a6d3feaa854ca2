/* A source is a matrix of rows x width values that several threads can read a piece at a time. A format
 * embeds qdp_source as the first member of its own struct.
 *
 * Errors: a format never names its own file. It reports a bad row with qdp_fail_row, counted from the start
 * of that source, and names the column. qdp_source_explain adds the rest, once, on the way to the user. */
#ifndef QDP_SOURCES_SOURCE_H
#define QDP_SOURCES_SOURCE_H

#include <stdatomic.h>

#include "base/error.h"
#include "base/view.h"
#include "base/workers.h"
#include "sources/columns.h"
#include "sources/cost.h"
#include "sources/label.h"
#include "sources/sink.h"

/* One pass over a range of rows. Several may be open on one seekable source, on any threads. */
typedef struct {
    int64_t first_row;
    int64_t rows;        /* above 0; -1 for all of a one-shot source; any other is counted first */
    int readers;         /* threads that will read pieces */
    int64_t piece_bytes; /* a good decoded size for a piece, where the format has the choice */
} qdp_scan_request;

/* A unit of work: a run of consecutive values. Pieces come in rising order, and together they write each
 * value of the request exactly once and nothing outside it. A piece may also write nothing and only prepare
 * for later ones; it may wait for pieces that came before it, and never for one that comes after. */
typedef struct {
    int64_t position; /* of its first value, or of the first value that depends on it */
    /* The format's own. */
    void *object;
    int64_t words[12];
} qdp_piece;

/* Where a row came from, for a message. */
typedef struct {
    const char *file;   /* or NULL */
    const char *column; /* the feature column if there is just one, or NULL */
    int64_t row;        /* as the user counts it: over the whole input, before slicing or shuffling */
} qdp_origin;

typedef struct {
    qdp_source *source;
    int64_t first_row, rows;
} qdp_source_range;

typedef struct {
    qdp_status (*scan_begin)(qdp_source *source, const qdp_scan_request *request, void **scan,
                             qdp_error *err);
    /* Called by one thread at a time, so keep it short. Sets *done in place of a piece at the end. It sets
     * piece->position in every case: at the end, and on failure, to where the pieces so far stop. */
    qdp_status (*scan_next)(void *scan, qdp_piece *piece, bool *done, qdp_error *err);
    /* Called exactly once for each piece, from many threads at once. Before it reports a bad row it writes
     * its values of the rows before that one, so that those can still be delivered. */
    qdp_status (*scan_read)(void *scan, const qdp_piece *piece, qdp_scratch *scratch, qdp_sink *sink,
                            qdp_error *err);
    /* Called once no piece is being read, whether or not the scan reached its end. */
    void (*scan_end)(void *scan);
    /* Releases what the format added to qdp_source; accepts a half-built one. */
    void (*destroy)(qdp_source *source);

    /* The rest are optional. */

    /* For a source that starts uncounted: makes it counted and seekable. Calls never overlap. */
    qdp_status (*count)(qdp_source *source, qdp_workers *workers, qdp_progress *progress, int64_t *rows,
                        qdp_error *err);
    /* Gives the label of each row of a range, in order, and may run beside scans. A one-shot source keeps
     * the labels of the rows that its scan has passed, until they are read here in rising order. */
    qdp_status (*read_labels)(qdp_source *source, int64_t first_row, int64_t rows, qdp_scratch *scratch,
                              qdp_label_fn *put, void *arg, qdp_error *err);
    /* For a source with is_vector: the same values as rows of one. */
    qdp_status (*as_column)(qdp_source *source, qdp_source **out, qdp_error *err);
    /* For a source made of others. */
    qdp_origin (*locate)(const qdp_source *source, int64_t row);
    /* For a counted source whose rows are others' as they are: the one that holds a row, the row's number
     * there, and how many follow there from it on. */
    qdp_source_range (*find_range)(const qdp_source *source, int64_t row);
    /* For a counted source in which a jump wastes some reading. *cost starts zeroed. */
    qdp_estimate_fn *estimate;
} qdp_source_ops;

/* Values that lie in addressable memory. */
typedef struct {
    const void *data;
    qdp_view view;
    int device; /* the GPU's index, or -1 for host memory. A source on a GPU cannot be scanned. */
} qdp_memory;

/* The rows that a subset has of its whole, whose type of label and whose classes it keeps. */
typedef struct {
    qdp_source *whole; /* NULL in any other source */
    int64_t *rows;     /* their numbers; or NULL, and they follow one another from first_row on */
    int64_t first_row;
} qdp_draw;

struct qdp_source {
    const qdp_source_ops *ops;
    atomic_int references;
    const char *format;   /* such as "parquet" */
    char *name;           /* the file's, or NULL */
    _Atomic int64_t rows; /* -1 until counted */
    int64_t width;        /* may be 0 where rows is 0 */
    qdp_dtype dtype;
    _Atomic bool one_shot;    /* can be scanned once only, from the start; cleared by counting */
    bool is_vector;           /* one row that came from an array of one dimension */
    const qdp_memory *memory; /* set by an array, which kernels may read in place */
    qdp_states *states;       /* if that memory is lent states, which src/api must follow or wait for */
    const struct qdp_classes *indexed_classes; /* if the values are labels, and those were text */
    /* A source with a transform stands for `plain` with other features. It has only a width and a dtype of
     * its own, and never leaves src/api. */
    qdp_transform *transform;
    qdp_source *plain;
    qdp_draw drawn;
    qdp_columns columns; /* empty for a plain matrix */
    char **notes;
    size_t note_count, note_capacity;
    pthread_mutex_t counting;
};

static inline int64_t qdp_source_row_bytes(const qdp_source *source) {
    return source->width * (int64_t)qdp_dtype_size(source->dtype);
}

static inline qdp_source *qdp_source_plain(const qdp_source *source) {
    return source && source->plain ? source->plain : (qdp_source *)source;
}

/* A zeroed struct of `bytes` that begins with a qdp_source, with one reference. `name` may be NULL. Release
 * it with qdp_source_destroy, which drops one reference. */
qdp_status qdp_source_create(const qdp_source_ops *ops, size_t bytes, const char *format, const char *name,
                             qdp_source **out, qdp_error *err);
qdp_source *qdp_source_retain(qdp_source *source);
/* qdp_source_destroy as a release callback. */
void qdp_source_release_owner(void *source);

/* Does nothing to a source that is counted. */
qdp_status qdp_source_ensure_counted(qdp_source *source, qdp_workers *workers, qdp_progress *progress,
                                     qdp_error *err);

/* For a source of the caller's that is to be a part of another. */
qdp_status qdp_source_check_plain(const qdp_source *part, qdp_error *err);

qdp_origin qdp_source_locate(const qdp_source *source, int64_t row);

/* Finishes an error that came from the source, or that is about one of its rows: puts the file and the row
 * in front of the message, and turns err->row into the user's count. Returns `status`. */
qdp_status qdp_source_explain(const qdp_source *source, qdp_status status, qdp_error *err);
/* The same where there is no source yet. `file` may be NULL. */
qdp_status qdp_file_explain(const char *file, qdp_status status, qdp_error *err);

#endif
