/* An encoding with its options, reduced to one of four primitives. Plain data: kernels take it by value. */
#ifndef QDP_ENCODINGS_ENCODER_H
#define QDP_ENCODINGS_ENCODER_H

#include <stdbool.h>

#include <qdp/qdp.h>

/* No state of more qubits is ever built; encoders for factors and layouts may have more. */
enum { QDP_MAX_QUBITS = 40, QDP_MAX_PAIRS = QDP_MAX_QUBITS * (QDP_MAX_QUBITS - 1) / 2 };

/* The last is none of the four: a circuit makes the states. */
typedef enum { QDP_COPY, QDP_ONE_HOT, QDP_PRODUCT, QDP_LAYERS, QDP_GATES } qdp_primitive;

/* Copy: scale x, then `pad` up to 2^qubits values, all divided by the 2-norm. */
typedef struct {
    double pad_real, pad_imag;
    bool zero_is_ground; /* a row of norm 0 becomes |0...0> and is not an error */
} qdp_copy_form;

/* OneHot: the row is one index, or with `bits` a bit for each qubit (those past the width are 0). */
typedef struct {
    bool bits;
} qdp_one_hot_form;

typedef enum { QDP_GATE_RX, QDP_GATE_RY, QDP_GATE_RZ, QDP_GATE_PHASE_LAYERS } qdp_gate;

/* Product: formulas.h gives a qubit's factor from h = gain scale x. Qubits past the width stay (1, 0). */
typedef struct {
    qdp_gate gate;
    double gain;
    int reps;       /* of P(h) H */
    bool closing_h; /* after those */
} qdp_product_form;

/* Layers: (D H)^reps |0>, and then H if closing_h. layers.h gives D's angle. In a direct form each pair has a
 * feature of its own, after those of the qubits. */
typedef struct {
    bool direct, closing_h;
    int reps;
    double gain, offset, shift;
    uint8_t edges[QDP_MAX_PAIRS]; /* how often each pair is listed */
} qdp_layers_form;

typedef struct {
    qdp_primitive primitive;
    int qubits;
    qdp_dtype dtype; /* of the states */
    bool reversed;   /* qubit k lies on bit qubits - 1 - k of the index, and not on bit k */
    int64_t width;
    double scale;
    union {
        qdp_copy_form copy;
        qdp_one_hot_form one_hot;
        qdp_product_form product;
        qdp_layers_form layers;
    } form;
} qdp_encoder;

/* Copy and an index address the state's index itself, and say nothing of qubits. */
static inline bool qdp_encoder_has_order(const qdp_encoder *encoder) {
    return encoder->primitive == QDP_ONE_HOT ? encoder->form.one_hot.bits : encoder->primitive != QDP_COPY;
}

#endif
