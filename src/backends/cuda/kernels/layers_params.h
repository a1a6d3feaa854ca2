/* The parameters of the Layers kernels, and the layouts that they share with their launcher. */
#ifndef QDP_BACKENDS_CUDA_KERNELS_LAYERS_PARAMS_H
#define QDP_BACKENDS_CUDA_KERNELS_LAYERS_PARAMS_H

#include "backends/cuda/kernels/params.h"
#include "encodings/formulas.h"

/* A block works on a tile of 2^tile_bits amplitudes, of which each thread holds 16 in registers. */
enum {
    QDP_NIBBLE_BITS = 4,
    QDP_NIBBLE = 1 << QDP_NIBBLE_BITS,
    QDP_LEAST_TILE_BITS = 11, /* fits 64 KiB of shared memory in either precision */
    QDP_MAX_TILE_BITS_FLOAT32 = 14,
    QDP_MAX_TILE_BITS_FLOAT64 = 13
};

/* The states, and the tiles of larger states, that have kernels of their own. */
enum { QDP_FEWEST_SMALL_QUBITS = 4, QDP_MOST_SMALL_QUBITS = 12 };
enum { QDP_FEWEST_LARGE_TILE_BITS = 12, QDP_MOST_LARGE_TILE_BITS = 13 };
#define QDP_SMALL_TILE_BITS(qubits) ((qubits) < QDP_LEAST_TILE_BITS ? QDP_LEAST_TILE_BITS : (qubits))

/* A tile's lowest run_bits bits are the index's lowest, and its others start at bit far_bit. */
typedef struct {
    int qubits, tile_bits, run_bits, far_bit;
    unsigned transformed; /* a mask of the tile's bits */
} qdp_tile_shape;

/* A tile without gaps, whose lowest `bits` bits are transformed. */
QDP_INLINE qdp_tile_shape qdp_tile_of_run(int qubits, int tile_bits, int bits) {
    qdp_tile_shape shape = {qubits, tile_bits, tile_bits, tile_bits, (1U << bits) - 1};
    return shape;
}

/* Where an amplitude lies in shared memory. The padding keeps every nibble free of bank conflicts. */
QDP_INLINE unsigned qdp_tile_spot(unsigned index) { return index + (index >> QDP_NIBBLE_BITS); }

/* A quadratic form has a coefficient for each pair of variables u < v, and a constant for u = v = 0.
 * Variable 0 is the number 1, and variable k + 1 is bit k. */
QDP_INLINE int qdp_form_spot(int u, int v) { return v * (v - 1) / 2 + u + (v > 0); }
QDP_INLINE int qdp_form_size(int bits) { return qdp_form_spot(0, bits + 1); }

/* The bits of a tile that lie within one state. A state of under 16 amplitudes still takes a whole thread. */
QDP_INLINE int qdp_tile_state_bits(int qubits, int tile_bits) {
    if (qubits < QDP_NIBBLE_BITS) return QDP_NIBBLE_BITS;
    return qubits < tile_bits ? qubits : tile_bits;
}

/* In shared memory a row has its form and then a flag, at an odd stride to spread rows over the banks. */
QDP_INLINE int qdp_tile_form_stride(int state_bits) { return (qdp_form_size(state_bits) + 1) | 1; }

enum { QDP_FORM_THREADS = 128 };

/* Even steps are D, and odd steps are H. */
QDP_INLINE bool qdp_steps_have_d(unsigned first, unsigned end) { return first % 2 == 0 || end > first + 1; }

/* A term of D's angle, in the variables u < v. The single qubits come first and then every pair, both in the
 * order of a direct form's columns. */
typedef struct {
    unsigned spot : 12, u : 6, v : 6, count : 8;
} qdp_layers_term;

/* One pass over the states. Its shared memory holds the tile and then the rows' forms. */
typedef struct {
    qdp_cuda_input input;
    qdp_cuda_verdict verdict;
    const void *source; /* may be `states`; NULL starts from the constant `uniform`, and reports bad rows */
    void *states;
    void *forms;     /* of whole states, laid out as a tile's; NULL if a tile holds whole states */
    qdp_dtype dtype; /* of both; the float64 kernel takes either */
    double uniform;

    /* H is on the shape's transformed bits, times `norm`. */
    unsigned first_step, end_step;
    double norm;
    qdp_tile_shape shape;

    bool direct;
    double scale, gain, offset, shift; /* as in qdp_angle_factors */
    double offset_rest;                /* what rounding took from the offset */
    qdp_layers_term terms[QDP_MAX_QUBITS + QDP_MAX_PAIRS];
} qdp_layers_pass;

/* The gradient needs the Walsh coefficients, for up to two bits, of the slope of the loss by D's angles.
 * They are laid out as a form's, and are taken for each chunk of a state before they are summed. */
enum {
    QDP_CHUNK_BITS = 12,
    QDP_GRADIENT_THREADS = 1 << (QDP_CHUNK_BITS - QDP_NIBBLE_BITS),
    QDP_SUM_THREADS = 32
};

QDP_INLINE int qdp_chunk_bits(int qubits) { return qubits < QDP_CHUNK_BITS ? qubits : QDP_CHUNK_BITS; }

typedef struct {
    qdp_cuda_input input;
    const void *states, *cotangent; /* both as they are just after one of the Ds */
    bool accumulate;                /* adds to chunk_walsh */
    double *chunk_walsh, *walsh;    /* the same array if a state is one chunk */
    void *gradient;
    qdp_dtype gradient_dtype;
    qdp_encoder encoder;
} qdp_layers_gradient;

#endif
