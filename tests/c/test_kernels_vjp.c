/* Vector-Jacobian products against finite differences. */
#include <math.h>

#include "base/dtype.h"
#include "kernel_fixture.h"
#include "reference.h"

static const recipe amplitude = {"amplitude", {{0}}};
/* One for each kernel. */
static const recipe kinds[] = {{"amplitude", {{"pad_with", "0.01"}}},
                               {"iqp-z", {{"bit_order", "big"}}},
                               {"iqp", {{0}}},
                               {"zz-feature-map", {{"reps", "3"}, {"entanglement", "circular"}}},
                               {"iqp-embedding", {{"reps", "9"}, {"scale", "0.1"}}}};

static matrix try_vjp(qdp_engine *engine, matrix input, const qdp_encode_options *opt, matrix cotangent,
                      qdp_dtype dtype, qdp_error *err) {
    matrix gradient = zero_matrix(dtype, input.rows, input.width);
    memset(gradient.data, 0x5A, matrix_bytes(gradient));
    qdp_array in = device_matrix(input), back = device_matrix(cotangent), out = device_matrix(gradient);
    err->status = qdp_encode_vjp(engine, &in, opt, &back, &out, err);
    from_device(gradient.data, out.data, matrix_bytes(gradient));
    return gradient;
}

static matrix vjp(qdp_engine *engine, matrix input, const qdp_encode_options *opt, matrix cotangent,
                  qdp_dtype dtype) {
    qdp_error err;
    matrix gradient = try_vjp(engine, input, opt, cotangent, dtype, &err);
    assert_ok(err.status);
    return gradient;
}

static double *doubles(int64_t count) { return test_memory((size_t)count * sizeof(double)); }

static double *pairs_of(matrix m, int64_t row) {
    double *pairs = doubles(2 * m.width);
    qdp_convert(m.dtype, matrix_row(m, row), (int64_t)qdp_dtype_size(m.dtype), m.width, QDP_COMPLEX128,
                pairs);
    return pairs;
}

static void check_close(const qdp_encode_options *opt, qdp_dtype dtype, double got, double want,
                        double size) {
    bool narrow = opt->dtype == QDP_COMPLEX64 || dtype == QDP_FLOAT32 || dtype == QDP_COMPLEX64;
    if (!(fabs(got - want) <= (narrow ? 1e-4 : 1e-8) * (1 + size)))
        fail_msg("%s, %d qubits, %s: the gradient is %.12g, not %.12g", opt->encoding, opt->qubits,
                 qdp_dtype_name(opt->dtype), got, want);
}

/* Checks each entry of the last row's gradient. */
static void check_gradient(matrix input, qdp_encode_options opt, qdp_dtype dtype, uint64_t *seed) {
    int64_t width = input.width, row = input.rows - 1;
    matrix cotangent = uniform_matrix(opt.dtype, input.rows, INT64_C(1) << opt.qubits, seed);
    matrix gradient = vjp(test_engine(), input, &opt, cotangent, dtype);
    double *x = doubles(2 * width), *got = doubles(2 * width), *want = doubles(2 * width), size = 0;
    read_row(input, row, x, x + width);
    read_row(gradient, row, got, got + width);
    reference_gradient(&opt, x, x + width, width, pairs_of(cotangent, row), want,
                       qdp_dtype_is_complex(dtype) ? want + width : NULL);
    for (int64_t k = 0; k < 2 * width; k++) size = fmax(size, fabs(want[k]));
    for (int64_t k = 0; k < 2 * width; k++) check_close(&opt, dtype, got[k], want[k], size);
}

static void test_matches_finite_differences(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (const recipe *r = recipes; r < recipes + recipe_count; r++)
        for (int qubits = fewest_qubits_for(r); qubits <= 5 && strcmp(r->encoding, "basis") != 0; qubits++)
            for (int p = 0; p < 2; p++)
                check_gradient(random_features(r, qubits, 3, &seed), options_for(r, qubits, precisions[p]),
                               qubits % 2 ? QDP_FLOAT64 : QDP_FLOAT32, &seed);
}

static void test_complex_input_gets_a_complex_gradient(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (const recipe *r = recipes; r < recipes + 2; r++)
        for (int i = 0; i < 8; i++)
            check_gradient(uniform_matrix(precisions[i & 1], 2, 21, &seed),
                           options_for(r, 5, precisions[i >> 1 & 1]), precisions[i >> 2], &seed);
}

