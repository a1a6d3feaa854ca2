/* A source's Parquet pages as they are stored, for a device that unpacks them itself. Nothing here explains a
 * fault of the file: rows whose pages are damaged or unusual are left to the ordinary scan. */
#ifndef QDP_SOURCES_PARQUET_STORED_H
#define QDP_SOURCES_PARQUET_STORED_H

#include "pages/manifest.h"
#include "sources/source.h"

/* Whether to ask for a counted source's pages at all. With `if_faster`, only if the footers promise a gain.
 */
bool qdp_pq_offers_pages(qdp_source *source, bool if_faster);

/* The rows from this one on whose pages' headers are worth reading on several threads; 0 if they are few. */
int64_t qdp_pq_rows_to_survey(qdp_source *source, int64_t row);
/* Does one of `shares` of that reading, for those rows. */
void qdp_pq_survey_pages(qdp_source *source, int64_t row, int64_t rows, size_t share, size_t shares);

typedef enum {
    QDP_PQ_LISTED,
    QDP_PQ_DECLINED, /* these rows are for the ordinary scan */
    QDP_PQ_UNLIKE    /* they cannot join those that the manifest has */
} qdp_pq_listing;

/* Adds the fewest rows from `row` on that use up a page of each feature, and sets *rows to how many those
 * are. Unless they are listed, the manifest keeps its sizes, and must then be sealed or cleared. */
qdp_pq_listing qdp_pq_list_pages(qdp_source *source, int64_t row, bool if_faster, qdp_manifest *manifest,
                                 int64_t *rows);

/* Reads some of a sealed load's upload. Several threads may each read a part. */
qdp_status qdp_pq_read_load(qdp_manifest *manifest, int64_t place, int64_t bytes, uint8_t *out,
                            qdp_error *err);
/* The sequences for each stored byte in the last page that was listed, or 0 unless that is plain and sound
 * zstd. */
double qdp_pq_sample_sequences(const qdp_manifest *manifest);

/* Once all of it has been read. */
bool qdp_pq_checksums_match(const qdp_manifest *manifest);

#endif
