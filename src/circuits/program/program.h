/* A program is up to two circuits and a read-out, compiled for one shape of tile and one direction. It never
 * changes, and its tables are one block without pointers, which a device takes as it is. */
#ifndef QDP_CIRCUITS_PROGRAM_PROGRAM_H
#define QDP_CIRCUITS_PROGRAM_PROGRAM_H

#include "base/error.h"
#include "circuits/program/tables.h"
#include "encodings/kernel.h"

typedef struct {
    int tile_bits;   /* a larger state takes several passes */
    int line_bits;   /* memory is moved in runs of so many bits of the index */
    int bank_bits;   /* neighbouring threads should differ in so many low bits of their places */
    bool has_probes; /* the kernels can run those */
} qdp_circuit_tile_shape;

enum { QDP_BY_FEATURES = 1, QDP_BY_WEIGHTS = 2 };
enum { QDP_PROGRAM_CIRCUITS = 2 };

typedef struct {
    qdp_circuit *circuits[QDP_PROGRAM_CIRCUITS]; /* in order; either may be NULL. Each has all the qubits. */
    qdp_readout *readout; /* its strings' values are the result; NULL: the states are */
    int qubits;
    bool reversed;    /* as in a plan, for the states that come in and go out */
    bool from_states; /* else from |0...0> */
    bool is_wide;     /* complex128 */
    bool is_backward;
    unsigned wanted; /* the gradients, of QDP_BY_FEATURES and QDP_BY_WEIGHTS */
    qdp_circuit_tile_shape shape;
} qdp_program_spec;

typedef struct {
    qdp_program_spec spec;     /* holds a reference to its circuits and its read-out */
    int tile_bits, outer_bits; /* of a state, padded to four qubits */
    int32_t features, weights, strings, sums;
    qdp_pass *passes;
    int32_t pass_count;
    int32_t gate_passes;  /* the first so many change the state */
    int32_t most_tallies; /* of a pass */

    /* The first pass's view of the states that come in; or the place of |0...0>. */
    qdp_tile_map input_map;
    uint32_t ground_tile, ground_place;
    double phase_real, phase_imag; /* the constant part of the global phase */

    char *tables;
    size_t table_bytes;
    /* Their pointers are offsets into the tables; see qdp_program_locate. */
    qdp_angle_tables angle_offsets;
    qdp_round_tables round_offsets;
} qdp_program;

/* X(whose offsets, the field) for each list in the tables. A draft's lists have the same names. */
/* clang-format off */
#define QDP_EACH_TABLE(X)                                                                                    \
    X(angle, nodes) X(angle, level_starts) X(angle, entries) X(angle, rotations)                             \
    X(angle, use_starts) X(angle, uses) X(angle, feature_nodes) X(angle, weight_nodes)                       \
    X(round, rounds) X(round, terms) X(round, controls) X(round, targets)
/* clang-format on */

qdp_status qdp_program_create(const qdp_program_spec *spec, qdp_program **out, qdp_error *err);
/* Accepts NULL. */
void qdp_program_destroy(qdp_program *program);

/* The tables as they lie in a copy of the block at `base`, which is aligned to 16 bytes. */
void qdp_program_locate(const qdp_program *program, const void *base, qdp_angle_tables *angle_tables,
                        qdp_round_tables *round_tables);

/* Words a row whose angle is not finite. The stage's constants are the program. */
qdp_explain_fn qdp_program_fail_row;

#endif
