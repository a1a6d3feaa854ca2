/* The steps of one run of a program on some rows, with the memory of each. For C and for CUDA kernels. Reals
 * and amplitudes have the program's precision, unless they are declared as doubles. */
#ifndef QDP_CIRCUITS_PROGRAM_WORK_H
#define QDP_CIRCUITS_PROGRAM_WORK_H

#include "circuits/program/tables.h"
#include "encodings/kernel.h"

/* A gate's number may be too large for a key's detail, so the cause holds the rest. */
#define QDP_GATE_CAUSE(gate) ((gate) >> QDP_KEY_DETAIL_BITS)
#define QDP_GATE_DETAIL(gate) ((gate) % (1 << QDP_KEY_DETAIL_BITS))

/* Packed rows of float32 or float64. */
typedef struct {
    void *data; /* NULL if it is not wanted */
    qdp_dtype dtype;
    int32_t width;
} qdp_gradient_rows;

/* The first step makes the entries. The last of a backward run takes their sums to the leaves. */
typedef struct {
    qdp_angle_tables tables;
    int64_t rows;
    bool is_wide;
    const char *features;
    qdp_view feature_view;
    const double *weights;
    double *shared_values, *own_values; /* of the nodes */
    void *shared_words, *own_words;

    int32_t sum_count;
    const double *sums;
    double *gradients; /* for each row, of each node and each rotation */
    qdp_gradient_rows by_features, by_weights;
} qdp_angle_work;

/* Forwards, a pass loads the state, runs its rounds and stores it. Backwards it also has the *adjoint*, which
 * is the gradient by the state. It undoes the gates in both, and the strings add to the adjoint. */
typedef struct {
    qdp_round_tables tables; /* the rounds and the targets are the pass's own */
    int32_t gate_rounds, rounds, tallies;
    int qubits, tile_bits, outer_bits;
    int64_t rows;
    bool is_wide, is_backward;
    bool replays; /* backwards: the state is that before the pass, and so first goes through its gates */

    /* Of the states after the pass and before it. */
    qdp_tile_map map, earlier_map;
    const void *state_in;          /* NULL: |0...0> */
    const void *adjoint_in;        /* NULL: 0 */
    void *state_out, *adjoint_out; /* NULL: not needed again */

    /* Before the program's first gate, the state is multiplied by the global phase and by word 0 of both
     * tables. */
    bool starts;
    uint32_t ground_tile, ground_place;
    double phase_real, phase_imag;

    const void *shared_words, *own_words; /* the second lie less than 2^31 words after the first */
    int32_t own_word_count, strings;
    const void *string_gradients; /* rows x strings */

    /* The pass leaves rows x tallies x parts reals, and a fold adds the parts of each tally in a fixed order.
     * Its results go to the tallies' targets in rows of `result_width`: doubles backwards, and reals
     * forwards.
     */
    void *partials, *results;
    int64_t parts;
    int32_t result_width;
} qdp_pass_work;

#endif
