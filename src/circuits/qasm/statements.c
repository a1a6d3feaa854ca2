/* Tells statements apart, refuses those that are not supported, and makes a circuit of a whole text. */
#include "base/alloc.h"
#include "circuits/qasm/parser.h"

static qdp_status refuse(qdp_parser *parser) {
    const char *advice = "a circuit holds only gates, with no noise, measurement or classical control";
    if (qdp_qasm_at(parser, "measure"))
        advice = "leave measurements out, and ask for observables or probabilities";
    if (qdp_qasm_at(parser, "for")) advice = "write the loop out";
    return qdp_fail(parser->err, QDP_ERR_UNSUPPORTED, "'%s' is not supported: %s",
                    QDP_TOKEN_TEXT(parser->token), advice);
}

qdp_status qdp_qasm_assignment(qdp_parser *parser) {
    while (!qdp_qasm_at(parser, ";") && parser->token.kind != QDP_TOKEN_END) {
        if (qdp_qasm_at(parser, "measure")) return refuse(parser);
        QDP_TRY(qdp_qasm_skip(parser));
    }
    return qdp_fail(parser->err, QDP_ERR_UNSUPPORTED,
                    "an assignment is not supported: a value is given once, where it is declared");
}

static qdp_status read_include(qdp_parser *parser) {
    QDP_TRY(qdp_qasm_skip(parser));
    if (parser->token.kind != QDP_TOKEN_STRING || parser->token.length < 2)
        return qdp_qasm_unexpected(parser, "the name of a file, in quotes");
    qdp_token file = {.text = parser->token.text + 1, .length = parser->token.length - 2};
    if (!qdp_token_is(file, "stdgates.inc") && !qdp_token_is(file, "qelib1.inc"))
        return qdp_fail(parser->err, QDP_ERR_UNSUPPORTED,
                        "'include' of '%s' is not supported: only stdgates.inc and qelib1.inc are known",
                        QDP_TOKEN_TEXT(file));
    QDP_TRY(qdp_qasm_skip(parser));
    return qdp_qasm_at(parser, ";") ? qdp_qasm_skip(parser) : qdp_qasm_unexpected(parser, "';'");
}

static qdp_status skip_annotation(qdp_parser *parser) {
    qdp_token rest;
    return qdp_qasm_skip_line(parser, &rest);
}

static qdp_status read_hash_pragma(qdp_parser *parser) {
    QDP_TRY(qdp_qasm_skip(parser));
    return qdp_qasm_at(parser, "pragma") ? qdp_qasm_pragma(parser)
                                         : qdp_qasm_unexpected(parser, "'pragma' after '#'");
}

static const struct {
    const char *keyword;
    qdp_status (*read)(qdp_parser *parser);
    bool may_be_in_definition;
} statements[] = {
    {"ctrl", qdp_qasm_application, true}, {"negctrl", qdp_qasm_application, true},
    {"inv", qdp_qasm_application, true},  {"pow", qdp_qasm_application, true},
    {"barrier", qdp_qasm_barrier, true},  {"@", skip_annotation, true},
    {";", qdp_qasm_skip, true},           {"opaque", refuse, true},
    {"input", qdp_qasm_input, false},     {"gate", qdp_qasm_definition, false},
    {"qubit", qdp_qasm_register, false},  {"qreg", qdp_qasm_register, false},
    {"bit", qdp_qasm_register, false},    {"creg", qdp_qasm_register, false},
    {"const", qdp_qasm_value, false},     {"float", qdp_qasm_value, false},
    {"angle", qdp_qasm_value, false},     {"int", qdp_qasm_value, false},
    {"uint", qdp_qasm_value, false},      {"include", read_include, false},
    {"pragma", qdp_qasm_pragma, false},   {"#", read_hash_pragma, false},
};

static bool starts_assignment(const qdp_parser *parser) {
    const qdp_qasm_symbol *symbol = qdp_qasm_find(parser, parser->token, false);
    if (!symbol) return false;
    qdp_parser ahead = *parser;
    if (qdp_qasm_skip(&ahead)) return false;
    return ahead.token.kind == QDP_TOKEN_MARK && !qdp_qasm_at(&ahead, "(");
}

