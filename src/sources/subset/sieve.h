/* A sink for a whole's values, which passes on those of a subset whose numbers rise. */
#ifndef QDP_SOURCES_SUBSET_SIEVE_H
#define QDP_SOURCES_SUBSET_SIEVE_H

#include "sources/source.h"

typedef struct {
    qdp_sink base;
    const qdp_source *subset;
    qdp_sink *outer;
    int64_t next, end; /* the subset's positions that are still to be written */
    qdp_status status; /* a failure of its own or of the outer sink, which is not the whole's */
    qdp_block block;   /* the one that is reserved */
    void *buffer;
} qdp_sieve;

/* For the subset's values from position `first` on. Close it after use. */
qdp_sieve qdp_sieve_open(const qdp_source *subset, qdp_sink *outer, int64_t first);
void qdp_sieve_close(qdp_sieve *sieve);

/* The subset's first position that is at or after one of the whole. */
int64_t qdp_sieve_position(const qdp_source *subset, int64_t position);

/* Writes the values up to position `end` by scans of its own, on this thread, passing over bad rows that the
 * subset leaves out. */
qdp_status qdp_sieve_fill(qdp_sieve *sieve, int64_t end, qdp_scratch *scratch, qdp_error *err);

/* Judges an error of the whole, from a read that began at the subset's row `first` and has given the rows
 * before `next`. QDP_OK if reading can go on from that one. Otherwise the error becomes the subset's. */
qdp_status qdp_sieve_judge(const qdp_source *subset, int64_t first, int64_t next, qdp_error *err);

#endif
