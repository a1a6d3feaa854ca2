#include "circuit_fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/dtype.h"
#include "circuits/circuit.h"
#include "reference.h"

static int64_t weights_of(const qdp_circuit *circuit) { return circuit ? circuit->weights : 0; }

circuit_call call_with(qdp_encode_options opt, bool is_big_endian, int64_t rows, int64_t width,
                       uint64_t *seed) {
    int64_t weights = weights_of(opt.circuit) + weights_of(opt.then);
    return (circuit_call){opt, is_big_endian, uniform_matrix(QDP_FLOAT64, rows, width, seed),
                          uniform_matrix(QDP_FLOAT64, weights > 0, weights, seed)};
}

void end_call(circuit_call call) {
    qdp_circuit_destroy(call.opt.circuit);
    qdp_circuit_destroy(call.opt.then);
    qdp_readout_destroy(call.opt.readout);
}

/* Of the right type and shape. */
static matrix zero_result(circuit_call call) {
    qdp_error err;
    qdp_layout layout = {.struct_size = sizeof layout};
    qdp_source *source = source_of_array(device_matrix(call.input));
    assert_ok(qdp_encode_layout(test_engine(), source, &call.opt, &layout, &err));
    qdp_source_destroy(source);
    qdp_dtype real = call.opt.dtype == QDP_COMPLEX64 ? QDP_FLOAT32 : QDP_FLOAT64;
    return zero_matrix(call.opt.readout ? real : call.opt.dtype, call.input.rows, layout.outputs);
}

matrix try_call(qdp_engine *engine, circuit_call call, qdp_error *err) {
    matrix result = zero_result(call);
    qdp_array weights = device_matrix(call.weights), out = device_matrix(result);
    qdp_source *source = source_of_array(device_matrix(call.input));
    qdp_states *states;
    call.opt.weights = call.weights.rows ? &weights : NULL;
    call.opt.out = &out;
    call.opt.wait = 0;
    err->status = qdp_encode(engine, source, &call.opt, &states, err);
    if (!err->status) err->status = qdp_states_wait(states, NULL, err);
    qdp_states_destroy(states);
    qdp_source_destroy(source);
    from_device(result.data, out.data, matrix_bytes(result));
    return result;
}

matrix run_call(circuit_call call) {
    qdp_error err;
    matrix result = try_call(test_engine(), call, &err);
    assert_ok(err.status);
    return result;
}

call_gradients try_gradients(qdp_engine *engine, circuit_call call, matrix cotangent, bool by_input,
                             int64_t weight_rows, qdp_error *err) {
    call_gradients found = {zero_matrix(QDP_FLOAT64, by_input ? call.input.rows : 0, call.input.width),
                            zero_matrix(QDP_FLOAT64, weight_rows, call.weights.width)};
    qdp_array input = device_matrix(call.input), weights = device_matrix(call.weights),
              back = device_matrix(cotangent);
    qdp_array to_input = device_matrix(found.by_input), to_weights = device_matrix(found.by_weights);
    call.opt.weights = call.weights.rows ? &weights : NULL;
    err->status = qdp_encode_gradients(engine, &input, &call.opt, &back, by_input ? &to_input : NULL,
                                       weight_rows ? &to_weights : NULL, err);
    from_device(found.by_input.data, to_input.data, matrix_bytes(found.by_input));
    from_device(found.by_weights.data, to_weights.data, matrix_bytes(found.by_weights));
    return found;
}

matrix random_cotangent(circuit_call call, uint64_t *seed) {
    matrix shape = zero_result(call);
    return uniform_matrix(shape.dtype, shape.rows, shape.width, seed);
}

/* One row's result as reals, of which a complex value is two. Free it. */
static double *expected_row(circuit_call call, const double *features, const double *weights, int64_t reals) {
    const qdp_encode_options *opt = &call.opt;
    double *state = calloc((size_t)2 << opt->qubits, sizeof *state);
    if (opt->circuit) {
        reference_circuit_state(opt->circuit, features, weights, state);
    } else {
        reference_state(opt, features, NULL, call.input.width, state);
        if (call.is_big_endian) reference_reverse_bits(opt->qubits, state);
    }
    if (opt->then)
        reference_circuit_apply(opt->then, features, weights + weights_of(opt->circuit), opt->qubits, state);
    if (!opt->readout) {
        if (call.is_big_endian) reference_reverse_bits(opt->qubits, state);
        return state;
    }
    double *values = calloc((size_t)reals, sizeof *values);
    assert_int_equal(reference_readout(opt->readout, opt->qubits, state, call.is_big_endian, values), reals);
    free(state);
    return values;
}

