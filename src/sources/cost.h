/* What it costs to read a source here and there, as a shuffle does. Most formats store rows in parts that can
 * only be read from their start, such as compressed pages, so each jump reads some bytes for nothing.
 *
 * An estimate depends on the stored data alone, since every rank must choose the same order from it. */
#ifndef QDP_SOURCES_COST_H
#define QDP_SOURCES_COST_H

#include <qdp/qdp.h>

typedef enum { QDP_COST_OF_FEATURES, QDP_COST_OF_LABELS } qdp_cost_subject;

/* In stored bytes. */
typedef struct {
    double stored;     /* the whole input, wanted or not */
    double pass;       /* to read all rows in order */
    double jump;       /* wasted, on average, where one read ends and another begins */
    double survey;     /* read once by each process, before any pass */
    double sharing;    /* wasted on finding places within parts, unless one thread reads in order */
    double first_jump; /* wasted besides, by a process that has not yet been to those parts */
} qdp_cost;

typedef qdp_status qdp_estimate_fn(qdp_source *source, qdp_cost_subject subject, qdp_cost *cost,
                                   qdp_error *err);

/* For any counted source with rows. Errors are not explained. Damage is no error, but left to the reading. */
qdp_estimate_fn qdp_source_estimate;

/* The same for so many consecutive rows of it. */
qdp_status qdp_estimate_share(qdp_source *whole, int64_t rows, qdp_cost_subject subject, qdp_cost *cost,
                              qdp_error *err);

/* The formats' own, for qdp_source_ops. */
qdp_estimate_fn qdp_pq_estimate, qdp_ipc_estimate, qdp_csv_estimate, qdp_parts_estimate;

/* So many rows cost as much to read as a jump does. */
int64_t qdp_cost_jump_rows(const qdp_cost *cost, int64_t rows);

/* Sample number `index` of `count`, spread evenly over [0, total). */
static inline double qdp_cost_sample(double total, int index, int count) {
    return total * (index + 0.5) / count;
}

#endif
