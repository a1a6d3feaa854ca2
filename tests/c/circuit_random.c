/* Seeded random circuits and observables, as text. */
#include <stdlib.h>
#include <string.h>

#include "circuit_reference.h"
#include "circuits/script.h"
#include "support.h"

/* Those that are listed twice are drawn twice as often. */
static const struct {
    const char *name;
    int angles, qubits;
} gates[] = {
    {"x", 0, 1},
    {"y", 0, 1},
    {"z", 0, 1},
    {"h", 0, 1},
    {"h", 0, 1},
    {"s", 0, 1},
    {"tdg", 0, 1},
    {"sx", 0, 1},
    {"rx", 1, 1},
    {"rx", 1, 1},
    {"ry", 1, 1},
    {"ry", 1, 1},
    {"rz", 1, 1},
    {"rz", 1, 1},
    {"p", 1, 1},
    {"U", 3, 1},
    {"U", 3, 1},
    {"cx", 0, 2},
    {"cx", 0, 2},
    {"cx", 0, 2},
    {"cy", 0, 2},
    {"cz", 0, 2},
    {"ch", 0, 2},
    {"swap", 0, 2},
    {"cp", 1, 2},
    {"crx", 1, 2},
    {"cry", 1, 2},
    {"crz", 1, 2},
    {"cu", 4, 2},
    {"rxx", 1, 2},
    {"ryy", 1, 2},
    {"rzz", 1, 2},
    {"rzx", 1, 2},
    {"ccx", 0, 3},
    {"cswap", 0, 3},
    {"c3x", 0, 4},
    {"pow(0.3) @ y", 0, 1},
    {"gphase", 1, 0},
};

/* Each @ is an input or a constant. */
static const char *const expressions[] = {"@",
                                          "@",
                                          "@",
                                          "@",
                                          "@",
                                          "@",
                                          "-@",
                                          "2 * @",
                                          "@ + @",
                                          "@ - @ / 3",
                                          "(pi - @) * (pi - @) / 4",
                                          "sin(@) * cos(@)",
                                          "tan(@ / 4)",
                                          "arcsin(@ / 4)",
                                          "arccos(@ / 4)",
                                          "arctan(@)",
                                          "exp(@ / 4)",
                                          "log(5 + @)",
                                          "sqrt(5 + @)",
                                          "abs(@ - 4)",
                                          "(5 + @) ** (@ / 4)",
                                          "@ / (5 + @)",
                                          "@ ** 2 / 4"};

typedef struct {
    uint64_t *seed;
    circuit_shape shape;
    qdp_script text;
    int qubits[64]; /* in a random order */
} writer;

static void write_angle(writer *w) {
    for (const char *c = expressions[random_below(w->seed, QDP_COUNTOF(expressions))]; *c; c++) {
        int64_t kind = *c == '@' ? random_below(w->seed, 5) : -1;
        if (kind < 0)
            qdp_script_add(&w->text, c, 1);
        else if (kind < 2 && w->shape.features)
            qdp_script_print(&w->text, "f[%d]", (int)random_below(w->seed, w->shape.features));
        else if (kind < 4 && w->shape.weights)
            qdp_script_print(&w->text, "w[%d]", (int)random_below(w->seed, w->shape.weights));
        else
            qdp_script_print(&w->text, "%de-3", (int)random_below(w->seed, 3000));
    }
}

static void shuffle_qubits(writer *w) {
    for (int i = 0; i < w->shape.qubits; i++) {
        int j = (int)random_below(w->seed, i + 1);
        w->qubits[i] = w->qubits[j];
        w->qubits[j] = i;
    }
}

static void write_gate(writer *w) {
    size_t pick;
    do pick = (size_t)random_below(w->seed, QDP_COUNTOF(gates));
    while (gates[pick].qubits > w->shape.qubits);
    int qubits = gates[pick].qubits;
    for (; qubits < w->shape.qubits && random_below(w->seed, 8) == 0; qubits++)
        qdp_script_put(&w->text, random_below(w->seed, 3) ? "ctrl @ " : "negctrl @ ");
    if (random_below(w->seed, 10) == 0) qdp_script_put(&w->text, "inv @ ");
    qdp_script_put(&w->text, gates[pick].name);
    for (int i = 0; i < gates[pick].angles; i++) {
        qdp_script_put(&w->text, i ? ", " : "(");
        write_angle(w);
    }
    if (gates[pick].angles) qdp_script_put(&w->text, ")");
    for (int i = 0; i < qubits; i++) qdp_script_print(&w->text, "%s q[%d]", i ? "," : "", w->qubits[i]);
    qdp_script_put(&w->text, ";\n");
}

