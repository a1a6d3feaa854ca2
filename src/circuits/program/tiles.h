/* Writes a pass into the tables, once its tile and its rounds are chosen. */
#ifndef QDP_CIRCUITS_PROGRAM_TILES_H
#define QDP_CIRCUITS_PROGRAM_TILES_H

#include "circuits/program/draft.h"

typedef struct {
    size_t first; /* of its actions in the pass's order: the phases or the strings, and then the rotors or
                     probes */
    int terms, rotors;
    bool has_strings;
    uint64_t flips[QDP_REGISTER_BITS]; /* of the rotors in turn, or those that the strings have */
    int flip_count;
} qdp_round_choice;

typedef struct {
    qdp_basis tile; /* spans every flip of the pass */
    QDP_LIST(int32_t) order;
    QDP_LIST(qdp_round_choice) rounds;
} qdp_pass_choice;

/* False if memory ran out. */
bool qdp_draft_add_pass(qdp_draft *draft, const qdp_pass_choice *choice);

#endif
