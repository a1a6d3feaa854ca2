/* OpenQASM that is refused: bad text, unsupported instructions, the limits, and a lack of memory. */
#include <stdlib.h>
#include <string.h>

#include "base/fault.h"
#include "circuit_reference.h"
#include "circuits/circuit.h"
#include "circuits/script.h"
#include "support.h"

static void check_refused(const char *text, qdp_status status, const char *words) {
    qdp_circuit *circuit;
    qdp_error err;
    assert_fails(qdp_circuit_from_qasm(text, strlen(text), NULL, 0, &circuit, &err), status, words);
    assert_null(circuit);
}

typedef struct {
    const char *text, *words;
} refusal;

/* Each text stands on line 3. */
static void check_statements(const refusal *cases, size_t count, qdp_status status) {
    for (size_t i = 0; i < count; i++) {
        qdp_script text = {0}, words = {0};
        qdp_script_print(&text, "input float a; /* one\r\ntwo */ qubit[2] q; bit[2] c;\r%s\nx q;",
                         cases[i].text);
        qdp_script_print(&words, "line 3: %s", cases[i].words);
        check_refused(text.bytes, status, words.bytes);
        free(text.bytes);
        free(words.bytes);
    }
}

static void test_unsupported_instructions_are_named(void **state) {
    (void)state;
    static const refusal cases[] = {
        {"measure q -> c;", "'measure' is not supported"},
        {"c[0] = measure q[0];", "'measure'"},
        {"bit d = measure q[0];", "'measure'"},
        {"reset q;", "'reset'"},
        {"if (c == 1) x q;", "'if'"},
        {"for int i in [0:1] { x q[i]; }", "'for'"},
        {"while (true) {}", "'while'"},
        {"delay[10ns] q;", "'delay'"},
        {"def f() {}", "'def'"},
        {"let r = q;", "'let'"},
        {"opaque g v;", "'opaque'"},
        {"output float r;", "'output'"},
        {"gate g v { reset v; }", "'reset'"},
        {"a += 1;", "an assignment"},
        {"include \"mine.inc\";", "'include' of 'mine.inc'"},
        {"input int n;", "the type 'int'"},
        {"input complex[float] z;", "the type 'complex'"},
        {"rx(floor(a)) q;", "the function 'floor'"},
        {"rx(float(1)) q;", "the function 'float'"},
        {"rx(a ^ 2) q;", "'^'"},
        {"x q[0:1];", "a range"},
        {"pow(0.5) @ h q;", "'pow'"},
        {"pow(0.5) @ rx(a) q;", "'pow'"},
        {"pow(0.5) @ rx(2 * pi) q;", "'pow'"},
        {"pow(0.5) @ p(-pi) q;", "'pow'"},
        {"pragma qdp 2 big", "the qdp pragma has version '2'"},
    };
    check_statements(cases, QDP_COUNTOF(cases), QDP_ERR_UNSUPPORTED);
    check_refused("OPENQASM 4.0;", QDP_ERR_UNSUPPORTED, "OpenQASM 4.0 is not supported");
}

static void test_bad_text_is_explained(void **state) {
    (void)state;
    static const refusal cases[] = {
        {"h q", "expected ';', but found 'x'"},
        {"hadamard q;", "unknown gate 'hadamard'"},
        {"\x1B[2J q;", "expected a gate, but found '\\x1b'"},
        {"rx q;", "the gate 'rx' takes 1 angle, not 0"},
        {"ctrl @ x q[0];", "the gate 'x' takes 2 qubits, not 1"},
        {"cx q[1], q[-1];", "the gate 'cx' is given the same qubit twice"},
        {"qubit[3] r; cx q, r;", "the gate 'cx' is given registers of 2 and 3 qubits"},
        {"x q[2];", "an index is 2; expected 0 to 1"},
        {"x q[a];", "an index must be a constant integer"},
        {"x c;", "'c' is not a qubit"},
        {"x $0;", "the physical qubit '$0' cannot"},
        {"rx(theta) q;", "'theta' is not declared"},
        {"rx(q) q;", "'q' is not a number"},
        {"float v = v;", "'v' is not a number"},
        {"rx(1 / 2) q;", "an integer is divided by an integer"},
        {"rx(log(0)) q;", "a constant is not finite"},
        {"rx(1e999) q;", "a constant is not finite"},
        {"input array[float, 2, 2] w; rx(w[0]) q;", "expected an index"},
        {"input float a;", "'a' is already defined"},
        {"gate g v, v {}", "'v' is already defined"},
        {"gate g v { g v; }", "the gate 'g' is recursive"},
        {"gate g v { f v; } gate f v { g v; }",
         "unknown gate 'f'; a definition may apply only earlier gates"},
        {"gate g v { rx(a) v; }", "a definition cannot see 'a'"},
        {"gate g v { x q; }", "'q' is not a qubit of this definition"},
        {"gate g v { gate f w {} }", "'gate' cannot stand in the definition of 'g'"},
        {"const float k = a;", "a const or an integer cannot depend on an input"},
        {"qubit[0] r;", "a size is 0"},
        {"/* x q;", "a comment is never closed"},
        {"pragma qdp 1 middle", "expected 'pragma qdp 1'"},
        {"OPENQASM 3;", "'OPENQASM' must come first"},
    };
    check_statements(cases, QDP_COUNTOF(cases), QDP_ERR_DATA);
    check_refused("", QDP_ERR_DATA, "no qubits");
    check_refused("qubit q; gate g v {", QDP_ERR_DATA, "expected '}', but the text ends");
    check_refused("\xFF\xFEq", QDP_ERR_DATA, "UTF-16");
}

