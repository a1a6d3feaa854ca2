/* Picks the cheapest kind of subset that the rows allow. */
#include "sources/subset/subset.h"

#include "sources/formats.h"
#include "sources/subset/held.h"
#include "sources/subset/rising.h"

bool qdp_rows_are_consecutive(const int64_t *rows, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        if (rows[i] != rows[0] + i) return false;
    return true;
}

static bool are_rising(const int64_t *rows, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        if (rows[i] <= rows[i - 1]) return false;
    return true;
}

qdp_status qdp_open_subset(qdp_source *whole, const int64_t *rows, int64_t count, qdp_workers *workers,
                           qdp_progress *progress, qdp_source **out, qdp_error *err) {
    if (qdp_rows_are_consecutive(rows, count)) {
        int64_t first_row = count ? rows[0] : 0;
        QDP_TRY(qdp_open_slice(whole, first_row, count, out, err));
        (*out)->drawn = (qdp_draw){.whole = whole, .first_row = first_row};
        return QDP_OK;
    }
    qdp_status rc = are_rising(rows, count) && !qdp_is_held_already(whole)
                        ? qdp_open_rising(whole, rows, count, out, err)
                        : qdp_open_held(whole, rows, count, workers, progress, out, err);
    if (!rc) return QDP_OK;
    qdp_source_destroy(*out);
    *out = NULL;
    return rc;
}