qdp_status qdp_qasm_statement(qdp_parser *parser) {
    qdp_token first = parser->token;
    parser->line = first.line;
    if (qdp_qasm_find(parser, first, true)) return qdp_qasm_application(parser);
    for (size_t i = 0; i < QDP_COUNTOF(statements); i++) {
        if (!qdp_token_is(first, statements[i].keyword)) continue;
        if (parser->defined.length && !statements[i].may_be_in_definition)
            return qdp_qasm_fail(parser, "'%s' cannot stand in the definition of '%s'", QDP_TOKEN_TEXT(first),
                                 QDP_TOKEN_TEXT(parser->defined));
        return statements[i].read(parser);
    }
    if (qdp_qasm_at(parser, "OPENQASM"))
        return qdp_qasm_fail(parser, "'OPENQASM' must come first, and only once");
    if (qdp_qasm_is_keyword(first)) return refuse(parser);
    return starts_assignment(parser) ? qdp_qasm_assignment(parser) : qdp_qasm_application(parser);
}

static qdp_status read_version(qdp_parser *parser) {
    if (!qdp_qasm_at(parser, "OPENQASM")) return QDP_OK;
    QDP_TRY(qdp_qasm_skip(parser));
    qdp_token version = parser->token;
    if (version.kind != QDP_TOKEN_INTEGER && version.kind != QDP_TOKEN_REAL)
        return qdp_qasm_unexpected(parser, "a version");
    if (version.number < 2 || version.number >= 4)
        return qdp_fail(parser->err, QDP_ERR_UNSUPPORTED, "OpenQASM %s is not supported; 2 and 3 are",
                        QDP_TOKEN_TEXT(version));
    parser->is_version_2 = version.number < 3;
    QDP_TRY(qdp_qasm_skip(parser));
    return qdp_qasm_at(parser, ";") ? qdp_qasm_skip(parser) : qdp_qasm_unexpected(parser, "';'");
}

static qdp_status read_statements(qdp_parser *parser) {
    qdp_status rc = qdp_qasm_skip(parser);
    if (!rc) rc = read_version(parser);
    while (!rc && parser->token.kind != QDP_TOKEN_END) {
        rc = qdp_qasm_statement(parser);
        if (!rc) rc = qdp_script_check(parser->out, parser->err);
    }
    if (rc) qdp_error_prefix(parser->err, "line %" PRId64 ": ", parser->line);
    return rc;
}

static qdp_status make_circuit(qdp_parser *parser, const char *const *weights, size_t weight_count,
                               qdp_script *own_text) {
    qdp_qasm_program *program = parser->program;
    qdp_circuit *circuit = program->circuit;
    qdp_builder *builder = parser->builder;
    QDP_TRY(read_statements(parser));
    if (circuit->qubits == 0)
        return qdp_qasm_fail(parser, "the circuit has no qubits; declare some, as in 'qubit[2] q;'");
    QDP_TRY(qdp_builder_finish(builder, parser->err));
    circuit->nodes = builder->nodes;
    circuit->node_count = builder->node_count;
    circuit->gates = builder->gates;
    circuit->gate_count = builder->gate_count;
    builder->nodes = NULL;
    builder->gates = NULL;

    QDP_TRY(qdp_script_check(&program->extras, parser->err));
    qdp_script_put(own_text, "OPENQASM 3.0;\ninclude \"stdgates.inc\";\n");
    QDP_TRY(qdp_qasm_assign_inputs(parser, weights, weight_count, own_text));
    qdp_script_add(own_text, program->extras.bytes, program->extras.length);
    qdp_script_add(own_text, parser->out->bytes, parser->out->length);
    return qdp_script_check(own_text, parser->err);
}

qdp_status qdp_circuit_parse(const char *text, size_t length, const char *const *weights, size_t weight_count,
                             qdp_circuit **out, qdp_error *err) {
    *out = NULL;
    QDP_TRY(qdp_circuit_check_length(length, err));
    if (length >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0))
        return qdp_fail(err, QDP_ERR_DATA, "the text is UTF-16; OpenQASM is UTF-8");
    qdp_qasm_program program = {.circuit = qdp_circuit_create()};
    if (!program.circuit) return qdp_fail_alloc(err, sizeof *program.circuit);
    qdp_builder builder = {.cost = &program.cost};
    qdp_script statements_text = {0}, own_text = {0};
    qdp_parser parser = {.program = &program,
                         .err = err,
                         .next = text,
                         .end = text + length,
                         .next_line = 1,
                         .token.line = 1,
                         .out = &statements_text,
                         .starts_line = true,
                         .builder = &builder};
    qdp_status rc = make_circuit(&parser, weights, weight_count, &own_text);
    program.circuit->qasm = own_text.bytes;

    for (size_t i = 0; i < program.definition_count; i++) qdp_builder_clear(&program.definitions[i].body);
    free(program.definitions);
    free(program.extras.bytes);
    free(statements_text.bytes);
    qdp_builder_clear(&builder);
    qdp_qasm_clear(&parser);
    if (rc)
        qdp_circuit_destroy(program.circuit);
    else
        *out = program.circuit;
    return rc;
}
