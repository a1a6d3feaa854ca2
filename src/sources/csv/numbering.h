/* Whether a first line of numbers names the columns, as pandas' 0, 1, 2 do, or years, or wavelengths. */
#ifndef QDP_SOURCES_CSV_NUMBERING_H
#define QDP_SOURCES_CSV_NUMBERING_H

#include "sources/csv/sample.h"

typedef enum { QDP_CSV_IS_DATA, QDP_CSV_IS_HEADER, QDP_CSV_IS_AMBIGUOUS } qdp_csv_verdict;

/* Judges one of the sample's records by those below it. `has_name`: it has a word above a numeric column. */
qdp_csv_verdict qdp_csv_judge_numbers(const qdp_csv_sample *sample, const qdp_csv_record *line,
                                      bool has_name);

/* Whether the line's numbers are 0, 1, 2 and so on, as pandas names the columns of an array, or of a few
 * arrays side by side. */
bool qdp_csv_could_be_pandas_header(const qdp_csv_sample *sample, const qdp_csv_record *line);

/* Whether the line has a kind of cell in some column that no record below it has there, its copies aside. */
bool qdp_csv_is_unlike_rows(const qdp_csv_sample *sample, const qdp_csv_record *line);

#endif
