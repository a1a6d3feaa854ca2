/* Statements that declare a name: gates, registers, inputs and values. Every number is a float64, whatever
 * size its type states. */
#include "base/alloc.h"
#include "circuits/qasm/parser.h"

qdp_status qdp_qasm_add_definition(qdp_parser *parser, qdp_definition *definition) {
    qdp_qasm_program *program = parser->program;
    QDP_TRY(qdp_builder_finish(&definition->body, parser->err));
    if (!qdp_grow(&program->definitions, &program->definition_capacity, program->definition_count + 1,
                  sizeof *definition))
        return qdp_fail_alloc(parser->err, (program->definition_count + 1) * sizeof *definition);
    program->definitions[program->definition_count++] = *definition;
    *definition = (qdp_definition){0};
    return QDP_OK;
}

static qdp_status read_locals(qdp_parser *parser, qdp_qasm_symbol_kind kind, const char *closer,
                              int32_t *count) {
    for (bool has_more = true; has_more; ++*count) {
        QDP_TRY(qdp_qasm_take_new(
            parser, (qdp_qasm_symbol){.kind = kind, .is_local = true, .first = *count, .count = 1}));
        QDP_TRY(qdp_qasm_continue(parser, closer, &has_more));
    }
    return QDP_OK;
}

static qdp_status read_definition(qdp_parser *parser, qdp_definition *definition) {
    if (qdp_qasm_at(parser, "(")) {
        QDP_TRY(qdp_qasm_take(parser));
        if (!qdp_qasm_at(parser, ")"))
            QDP_TRY(read_locals(parser, QDP_SYMBOL_INPUT, ")", &definition->parameters));
        QDP_TRY(qdp_qasm_expect(parser, ")"));
    }
    QDP_TRY(read_locals(parser, QDP_SYMBOL_QUBITS, "{", &definition->qubits));
    if (definition->qubits > QDP_CIRCUIT_MAX_QUBITS)
        return qdp_qasm_fail(parser, "a gate is past the limit of %d qubits", QDP_CIRCUIT_MAX_QUBITS);
    QDP_TRY(qdp_qasm_expect(parser, "{"));
    while (!qdp_qasm_at(parser, "}") && parser->token.kind != QDP_TOKEN_END)
        QDP_TRY(qdp_qasm_statement(parser));
    QDP_TRY(qdp_qasm_expect(parser, "}"));
    return qdp_qasm_add_definition(parser, definition);
}

qdp_status qdp_qasm_definition_body(qdp_parser *parser, qdp_token name) {
    qdp_definition definition = {.body.cost = &parser->program->cost};
    qdp_builder *outer = parser->builder;
    size_t first_symbol = parser->symbol_count;
    parser->builder = &definition.body;
    parser->defined = name;
    qdp_status rc = read_definition(parser, &definition);
    parser->defined.length = 0;
    parser->builder = outer;
    qdp_qasm_forget(parser, first_symbol);
    qdp_builder_clear(&definition.body);
    return rc;
}

qdp_status qdp_qasm_definition(qdp_parser *parser) {
    QDP_TRY(qdp_qasm_take(parser));
    qdp_token name = parser->token;
    size_t symbol = parser->symbol_count;
    QDP_TRY(qdp_qasm_take_new(parser, (qdp_qasm_symbol){.kind = QDP_SYMBOL_GATE}));
    QDP_TRY(qdp_qasm_definition_body(parser, name));
    parser->symbols[symbol].definition = (int32_t)parser->program->definition_count - 1;
    return QDP_OK;
}

/* Leaves *size alone if no bracket follows. */
static qdp_status read_size(qdp_parser *parser, int32_t *size) {
    if (!qdp_qasm_at(parser, "[")) return QDP_OK;
    QDP_TRY(qdp_qasm_take(parser));
    QDP_TRY(qdp_qasm_integer(parser, "a size", 1, INT32_MAX, size));
    return qdp_qasm_expect(parser, "]");
}

qdp_status qdp_qasm_register(qdp_parser *parser) {
    qdp_qasm_program *program = parser->program;
    bool is_quantum = parser->token.text[0] == 'q';
    bool size_follows_name = qdp_qasm_at(parser, "qreg") || qdp_qasm_at(parser, "creg");
    int32_t size = 0;
    QDP_TRY(qdp_qasm_take(parser));
    if (!size_follows_name) QDP_TRY(read_size(parser, &size));
    QDP_TRY(qdp_qasm_take_new(parser, (qdp_qasm_symbol){.kind = QDP_SYMBOL_BITS}));
    if (size_follows_name) QDP_TRY(read_size(parser, &size));
    if (is_quantum) {
        qdp_qasm_symbol *symbol = &parser->symbols[parser->symbol_count - 1];
        symbol->kind = QDP_SYMBOL_QUBITS;
        symbol->first = program->circuit->qubits;
        symbol->count = symbol->shape[0] = size ? size : 1;
        symbol->dimensions = size ? 1 : 0;
        if (program->has_physical_qubits)
            return qdp_qasm_fail(parser, "declared qubits cannot stand beside physical ones, such as $0");
        if (symbol->count > QDP_CIRCUIT_MAX_QUBITS - symbol->first)
            return qdp_qasm_fail(parser, "the circuit has %" PRId64 " qubits, past the limit of %d",
                                 (int64_t)symbol->first + symbol->count, QDP_CIRCUIT_MAX_QUBITS);
        program->circuit->qubits += symbol->count;
        program->has_declared_qubits = true;
    } else if (qdp_qasm_at(parser, "=")) {
        return qdp_qasm_assignment(parser);
    }
    return qdp_qasm_expect(parser, ";");
}