static int64_t reals_in_row(matrix m) { return qdp_dtype_is_complex(m.dtype) ? 2 * m.width : m.width; }

static double real_at(matrix m, int64_t row, int64_t i) {
    const void *values = matrix_row(m, row);
    return m.dtype == QDP_FLOAT32 || m.dtype == QDP_COMPLEX64 ? ((const float *)values)[i]
                                                              : ((const double *)values)[i];
}

void check_call(circuit_call call) {
    matrix got = run_call(call);
    double bound = call.opt.dtype == QDP_COMPLEX64 ? 2e-5 : 1e-11;
    for (int64_t row = 0; row < got.rows; row++) {
        double *want = expected_row(call, matrix_row(call.input, row), call.weights.data, reals_in_row(got)),
               squares = 0;
        for (int64_t i = 0; i < reals_in_row(got); i++) squares += pow(real_at(got, row, i) - want[i], 2);
        free(want);
        if (!(sqrt(squares) <= bound))
            fail_msg("%d qubits, %s, row %d: off by %g", call.opt.qubits, qdp_dtype_name(call.opt.dtype),
                     (int)row, sqrt(squares));
    }
}

/* The slope of the cotangent's product with one row's result, as the input or the weights move along
 * `direction`. */
static double expected_slope(circuit_call call, matrix cotangent, int64_t row, bool moves_weights,
                             const double *direction) {
    const double step = 1e-6;
    const double *from = moves_weights ? call.weights.data : matrix_row(call.input, row);
    int64_t count = moves_weights ? call.weights.width : call.input.width;
    double *moved = test_memory((size_t)count * sizeof *moved), slope = 0;
    for (int side = -1; side <= 1; side += 2) {
        for (int64_t k = 0; k < count; k++) moved[k] = from[k] + side * step * direction[k];
        double *result = expected_row(call, moves_weights ? matrix_row(call.input, row) : moved,
                                      moves_weights ? moved : call.weights.data, reals_in_row(cotangent));
        for (int64_t i = 0; i < reals_in_row(cotangent); i++)
            slope += side * real_at(cotangent, row, i) * result[i] / (2 * step);
        free(result);
    }
    return slope;
}

static void check_slopes(circuit_call call, matrix cotangent, matrix gradient, bool moves_weights,
                         uint64_t *seed) {
    const double *direction = uniform_matrix(QDP_FLOAT64, 1, gradient.width, seed).data;
    for (int64_t row = 0; row < gradient.rows; row++) {
        double got = 0, size = 1, want = expected_slope(call, cotangent, row, moves_weights, direction);
        for (int64_t k = 0; k < gradient.width; k++) {
            got += real_at(gradient, row, k) * direction[k];
            size += fabs(real_at(gradient, row, k));
        }
        if (!(fabs(got - want) <= size * (call.opt.dtype == QDP_COMPLEX64 ? 5e-5 : 1e-7)))
            fail_msg("%d qubits, %s, row %d, by the %s: %.10g, not %.10g", call.opt.qubits,
                     qdp_dtype_name(call.opt.dtype), (int)row, moves_weights ? "weights" : "input", got,
                     want);
    }
}

void check_gradients(circuit_call call, uint64_t *seed) {
    qdp_error err;
    matrix cotangent = random_cotangent(call, seed);
    bool by_input = call.opt.circuit || strcmp(call.opt.encoding, "basis") != 0;
    call_gradients each =
        try_gradients(test_engine(), call, cotangent, by_input, call.weights.rows * call.input.rows, &err);
    assert_ok(err.status);
    check_slopes(call, cotangent, each.by_input, false, seed);
    if (!call.weights.rows) return;
    check_slopes(call, cotangent, each.by_weights, true, seed);

    /* Alone, and summed. */
    matrix summed = try_gradients(test_engine(), call, cotangent, false, 1, &err).by_weights;
    assert_ok(err.status);
    for (int64_t k = 0; k < summed.width; k++) {
        double want = 0, size = 1;
        for (int64_t row = 0; row < call.input.rows; row++) {
            want += real_at(each.by_weights, row, k);
            size += fabs(real_at(each.by_weights, row, k));
        }
        assert_true(fabs(real_at(summed, 0, k) - want) <=
                    size * (call.opt.dtype == QDP_COMPLEX64 ? 1e-5 : 1e-12));
    }
}
