/* Whether an action commutes with some others: it does if neither side flips a parity that the other reads.
 */
#ifndef QDP_CIRCUITS_PROGRAM_COMMUTE_H
#define QDP_CIRCUITS_PROGRAM_COMMUTE_H

#include "circuits/program/draft.h"

/* What some actions flip, and what they read. */
typedef struct {
    qdp_basis flips, parities;
} qdp_obstacles; /* zeroed is none */

/* Its own for -1, and else that of a control. */
static inline uint64_t qdp_action_parity(const qdp_draft *draft, const qdp_action *action, int32_t k) {
    return k < 0 ? action->parity : draft->control_parities.items[action->first_control + k];
}

static inline bool qdp_may_overtake(const qdp_draft *draft, const qdp_obstacles *passed,
                                    const qdp_action *action) {
    for (int32_t k = -1; k < action->controls; k++)
        if (!qdp_basis_is_orthogonal(&passed->flips, qdp_action_parity(draft, action, k))) return false;
    return !action->flip || qdp_basis_is_orthogonal(&passed->parities, action->flip);
}

static inline void qdp_obstacles_add(const qdp_draft *draft, qdp_obstacles *passed,
                                     const qdp_action *action) {
    qdp_basis_add(&passed->flips, action->flip);
    for (int32_t k = -1; k < action->controls; k++)
        qdp_basis_add(&passed->parities, qdp_action_parity(draft, action, k) & ~QDP_PARITY_ONE);
}

#endif
