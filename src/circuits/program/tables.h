/* The tables of a compiled circuit, which the kernels of both back ends interpret. For C and for CUDA.
 *
 * Two things act on a state. A *rotor* is a matrix of SU(2) on pairs of amplitudes, and a *phase* is a
 * rotation about Z by the parity of some bits of the index. The numbers of either are an *entry*, worked out
 * from the angles before the state is touched. CNOT, X and SWAP appear nowhere: they only change which pairs
 * and which parities the later ones mean.
 *
 * A *pass* takes each *tile* of a state on chip, works on it in *rounds*, and puts it back. In a round, each
 * thread of the tile holds 16 amplitudes in *registers*. A thread's *seat* is its number in the row, with
 * QDP_SEAT_ONE added, so that any parity of an index is the parity of a mask of the seat and one of the
 * register's number. */
#ifndef QDP_CIRCUITS_PROGRAM_TABLES_H
#define QDP_CIRCUITS_PROGRAM_TABLES_H

#include "circuits/node.h"

enum {
    QDP_REGISTER_BITS = 4,
    QDP_REGISTERS = 1 << QDP_REGISTER_BITS,
    QDP_MOST_TILE_BITS = 12,
    QDP_MOST_INDEX_BITS = 35, /* so that a seat fits 32 bits */
    QDP_MOST_ROUND_TERMS = 512
};
#define QDP_SEAT_ONE 0x80000000U

/* ---- From features and weights to entries ---- */

/* The matrix w - i (x X + y Y + z Z). */
typedef struct {
    double w, x, y, z;
} qdp_quaternion;

typedef enum { QDP_AXIS_X, QDP_AXIS_Y, QDP_AXIS_Z } qdp_axis;

/* One of the rotations that an entry is the product of. */
typedef struct {
    int32_t node;         /* it turns by `scale` times this node; -1 if it is constant */
    int32_t cosine, sine; /* in a rotor, the nodes that hold those of half that angle */
    int32_t origin;       /* the gate to blame */
    qdp_axis axis;
    double scale;            /* in a phase, a constant's angle */
    qdp_quaternion constant; /* in a rotor */
} qdp_rotation;

/* A table of entries is an array of words, each as large as a real. A rotor takes four reals, and a phase
 * one integer: a fraction of a turn, which wraps. Word 0 is the real 1, or NaN if an angle is not finite. */
typedef struct {
    bool is_rotor;
    bool has_one_axis;                 /* all of its rotations have the same */
    int32_t first_rotation, rotations; /* in the order of their use */
    int32_t word;
    int32_t first_sum; /* of those that give its gradient: one for each axis; -1 if none is wanted */
} qdp_entry;

/* The nodes and entries that are worked out together: once for a call, or once for each row. */
typedef struct {
    int32_t first_node, nodes;
    int32_t first_level, levels; /* a level's nodes depend on earlier levels alone */
    int32_t first_entry, entries;
    int32_t words;
} qdp_angle_set;

/* What a node's gradient comes from: a later node, or past the last of those a rotation. */
typedef struct {
    int32_t user;
    bool is_second_operand;
} qdp_node_use;

typedef struct {
    qdp_angle_set shared, own;
    int32_t node_count, rotation_count;
    const qdp_node *nodes;
    const int32_t *level_starts; /* and the end of the last */
    const qdp_entry *entries;
    const qdp_rotation *rotations;
    const int32_t *use_starts; /* of each node, and the end of the last */
    const qdp_node_use *uses;
    const int32_t *feature_nodes, *weight_nodes; /* -1 for one that no angle has */
} qdp_angle_tables;

/* ---- From entries to amplitudes ---- */

/* An entry's word, doubled, plus 1 if it lies in the row's own table. */
typedef int32_t qdp_entry_place;

/* Holds in the registers that `pattern` has a bit for, or in the others if the seat's parity is odd. */
typedef struct {
    uint32_t parity, pattern;
} qdp_control;

/* A rotor about X or Y alone takes half the arithmetic, and has one tally in place of three. */
typedef enum { QDP_ROTOR_ANY, QDP_ROTOR_ABOUT_X, QDP_ROTOR_ABOUT_Y, QDP_ROTOR_CONTROLLED } qdp_rotor_form;

/* Rotor j of a round pairs the registers that differ in bit j. In a round of strings it stands for a *probe*,
 * which reads X, Y and Z of those pairs at once. */
typedef struct {
    qdp_entry_place place; /* -1: there is none */
    uint32_t swaps;        /* an odd parity exchanges |0> and |1>; it is the same through a tile */
    int32_t tally;         /* its first in the pass, or -1 */
    uint32_t form : 2, controls : 6, first_control : 24;
} qdp_round_rotor;

/* A phase, or a Pauli string to read out. */
typedef struct {
    uint32_t parity;
    int32_t place;            /* a phase's qdp_entry_place, or a string's number */
    uint32_t register_parity; /* in a string's group of pairs, without the bit in which they differ */
    int32_t tally;            /* in the pass, or -1 */
} qdp_term;

/* A string's group: those without X or Y, and then for each register bit the strings that flip it, first
 * with an even count of Y and then with an odd one. */
enum { QDP_STRING_GROUPS = 1 + 2 * QDP_REGISTER_BITS };

/* Phases and then rotors; or strings. Register r of thread t lies in the tile at the XOR of
 * low[t % 16], high[t / 16] and the steps of r's bits. */
typedef struct {
    qdp_round_rotor rotors[QDP_REGISTER_BITS];
    uint16_t steps[QDP_REGISTER_BITS];
    int32_t first_term;
    uint16_t terms, has_term_tallies;
    uint16_t low[16], high[16];
    uint16_t ends[QDP_REGISTERS]; /* of the phases of each register parity, or the strings of each group */
} qdp_round;

/* A round adds this to all of its phases, in units of 2^-32 turns, and the program's global phase takes it
 * off again. So equal rounds do not make equal errors in their sines. */
QDP_INLINE uint32_t qdp_round_shift(int32_t first_term) { return (uint32_t)first_term * 0x9E3779B9U; }

/* Element e of tile t has the number t 2^tile_bits + e. Its index in the state is the XOR of `start` and the
 * steps of that number's bits, and its place in the tile likewise. The first line_bits steps are 1, 2, 4 and
 * so on, and nothing else has those bits. States of under four qubits are padded with indices that have
 * QDP_NO_INDEX. */
typedef struct {
    uint64_t start, steps[QDP_MOST_INDEX_BITS];
    uint16_t start_place, places[QDP_MOST_INDEX_BITS];
} qdp_tile_map;
#define QDP_NO_INDEX (UINT64_C(1) << 56)

/* Each sum over a state that a pass makes has a *tally*. Forwards those are the strings' values, and
 * backwards the entries' gradients. */
typedef struct {
    int32_t first_round, gate_rounds, rounds; /* those of strings come last */
    int32_t first_tally, tallies;
    qdp_tile_map map;
} qdp_pass;

typedef struct {
    const qdp_round *rounds;
    const qdp_term *terms;
    const qdp_control *controls;
    const int32_t *targets; /* for each tally, the string or the sum that it is, or -1 */
} qdp_round_tables;

#endif
