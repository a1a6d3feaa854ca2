/* The gates that need no definition: those of stdgates.inc and qelib1.inc, with Qiskit's matrices. Seven are
 * built here. The others are OpenQASM, which is read when a text first applies them. */
#include "circuits/qasm/parser.h"

typedef struct {
    const char *name;
    const char *text; /* its definition after the name, from standard gates; NULL for one of the seven */
    bool is_extra;    /* OpenQASM 3 lacks it, so the circuit's own text holds the definition */
    qdp_circuit_gate gate;
} entry;

#define EULER "(theta, phi, lam) a { p(lam) a; ry(theta) a; p(phi) a; }"
#define PHASE "(lam) a { ctrl @ gphase(lam) a; }"
#define CONTROLLED_PHASE "(lam) a, b { ctrl(2) @ gphase(lam) a, b; }"
#define ZZ "cx a, b; rz(theta) b; cx a, b;"

/* clang-format off */
static const entry library[] = {
    {.name = "x",      .gate = {.kind = QDP_CIRCUIT_PAULI, .x = 1}},
    {.name = "y",      .gate = {.kind = QDP_CIRCUIT_PAULI, .x = 1, .z = 1}},
    {.name = "z",      .gate = {.kind = QDP_CIRCUIT_PAULI, .z = 1}},
    {.name = "rx",     .gate = {.kind = QDP_CIRCUIT_ROTATION, .x = 1}},
    {.name = "ry",     .gate = {.kind = QDP_CIRCUIT_ROTATION, .x = 1, .z = 1}},
    {.name = "rz",     .gate = {.kind = QDP_CIRCUIT_ROTATION, .z = 1}},
    {.name = "gphase", .gate = {.kind = QDP_CIRCUIT_ROTATION}},

    {.name = "U",      .text = EULER},
    {.name = "u3",     .text = EULER},
    {.name = "u2",     .text = "(phi, lam) a { U(pi/2, phi, lam) a; }"},
    {.name = "u1",     .text = PHASE},
    {.name = "p",      .text = PHASE},
    {.name = "phase",  .text = PHASE},
    {.name = "id",     .text = "a {}"},
    {.name = "h",      .text = "a { z a; ry(pi/2) a; }"},
    {.name = "s",      .text = "a { p(pi/2) a; }"},
    {.name = "sdg",    .text = "a { p(-pi/2) a; }"},
    {.name = "t",      .text = "a { p(pi/4) a; }"},
    {.name = "tdg",    .text = "a { p(-pi/4) a; }"},
    {.name = "sx",     .text = "a { pow(0.5) @ x a; }"},
    {.name = "cx",     .text = "a, b { ctrl @ x a, b; }"},
    {.name = "CX",     .text = "a, b { ctrl @ x a, b; }"},
    {.name = "cy",     .text = "a, b { ctrl @ y a, b; }"},
    {.name = "cz",     .text = "a, b { ctrl @ z a, b; }"},
    {.name = "ch",     .text = "a, b { ctrl @ h a, b; }"},
    {.name = "cp",     .text = CONTROLLED_PHASE},
    {.name = "cphase", .text = CONTROLLED_PHASE},
    {.name = "crx",    .text = "(theta) a, b { ctrl @ rx(theta) a, b; }"},
    {.name = "cry",    .text = "(theta) a, b { ctrl @ ry(theta) a, b; }"},
    {.name = "crz",    .text = "(theta) a, b { ctrl @ rz(theta) a, b; }"},
    {.name = "cu",     .text = "(theta, phi, lam, gamma) a, b { p(gamma) a; ctrl @ U(theta, phi, lam) a, b; }"},
    {.name = "swap",   .text = "a, b { cx a, b; cx b, a; cx a, b; }"},
    {.name = "ccx",    .text = "a, b, c { ctrl(2) @ x a, b, c; }"},
    {.name = "cswap",  .text = "a, b, c { cx c, b; ccx a, b, c; cx c, b; }"},

    {.name = "u",       .is_extra = true, .text = EULER},
    {.name = "u0",      .is_extra = true, .text = "(gamma) a {}"},
    {.name = "sxdg",    .is_extra = true, .text = "a { inv @ sx a; }"},
    {.name = "csx",     .is_extra = true, .text = "a, b { ctrl @ sx a, b; }"},
    {.name = "cu1",     .is_extra = true, .text = "(lam) a, b { cp(lam) a, b; }"},
    {.name = "cu3",     .is_extra = true, .text = "(theta, phi, lam) a, b { cu(theta, phi, lam, 0) a, b; }"},
    {.name = "rzz",     .is_extra = true, .text = "(theta) a, b { " ZZ " }"},
    {.name = "rzx",     .is_extra = true, .text = "(theta) a, b { h b; " ZZ " h b; }"},
    {.name = "rxx",     .is_extra = true, .text = "(theta) a, b { h a; h b; " ZZ " h b; h a; }"},
    {.name = "ryy",     .is_extra = true,
     .text = "(theta) a, b { rx(pi/2) a; rx(pi/2) b; " ZZ " rx(-pi/2) b; rx(-pi/2) a; }"},
    {.name = "c3x",     .is_extra = true, .text = "a, b, c, d { ctrl(3) @ x a, b, c, d; }"},
    {.name = "c4x",     .is_extra = true, .text = "a, b, c, d, e { ctrl(4) @ x a, b, c, d, e; }"},
    {.name = "c3sqrtx", .is_extra = true, .text = "a, b, c, d { ctrl(3) @ sx a, b, c, d; }"},
    /* Z or Y by the last control, times i for rc3x. */
    {.name = "rccx",    .is_extra = true, .text = "a, b, c { cz a, c; ccx a, b, c; cp(pi/2) a, b; }"},
    {.name = "rc3x",    .is_extra = true,
     .text = "a, b, c, d { ctrl(2) @ rz(-pi) a, b, d; ctrl(3) @ rx(-pi) a, b, c, d; }"},
};
/* clang-format on */
_Static_assert(QDP_COUNTOF(library) <= QDP_QASM_LIBRARY_ROOM, "the parser needs room for each gate");

