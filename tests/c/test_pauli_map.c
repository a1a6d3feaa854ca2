/* The circuit of the Pauli feature map: its defaults, and its bad options. Qiskit checks the rest, from
 * Python. */
#include "base/fault.h"
#include "circuit_reference.h"
#include "circuits/pauli_map.h"
#include "reference.h"
#include "support.h"

static void test_default_is_the_zz_map_whichever_allocation_fails(void **state) {
    (void)state;
    static const qdp_option options[] = {{"alpha", "-0.7"}, {"scale", "1.3"}, {"entanglement", "circular"}};
    static const double x[] = {0.4, -1.2, 2.5};
    qdp_encode_options opt = {
        .encoding = "zz-feature-map", .options = options, .option_count = 3, .qubits = 3};
    qdp_circuit *circuit = NULL;
    qdp_error err;
    for (int skip = 0; !circuit; skip++) {
        qdp_fault_arm(QDP_FAULT_ALLOC, skip);
        qdp_status rc = qdp_pauli_map_create(&opt, 3, &circuit, &err);
        assert_int_equal(rc, qdp_fault_armed(QDP_FAULT_ALLOC) ? QDP_OK : QDP_ERR_MEMORY);
    }
    qdp_fault_arm(QDP_FAULT_ALLOC, -1);
    double got[16], want[16];
    reference_circuit_state(circuit, x, NULL, got);
    reference_state(&opt, x, NULL, 3, want);
    assert_true(reference_distance(got, QDP_COMPLEX128, want, 8) < 1e-13);
    qdp_circuit_destroy(circuit);
}

static void test_bad_options(void **state) {
    (void)state;
    static const struct {
        int qubits;
        qdp_option options[2];
        const char *words;
    } cases[] = {
        {0, {{"paulis", "Z,,ZZ"}, {"reps", "1"}}, "expected strings of I, X, Y and Z"},
        {0, {{"entanglement", "0-1,"}, {"reps", "1"}}, "expected full, linear"},
        {0, {{"pattern", "full"}, {"reps", "1"}}, "no option 'pattern'"},
        {0, {{"paulis", "Z"}, {"Paulis", "Z"}}, "given twice"},
        {2, {{"paulis", "XYZ"}, {"reps", "1"}}, "XYZ, which is longer than the 2 qubits"},
        {3, {{"paulis", "XYZ"}, {"entanglement", "pairwise"}}, "1 or 2 qubits, not 3"},
        {3, {{"paulis", "XYZ"}, {"entanglement", "0-1"}}, "no group of 3 qubits"},
        {3, {{"paulis", "XY"}, {"entanglement", "0-3"}}, "names qubit 3"},
        {3, {{"paulis", "XYZ"}, {"entanglement", "0-1-0"}}, "qubit 0 with itself"},
        {35, {{"paulis", "ZZZZZZZZZZZZ"}, {"reps", "1"}}, "more than the limit"},
        {36, {{"paulis", "Z"}, {"reps", "1"}}, "past the limit of 35"},
    };
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++) {
        qdp_encode_options opt = {.options = cases[i].options, .option_count = 2};
        qdp_circuit *circuit;
        qdp_error err;
        assert_fails(qdp_pauli_map_create(&opt, cases[i].qubits, &circuit, &err), QDP_ERR_ARGUMENT,
                     cases[i].words);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_default_is_the_zz_map_whichever_allocation_fails),
        cmocka_unit_test(test_bad_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
