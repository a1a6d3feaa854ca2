/* A statement that applies a gate: its modifiers, angles and qubits. */
#include "base/alloc.h"
#include "circuits/qasm/parser.h"

enum { INVERSE = -1 };

typedef struct {
    int first, count;
    bool is_register; /* the gate is applied once for each of its qubits */
} operand;

typedef struct {
    qdp_token name;
    int32_t definition;
    int32_t exponents[QDP_QASM_MAX_MODIFIERS]; /* nodes, or INVERSE; the outermost first */
    int exponent_count;
    int controls;      /* they are the first operands */
    uint64_t negative; /* bit k: operand k is a control on 0 */
    operand operands[QDP_CIRCUIT_MAX_QUBITS];
    int operand_count;
} application;

static qdp_status read_control(qdp_parser *parser, application *gate) {
    bool is_negative = qdp_qasm_at(parser, "negctrl");
    int32_t count = 1;
    QDP_TRY(qdp_qasm_take(parser));
    if (qdp_qasm_at(parser, "(")) {
        QDP_TRY(qdp_qasm_take(parser));
        QDP_TRY(qdp_qasm_integer(parser, "the count of controls", 1, QDP_CIRCUIT_MAX_QUBITS, &count));
        QDP_TRY(qdp_qasm_expect(parser, ")"));
    }
    if (gate->controls + count > QDP_CIRCUIT_MAX_QUBITS)
        return qdp_qasm_fail(parser, "a gate has more than the limit of %d controls", QDP_CIRCUIT_MAX_QUBITS);
    if (is_negative) gate->negative |= ((UINT64_C(1) << count) - 1) << gate->controls;
    gate->controls += count;
    return QDP_OK;
}

static qdp_status read_exponent(qdp_parser *parser, application *gate) {
    if (gate->exponent_count == QDP_QASM_MAX_MODIFIERS)
        return qdp_qasm_fail(parser, "a gate has more than the limit of %d modifiers",
                             QDP_QASM_MAX_MODIFIERS);
    int32_t *exponent = &gate->exponents[gate->exponent_count++];
    bool is_inverse = qdp_qasm_at(parser, "inv");
    *exponent = INVERSE;
    QDP_TRY(qdp_qasm_take(parser));
    if (is_inverse) return QDP_OK;
    QDP_TRY(qdp_qasm_expect(parser, "("));
    QDP_TRY(qdp_qasm_expression(parser, exponent));
    return qdp_qasm_expect(parser, ")");
}

static qdp_status read_modifiers(qdp_parser *parser, application *gate) {
    while (!parser->is_version_2) {
        if (qdp_qasm_at(parser, "ctrl") || qdp_qasm_at(parser, "negctrl"))
            QDP_TRY(read_control(parser, gate));
        else if (qdp_qasm_at(parser, "inv") || qdp_qasm_at(parser, "pow"))
            QDP_TRY(read_exponent(parser, gate));
        else
            break;
        QDP_TRY(qdp_qasm_expect(parser, "@"));
    }
    return QDP_OK;
}

static qdp_status read_name(qdp_parser *parser, application *gate) {
    qdp_token name = gate->name = parser->token;
    if (name.kind != QDP_TOKEN_NAME) return qdp_qasm_unexpected(parser, "a gate");
    if (name.length == parser->defined.length && memcmp(name.text, parser->defined.text, name.length) == 0)
        return qdp_qasm_fail(parser, "the gate '%s' is recursive: its definition applies it",
                             QDP_TOKEN_TEXT(name));
    if (!qdp_qasm_find(parser, name, true)) QDP_TRY(qdp_qasm_load_gate(parser, name));
    const qdp_qasm_symbol *symbol = qdp_qasm_find(parser, name, true);
    if (!symbol)
        return qdp_qasm_fail(parser, "unknown gate '%s'%s", QDP_TOKEN_TEXT(name),
                             parser->defined.length
                                 ? "; a definition may apply only earlier gates, and none may be recursive"
                                 : "");
    gate->definition = symbol->definition;
    return qdp_qasm_take_symbol(parser, symbol);
}

