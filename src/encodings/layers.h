/* The angle of a Layers encoder's diagonal D, as every back end derives it: a sum of terms, one for each
 * qubit and one for each pair. With y = scale x, a term has the weight
 *
 *   gain y[column]                               if it has a column, and otherwise
 *   gain count (offset - y[j]) (offset - y[k])   for its qubits j and k.
 *
 * It adds that weight times (f - shift). Where it has a column, f is the product of its bits, and otherwise
 * their xor. Each back end works this out in the widest arithmetic that is fast there. */
#ifndef QDP_ENCODINGS_LAYERS_H
#define QDP_ENCODINGS_LAYERS_H

#include "encodings/formulas.h"

typedef struct {
    double scale, gain, shift;
    double offset, offset_rest; /* together they hold more of pi than one double can */
} qdp_angle_factors;

QDP_INLINE qdp_angle_factors qdp_angle_factors_of(const qdp_encoder *encoder) {
    const qdp_layers_form *form = &encoder->form.layers;
    qdp_angle_factors factors = {encoder->scale, form->gain, form->shift, form->offset, 0};
    if (form->offset == QDP_PI) factors.offset_rest = 0x1.1a62633145c07p-53;
    return factors;
}

typedef struct {
    int low_bit, high_bit; /* of the index; the same for one qubit */
    int column;            /* or -1 */
    int count;             /* without a column: how often the pair is listed */
} qdp_angle_term;

/* The term of qubits j <= k. */
QDP_INLINE qdp_angle_term qdp_angle_term_of(const qdp_encoder *encoder, int j, int k) {
    int n = encoder->qubits;
    qdp_angle_term term = {j, k, k, 1};
    if (encoder->reversed) {
        term.low_bit = qdp_bit_of_qubit(n, true, k);
        term.high_bit = qdp_bit_of_qubit(n, true, j);
    }
    if (j == k) return term;
    int pair = qdp_pair_index(n, j, k);
    term.column = encoder->form.layers.direct ? n + pair : -1;
    term.count = encoder->form.layers.edges[pair];
    return term;
}

/* Each layer in float32 may add 7e-7 to the error, so many layers are worked in float64 whatever is stored.
 */
QDP_INLINE bool qdp_layers_in_float32(const qdp_encoder *encoder) {
    return encoder->dtype == QDP_COMPLEX64 && encoder->form.layers.reps <= 6;
}

#endif