/* The last row's Re <cotangent|state>, a step along the direction. */
static double loss_at(const qdp_encode_options *opt, matrix input, matrix direction, double step,
                      matrix cotangent) {
    matrix moved = zero_matrix(QDP_FLOAT64, 1, input.width);
    const double *x = matrix_row(input, input.rows - 1), *g = pairs_of(cotangent, input.rows - 1);
    for (int64_t k = 0; k < input.width; k++)
        ((double *)moved.data)[k] = x[k] + step * ((double *)direction.data)[k];
    qdp_encode_options exact = *opt;
    exact.dtype = QDP_COMPLEX128;
    const double *psi = encode_matrix(moved, exact).data;
    double loss = 0;
    for (int64_t i = 0; i < 2 * cotangent.width; i++) loss += g[i] * psi[i];
    return loss;
}

/* The reference is too slow for these, so the differences are of the states themselves, in one direction. */
static void test_large_states_match_a_directional_difference(void **state) {
    (void)state;
    uint64_t seed = 3;
    const double step = 1e-6;
    for (const recipe *r = kinds; r < kinds + QDP_COUNTOF(kinds); r++)
        for (int qubits = 8; qubits <= 14; qubits += 3)
            for (int p = 0; p < 2; p++) {
                qdp_encode_options opt = options_for(r, qubits, precisions[p]);
                matrix input = random_features(r, qubits, 2, &seed);
                matrix cotangent = uniform_matrix(opt.dtype, 2, INT64_C(1) << qubits, &seed);
                matrix direction = uniform_matrix(QDP_FLOAT64, 1, input.width, &seed);
                const double *gradient =
                    matrix_row(vjp(test_engine(), input, &opt, cotangent, QDP_FLOAT64), 1);
                double got = 0, size = 0;
                for (int64_t k = 0; k < input.width; k++) {
                    got += gradient[k] * ((double *)direction.data)[k];
                    size += fabs(gradient[k]);
                }
                double rise = loss_at(&opt, input, direction, step, cotangent) -
                              loss_at(&opt, input, direction, -step, cotangent);
                check_close(&opt, QDP_FLOAT64, got, rise / (2 * step), size + 10);
            }
}

static void test_gradients_do_not_depend_on_the_threads(void **state) {
    (void)state;
    uint64_t seed = 4;
    qdp_engine *single = other_engine(1, 0);
    for (const recipe *r = kinds; r < kinds + QDP_COUNTOF(kinds); r++) {
        int qubits = r < kinds + 2 ? 16 : 14;
        qdp_encode_options opt = options_for(r, qubits, QDP_COMPLEX64);
        matrix input = random_features(r, qubits, 4, &seed);
        matrix cotangent = uniform_matrix(opt.dtype, 4, INT64_C(1) << qubits, &seed);
        check_same_bits(vjp(test_engine(), input, &opt, cotangent, QDP_FLOAT64),
                        vjp(single, input, &opt, cotangent, QDP_FLOAT64));
    }
    qdp_engine_destroy(single);
}

static void test_the_gradient_of_an_extreme_row_scales_inversely(void **state) {
    (void)state;
    uint64_t seed = 5;
    qdp_encode_options opt = options_for(&amplitude, 3, QDP_COMPLEX128);
    matrix input = uniform_matrix(QDP_FLOAT64, 1, 7, &seed),
           cotangent = uniform_matrix(opt.dtype, 1, 8, &seed);
    const double *want = vjp(test_engine(), input, &opt, cotangent, QDP_FLOAT64).data;
    for (int exponent = -990; exponent <= 990; exponent += 660) {
        matrix scaled = zero_matrix(QDP_FLOAT64, 1, 7);
        for (int k = 0; k < 7; k++) ((double *)scaled.data)[k] = ldexp(((double *)input.data)[k], exponent);
        const double *got = vjp(test_engine(), scaled, &opt, cotangent, QDP_FLOAT64).data;
        for (int k = 0; k < 7; k++) check_close(&opt, QDP_FLOAT64, ldexp(got[k], exponent), want[k], 0);
    }
}

