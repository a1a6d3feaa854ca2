/* What OpenQASM means: its gates, modifiers, expressions and inputs, and the circuit's own text. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "circuit_reference.h"
#include "circuits/circuit.h"
#include "support.h"

static const double features[] = {0.3, -1.1, 2.2, 0.7}, weights[] = {1.9, -0.4, 0.8};

static double distance(const qdp_circuit *a, const qdp_circuit *b) {
    enum { QUBITS = 5, VALUES = 2 << QUBITS };
    double first[VALUES], second[VALUES], sum = 0;
    uint64_t seed = 1;
    for (int i = 0; i < VALUES; i++) first[i] = second[i] = random_between(&seed, -1, 1);
    reference_circuit_apply(a, features, weights, QUBITS, first);
    reference_circuit_apply(b, features, weights, QUBITS, second);
    for (int i = 0; i < VALUES; i++) sum += fabs(first[i] - second[i]);
    return sum;
}

static void check_own_text(const qdp_circuit *circuit) {
    qdp_circuit *again = parse_circuit(circuit->qasm);
    assert_string_equal(again->qasm, circuit->qasm);
    assert_int_equal(again->is_big_endian, circuit->is_big_endian);
    assert_int_equal(again->weights, circuit->weights);
    assert_true(distance(circuit, again) == 0);
    qdp_circuit_destroy(again);
}

static qdp_circuit *parse_body(const char *body) {
    char text[1024];
    (void)snprintf(text, sizeof text, "input float a; input float b; qubit[4] q; %s", body);
    return parse_circuit(text);
}

static void test_equal_circuits(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"h q;", "h q[0]; h q[1]; h q[2]; h q[-1];"},
        {"qubit r; cx r, q;", "qubit[1] r; cx r[0], q[0]; cx r[0], q[1]; cx r[0], q[2]; cx r[0], q[3];"},
        {"h q[0];", "U(pi/2, 0, π) q[0];"},
        {"pow(0.5) @ z q[0];", "s q[0];"},
        {"pow(0.5) @ s q[0];", "t q[0];"},
        {"pow(0.5) @ inv @ z q[0];", "s q[0];"},
        {"inv @ pow(0.5) @ z q[0];", "sdg q[0];"},
        {"pow(0.5) @ p(pi) q[0];", "s q[0];"},
        {"pow(b) @ rx(-6) q[0];", "rx(-6 * b) q[0];"},
        {"pow(a) @ cz q[0], q[1];", "cp(pi * a) q[0], q[1];"},
        {"pow(-2) @ U(a, b, 1) q[0];", "U(-a, -1, -b) q[0]; U(-a, -1, -b) q[0];"},
        {"pow(3) @ rx(a) q[0]; pow(0) @ h q[1]; pow(1e15) @ x q[2];", "rx(3 * a) q[0];"},
        {"negctrl @ ctrl @ y q[0], q[1], q[2];", "x q[0]; ctrl(2) @ y q[0], q[1], q[2]; x q[0];"},
        {"ctrl @ gphase(a) q[1];", "p(a) q[1];"},
        {"gate g(t) u, v { gphase(t); cx u, v; } ctrl @ g(a) q[0], q[2], q[1];",
         "p(a) q[0]; ccx q[0], q[2], q[1];"},
        {"gate g(b, a) q, { barrier q; rx(a - b) q; } g(a, b,) q[1],;", "rx(b - a) q[1];"},
        {"gate h v { x v; } h q[0]; ch q[1], q[2];", "x q[0]; ctrl @ U(pi/2, 0, pi) q[1], q[2];"},
        {"const int n = 3; const float[64] c = tau / n; float d = c * a; rx(d) q[n - 1];",
         "rx(2 * pi / 3 * a) q[2];"},
        {"rx(-2 ** 2 + 2 ** 3 ** 2 / 512 - - +a) q[0];", "rx(a - 3) q[0];"},
        {"rx(1_0.e-1 + .5 + 2 ** -1 + log(euler)) q[0];", "rx(3) q[0];"},
        {"rx(abs(b) + pow(a, 2) * asin(a)) q[0];", "rx(-b + a * a * arcsin(a)) q[0];"},
        {"bit[2] c; barrier; barrier q, q[0];; /* h q; */ // h q;\n@note x\n#pragma other\nx q[0];",
         "x q[0];"},
    };
    for (size_t i = 0; i < QDP_COUNTOF(pairs); i++) {
        qdp_circuit *first = parse_body(pairs[i][0]), *second = parse_body(pairs[i][1]);
        if (!(distance(first, second) < 1e-12)) fail_msg("%s is not %s", pairs[i][0], pairs[i][1]);
        check_own_text(first);
        qdp_circuit_destroy(first);
        qdp_circuit_destroy(second);
    }
}

