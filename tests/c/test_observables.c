/* The text of observables, and lists of qubits. */
#include "base/fault.h"
#include "circuits/readout.h"
#include "support.h"

static const char *const sums[] = {"0.5 Z0 Z100 - X1", " -2e-1*Z(100) @ z0+ - 3 ", "x1I7 + I + 0X1"};

static void test_equal_strings_are_shared(void **state) {
    (void)state;
    static const qdp_pauli_term terms[] = {{0.5, 0}, {-1, 1}, {-0.2, 0}, {-3, 2}, {1, 1}, {1, 2}, {0, 1}};
    static const qdp_pauli_factor factors[] = {{0, QDP_PAULI_Z}, {100, QDP_PAULI_Z}, {1, QDP_PAULI_X}};
    static const qdp_pauli_string strings[] = {{0, 2}, {2, 1}, {3, 0}};
    static const int32_t first_terms[] = {0, 2, 4, 7};
    qdp_readout *readout;
    qdp_error err;
    assert_ok(qdp_readout_from_observables(sums, QDP_COUNTOF(sums), &readout, &err));
    assert_int_equal(readout->string_count, QDP_COUNTOF(strings));
    assert_memory_equal(readout->strings, strings, sizeof strings);
    assert_memory_equal(readout->factors, factors, sizeof factors);
    assert_memory_equal(readout->first_terms, first_terms, sizeof first_terms);
    for (size_t i = 0; i < QDP_COUNTOF(terms); i++) {
        assert_true(readout->terms[i].coefficient == terms[i].coefficient);
        assert_int_equal(readout->terms[i].string, terms[i].string);
    }
    assert_ok(qdp_readout_check(readout, 101, &err));
    assert_fails(qdp_readout_check(readout, 100, &err), QDP_ERR_ARGUMENT,
                 "observable 0 has Z100, on qubit 100, but the qubits are 0 to 99");
    qdp_readout_destroy(readout);
}

static void test_bad_observables(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "observable 1, '': expected a Pauli"},
        {"Z0 +", "at its end"},
        {"ZZI", "the qubit of each Pauli"},
        {"Z0 X0", "names qubit 0 twice"},
        {"Z0 2", "at '2'"},
        {"Z-1", "the qubit of each Pauli"},
        {"H0", "at 'H0'"},
        {"Z(0", "expected ')'"},
        {"2j Z0", "not Hermitian"},
        {"1e999 Z0", "not finite"},
        {". Z0", "expected a number"},
        {"Z12345678901", "a qubit is past"},
        {NULL, "observable 1 is NULL"},
    };
    qdp_readout *readout;
    qdp_error err;
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        assert_fails(qdp_readout_from_observables((const char *[]){"Z0", cases[i][0]}, 2, &readout, &err),
                     QDP_ERR_ARGUMENT, cases[i][1]);
        assert_null(readout);
    }
    assert_fails(qdp_readout_from_observables(sums, 0, &readout, &err), QDP_ERR_ARGUMENT, "no observables");
}

static void test_probabilities(void **state) {
    (void)state;
    qdp_readout *readout;
    qdp_error err;
    assert_fails(qdp_readout_from_probabilities((int[]){1, 0, 1}, 3, &readout, &err), QDP_ERR_ARGUMENT,
                 "qubit 1 twice");
    assert_fails(qdp_readout_from_probabilities((int[]){-1}, 1, &readout, &err), QDP_ERR_ARGUMENT,
                 "qubit -1");
    assert_fails(qdp_readout_from_probabilities((int[]){0}, 0, &readout, &err), QDP_ERR_ARGUMENT,
                 "lists 0 qubits");
    assert_ok(qdp_readout_from_probabilities((int[]){3, 0}, 2, &readout, &err));
    assert_ok(qdp_readout_check(readout, 4, &err));
    assert_fails(qdp_readout_check(readout, 3, &err), QDP_ERR_ARGUMENT,
                 "names qubit 3, but the qubits are 0 to 2");
    qdp_readout_destroy(readout);
}

static void test_each_allocation_may_fail(void **state) {
    (void)state;
    qdp_readout *readout = NULL;
    qdp_error err;
    for (int skip = 0; !readout; skip++) {
        qdp_fault_arm(QDP_FAULT_ALLOC, skip);
        qdp_status rc = qdp_readout_from_observables(sums, QDP_COUNTOF(sums), &readout, &err);
        assert_int_equal(rc, qdp_fault_armed(QDP_FAULT_ALLOC) ? QDP_OK : QDP_ERR_MEMORY);
    }
    qdp_fault_arm(QDP_FAULT_ALLOC, -1);
    qdp_readout_destroy(readout);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_equal_strings_are_shared),
        cmocka_unit_test(test_bad_observables),
        cmocka_unit_test(test_probabilities),
        cmocka_unit_test(test_each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
