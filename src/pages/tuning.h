/* The numbers that decide which pages a GPU unpacks, and how many at a time. None affects a result. */
#ifndef QDP_PAGES_TUNING_H
#define QDP_PAGES_TUNING_H

#include "base/size.h"

/* ---- Which pages ---- */

/* Readers are through with less than this much each before a GPU has opened its first load. */
#define QDP_WORTHWHILE_BYTES_PER_READER (2 * QDP_MIB)
/* Between rows that readers decode, fewer decoded bytes are not worth a load. */
#define QDP_WORTHWHILE_LOAD_BYTES QDP_MIB
/* Pages that are stored in more than this share of their values' size are mostly literals, which readers
 * move at the link's speed. That does not hold for zstd, whose literals are coded. */
#define QDP_WORTHWHILE_SHARE 0.8
/* One block of threads puts a zstd page together, no faster than a reader does. */
#define QDP_LARGEST_ZSTD_PAGE (8 * QDP_MIB)

/* After so many refused loads in a row, a source's pages are taken to be unusual throughout. */
enum { QDP_MOST_REFUSALS = 2 };

/* ---- Dividing staging_bytes ---- */

#define QDP_LEAST_UNPACKING_BYTES (16 * QDP_MIB)
#define QDP_USUAL_WINDOWS_BYTES (64 * QDP_MIB) /* of the ordinary ones together, unless rows need more */
#define QDP_LARGE_WINDOW_BYTES (16 * QDP_MIB)  /* at most, so that it stays in the L2 cache */
/* A bay is no larger than this without cause: the next load's upload should overlap with its kernels. */
#define QDP_USUAL_BAY_BYTES (32 * QDP_MIB)
#define QDP_MOST_BAY_BYTES (768 * QDP_MIB) /* of all bays together */

enum {
    QDP_WINDOWS_SHARE = 4,       /* the ordinary windows get up to one part in so many ... */
    QDP_LARGE_WINDOW_SHARE = 16, /* ... the large one this ... */
    QDP_KERNELS_SHARE = 64,      /* ... and kernels' scratch this; bays get the rest */
    /* The loads that are under way at once. CUDA gives a process eight queues to the GPU, and streams that
     * share one wait for each other. */
    QDP_MOST_BAYS = 6,
    QDP_USUAL_ROUNDS = 2, /* a load stops growing where its chains would take more rounds than this */
    QDP_SIZING_ROUNDS = 4 /* and bays are made large enough for the first pages to take no more than this */
};

/* ---- A load's room ---- */

/* These are guesses, since only the GPU reads a zstd page. One that needs more is refused. */
enum { QDP_BYTES_PER_ZSTD_BLOCK = 8192, QDP_SPARE_ZSTD_BLOCKS = 4 };

/* `rate` is how many sequences a like page had for each stored byte, or 0 if that is not known. */
static inline int64_t qdp_guess_sequences(int64_t stored_bytes, int64_t raw_bytes, double rate) {
    double highest_rate = rate > 0 && rate < 1.2 ? 1.25 * rate : 1.5;
    int64_t most = qdp_min((int64_t)((double)stored_bytes * highest_rate), raw_bytes / 6);
    return qdp_clamp((raw_bytes - stored_bytes) / 2, 0, most) + raw_bytes / 256;
}

/* ---- Reading ---- */

/* What one reader puts in a slot, unless the load is smaller. */
#define QDP_LEAST_FILL_BYTES (512 * QDP_KIB)
#define QDP_LONGEST_STRETCH (128 * QDP_MIB) /* of decoded rows that are left to readers at a time */

enum { QDP_LARGEST_GAP = 512 }; /* between pages that are read as one, headers and all */

/* All readers share the reading of page headers, where row groups have many features or few values. They take
 * up to so many groups and values at a time. */
enum {
    QDP_MANY_FEATURES = 16,
    QDP_FEW_VALUES = 1 << 20,
    QDP_SURVEYED_GROUPS = 256,
    QDP_SURVEYED_VALUES = 1 << 24
};

#endif
