/* Starting anywhere in a chunk.
 *
 * Some writers put tens of millions of values in one page. Such a page is surveyed: one cursor skips through
 * it, which costs far less than reading, and leaves waypoints from which others can start. Whoever needs a
 * waypoint takes the survey that far, and the waypoints are kept with the page's place in the index. */
#ifndef QDP_SOURCES_PARQUET_SEEK_H
#define QDP_SOURCES_PARQUET_SEEK_H

#include "sources/parquet/cursor.h"

/* Each start from a waypoint reads the page's levels again, so waypoints lie far enough apart to make up for
 * that. */
#define QDP_PQ_WAYPOINT_STEP (INT64_C(1) << 21)

/* Moves a cursor that has just been started. It may use all of its `work` scratch. */
qdp_status qdp_pq_seek(qdp_pq_cursor *c, int64_t position, qdp_error *err);

/* Where a piece of about `wanted` values from `start` should end, so that the next is cheap to start: at a
 * page, or with `use_waypoints` at a waypoint too. It may use all of the scratch. */
qdp_status qdp_pq_find_break(const qdp_pq_field *field, qdp_pq_chunk *chunk, int64_t start, int64_t wanted,
                             bool use_waypoints, qdp_scratch *scratch, int64_t *end, qdp_error *err);

/* A survey is one thread's work, so a scan with many readers has the pages that come next surveyed side by
 * side. The first function gives the end of the page at `position`, and says whether that has waypoints. The
 * second takes the survey of the page at `position` that far. Both may use all of the scratch. */
qdp_status qdp_pq_find_page_end(const qdp_pq_field *field, qdp_pq_chunk *chunk, int64_t position,
                                qdp_scratch *scratch, int64_t *end, bool *needs_survey, qdp_error *err);
qdp_status qdp_pq_survey_to(const qdp_pq_field *field, qdp_pq_chunk *chunk, int64_t position,
                            qdp_scratch *scratch, qdp_error *err);

/* About how many waypoints a survey would leave in the page. */
int64_t qdp_pq_count_waypoints(const qdp_pq_field *field, const qdp_pq_chunk *chunk, const qdp_pq_page *page);

void qdp_pq_surveys_clear(qdp_pq_index *index);

#endif