static void write_pauli_rotation(writer *w) {
    static const char *const before[] = {"h", "rx(pi/2)", "id"}, *const after[] = {"h", "rx(-pi/2)", "id"};
    int length = 1 + (int)random_below(w->seed, w->shape.qubits), axes[64];
    for (int i = 0; i < length; i++) {
        axes[i] = (int)random_below(w->seed, 3);
        qdp_script_print(&w->text, "%s q[%d]; ", before[axes[i]], w->qubits[i]);
    }
    for (int i = 1; i < length; i++)
        qdp_script_print(&w->text, "cx q[%d], q[%d]; ", w->qubits[i - 1], w->qubits[i]);
    qdp_script_put(&w->text, "rz(");
    write_angle(w);
    qdp_script_print(&w->text, ") q[%d];", w->qubits[length - 1]);
    for (int i = length; --i > 0;)
        qdp_script_print(&w->text, " cx q[%d], q[%d];", w->qubits[i - 1], w->qubits[i]);
    for (int i = length; i-- > 0;) qdp_script_print(&w->text, " %s q[%d];", after[axes[i]], w->qubits[i]);
    qdp_script_put(&w->text, "\n");
}

char *random_qasm(uint64_t *seed, circuit_shape shape) {
    writer w = {.seed = seed, .shape = shape};
    qdp_script_print(&w.text, "OPENQASM 3.0;\npragma qdp 1 %s%s\n", shape.is_big_endian ? "big" : "little",
                     shape.weights ? " weights w" : "");
    if (shape.features) qdp_script_print(&w.text, "input array[float[64], %d] f;\n", shape.features);
    if (shape.weights) qdp_script_print(&w.text, "input array[float[64], %d] w;\n", shape.weights);
    qdp_script_print(&w.text, "qubit[%d] q;\n", shape.qubits);
    /* Without this, most gates would meet a qubit that is still 0. */
    for (int i = 0; i < shape.qubits; i++) qdp_script_print(&w.text, "ry(%de-2) q[%d];\n", 50 + 7 * i, i);
    for (int i = 0; i < shape.gates; i++) {
        shuffle_qubits(&w);
        if (random_below(seed, 12) == 0)
            write_pauli_rotation(&w);
        else
            write_gate(&w);
    }
    assert_false(w.text.has_failed);
    return w.text.bytes;
}

qdp_circuit *parse_circuit(const char *text) {
    qdp_circuit *circuit;
    qdp_error err;
    assert_ok(qdp_circuit_from_qasm(text, strlen(text), NULL, 0, &circuit, &err));
    return circuit;
}

qdp_circuit *random_circuit(uint64_t *seed, circuit_shape shape) {
    char *text = random_qasm(seed, shape);
    qdp_circuit *circuit = parse_circuit(text);
    free(text);
    return circuit;
}

qdp_readout *random_observables(uint64_t *seed, int qubits, int count) {
    char **texts = calloc((size_t)count, sizeof *texts);
    assert_non_null(texts);
    for (int k = 0; k < count; k++) {
        qdp_script text = {0};
        for (int64_t terms = 1 + random_below(seed, 3); terms > 0; terms--) {
            qdp_script_print(&text, " + %de-2", (int)random_below(seed, 200) - 100);
            int64_t length = 1 + random_below(seed, random_below(seed, 2) ? 2 : qubits);
            for (int qubit = 0; qubit < qubits; qubit++)
                if (random_below(seed, qubits) < length)
                    qdp_script_print(&text, " %c%d", "XYZ"[random_below(seed, 3)], qubit);
        }
        texts[k] = text.bytes;
    }
    qdp_readout *readout;
    qdp_error err;
    assert_ok(qdp_readout_from_observables((const char *const *)texts, (size_t)count, &readout, &err));
    for (int k = 0; k < count; k++) free(texts[k]);
    free(texts);
    return readout;
}
