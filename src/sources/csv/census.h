/* Counts the kinds of cell in each column: in the sample, and further on for the columns that it leaves in
 * doubt. */
#ifndef QDP_SOURCES_CSV_CENSUS_H
#define QDP_SOURCES_CSV_CENSUS_H

#include "sources/csv/layout.h"
#include "sources/csv/table.h"

typedef struct {
    /* In the sample. */
    uint16_t kinds[QDP_CELL_KINDS];
    uint16_t codes;         /* the words that are such as "B/7 40012" or "SW1A 1AA" */
    qdp_column_cells texts; /* of the words and the nulls */

    bool in_doubt;        /* the sample shows text or nothing, and the rest of the file has a say */
    bool is_sought;       /* the rules need to know whether it is empty, and nothing has been seen in it */
    float numbers, words; /* estimates for the whole file */
} qdp_csv_census;

static inline bool qdp_csv_is_unfilled(const qdp_csv_census *c) { return c->numbers == 0 && c->words == 0; }

/* `cells` is zeroed, and has an entry for each of the table's columns, whose needs_look is set. This reuses
 * the scratch that holds the sample's excerpt. */
qdp_status qdp_csv_take_census(const qdp_csv_table *table, const qdp_csv_sample *sample,
                               const qdp_csv_layout *layout, qdp_scratch *scratch, qdp_csv_census *cells,
                               qdp_error *err);

#endif
