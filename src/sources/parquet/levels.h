/* A page's repetition and definition levels, read a run at a time and held against the shape that rows must
 * have. Rows in errors are counted from the start of the chunk. */
#ifndef QDP_SOURCES_PARQUET_LEVELS_H
#define QDP_SOURCES_PARQUET_LEVELS_H

#include "sources/parquet/rle.h"
#include "sources/parquet/stream.h"

typedef struct {
    qdp_pq_rle repetition, definition;
    int64_t entries;  /* left in the page */
    int64_t zeros;    /* still owed for a null list */
    int64_t position; /* the caller's to set; it is kept by the functions that check the shape */
} qdp_pq_levels;

/* Reads them from the start of a stream into its buffers. */
qdp_status qdp_pq_levels_open(qdp_pq_levels *l, qdp_pq_stream *s, const qdp_pq_leaf *leaf,
                              const qdp_pq_page *page, qdp_error *err);

static inline bool qdp_pq_levels_ended(const qdp_pq_levels *l) { return !l->entries && !l->zeros; }

/* Consecutive values that are all there, or all null. */
typedef struct {
    int64_t count;
    bool is_null; /* so they are zeros, and the page has no values for them */
} qdp_pq_streak;

/* Takes the next values, at most `most`, from levels that have not ended. After a failure, the streak is
 * what came before the fault. */
qdp_status qdp_pq_levels_streak(qdp_pq_levels *l, const qdp_pq_field *field, int64_t most,
                                qdp_pq_streak *streak, qdp_error *err);

/* At the end of a row, fails if the page's next entry carries that row on. */
qdp_status qdp_pq_levels_check_row_end(qdp_pq_levels *l, const qdp_pq_field *field, qdp_error *err);
/* The failure for a row of the wrong length. `qualifier` goes before the number. */
qdp_status qdp_pq_fail_length(const qdp_pq_field *field, int64_t row, const char *qualifier, int64_t length,
                              qdp_error *err);
/* The failure for a row that has no more entries, though it is not full. */
qdp_status qdp_pq_levels_fail_short(const qdp_pq_levels *l, const qdp_pq_field *field, qdp_error *err);

/* Moves to the start of a row of this page, whatever the rows before it hold. Counts the values passed. */
qdp_status qdp_pq_levels_skip_to_row(qdp_pq_levels *l, const qdp_pq_field *field, int64_t row,
                                     int64_t *values, qdp_error *err);
/* Moves to the end of the page, whatever its rows hold. The chunk has `rows`. */
qdp_status qdp_pq_levels_skip_page(qdp_pq_levels *l, const qdp_pq_field *field, int64_t rows, qdp_error *err);

/* The rest check no shape. */

typedef struct {
    uint32_t repetition, definition;
} qdp_pq_entry;

/* The next entry, of levels that have one. */
qdp_status qdp_pq_levels_peek(qdp_pq_levels *l, const qdp_pq_leaf *leaf, qdp_pq_entry *entry, qdp_error *err);
/* Takes the entry just seen and those like it that follow, at most `most`, and returns how many. */
int64_t qdp_pq_levels_take(qdp_pq_levels *l, qdp_pq_entry entry, int64_t most);
/* The lists of the leaf's path that have an element at this definition level. */
int qdp_pq_filled_lists(const qdp_pq_leaf *leaf, uint32_t definition);

#endif
