/* Calls with circuits and read-outs, held against the reference on the current back end of kernel_fixture.h.
 */
#ifndef QDP_TESTS_CIRCUIT_FIXTURE_H
#define QDP_TESTS_CIRCUIT_FIXTURE_H

#include "circuit_reference.h"
#include "kernel_fixture.h"

typedef struct {
    qdp_encode_options opt; /* with its qubits, and without weights */
    bool is_big_endian;     /* the order that the call should have */
    matrix input, weights;  /* float64; the weights are one row, or none */
} circuit_call;

/* Random rows, and as many random weights as the circuits take. */
circuit_call call_with(qdp_encode_options opt, bool is_big_endian, int64_t rows, int64_t width,
                       uint64_t *seed);
/* Destroys the circuits and the read-out. */
void end_call(circuit_call call);

/* The result, from an input on the device. A bad row holds NaN, and *err has the verdict. */
matrix try_call(qdp_engine *engine, circuit_call call, qdp_error *err);
matrix run_call(circuit_call call);

typedef struct {
    matrix by_input, by_weights; /* float64, and empty if not asked for */
} call_gradients;

/* `weight_rows` is 0 for no gradient by the weights, 1 for their sum, or the input's rows. */
call_gradients try_gradients(qdp_engine *engine, circuit_call call, matrix cotangent, bool by_input,
                             int64_t weight_rows, qdp_error *err);
matrix random_cotangent(circuit_call call, uint64_t *seed);

/* Fails unless each row of the result is within the accuracy bound of the reference. */
void check_call(circuit_call call);
/* Fails unless the gradients match the reference's differences in a random direction, by the input (where the
 * encoding has a gradient) and by the weights. */
void check_gradients(circuit_call call, uint64_t *seed);

#endif
