/* Product states as factors, and their fidelities. */
#include <complex.h>
#include <math.h>

#include "kernel_fixture.h"

static qdp_status try_factors(matrix input, const qdp_encode_options *opt, matrix *factors, qdp_error *err) {
    qdp_engine *engine = test_engine();
    qdp_source *source = source_of_rows(input);
    *factors = zero_matrix(QDP_COMPLEX128, input.rows, 2 * opt->qubits);
    qdp_status status = qdp_encode_factors(engine, source, opt, factors->data, matrix_bytes(*factors), err);
    qdp_source_destroy(source);
    return status;
}

static void test_factors_multiply_out_to_the_state(void **state) {
    (void)state;
    enum { QUBITS = 5 };
    uint64_t seed = 1;
    int products = 0;
    for (const recipe *r = recipes; r < recipes + recipe_count; r++) {
        qdp_error err;
        qdp_encode_options opt = options_for(r, QUBITS, QDP_COMPLEX128);
        matrix input = random_features(r, QUBITS, 2, &seed), factors;
        if (try_factors(input, &opt, &factors, &err) == QDP_ERR_ARGUMENT) continue;
        products++;
        matrix states = zero_matrix(QDP_COMPLEX128, 2, 1 << QUBITS);
        for (int row = 0; row < 2; row++)
            for (int b = 0; b < 1 << QUBITS; b++) {
                double complex *u = matrix_row(factors, row), *psi = matrix_row(states, row);
                psi[b] = 1;
                for (int k = 0; k < QUBITS; k++) psi[b] *= u[2 * k + (b >> k & 1)];
            }
        check_rows(&opt, input, states);
    }
    assert_int_equal(products, 9);
}

static void test_fidelity_of_many_qubits_has_its_closed_form(void **state) {
    (void)state;
    enum { QUBITS = 300, X_ROWS = 66, Y_ROWS = 37 };
    uint64_t seed = 2;
    qdp_error err;
    const recipe r = {"phase", {{"scale", "0.1"}}};
    qdp_encode_options opt = options_for(&r, QUBITS, QDP_COMPLEX64);
    matrix x = uniform_matrix(QDP_FLOAT64, X_ROWS, QUBITS, &seed),
           y = uniform_matrix(QDP_FLOAT64, Y_ROWS, QUBITS, &seed);
    matrix u, v, fidelity = zero_matrix(QDP_FLOAT64, X_ROWS, Y_ROWS);
    assert_ok(try_factors(x, &opt, &u, &err));
    assert_ok(try_factors(y, &opt, &v, &err));
    assert_ok(
        qdp_factors_fidelity(test_engine(), u.data, X_ROWS, v.data, Y_ROWS, QUBITS, fidelity.data, &err));
    for (int i = 0; i < X_ROWS; i++)
        for (int j = 0; j < Y_ROWS; j++) {
            const double *a = matrix_row(x, i), *b = matrix_row(y, j);
            double overlap = 1;
            for (int k = 0; k < QUBITS; k++) overlap *= cos(0.1 * (a[k] - b[k]) / 2);
            assert_true(fabs(((double *)matrix_row(fidelity, i))[j] - overlap * overlap) <= 1e-12);
        }
}

static qdp_status try_fidelity(matrix x, const matrix *y, matrix out, int *releases, qdp_error *err) {
    const recipe r = {"angle", {{0}}};
    qdp_encode_options opt = options_for(&r, 0, QDP_COMPLEX64);
    qdp_source *left = source_of_rows(x), *right = y ? source_of_rows(*y) : NULL;
    qdp_array array = {.struct_size = sizeof array,
                       .data = out.data,
                       .dtype = out.dtype,
                       .ndim = 2,
                       .shape = (int64_t[]){out.rows, out.width},
                       .release = count_release};
    array.owner = releases;
    qdp_status status = qdp_encode_fidelity(test_engine(), left, right, &opt, &array, err);
    qdp_source_destroy(left);
    qdp_source_destroy(right);
    return status;
}

