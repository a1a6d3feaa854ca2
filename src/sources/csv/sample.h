/* The first rows of a file, split by the delimiter that fits them best, with the kind of each cell. */
#ifndef QDP_SOURCES_CSV_SAMPLE_H
#define QDP_SOURCES_CSV_SAMPLE_H

#include <string.h>

#include "sources/csv/cell.h"
#include "sources/csv/fields.h"

/* A line that is neither blank nor a comment: a title, the header or a row. */
typedef struct {
    const char *begin, *stop, *next;
    size_t first_cell;
    int64_t fields;
    int64_t used; /* up to the last field that is not empty */
    int64_t filled, numbers, words;
    bool after_gap; /* a blank line or a comment is just above it */
} qdp_csv_record;

typedef struct {
    qdp_csv_excerpt excerpt;
    int64_t lines_skipped; /* above the excerpt */
    const char *begin;     /* below any "sep=" line */
    char delimiter;
    bool delimiter_is_declared; /* by the options or by that line */
    bool may_be_libsvm;
    qdp_csv_record *records;
    size_t count, capacity;
    uint8_t *kinds;
    size_t cell_count, cell_capacity;
    int64_t usual_fields; /* of the records with a number in them; 0 if there are none */
} qdp_csv_sample;

/* Reads at least `bytes`, and more if lines are long, below the lines that the options skip. Clear the sample
 * whatever the result. */
qdp_status qdp_csv_take_sample(const qdp_csv_text *text, const qdp_source_options *opt, int64_t bytes,
                               qdp_scratch *scratch, qdp_csv_sample *sample, qdp_error *err);
void qdp_csv_sample_clear(qdp_csv_sample *sample);

/* QDP_CELL_EMPTY past the record's end. */
static inline qdp_cell_kind qdp_csv_kind_at(const qdp_csv_sample *sample, const qdp_csv_record *record,
                                            int64_t column) {
    return column < record->fields ? sample->kinds[record->first_cell + (size_t)column] : QDP_CELL_EMPTY;
}

static inline qdp_csv_field qdp_csv_sample_field(const qdp_csv_sample *sample, const char *p) {
    return qdp_csv_field_at(p, sample->excerpt.end, sample->delimiter);
}

/* The lines of the file above the one that starts at p. */
static inline int64_t qdp_csv_lines_above(const qdp_csv_sample *sample, const char *p) {
    return sample->lines_skipped + qdp_csv_count_breaks(sample->excerpt.begin, p);
}

static inline bool qdp_csv_are_equal(const qdp_csv_record *a, const qdp_csv_record *b) {
    size_t length = (size_t)(a->stop - a->begin);
    return (size_t)(b->stop - b->begin) == length && memcmp(a->begin, b->begin, length) == 0;
}

/* Of the record's first cell; 0 if that is no number. */
double qdp_csv_first_value(const qdp_csv_sample *sample, const qdp_csv_record *record);

/* Of the records from `from` on, of which there must be one. */
bool qdp_csv_first_column_is(const qdp_csv_sample *sample, const qdp_csv_record *from, qdp_cell_kind kind);
bool qdp_csv_first_column_counts(const qdp_csv_sample *sample, const qdp_csv_record *from, double start);

/* Whether some delimiter would split the record into several numbers and nothing else. */
bool qdp_csv_could_be_numbers(const qdp_csv_sample *sample, const qdp_csv_record *record);

#endif