static qdp_status read_type(qdp_parser *parser, bool may_be_integer, bool *is_integer) {
    *is_integer = qdp_qasm_at(parser, "int") || qdp_qasm_at(parser, "uint");
    bool is_real = qdp_qasm_at(parser, "float") || qdp_qasm_at(parser, "angle");
    if (!is_real && !(*is_integer && may_be_integer)) {
        if (!qdp_qasm_is_keyword(parser->token)) return qdp_qasm_unexpected(parser, "a type, such as float");
        return qdp_fail(parser->err, QDP_ERR_UNSUPPORTED,
                        "the type '%s' is not supported here; use float or angle",
                        QDP_TOKEN_TEXT(parser->token));
    }
    int32_t bits;
    QDP_TRY(qdp_qasm_take(parser));
    return read_size(parser, &bits);
}

static qdp_status refuse_inputs(qdp_parser *parser) {
    return qdp_qasm_fail(parser, "the inputs are past the limit of %d values", QDP_CIRCUIT_MAX_INPUTS);
}

static qdp_status read_shape(qdp_parser *parser, qdp_qasm_symbol *symbol) {
    do {
        if (symbol->dimensions == QDP_QASM_MAX_DIMENSIONS)
            return qdp_qasm_fail(parser, "an array is past the limit of %d dimensions",
                                 QDP_QASM_MAX_DIMENSIONS);
        int32_t *size = &symbol->shape[symbol->dimensions++];
        QDP_TRY(qdp_qasm_expect(parser, ","));
        QDP_TRY(qdp_qasm_integer(parser, "a size", 1, INT32_MAX, size));
        if (*size > QDP_CIRCUIT_MAX_INPUTS / symbol->count) return refuse_inputs(parser);
        symbol->count *= *size;
    } while (qdp_qasm_at(parser, ","));
    return qdp_qasm_expect(parser, "]");
}

qdp_status qdp_qasm_input(qdp_parser *parser) {
    qdp_qasm_symbol symbol = {.kind = QDP_SYMBOL_INPUT, .first = parser->program->inputs, .count = 1};
    QDP_TRY(qdp_qasm_take(parser));
    bool is_array = qdp_qasm_at(parser, "array");
    if (is_array) {
        QDP_TRY(qdp_qasm_take(parser));
        QDP_TRY(qdp_qasm_expect(parser, "["));
    }
    QDP_TRY(read_type(parser, false, &symbol.is_integer));
    if (is_array) QDP_TRY(read_shape(parser, &symbol));
    parser->program->inputs += symbol.count;
    if (parser->program->inputs > QDP_CIRCUIT_MAX_INPUTS) return refuse_inputs(parser);
    QDP_TRY(qdp_qasm_take_new(parser, symbol));
    return qdp_qasm_expect(parser, ";");
}

qdp_status qdp_qasm_value(qdp_parser *parser) {
    bool is_const = qdp_qasm_at(parser, "const"), is_integer;
    if (is_const) QDP_TRY(qdp_qasm_take(parser));
    QDP_TRY(read_type(parser, true, &is_integer));
    /* It is no number until its expression is read. */
    QDP_TRY(qdp_qasm_take_new(parser, (qdp_qasm_symbol){.kind = QDP_SYMBOL_BITS, .is_integer = is_integer}));
    qdp_qasm_symbol *symbol = &parser->symbols[parser->symbol_count - 1];
    QDP_TRY(qdp_qasm_expect(parser, "="));
    QDP_TRY(qdp_qasm_expression(parser, &symbol->first));
    bool is_constant = qdp_builder_is_constant(parser->builder, symbol->first);
    symbol->kind = is_constant ? QDP_SYMBOL_CONSTANT : QDP_SYMBOL_VARIABLE;
    symbol->constant = parser->builder->nodes[symbol->first].constant;
    if (!is_constant && (is_const || is_integer))
        return qdp_qasm_fail(parser, "a const or an integer cannot depend on an input");
    if (is_integer && symbol->constant != floor(symbol->constant))
        return qdp_qasm_fail(parser, "an integer is given a value that is not whole");
    return qdp_qasm_expect(parser, ";");
}