static void test_bad_arguments(void **state) {
    (void)state;
    const char *text = "input float a; input float b; const float k = 1; qubit q;";
    size_t length = strlen(text);
    qdp_circuit *circuit;
    qdp_error err;
    assert_fails(qdp_circuit_from_qasm(text, length, (const char *[]){"k"}, 1, &circuit, &err),
                 QDP_ERR_ARGUMENT, "the weight 'k' is not an input of the circuit, which has a, b");
    assert_fails(qdp_circuit_from_qasm(text, length, (const char *[]){"b", "b"}, 2, &circuit, &err),
                 QDP_ERR_ARGUMENT, "the weight 'b' is named twice");
    assert_fails(qdp_circuit_from_qasm(text, length, NULL, 1, &circuit, &err), QDP_ERR_ARGUMENT,
                 "weights is NULL");
    assert_fails(qdp_circuit_from_qasm(NULL, 0, NULL, 0, &circuit, &err), QDP_ERR_ARGUMENT, "text is NULL");
    assert_fails(qdp_circuit_from_qasm(text, length + 1, NULL, 0, &circuit, &err), QDP_ERR_DATA,
                 "found '\\x00'");
    assert_int_equal(qdp_circuit_from_qasm(text, 9, NULL, 0, &circuit, NULL), QDP_ERR_DATA);
}

/* The text is `first`, `repeated` so many times, and `last`. */
static void check_repeated(const char *first, const char *repeated, int times, const char *last,
                           const char *words) {
    qdp_script text = {0};
    qdp_script_put(&text, first);
    for (int i = 0; i < times; i++) qdp_script_put(&text, repeated);
    qdp_script_put(&text, last);
    check_refused(text.bytes, QDP_ERR_DATA, words);
    free(text.bytes);
}

static void test_limits(void **state) {
    (void)state;
    qdp_circuit_destroy(parse_circuit("qubit[34] q; qubit r; cx r, q;"));
    check_refused("qubit[35] q; qubit r;", QDP_ERR_DATA, "36 qubits, past the limit of 35");
    check_refused("x $35;", QDP_ERR_DATA, "past the limit of 35 qubits");
    check_refused("ctrl(35) @ ctrl @ x $0;", QDP_ERR_DATA, "limit of 35 controls");
    check_refused("input array[float, 65536, 65536] w;", QDP_ERR_DATA, "limit of 4194304 values");
    check_refused("pow(1e300) @ h $0;", QDP_ERR_DATA,
                  "line 1: the circuit expands past the limit of 1048576 gates");
    check_repeated("rx(", "(", 100000, "", "nested past the limit of 200");
    check_repeated("rx(", "-", 100000, "", "nested past the limit of 200");
    check_repeated("rx(", "2**", 100000, "", "nested past the limit of 200");
    check_repeated("", "inv @ ", 65, "x $0;", "limit of 64 modifiers");
    check_repeated("qubit ", "q", 256, ";", "longer than the limit of 255 bytes");
    qdp_circuit *circuit;
    qdp_error err;
    assert_fails(qdp_circuit_from_qasm("", QDP_CIRCUIT_MAX_BYTES + 1, NULL, 0, &circuit, &err), QDP_ERR_DATA,
                 "64 MiB");
}

static char *nest_definitions(int depth, int applications) {
    qdp_script text = {0};
    qdp_script_put(&text, "gate g0 v { x v; }\n");
    for (int i = 1; i <= depth; i++) {
        qdp_script_print(&text, "gate g%d v {", i);
        for (int j = 0; j < applications; j++) qdp_script_print(&text, " g%d v;", i - 1);
        qdp_script_put(&text, " }\n");
    }
    qdp_script_print(&text, "g%d $0;", depth);
    return text.bytes;
}

static void test_definitions_may_be_deep_but_not_explode(void **state) {
    (void)state;
    char *deep = nest_definitions(20000, 1), *doubling = nest_definitions(60, 2);
    qdp_circuit *circuit = parse_circuit(deep);
    assert_int_equal(circuit->gate_count, 1);
    check_refused(doubling, QDP_ERR_DATA, "line 22: the circuit expands past the limit");
    qdp_circuit_destroy(circuit);
    free(deep);
    free(doubling);
}

static void test_each_allocation_may_fail(void **state) {
    (void)state;
    const char *text =
        "pragma qdp 1 big weights w\ninput float x; input array[float, 2] w; qubit[2] q; float y = x * x;"
        "gate g(a) b, c { rxx(a / 3) b, c; inv @ U(a, 1, 2) b; } negctrl @ sx q[0], q[1];"
        "pow(2) @ g(y + w[1]) q[1], q[0];";
    qdp_circuit *want = parse_circuit(text), *circuit = NULL;
    qdp_error err;
    for (int skip = 0; !circuit; skip++) {
        qdp_fault_arm(QDP_FAULT_ALLOC, skip);
        qdp_status rc = qdp_circuit_from_qasm(text, strlen(text), NULL, 0, &circuit, &err);
        assert_int_equal(rc, qdp_fault_armed(QDP_FAULT_ALLOC) ? QDP_OK : QDP_ERR_MEMORY);
    }
    qdp_fault_arm(QDP_FAULT_ALLOC, -1);
    assert_string_equal(circuit->qasm, want->qasm);
    qdp_circuit_destroy(circuit);
    qdp_circuit_destroy(want);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_unsupported_instructions_are_named),
        cmocka_unit_test(test_bad_text_is_explained),
        cmocka_unit_test(test_bad_arguments),
        cmocka_unit_test(test_limits),
        cmocka_unit_test(test_definitions_may_be_deep_but_not_explode),
        cmocka_unit_test(test_each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
