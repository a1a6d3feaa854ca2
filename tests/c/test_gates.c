/* Compiled circuits against the reference simulator: states, Pauli read-outs and gradients, on both sides of
 * each kernel's thresholds. Those lie at 4 qubits (padding), 8 and 9 (a warp), and 11 and 12 (a tile). */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "circuit_fixture.h"

enum { FEATURES = 3, WEIGHTS = 5 };

static qdp_encode_options options_of(const char *encoding, int qubits, qdp_dtype dtype) {
    return options_for(&(recipe){.encoding = encoding}, qubits, dtype);
}

/* Small states fill several blocks or vectors, and leave the last one short. */
static int64_t rows_for(int qubits) { return qubits <= 5 ? 300 : qubits <= 8 ? 35 : qubits <= 12 ? 3 : 2; }

/* Strings of any length, each an observable of its own. */
static qdp_readout *random_strings(uint64_t *seed, int qubits) {
    enum { COUNT = 9 };
    char texts[COUNT][256];
    const char *observables[COUNT];
    size_t count = 0;
    for (int i = 0; i < COUNT; i++) {
        int used = 0, sure = (int)random_below(seed, qubits);
        for (int k = 0; k < qubits; k++)
            if (k == sure || random_below(seed, i + 1) == 0)
                used += sprintf(texts[count] + used, "%c%d ", i % 3 ? "XYZ"[random_below(seed, 3)] : 'Z', k);
        bool is_new = true;
        for (size_t j = 0; j < count; j++) is_new &= strcmp(texts[j], texts[count]) != 0;
        observables[count] = texts[count];
        count += is_new;
    }
    qdp_error err;
    qdp_readout *readout;
    assert_ok(qdp_readout_from_observables(observables, count, &readout, &err));
    return readout;
}

static circuit_call random_call(uint64_t *seed, int qubits, int gates, qdp_dtype dtype, bool reads_out) {
    bool is_big_endian = random_below(seed, 2);
    qdp_encode_options opt = options_of(NULL, qubits, dtype);
    opt.circuit = random_circuit(seed, (circuit_shape){qubits, gates, FEATURES, WEIGHTS, is_big_endian});
    if (reads_out) opt.readout = random_strings(seed, qubits);
    return call_with(opt, is_big_endian, rows_for(qubits), FEATURES, seed);
}

static void test_random_circuits_match_the_reference(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int qubits = 1; qubits <= 14; qubits++)
        for (int variant = 0; variant < 4; variant++) {
            circuit_call call =
                random_call(&seed, qubits, 8 + 4 * qubits, precisions[variant % 2], variant / 2);
            check_call(call);
            if (qubits <= 5) call.input.rows = 35;
            if (qubits >= 13) call.input.rows = 1;
            check_gradients(call, &seed);
            end_call(call);
        }
}

static void test_a_circuit_follows_each_kind_of_encoding(void **state) {
    (void)state;
    static const struct {
        const char *encoding;
        bool has_order, is_big_endian;
    } cases[] = {{"amplitude", false, false},
                 {"angle", true, false},
                 {"iqp-embedding", true, true},
                 {"basis", false, false}};
    static const int sizes[] = {2, 3, 7, 13};
    uint64_t seed = 2;
    for (size_t i = 0; i < QDP_COUNTOF(cases); i++)
        for (size_t size = 0; size < QDP_COUNTOF(sizes); size++) {
            int qubits = sizes[size], turn = (int)(i + size);
            bool is_index = strcmp(cases[i].encoding, "basis") == 0, circuit_is_big = random_below(&seed, 2);
            int width = is_index ? 1 : qubits;
            qdp_encode_options opt = options_of(cases[i].encoding, qubits, precisions[turn % 2]);
            opt.then = random_circuit(&seed, (circuit_shape){qubits, 40, is_index || size % 2 ? 0 : width,
                                                             WEIGHTS, circuit_is_big});
            if (turn / 2 % 2) opt.readout = random_strings(&seed, qubits);
            circuit_call call = call_with(opt, cases[i].has_order ? cases[i].is_big_endian : circuit_is_big,
                                          qubits > 8 ? 1 : 19, width, &seed);
            for (int64_t row = 0; is_index && row < call.input.rows; row++)
                *(double *)matrix_row(call.input, row) = (double)random_below(&seed, 1 << qubits);
            check_call(call);
            check_gradients(call, &seed);
            end_call(call);
        }
}