static void test_a_ground_row_has_no_gradient(void **state) {
    (void)state;
    uint64_t seed = 6;
    qdp_error err;
    const recipe grounded = {"amplitude", {{"zero_rows", "ground"}}};
    qdp_encode_options opt = options_for(&grounded, 13, QDP_COMPLEX64);
    matrix input = zero_matrix(QDP_FLOAT32, 2, 5000), cotangent = uniform_matrix(opt.dtype, 2, 8192, &seed);
    const float *gradient = vjp(test_engine(), input, &opt, cotangent, QDP_FLOAT32).data;
    for (int i = 0; i < 2 * 5000; i++) assert_true(gradient[i] == 0);
    opt = options_for(&amplitude, 13, QDP_COMPLEX64);
    try_vjp(test_engine(), input, &opt, cotangent, QDP_FLOAT32, &err);
    assert_fails(err.status, QDP_ERR_DATA, "zero norm");
}

static void test_a_bad_row_gets_nan(void **state) {
    (void)state;
    uint64_t seed = 7;
    for (const recipe *r = kinds; r < kinds + QDP_COUNTOF(kinds); r++) {
        qdp_error err;
        qdp_encode_options opt = options_for(r, 4, QDP_COMPLEX64);
        matrix input = random_features(r, 4, 3, &seed), cotangent = uniform_matrix(opt.dtype, 3, 16, &seed);
        *(double *)matrix_row(input, 1) = INFINITY;
        matrix gradient = try_vjp(test_engine(), input, &opt, cotangent, QDP_FLOAT32, &err);
        assert_fails(err.status, QDP_ERR_DATA, "not finite");
        assert_int_equal(err.row, 1);
        for (int row = 0; row < 3; row++) assert_int_equal(row_is_nan(gradient, row), row == 1);
    }
}

static void test_misplaced_arrays_are_refused(void **state) {
    (void)state;
    qdp_error err;
    int releases = 0;
    qdp_encode_options opt = options_for(&amplitude, 2, QDP_COMPLEX64);
    matrix input = zero_matrix(QDP_FLOAT32, 3, 4);
    qdp_array in = device_matrix(input), back = device_matrix(zero_matrix(opt.dtype, 3, 4));
    qdp_array gradient = device_matrix(input), inside = gradient, out = back;
    inside.data = (char *)back.data + 16;
    assert_fails(qdp_encode_vjp(test_engine(), &in, &opt, &back, &inside, &err), QDP_ERR_ARGUMENT,
                 "overlaps the cotangent");
    assert_fails(qdp_encode_vjp(test_engine(), &in, &opt, &back, &in, &err), QDP_ERR_ARGUMENT,
                 "overlaps the input");
    out.release = count_release;
    out.owner = &releases;
    opt.out = &out;
    assert_fails(qdp_encode_vjp(test_engine(), &in, &opt, &back, &gradient, &err), QDP_ERR_ARGUMENT, "`out`");
    assert_int_equal(releases, 1);
}

static void test_the_cpu_waits_even_if_told_not_to(void **state) {
    (void)state;
    if (qdp_engine_device(test_engine()) >= 0) {
        print_message("only the CPU has this rule\n");
        skip();
    }
    qdp_error err;
    qdp_encode_options opt = options_for(&amplitude, 2, QDP_COMPLEX64);
    opt.wait = 0;
    matrix gradient = try_vjp(test_engine(), zero_matrix(QDP_FLOAT32, 1, 4), &opt,
                              zero_matrix(opt.dtype, 1, 4), QDP_FLOAT32, &err);
    assert_fails(err.status, QDP_ERR_DATA, "zero norm");
    assert_true(row_is_nan(gradient, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_matches_finite_differences),
        cmocka_unit_test(test_complex_input_gets_a_complex_gradient),
        cmocka_unit_test(test_large_states_match_a_directional_difference),
        cmocka_unit_test(test_gradients_do_not_depend_on_the_threads),
        cmocka_unit_test(test_the_gradient_of_an_extreme_row_scales_inversely),
        cmocka_unit_test(test_a_ground_row_has_no_gradient),
        cmocka_unit_test(test_a_bad_row_gets_nan),
        cmocka_unit_test(test_misplaced_arrays_are_refused),
        cmocka_unit_test(test_the_cpu_waits_even_if_told_not_to),
    };
    return run_on_each_back_end(tests, QDP_COUNTOF(tests));
}