static const entry *find_entry(qdp_token name) {
    for (size_t i = 0; i < QDP_COUNTOF(library); i++)
        if (qdp_token_is(name, library[i].name)) return &library[i];
    return NULL;
}

bool qdp_qasm_is_standard_gate(qdp_token name) {
    const entry *found = find_entry(name);
    return found && !found->is_extra;
}

static qdp_status build_gate(qdp_parser *parser, qdp_circuit_gate gate, qdp_definition *definition) {
    qdp_builder *body = &definition->body;
    definition->qubits = gate.x || gate.z;
    if (gate.kind == QDP_CIRCUIT_ROTATION) {
        definition->parameters = 1;
        QDP_TRY(qdp_builder_feature(body, 0, &gate.angle, parser->err));
    }
    /* gphase(a) is exp(i a). */
    if (definition->qubits == 0) QDP_TRY(qdp_builder_scale(body, -2, gate.angle, &gate.angle, parser->err));
    QDP_TRY(qdp_builder_add(body, gate, parser->err));
    return qdp_qasm_add_definition(parser, definition);
}

/* It has a parser of its own, which does not see the names of the text. */
static qdp_status read_gate(const qdp_parser *outer, const entry *gate, const char *spelling) {
    qdp_parser parser = {.program = outer->program,
                         .err = outer->err,
                         .next = gate->text,
                         .end = gate->text + strlen(gate->text),
                         .out = gate->is_extra ? &outer->program->extras : NULL};
    qdp_qasm_write(&parser, "gate", strlen("gate"));
    qdp_status rc = qdp_qasm_take_as(&parser, spelling);
    if (!rc)
        rc = qdp_qasm_definition_body(&parser, (qdp_token){.text = gate->name, .length = strlen(gate->name)});
    qdp_qasm_clear(&parser);
    return rc;
}

qdp_status qdp_qasm_load_gate(qdp_parser *parser, qdp_token name) {
    const entry *gate = find_entry(name);
    if (!gate) return QDP_OK;
    QDP_TRY(qdp_qasm_declare(parser, name, (qdp_qasm_symbol){.kind = QDP_SYMBOL_GATE}, !gate->is_extra));
    qdp_qasm_symbol *symbol = &parser->symbols[parser->symbol_count - 1];
    int32_t *loaded = &parser->program->library[gate - library];
    if (!*loaded) {
        qdp_definition built = {.body.cost = &parser->program->cost};
        qdp_status rc = gate->text ? read_gate(parser, gate, parser->names[symbol->spelling].text)
                                   : build_gate(parser, gate->gate, &built);
        qdp_builder_clear(&built.body);
        if (rc) return rc;
        *loaded = (int32_t)parser->program->definition_count;
    }
    symbol->definition = *loaded - 1;
    return QDP_OK;
}