static void test_one_circuit_follows_another_in_the_order_asked_for(void **state) {
    (void)state;
    uint64_t seed = 3;
    qdp_encode_options opt = options_for(&(recipe){NULL, {{"bit_order", "big"}}}, 5, QDP_COMPLEX128);
    opt.circuit = random_circuit(&seed, (circuit_shape){5, 20, FEATURES, 2, false});
    opt.then = random_circuit(&seed, (circuit_shape){5, 20, FEATURES, 4, false});
    circuit_call call = call_with(opt, true, 5, FEATURES, &seed);
    check_call(call);
    check_gradients(call, &seed);
    end_call(call);
}

static void test_strings_are_read_from_states_without_gates(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (int qubits = 2; qubits <= 14; qubits += 4) {
        qdp_encode_options opt = options_of("amplitude", qubits, precisions[qubits / 4 % 2]);
        opt.readout = random_strings(&seed, qubits);
        circuit_call call = call_with(opt, false, 2, 1 << qubits, &seed);
        check_call(call);
        check_gradients(call, &seed);
        end_call(call);
    }
}

static void test_an_empty_circuit_changes_nothing(void **state) {
    (void)state;
    uint64_t seed = 6;
    for (int reads_out = 0; reads_out < 2; reads_out++) {
        qdp_encode_options opt = options_of("amplitude", 3, precisions[reads_out]);
        opt.then = parse_circuit("OPENQASM 3.0; qubit[3] q;");
        if (reads_out) opt.readout = random_strings(&seed, 3);
        circuit_call call = call_with(opt, false, 5, 8, &seed);
        check_call(call);
        check_gradients(call, &seed);
        end_call(call);
    }
}

/* Many passes, more gradients than one pass has tallies for, and more phases than a round takes. */
static void test_a_thousand_gates_keep_the_bound(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (int variant = 0; variant < 2; variant++) {
        circuit_call call = random_call(&seed, variant ? 13 : 6, 1000, precisions[variant], variant);
        call.input.rows = 1;
        check_call(call);
        if (variant == 0) check_gradients(call, &seed);
        end_call(call);
    }
}

/* The usual layers, in which rotors are about one axis and rotations about Z join the phases, and X, Y and Z
 * of single qubits, which a GPU reads together. */
static void test_layers_of_one_axis_are_read_qubit_by_qubit(void **state) {
    (void)state;
    static const int sizes[] = {2, 5, 7, 10, 13};
    static const char *const singles[] = {"X0", "Z0", "Y1", "Z1 Z0", "X1", "Z1"};
    uint64_t seed = 10;
    qdp_error err;
    for (size_t i = 0; i < 2 * QDP_COUNTOF(sizes); i++) {
        int qubits = sizes[i / 2];
        char text[4096];
        int used = sprintf(
            text, "OPENQASM 3.0; include \"stdgates.inc\"; input float x; input float w; qubit[%d] q;",
            qubits);
        for (int layer = 0; layer < 3; layer++) {
            used += sprintf(text + used, "r%c(x + %d) q; rz(w) q; rx(w) q[0]; t q[1];", layer % 2 ? 'x' : 'y',
                            layer);
            for (int k = 0; k < qubits; k++)
                used += sprintf(text + used, "cz q[%d], q[%d]; ", k, (k + 1) % qubits);
        }
        qdp_encode_options opt = options_of(NULL, qubits, precisions[i / 2 % 2]);
        assert_ok(qdp_circuit_from_qasm(text, (size_t)used, (const char *[]){"w"}, 1, &opt.circuit, &err));
        if (i % 2) assert_ok(qdp_readout_from_observables(singles, QDP_COUNTOF(singles), &opt.readout, &err));
        circuit_call call = call_with(opt, false, qubits > 8 ? 1 : 19, 1, &seed);
        check_call(call);
        check_gradients(call, &seed);
        end_call(call);
    }
}