/* A phase of 2 pi keeps the same gates apart. */
static void test_folding_keeps_the_unitary(void **state) {
    (void)state;
    static const char *const sides[][2] = {{"h q[0];", "h q[0];"},
                                           {"cx q[0], q[1];", "cx q[0], q[1];"},
                                           {"cx q[1], q[0];", "cx q[1], q[0];"},
                                           {"rx(pi/2) q[1];", "rx(-pi/2) q[1];"},
                                           {"rx(-pi/2) q[0];", "rx(pi/2) q[0];"}};
    static const char *const middles[] = {"rx(a) q[0];",
                                          "ry(a) q[0];",
                                          "rz(a) q[1];",
                                          "ry(a) q[1];",
                                          "rxx(a) q[0], q[1];",
                                          "ryy(a) q[0], q[1];",
                                          "rzz(a) q[0], q[1];",
                                          "rzx(a) q[0], q[1];",
                                          "rzx(a) q[1], q[0];",
                                          "crx(a) q[2], q[0];",
                                          "rx(pi/2) q[0]; rzx(a) q[0], q[1]; rx(-pi/2) q[0];",
                                          "rx(pi/2) q[1]; rzx(a) q[1], q[0]; rx(-pi/2) q[1];",
                                          "rx(pi/2) q[0]; rzz(a) q[0], q[1]; rx(-pi/2) q[0];",
                                          "rx(pi/2) q[1]; rzz(a) q[0], q[1]; rx(-pi/2) q[1];"};
    for (size_t i = 0; i < QDP_COUNTOF(sides); i++) {
        for (size_t j = 0; j < QDP_COUNTOF(middles); j++) {
            char text[256];
            (void)snprintf(text, sizeof text, "%s %s %s", sides[i][0], middles[j], sides[i][1]);
            qdp_circuit *folded = parse_body(text);
            (void)snprintf(text, sizeof text, "%s gphase(tau); %s %s", sides[i][0], middles[j], sides[i][1]);
            qdp_circuit *apart = parse_body(text);
            assert_int_equal(folded->gate_count, 1);
            assert_true(apart->gate_count >= 4);
            if (!(distance(folded, apart) < 1e-12)) fail_msg("%s", text);
            qdp_circuit_destroy(folded);
            qdp_circuit_destroy(apart);
        }
    }
}

static void test_nodes_are_shared_and_folded(void **state) {
    (void)state;
    qdp_circuit *circuit = parse_body("rx(sin(a * b) * (1 + 2)) q[0];\nry(3 * sin(b * a + 0)) q;\nrz(0) q;");
    assert_int_equal(circuit->node_count, 6);
    assert_int_equal(circuit->gate_count, 5);
    assert_int_equal(circuit->gates[0].angle, circuit->gates[4].angle);
    qdp_circuit_origin origin = circuit->origins[circuit->gates[4].origin];
    assert_string_equal(origin.name, "ry");
    assert_int_equal(origin.line, 2);
    qdp_circuit_info info = {.struct_size = sizeof info};
    qdp_circuit_describe(circuit, &info);
    assert_int_equal(info.gates, 9);
    assert_int_equal(info.qubits, 4);
    assert_int_equal(info.features, 2);
    qdp_circuit_destroy(circuit);
}

static void test_weights_and_features_keep_their_order(void **state) {
    (void)state;
    const char *text =
        "input float t; input array[angle[32], 2, 1] x; input float y; input array[float, 2] w;"
        "rx(t) $0; ry(x[1][0]) $1; rz(x[0, 0] * y) $0; rx(w[-1] - w[0]) $1;";
    qdp_circuit *circuit;
    qdp_error err;
    assert_ok(qdp_circuit_from_qasm(text, strlen(text), (const char *[]){"w", "t"}, 2, &circuit, &err));
    qdp_circuit *bound = parse_circuit("rx(0.8) $0; ry(-1.1) $1; rz(0.3 * 2.2) $0; rx(-0.4 - 1.9) $1;");
    assert_int_equal(circuit->features, 3);
    assert_int_equal(circuit->weights, 3);
    assert_true(distance(circuit, bound) < 1e-12);
    assert_non_null(strstr(circuit->qasm, "\npragma qdp 1 little weights w t_\n"));
    check_own_text(circuit);
    qdp_circuit_destroy(circuit);
    qdp_circuit_destroy(bound);
}

static void test_version_2_becomes_version_3(void **state) {
    (void)state;
    qdp_circuit *circuit =
        parse_circuit("\xEF\xBB\xBFOPENQASM 2.0;\r\ninclude \"qelib1.inc\";\r\nqreg input[2]; creg c[2];\r\n"
                      "gate phase(angle) a,b { barrier a; cu1(angle^2+ln(2)) a,b; }\r\n"
                      "phase(1/2) input[0],input[1];");
    assert_string_equal(circuit->qasm,
                        "OPENQASM 3.0;\ninclude \"stdgates.inc\";\n"
                        "gate cu1(lam) a, b {\n  cp(lam) a, b;\n}\nqreg input_[2];\ncreg c[2];\n"
                        "gate phase_(angle_) a, b {\n  cu1(angle_**2 + log(2)) a, b;\n}\n"
                        "phase_(1*1.0/2) input_[0], input_[1];\n");
    assert_int_equal(circuit->origins[0].line, 5);
    check_own_text(circuit);
    qdp_circuit_destroy(circuit);
}

static void test_random_circuits_survive_their_own_text(void **state) {
    (void)state;
    uint64_t seed = 7;
    for (int i = 0; i < 40; i++) {
        circuit_shape shape = {
            .qubits = 1 + i % 5, .gates = 60, .features = i % 4, .weights = i % 3, .is_big_endian = i % 2};
        qdp_circuit *circuit = random_circuit(&seed, shape);
        assert_int_equal(circuit->features, shape.features);
        assert_int_equal(circuit->weights, shape.weights);
        assert_int_equal(circuit->is_big_endian, shape.is_big_endian);
        check_own_text(circuit);
        qdp_circuit_destroy(circuit);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_equal_circuits),
        cmocka_unit_test(test_folding_keeps_the_unitary),
        cmocka_unit_test(test_nodes_are_shared_and_folded),
        cmocka_unit_test(test_weights_and_features_keep_their_order),
        cmocka_unit_test(test_version_2_becomes_version_3),
        cmocka_unit_test(test_random_circuits_survive_their_own_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
