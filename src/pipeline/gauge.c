/* Times the turns of a contest, and picks the next rival. */
#include "pipeline/gauge.h"

#include "base/error.h"
#include "base/size.h"

/* In hundredths of the slots, of which there are three for each reader. */
static const int sizes[] = {100, 72, 52};
/* So few fit into any cache. */
enum { LEAST_LIMIT = 16 };

/* A turn is timed once the slots of the turn before have gone round, and then for about 2 ms. */
enum { SETTLING_UPLOADS = 48, TIMED_UPLOADS = 96 };
enum { WINS_NEEDED = 4, LOSSES_ALLOWED = 2 };
#define CLEAR_GAIN 1.02

/* The rest doubles with each rival that loses, so that contests soon cost next to nothing. */
enum { SHORTEST_REST = 512, MOST_DOUBLINGS = 7 };

int qdp_gauge_limit(const qdp_gauge *gauge, int slots) {
    int size = sizes[gauge->is_rivals ? gauge->rival : gauge->best];
    return (int)qdp_min(slots, qdp_max(slots * size / 100, LEAST_LIMIT));
}

void qdp_gauge_break(qdp_gauge *gauge) {
    /* Runs that are too short for a pair would try the rival for ever. */
    if (gauge->is_rivals && !gauge->has_paired) gauge->rest = SHORTEST_REST << (MOST_DOUBLINGS / 2);
    gauge->is_rivals = gauge->has_paired = false;
    gauge->uploads = 0;
}

static void choose_rival(qdp_gauge *gauge) {
    bool is_smallest = gauge->best == (int)QDP_COUNTOF(sizes) - 1;
    gauge->tries_larger = is_smallest || (gauge->tries_larger && gauge->best > 0);
    gauge->rival = gauge->best + (gauge->tries_larger ? -1 : 1);
}

static void end_contest(qdp_gauge *gauge, bool has_rival_won) {
    if (has_rival_won) {
        gauge->best = gauge->rival;
        gauge->losses = 0;
    } else {
        gauge->tries_larger = !gauge->tries_larger;
        gauge->rest = SHORTEST_REST << gauge->losses;
        if (gauge->losses < MOST_DOUBLINGS) gauge->losses++;
    }
    gauge->rival = gauge->best;
    gauge->pairs = gauge->wins = 0;
}

static void end_turn(qdp_gauge *gauge, double rate) {
    gauge->uploads = 0;
    gauge->is_rivals = !gauge->is_rivals;
    if (gauge->is_rivals) {
        gauge->best_rate = rate;
        return;
    }
    gauge->pairs++;
    gauge->has_paired = true;
    if (rate > gauge->best_rate * CLEAR_GAIN) gauge->wins++;
    if (gauge->wins == WINS_NEEDED || gauge->pairs - gauge->wins == LOSSES_ALLOWED)
        end_contest(gauge, gauge->wins == WINS_NEEDED);
}

void qdp_gauge_count(qdp_gauge *gauge, int64_t bytes, int64_t now) {
    if (gauge->rest > 0) {
        gauge->rest--;
        return;
    }
    if (gauge->rival == gauge->best) choose_rival(gauge);
    gauge->uploads++;
    gauge->bytes += bytes;
    if (gauge->uploads == SETTLING_UPLOADS) {
        gauge->began = now;
        gauge->bytes = 0;
    } else if (gauge->uploads == SETTLING_UPLOADS + TIMED_UPLOADS) {
        end_turn(gauge, (double)gauge->bytes / (double)qdp_max(now - gauge->began, 1));
    }
}