static void test_a_row_does_not_depend_on_its_neighbours_or_the_threads(void **state) {
    (void)state;
    uint64_t seed = 6;
    qdp_error err;
    qdp_engine *other = other_engine(3, 0);
    for (int qubits = 3; qubits <= 13; qubits += 5) {
        circuit_call call = random_call(&seed, qubits, 40, QDP_COMPLEX64, true), last = call;
        matrix cotangent = random_cotangent(call, &seed), all = run_call(call);
        last.input = (matrix){QDP_FLOAT64, 1, FEATURES, matrix_row(call.input, call.input.rows - 1)};
        check_same_bits(try_call(other, last, &err),
                        (matrix){all.dtype, 1, all.width, matrix_row(all, all.rows - 1)});
        check_same_bits(try_gradients(other, call, cotangent, false, 1, &err).by_weights,
                        try_gradients(test_engine(), call, cotangent, false, 1, &err).by_weights);
        assert_ok(err.status);
        end_call(call);
    }
    qdp_engine_destroy(other);
}

static circuit_call call_of(const char *gates, size_t weights, int64_t rows, uint64_t *seed) {
    char text[512];
    qdp_error err;
    (void)snprintf(text, sizeof text,
                   "OPENQASM 3.0;\ninclude \"stdgates.inc\";\ninput float x;\n%squbit[2] q;\n%s",
                   weights ? "input float w;\n" : "\n", gates);
    qdp_encode_options opt = options_of(NULL, 2, QDP_COMPLEX128);
    assert_ok(qdp_circuit_from_qasm(text, strlen(text), (const char *[]){"w"}, weights, &opt.circuit, &err));
    return call_with(opt, false, rows, 1, seed);
}

static void test_a_repeated_gate_does_not_repeat_its_rounding(void **state) {
    (void)state;
    static const char *const pairs[] = {"ry(t) a; cx a, b;", "rxx(t) a, b; rzx(t) a, b;",
                                        "ch a, b; ch b, a;"};
    uint64_t seed = 11;
    for (size_t i = 0; i < QDP_COUNTOF(pairs); i++) {
        char text[256];
        (void)snprintf(text, sizeof text, "gate pair(t) a, b { %s }\nry(x) q; pow(500) @ pair(x) q[0], q[1];",
                       pairs[i]);
        circuit_call call = call_of(text, 0, 32, &seed);
        call.opt.dtype = QDP_COMPLEX64;
        check_call(call);
        end_call(call);
    }
}

static void test_an_angle_that_is_not_finite_names_its_row_and_gate(void **state) {
    (void)state;
    static const struct {
        const char *gates, *words;
    } cases[] = {{"h q[0];\nry(sqrt(x)) q[1];", "(ry, on line 7"},
                 {"h q[0];\nh q[1];\ncp(log(x)) q[0], q[1];", "(cp, on line 8"},
                 {"crx(1 / (x + 1)) q[0], q[1];", "(crx, on line 6"},
                 {"gphase(sqrt(x));", "(gphase, on line 6"}};
    uint64_t seed = 7;
    qdp_error err;
    for (size_t i = 0; i < 2 * QDP_COUNTOF(cases); i++) {
        circuit_call call = call_of(cases[i / 2].gates, 0, 4, &seed);
        memcpy(call.input.data, (double[]){0.5, 2, -1, 1}, matrix_bytes(call.input));
        if (i % 2) call.opt.readout = random_strings(&seed, 2);
        matrix result = try_call(test_engine(), call, &err);
        assert_fails(err.status, QDP_ERR_DATA, cases[i / 2].words);
        assert_int_equal(err.row, 2);
        matrix gradient =
            try_gradients(test_engine(), call, random_cotangent(call, &seed), true, 0, &err).by_input;
        assert_fails(err.status, QDP_ERR_DATA, cases[i / 2].words);
        for (int64_t row = 0; row < 4; row++) {
            assert_int_equal(isnan(*(double *)matrix_row(result, row)) != 0, row == 2);
            assert_int_equal(row_is_nan(gradient, row), row == 2);
        }
        end_call(call);
    }
}