static qdp_status read_arguments(qdp_parser *parser, const application *gate) {
    size_t count = 0;
    if (qdp_qasm_at(parser, "(")) {
        QDP_TRY(qdp_qasm_take(parser));
        for (bool has_more = !qdp_qasm_at(parser, ")"); has_more; count++) {
            if (!qdp_grow(&parser->arguments, &parser->argument_capacity, count + 1,
                          sizeof *parser->arguments))
                return qdp_fail_alloc(parser->err, (count + 1) * sizeof *parser->arguments);
            QDP_TRY(qdp_qasm_expression(parser, &parser->arguments[count]));
            QDP_TRY(qdp_qasm_continue(parser, ")", &has_more));
        }
        QDP_TRY(qdp_qasm_expect(parser, ")"));
    }
    int32_t expected = parser->program->definitions[gate->definition].parameters;
    if (count == (size_t)expected) return QDP_OK;
    return qdp_qasm_fail(parser, "the gate '%s' takes %d angle%s, not %zu", QDP_TOKEN_TEXT(gate->name),
                         expected, qdp_plural(expected), count);
}

static qdp_status read_physical_qubit(qdp_parser *parser, operand *out) {
    qdp_qasm_program *program = parser->program;
    qdp_token token = parser->token;
    if (parser->defined.length || program->has_declared_qubits)
        return qdp_qasm_fail(
            parser, "the physical qubit '%s' cannot stand beside declared qubits, or in a definition",
            QDP_TOKEN_TEXT(token));
    if (token.number >= QDP_CIRCUIT_MAX_QUBITS)
        return qdp_qasm_fail(parser, "'%s' is past the limit of %d qubits", QDP_TOKEN_TEXT(token),
                             QDP_CIRCUIT_MAX_QUBITS);
    *out = (operand){.first = (int)token.number, .count = 1};
    program->has_physical_qubits = true;
    if (out->first >= program->circuit->qubits) program->circuit->qubits = out->first + 1;
    return qdp_qasm_take(parser);
}

static qdp_status read_operand(qdp_parser *parser, operand *out) {
    if (parser->token.kind == QDP_TOKEN_PHYSICAL) return read_physical_qubit(parser, out);
    if (parser->token.kind != QDP_TOKEN_NAME) return qdp_qasm_unexpected(parser, "a qubit");
    const qdp_qasm_symbol *symbol = qdp_qasm_find(parser, parser->token, false);
    if (!symbol || symbol->kind != QDP_SYMBOL_QUBITS || (parser->defined.length && !symbol->is_local))
        return qdp_qasm_fail(parser, "'%s' is not a qubit %s", QDP_TOKEN_TEXT(parser->token),
                             parser->defined.length ? "of this definition" : "that is declared");
    QDP_TRY(qdp_qasm_take_symbol(parser, symbol));
    *out = (operand){.first = symbol->first, .count = symbol->count, .is_register = symbol->dimensions > 0};
    if (!out->is_register || !qdp_qasm_at(parser, "[")) return QDP_OK;
    *out = (operand){.count = 1};
    return qdp_qasm_element(parser, symbol, &out->first);
}

static qdp_status read_operands(qdp_parser *parser, application *gate) {
    for (bool has_more = !qdp_qasm_at(parser, ";"); has_more;) {
        if (gate->operand_count == QDP_CIRCUIT_MAX_QUBITS)
            return qdp_qasm_fail(parser, "a gate is past the limit of %d qubits", QDP_CIRCUIT_MAX_QUBITS);
        QDP_TRY(read_operand(parser, &gate->operands[gate->operand_count++]));
        QDP_TRY(qdp_qasm_continue(parser, ";", &has_more));
    }
    if (!qdp_qasm_at(parser, ";")) return qdp_qasm_unexpected(parser, "';'");
    int expected = gate->controls + parser->program->definitions[gate->definition].qubits;
    if (gate->operand_count == expected) return QDP_OK;
    return qdp_qasm_fail(parser, "the gate '%s' takes %d qubit%s, not %d", QDP_TOKEN_TEXT(gate->name),
                         expected, qdp_plural(expected), gate->operand_count);
}

static qdp_status flip(qdp_parser *parser, uint64_t qubits) {
    for (; qubits; qubits &= qubits - 1) {
        qdp_circuit_gate x = {.kind = QDP_CIRCUIT_PAULI, .x = qubits & -qubits};
        QDP_TRY(qdp_builder_add(parser->builder, x, parser->err));
    }
    return QDP_OK;
}

