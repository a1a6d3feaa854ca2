/* What a jump costs among many parts, judged by those that hold a few rows spread over the whole. */
#include "sources/many/parts.h"

enum { SAMPLES = 8 };

qdp_status qdp_parts_estimate(qdp_source *source, qdp_cost_subject subject, qdp_cost *cost, qdp_error *err) {
    const qdp_parts *parts = (const qdp_parts *)source;
    size_t known = SIZE_MAX;
    qdp_cost own = {0};
    for (int i = 0; i < SAMPLES; i++) {
        int64_t row = (int64_t)qdp_cost_sample((double)source->rows, i, SAMPLES);
        size_t index = qdp_parts_find(parts, row);
        const qdp_part *part = &parts->parts[index];
        if (index != known) {
            QDP_TRY(qdp_part_failed(part, qdp_source_estimate(part->source, subject, &own, err), err));
            known = index;
        }
        double parts_like_it = (double)source->rows / SAMPLES / (double)part->source->rows;
        cost->stored += own.stored * parts_like_it;
        cost->pass += own.pass * parts_like_it;
        cost->survey += own.survey * parts_like_it;
        cost->sharing += own.sharing * parts_like_it;
        cost->jump += own.jump / SAMPLES;
        cost->first_jump += own.first_jump / SAMPLES;
    }
    return QDP_OK;
}