static void test_a_huge_angle_is_still_exact(void **state) {
    (void)state;
    uint64_t seed = 8;
    circuit_call call = call_of("h q[0];\nh q[1];\ncp(x) q[0], q[1];\nry(x) q[0];", 0, 4, &seed);
    memcpy(call.input.data, (double[]){1e6, -3e11, 1e17, 1e300}, matrix_bytes(call.input));
    check_call(call);
    end_call(call);
}

static void test_wrong_counts_are_refused_with_the_right_ones(void **state) {
    (void)state;
    uint64_t seed = 9;
    qdp_error err;
    qdp_states *states;
    int releases = 0;
    circuit_call call = call_of("rx(x * w) q[0];", 1, 2, &seed);
    qdp_source *fitting = source_of_rows(call.input), *wide = source_of_rows(zero_matrix(QDP_FLOAT64, 2, 3));
    qdp_array one = device_matrix(call.weights), two = device_matrix(zero_matrix(QDP_FLOAT32, 1, 2));
    one.release = two.release = count_release;
    one.owner = two.owner = &releases;
    qdp_encode_options opt = call.opt;
    assert_fails(qdp_encode(test_engine(), fitting, &opt, &states, &err), QDP_ERR_ARGUMENT,
                 "expects 1 weight, but 0");
    opt.weights = &two;
    assert_fails(qdp_encode(test_engine(), fitting, &opt, &states, &err), QDP_ERR_ARGUMENT,
                 "expects 1 weight, but 2");
    opt.weights = &one;
    assert_fails(qdp_encode(test_engine(), wide, &opt, &states, &err), QDP_ERR_DATA,
                 "expects 1 feature, but rows have 3");
    assert_fails(qdp_encode(NULL, fitting, &opt, &states, &err), QDP_ERR_ARGUMENT, "engine");
    opt.qubits = 3;
    assert_fails(qdp_encode(test_engine(), fitting, &opt, &states, &err), QDP_ERR_ARGUMENT,
                 "the circuit has 2");
    opt.circuit = NULL;
    assert_fails(qdp_encode(test_engine(), wide, &opt, &states, &err), QDP_ERR_ARGUMENT, "no circuit");
    assert_int_equal(releases, 5);
    qdp_source_destroy(fitting);
    qdp_source_destroy(wide);
    end_call(call);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_circuits_match_the_reference),
        cmocka_unit_test(test_a_circuit_follows_each_kind_of_encoding),
        cmocka_unit_test(test_one_circuit_follows_another_in_the_order_asked_for),
        cmocka_unit_test(test_strings_are_read_from_states_without_gates),
        cmocka_unit_test(test_an_empty_circuit_changes_nothing),
        cmocka_unit_test(test_a_thousand_gates_keep_the_bound),
        cmocka_unit_test(test_layers_of_one_axis_are_read_qubit_by_qubit),
        cmocka_unit_test(test_a_row_does_not_depend_on_its_neighbours_or_the_threads),
        cmocka_unit_test(test_a_repeated_gate_does_not_repeat_its_rounding),
        cmocka_unit_test(test_an_angle_that_is_not_finite_names_its_row_and_gate),
        cmocka_unit_test(test_a_huge_angle_is_still_exact),
        cmocka_unit_test(test_wrong_counts_are_refused_with_the_right_ones),
    };
    return run_on_each_back_end(tests, QDP_COUNTOF(tests));
}
