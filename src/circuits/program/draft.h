/* A program while it is compiled, and the steps that fill it in, in their order. A step returns false if
 * memory ran out, and leaves the draft fit only to be freed. */
#ifndef QDP_CIRCUITS_PROGRAM_DRAFT_H
#define QDP_CIRCUITS_PROGRAM_DRAFT_H

#include "base/alloc.h"
#include "circuits/program/basis.h"
#include "circuits/program/program.h"

#define QDP_LIST(type)                                                                                       \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }
/* More would outgrow the tables' numbers. */
enum { QDP_MOST_LIST_ITEMS = (1 << 24) - 1 };
/* False if memory ran out, or if the list is full. */
#define QDP_RESERVE(list, needed)                                                                            \
    ((needed) <= QDP_MOST_LIST_ITEMS &&                                                                      \
     qdp_grow(&(list).items, &(list).capacity, needed, sizeof *(list).items))
#define QDP_APPEND(list, ...)                                                                                \
    (QDP_RESERVE(list, (list).count + 1) && ((list).items[(list).count] = (__VA_ARGS__), ++(list).count))

/* Rotations in the order of their use, linked through the draft's `links`. */
typedef struct {
    int32_t first, last; /* -1 if there are none */
} qdp_rotation_chain;

typedef struct {
    qdp_rotation rotation; /* a constant one is still a quaternion, also in a phase */
    int32_t next;
} qdp_rotation_link;

typedef enum {
    QDP_ACTION_ROTOR,
    QDP_ACTION_PHASE,
    QDP_ACTION_STRING,
    QDP_ACTION_PROBE,
    QDP_ACTION_NONE
} qdp_action_kind;

/* A rotor, a phase, a string or a probe, in terms of the indices of the finished state. One of no kind only
 * has its angles checked. */
typedef struct {
    qdp_action_kind kind;
    uint64_t flip;   /* an amplitude's partner lies this far away, by XOR */
    uint64_t parity; /* odd for a rotor's |1>, and where a phase or a string has the sign -1 */
    int32_t first_control, controls; /* parities, which must all be odd */
    qdp_rotation_chain chain;
    qdp_rotor_form form;
    int32_t place; /* as in qdp_term */
    int tallies;
    int32_t targets[3]; /* of those */
} qdp_action;

typedef struct {
    qdp_program *program;
    int bits; /* the qubits, and at least QDP_REGISTER_BITS */

    /* From qdp_draft_lower. */
    QDP_LIST(qdp_node) raw_nodes;
    QDP_LIST(qdp_rotation_link) links;
    QDP_LIST(qdp_action) actions; /* those of the read-out come last */
    size_t gate_actions;
    double global_phase; /* its constant part */
    QDP_LIST(uint64_t) control_parities;
    /* Index i of the first state is the XOR of `origin` and the steps at i's bits. The inverse steps undo
     * those. */
    uint64_t origin, input_steps[QDP_MOST_INDEX_BITS], inverse_steps[QDP_MOST_INDEX_BITS];

    /* From qdp_draft_angles. */
    QDP_LIST(qdp_node) nodes;
    QDP_LIST(int32_t) level_starts, use_starts, feature_nodes, weight_nodes;
    QDP_LIST(qdp_entry) entries;
    QDP_LIST(qdp_rotation) rotations;
    QDP_LIST(qdp_node_use) uses;

    /* From qdp_draft_schedule. */
    int flip_rank; /* of all the gates' flips, and at least 1 */
    QDP_LIST(qdp_pass) passes;
    QDP_LIST(qdp_round) rounds;
    QDP_LIST(qdp_term) terms;
    QDP_LIST(qdp_control) controls;
    QDP_LIST(int32_t) targets;
    uint32_t shifts; /* the sum of those of the rounds with phases */
} qdp_draft;

/* Turns the gates and the strings into actions. */
bool qdp_draft_lower(qdp_draft *draft);
/* Gives each action its entry, and orders the nodes that those need. */
bool qdp_draft_angles(qdp_draft *draft);
/* Orders the actions into passes and rounds. */
bool qdp_draft_schedule(qdp_draft *draft);

#endif