/* `place` is the index into each operand that is a register. */
static qdp_status apply(qdp_parser *parser, const application *gate, int place) {
    qdp_builder *builder = parser->builder;
    int qubits[QDP_CIRCUIT_MAX_QUBITS + 1];
    uint64_t used = 0, controls = 0, negative = 0;
    for (int k = 0; k < gate->operand_count; k++) {
        qubits[k] = gate->operands[k].first + (gate->operands[k].is_register ? place : 0);
        uint64_t bit = UINT64_C(1) << qubits[k];
        if (used & bit)
            return qdp_qasm_fail(parser, "the gate '%s' is given the same qubit twice",
                                 QDP_TOKEN_TEXT(gate->name));
        used |= bit;
        if (k < gate->controls) controls |= bit;
        if (gate->negative >> k & 1) negative |= bit;
    }
    QDP_TRY(flip(parser, negative));
    size_t first = builder->gate_count;
    QDP_TRY(qdp_builder_expand(builder, &parser->program->definitions[gate->definition].body,
                               parser->arguments, qubits + gate->controls, parser->err));
    for (int k = gate->exponent_count; k-- > 0;) {
        if (gate->exponents[k] == INVERSE)
            QDP_TRY(qdp_builder_invert(builder, first, parser->err));
        else
            QDP_TRY(qdp_builder_raise(builder, first, gate->exponents[k], parser->err));
    }
    for (size_t i = first; i < builder->gate_count; i++) builder->gates[i].controls |= controls;
    return flip(parser, negative);
}

static qdp_status count_repeats(qdp_parser *parser, const application *gate, int *repeats) {
    *repeats = 0;
    for (int k = 0; k < gate->operand_count; k++) {
        const operand *each = &gate->operands[k];
        if (!each->is_register) continue;
        if (*repeats && *repeats != each->count)
            return qdp_qasm_fail(parser, "the gate '%s' is given registers of %d and %d qubits",
                                 QDP_TOKEN_TEXT(gate->name), *repeats, each->count);
        *repeats = each->count;
    }
    if (*repeats == 0) *repeats = 1;
    return QDP_OK;
}

/* Makes the statement the origin of the circuit's gates from number `first` on. */
static qdp_status add_origin(qdp_parser *parser, qdp_token name, size_t first) {
    qdp_circuit *circuit = parser->program->circuit;
    if (first == parser->builder->gate_count) return QDP_OK;
    if (!qdp_grow(&circuit->origins, &parser->program->origin_capacity, circuit->origin_count + 1,
                  sizeof *circuit->origins))
        return qdp_fail_alloc(parser->err, (circuit->origin_count + 1) * sizeof *circuit->origins);
    qdp_circuit_origin origin = {.name = qdp_strndup(name.text, name.length), .line = name.line};
    if (!origin.name) return qdp_fail_alloc(parser->err, name.length);
    for (size_t i = first; i < parser->builder->gate_count; i++)
        parser->builder->gates[i].origin = (int32_t)circuit->origin_count;
    circuit->origins[circuit->origin_count++] = origin;
    return QDP_OK;
}

qdp_status qdp_qasm_application(qdp_parser *parser) {
    application gate = {0};
    int repeats;
    QDP_TRY(read_modifiers(parser, &gate));
    QDP_TRY(read_name(parser, &gate));
    QDP_TRY(read_arguments(parser, &gate));
    QDP_TRY(read_operands(parser, &gate));
    QDP_TRY(count_repeats(parser, &gate, &repeats));
    QDP_TRY(qdp_builder_spend(parser->builder, (size_t)repeats, parser->err));
    size_t first = parser->builder->gate_count;
    for (int place = 0; place < repeats; place++) QDP_TRY(apply(parser, &gate, place));
    if (!parser->defined.length) {
        parser->program->circuit->applied_count += repeats;
        QDP_TRY(add_origin(parser, gate.name, first));
    }
    return qdp_qasm_take(parser);
}

/* A definition of OpenQASM 3 may hold none, so there it is not written out. */
qdp_status qdp_qasm_barrier(qdp_parser *parser) {
    qdp_script *out = parser->out;
    if (parser->defined.length) parser->out = NULL;
    QDP_TRY(qdp_qasm_take(parser));
    for (bool has_more = !qdp_qasm_at(parser, ";"); has_more;) {
        operand ignored;
        QDP_TRY(read_operand(parser, &ignored));
        QDP_TRY(qdp_qasm_continue(parser, ";", &has_more));
    }
    QDP_TRY(qdp_qasm_expect(parser, ";"));
    parser->out = out;
    return QDP_OK;
}
