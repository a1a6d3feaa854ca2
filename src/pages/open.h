/* The start of each pass over a load: it finds the pages' chains, and gives them tiles. */
#ifndef QDP_PAGES_OPEN_H
#define QDP_PAGES_OPEN_H

#include "pages/runs.h"
#include "pages/snappy.h"

/* The chains of a page that is refused are empty. */
QDP_INLINE bool qdp_open_page(qdp_load_pass pass, const qdp_tile_round *round, uint32_t number,
                              qdp_team team) {
    qdp_page *kept = qdp_load_pages(round->load) + number, page = *kept;
    qdp_chain chains[QDP_PAGE_CHAINS];
    memset(chains, 0, sizeof chains);
    bool is_sound = true;
    if (pass == QDP_PASS_RUNS)
        is_sound = qdp_open_runs(round->load, &page, chains);
    else if (page.codec == QDP_PAGE_SNAPPY)
        is_sound = qdp_open_snappy(round->load, &page, &chains[0]);
    if (!is_sound) memset(chains, 0, sizeof chains);
    qdp_lay_chains(round, number, page.tiles[pass], chains, team);
    if (team.number == 0) {
        kept->values = page.values;
        kept->split_stride = page.split_stride;
    }
    return is_sound;
}

#endif
