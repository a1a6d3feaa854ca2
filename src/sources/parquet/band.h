/* A band is some consecutive rows of one row group, held a feature at a time: each feature's values lie
 * together. */
#ifndef QDP_SOURCES_PARQUET_BAND_H
#define QDP_SOURCES_PARQUET_BAND_H

#include "sources/parquet/vector.h"

typedef struct {
    uint8_t *memory;
    void **features;
    bool *is_narrow; /* for each feature: see base/narrow.h */
} qdp_pq_band;       /* zeroed is empty */

qdp_status qdp_pq_band_allocate(qdp_pq_band *band, const qdp_pq_source *source, int64_t rows, qdp_error *err);
void qdp_pq_band_clear(qdp_pq_band *band);

/* Writes `rows` rows, from the band's row `first`, to the sink as the source's rows from `row`. They fit one
 * block, or are one row. */
qdp_status qdp_pq_band_write(const qdp_pq_band *band, const qdp_pq_source *source, int64_t first,
                             int64_t rows, int64_t row, qdp_sink *sink, qdp_error *err);

/* Reads one feature for band after band, on any one thread at a time, and keeps its place in between. */
typedef struct {
    int64_t next_row; /* 0 if it has no place */
    qdp_pq_cursor cursor;
    qdp_scratch scratch;
    qdp_pq_vector *vector;
} qdp_pq_reader; /* starts zeroed */

/* Reads rows of one group into a band. If it fails, *good_rows are in place. */
qdp_status qdp_pq_reader_read(qdp_pq_reader *r, const qdp_pq_source *source, size_t index, size_t group,
                              int64_t first_row, int64_t rows, qdp_pq_band *band, int64_t *good_rows,
                              qdp_scratch *work, qdp_error *err);
/* Asks for the memory that reading so many rows will begin with. */
void qdp_pq_reader_prefetch(const qdp_pq_reader *r, int64_t rows);
void qdp_pq_reader_clear(qdp_pq_reader *r);

#endif
