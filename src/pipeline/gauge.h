/* Finds by trial how many slots should be in use at once. A small ring stays in the host's cache, and a large
 * one rides out the readers' pauses; which counts for more differs between hosts.
 *
 * Now and then the gauge holds a contest during the calls' own uploads: the size in use and a neighbour take
 * turns, and the neighbour wins if it is clearly faster in most pairs of turns. It only does the sums, and
 * its owner's lock guards it. */
#ifndef QDP_PIPELINE_GAUGE_H
#define QDP_PIPELINE_GAUGE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int best, rival; /* places in the table of sizes; equal between contests */
    int pairs, wins; /* in this contest, and of the rival */
    int losses;      /* of rivals in a row */
    int64_t rest;    /* uploads until the next contest */
    bool tries_larger;
    bool has_paired; /* since the last break */
    /* The present turn. */
    bool is_rivals;
    int uploads;
    int64_t began, bytes;
    double best_rate; /* in the turn before the rival's */
} qdp_gauge;          /* zeroed is new */

/* How many of so many slots may be in use. */
int qdp_gauge_limit(const qdp_gauge *gauge, int slots);

/* An upload was complete at that time. */
void qdp_gauge_count(qdp_gauge *gauge, int64_t bytes, int64_t now);
/* The uploads have stopped, so the present pair of turns says nothing. */
void qdp_gauge_break(qdp_gauge *gauge);

#endif