static void test_the_fidelity_of_rows_with_themselves_is_symmetric(void **state) {
    (void)state;
    enum { QUBITS = 6, ROWS = 261 };
    uint64_t seed = 3;
    qdp_error err;
    int releases = 0;
    matrix x = uniform_matrix(QDP_FLOAT64, ROWS, QUBITS, &seed), out = zero_matrix(QDP_FLOAT64, ROWS, ROWS);
    assert_ok(try_fidelity(x, NULL, out, &releases, &err));
    assert_int_equal(releases, 1);
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < ROWS; j++) {
            const double *a = matrix_row(x, i), *b = matrix_row(x, j);
            double overlap = 1, found = ((double *)matrix_row(out, i))[j];
            for (int k = 0; k < QUBITS; k++) overlap *= cos(a[k] - b[k]);
            assert_true(fabs(found - overlap * overlap) <= 1e-12);
            assert_true(found == (i == j ? 1 : ((double *)matrix_row(out, j))[i]));
        }
}

static void test_a_refused_fidelity_names_the_cause_and_releases_out(void **state) {
    (void)state;
    qdp_error err;
    int releases = 0;
    matrix x = zero_matrix(QDP_FLOAT64, 2, 3), y = zero_matrix(QDP_FLOAT64, 4, 3);
    matrix out = zero_matrix(QDP_FLOAT32, 2, 4);
    assert_fails(try_fidelity(x, NULL, out, &releases, &err), QDP_ERR_ARGUMENT, "need (2, 2)");
    assert_fails(try_fidelity(x, &out, out, &releases, &err), QDP_ERR_DATA, "3 features, but y has 4");
    assert_fails(try_fidelity(x, &y, zero_matrix(QDP_INT32, 2, 4), &releases, &err), QDP_ERR_ARGUMENT,
                 "need float32 or float64");
    *(double *)matrix_row(y, 3) = NAN;
    assert_fails(try_fidelity(x, &y, out, &releases, &err), QDP_ERR_DATA, "y: rows: row 3");
    assert_int_equal(releases, 4);
}

static void test_the_first_bad_row_is_named(void **state) {
    (void)state;
    qdp_error err;
    const recipe r = {"angle", {{0}}};
    qdp_encode_options opt = options_for(&r, 100, QDP_COMPLEX64);
    matrix input = zero_matrix(QDP_FLOAT64, 300, 100), factors;
    *(double *)matrix_row(input, 290) = NAN;
    ((double *)matrix_row(input, 77))[99] = INFINITY;
    assert_fails(try_factors(input, &opt, &factors, &err), QDP_ERR_DATA, "not finite");
    assert_int_equal(err.row, 77);
}

static void test_progress_can_stop_a_long_computation(void **state) {
    (void)state;
    qdp_error err;
    const recipe r = {"z-feature-map", {{"reps", "1000"}}};
    qdp_encode_options opt = options_for(&r, 100, QDP_COMPLEX64);
    opt.progress = stop_when_polled;
    matrix factors;
    assert_int_equal(try_factors(zero_matrix(QDP_FLOAT32, 10000, 100), &opt, &factors, &err),
                     QDP_ERR_INTERRUPTED);
}

static void test_out_is_refused_and_released(void **state) {
    (void)state;
    qdp_error err;
    int releases = 0;
    const recipe r = {"angle", {{0}}};
    qdp_encode_options opt = options_for(&r, 2, QDP_COMPLEX64);
    opt.out = &(qdp_array){.struct_size = sizeof(qdp_array), .release = count_release, .owner = &releases};
    matrix factors;
    assert_fails(try_factors(zero_matrix(QDP_FLOAT64, 1, 2), &opt, &factors, &err), QDP_ERR_ARGUMENT,
                 "`out`");
    assert_int_equal(releases, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_factors_multiply_out_to_the_state),
        cmocka_unit_test(test_fidelity_of_many_qubits_has_its_closed_form),
        cmocka_unit_test(test_the_fidelity_of_rows_with_themselves_is_symmetric),
        cmocka_unit_test(test_a_refused_fidelity_names_the_cause_and_releases_out),
        cmocka_unit_test(test_the_first_bad_row_is_named),
        cmocka_unit_test(test_progress_can_stop_a_long_computation),
        cmocka_unit_test(test_out_is_refused_and_released),
    };
    return run_on_each_back_end(tests, QDP_COUNTOF(tests));
}
