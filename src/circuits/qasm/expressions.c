/* Expressions, by recursive descent. A power binds tighter than a sign, and to the right. */
#include "circuits/qasm/parser.h"

typedef struct {
    int32_t node;
    bool is_integer; /* by its type, and then it is a constant */
} value;

/* Beside OpenQASM 3's names are those of OpenQASM 2 and of Qiskit's exporter. */
static const struct {
    const char *name, *spelling;
    qdp_node_op op;
} functions[] = {
    {"sin", "sin", QDP_NODE_SIN},          {"cos", "cos", QDP_NODE_COS},
    {"tan", "tan", QDP_NODE_TAN},          {"arcsin", "arcsin", QDP_NODE_ARCSIN},
    {"arccos", "arccos", QDP_NODE_ARCCOS}, {"arctan", "arctan", QDP_NODE_ARCTAN},
    {"asin", "arcsin", QDP_NODE_ARCSIN},   {"acos", "arccos", QDP_NODE_ARCCOS},
    {"atan", "arctan", QDP_NODE_ARCTAN},   {"exp", "exp", QDP_NODE_EXP},
    {"log", "log", QDP_NODE_LOG},          {"ln", "log", QDP_NODE_LOG},
    {"sqrt", "sqrt", QDP_NODE_SQRT},
};

static const struct {
    const char *name;
    double value;
} constants[] = {{"pi", QDP_PI},    {"π", QDP_PI},  {"tau", 2 * QDP_PI},
                 {"τ", 2 * QDP_PI}, {"euler", M_E}, {"ℇ", M_E}};

static qdp_status read_sum(qdp_parser *parser, value *out);

static void write_marks(qdp_parser *parser, const char *marks) {
    qdp_qasm_write(parser, marks, strlen(marks));
}

static qdp_status combine(qdp_parser *parser, qdp_node_op op, value *left, value right) {
    qdp_builder *builder = parser->builder;
    QDP_TRY(qdp_builder_operate(builder, op, left->node, right.node, &left->node, parser->err));
    left->is_integer = left->is_integer && right.is_integer;
    double result = builder->nodes[left->node].constant;
    if (!left->is_integer || result == floor(result)) return QDP_OK;
    left->is_integer = false;
    if (op != QDP_NODE_DIVIDE) return QDP_OK;
    return qdp_qasm_fail(parser,
                         "an integer is divided by an integer, which OpenQASM 3 rounds to a whole number; "
                         "write 1.0 / 2 for a half");
}

/* pow(a, b) is written as ((a)**(b)), and abs(a) as sqrt((a)**2). */
static qdp_status read_power_function(qdp_parser *parser, bool is_abs, value *out) {
    value exponent = {0};
    if (is_abs) write_marks(parser, "sqrt");
    write_marks(parser, "(");
    parser->nesting += 2; /* as deep as that is */
    QDP_TRY(qdp_qasm_take(parser));
    QDP_TRY(read_sum(parser, out));
    if (is_abs) {
        write_marks(parser, ")**2");
        QDP_TRY(qdp_builder_operate(parser->builder, QDP_NODE_ABS, out->node, out->node, &out->node,
                                    parser->err));
        out->is_integer = false;
    } else {
        if (!qdp_qasm_at(parser, ",")) return qdp_qasm_unexpected(parser, "','");
        write_marks(parser, ")");
        QDP_TRY(qdp_qasm_take_as(parser, "**("));
        QDP_TRY(read_sum(parser, &exponent));
        write_marks(parser, ")");
        QDP_TRY(combine(parser, QDP_NODE_POWER, out, exponent));
    }
    parser->nesting -= 2;
    return qdp_qasm_expect(parser, ")");
}

static qdp_status read_call(qdp_parser *parser, qdp_token name, value *out) {
    if (qdp_token_is(name, "pow") || qdp_token_is(name, "abs"))
        return read_power_function(parser, qdp_token_is(name, "abs"), out);
    for (size_t i = 0; i < QDP_COUNTOF(functions); i++) {
        if (!qdp_token_is(name, functions[i].name)) continue;
        write_marks(parser, functions[i].spelling);
        QDP_TRY(qdp_qasm_take(parser));
        QDP_TRY(read_sum(parser, out));
        out->is_integer = false;
        QDP_TRY(qdp_builder_operate(parser->builder, functions[i].op, out->node, out->node, &out->node,
                                    parser->err));
        return qdp_qasm_expect(parser, ")");
    }
    return qdp_fail(
        parser->err, QDP_ERR_UNSUPPORTED,
        "the function '%s' is not supported; the functions are sin, cos, tan, arcsin, arccos, arctan, "
        "exp, log, sqrt, pow and abs",
        QDP_TOKEN_TEXT(name));
}

static qdp_status read_symbol(qdp_parser *parser, const qdp_qasm_symbol *symbol, value *out) {
    const char *name = parser->names[symbol->name].text;
    write_marks(parser, parser->names[symbol->spelling].text);
    if (symbol->kind == QDP_SYMBOL_CONSTANT) {
        out->is_integer = symbol->is_integer;
        return qdp_builder_constant(parser->builder, symbol->constant, &out->node, parser->err);
    }
    if (symbol->kind != QDP_SYMBOL_INPUT && symbol->kind != QDP_SYMBOL_VARIABLE)
        return qdp_qasm_fail(parser, "'%s' is not a number", qdp_printable_string(name).text);
    if (parser->defined.length && !symbol->is_local)
        return qdp_qasm_fail(parser, "a definition cannot see '%s'; pass it as a parameter",
                             qdp_printable_string(name).text);
    out->node = symbol->first;
    if (symbol->kind == QDP_SYMBOL_VARIABLE) return QDP_OK;
    int32_t input;
    QDP_TRY(qdp_qasm_element(parser, symbol, &input));
    return qdp_builder_feature(parser->builder, input, &out->node, parser->err);
}

static qdp_status read_name(qdp_parser *parser, value *out) {
    qdp_token name = parser->token;
    QDP_TRY(qdp_qasm_skip(parser));
    if (qdp_qasm_at(parser, "(")) return read_call(parser, name, out);
    const qdp_qasm_symbol *symbol = qdp_qasm_find(parser, name, false);
    if (symbol) return read_symbol(parser, symbol, out);
    for (size_t i = 0; i < QDP_COUNTOF(constants); i++) {
        if (!qdp_token_is(name, constants[i].name)) continue;
        write_marks(parser, constants[i].name);
        return qdp_builder_constant(parser->builder, constants[i].value, &out->node, parser->err);
    }
    if (qdp_qasm_is_keyword(name))
        return qdp_fail(parser->err, QDP_ERR_UNSUPPORTED, "'%s' is not supported", QDP_TOKEN_TEXT(name));
    return qdp_qasm_fail(parser, "'%s' is not declared; a feature or weight needs 'input float %s;'",
                         QDP_TOKEN_TEXT(name), QDP_TOKEN_TEXT(name));
}

static qdp_status read_operand(qdp_parser *parser, value *out) {
    qdp_token token = parser->token;
    *out = (value){0};
    if (token.kind == QDP_TOKEN_NAME) return read_name(parser, out);
    if (token.kind == QDP_TOKEN_INTEGER || token.kind == QDP_TOKEN_REAL) {
        out->is_integer = token.kind == QDP_TOKEN_INTEGER;
        QDP_TRY(qdp_qasm_take(parser));
        return qdp_builder_constant(parser->builder, token.number, &out->node, parser->err);
    }
    if (!qdp_qasm_at(parser, "(")) return qdp_qasm_unexpected(parser, "a number or a name");
    QDP_TRY(qdp_qasm_take(parser));
    QDP_TRY(read_sum(parser, out));
    return qdp_qasm_expect(parser, ")");
}

static qdp_status read_factor(qdp_parser *parser, value *out);

static qdp_status read_power(qdp_parser *parser, value *out) {
    QDP_TRY(read_operand(parser, out));
    bool is_caret = qdp_qasm_at(parser, "^");
    if (is_caret && !parser->is_version_2)
        return qdp_fail(parser->err, QDP_ERR_UNSUPPORTED,
                        "'^' is not supported; a power is ** in OpenQASM 3");
    if (!is_caret && !qdp_qasm_at(parser, "**")) return QDP_OK;
    value exponent;
    QDP_TRY(qdp_qasm_take_as(parser, "**"));
    QDP_TRY(read_factor(parser, &exponent));
    return combine(parser, QDP_NODE_POWER, out, exponent);
}

/* Every recursion passes through here. */
static qdp_status read_factor(qdp_parser *parser, value *out) {
    if (++parser->nesting > QDP_QASM_MAX_NESTING)
        return qdp_qasm_fail(parser, "an expression is nested past the limit of %d levels",
                             QDP_QASM_MAX_NESTING);
    while (qdp_qasm_at(parser, "+")) QDP_TRY(qdp_qasm_skip(parser));
    if (qdp_qasm_at(parser, "-")) {
        QDP_TRY(qdp_qasm_take(parser));
        QDP_TRY(read_factor(parser, out));
        QDP_TRY(qdp_builder_scale(parser->builder, -1, out->node, &out->node, parser->err));
    } else {
        QDP_TRY(read_power(parser, out));
    }
    parser->nesting--;
    return QDP_OK;
}

static qdp_status read_product(qdp_parser *parser, value *out) {
    QDP_TRY(read_factor(parser, out));
    while (qdp_qasm_at(parser, "*") || qdp_qasm_at(parser, "/")) {
        qdp_node_op op = qdp_qasm_at(parser, "*") ? QDP_NODE_MULTIPLY : QDP_NODE_DIVIDE;
        if (op == QDP_NODE_DIVIDE && out->is_integer && parser->is_version_2) { /* which has only reals */
            write_marks(parser, "*1.0");
            out->is_integer = false;
        }
        value right;
        QDP_TRY(qdp_qasm_take(parser));
        QDP_TRY(read_factor(parser, &right));
        QDP_TRY(combine(parser, op, out, right));
    }
    return QDP_OK;
}

static qdp_status read_sum(qdp_parser *parser, value *out) {
    QDP_TRY(read_product(parser, out));
    while (qdp_qasm_at(parser, "+") || qdp_qasm_at(parser, "-")) {
        qdp_node_op op = qdp_qasm_at(parser, "+") ? QDP_NODE_ADD : QDP_NODE_SUBTRACT;
        value right;
        QDP_TRY(qdp_qasm_take(parser));
        QDP_TRY(read_product(parser, &right));
        QDP_TRY(combine(parser, op, out, right));
    }
    return QDP_OK;
}

qdp_status qdp_qasm_expression(qdp_parser *parser, int32_t *node) {
    value result;
    QDP_TRY(read_sum(parser, &result));
    *node = result.node;
    return QDP_OK;
}

qdp_status qdp_qasm_integer(qdp_parser *parser, const char *role, int32_t low, int32_t high,
                            int32_t *number) {
    value result;
    QDP_TRY(read_sum(parser, &result));
    if (!result.is_integer) return qdp_qasm_fail(parser, "%s must be a constant integer", role);
    double constant = parser->builder->nodes[result.node].constant;
    if (constant < low || constant > high)
        return qdp_qasm_fail(parser, "%s is %.0f; expected %d to %d", role, constant, low < 0 ? 0 : low,
                             high);
    *number = (int32_t)constant;
    return QDP_OK;
}

qdp_status qdp_qasm_element(qdp_parser *parser, const qdp_qasm_symbol *symbol, int32_t *element) {
    int32_t offset = 0;
    bool is_open = false; /* both a[i, j] and a[i][j] are allowed */
    for (int d = 0; d < symbol->dimensions; d++) {
        if (!qdp_qasm_at(parser, is_open ? "," : "[")) return qdp_qasm_unexpected(parser, "an index");
        QDP_TRY(qdp_qasm_take(parser));
        int32_t index, size = symbol->shape[d];
        QDP_TRY(qdp_qasm_integer(parser, "an index", -size, size - 1, &index));
        offset = offset * size + (index < 0 ? index + size : index);
        if (qdp_qasm_at(parser, ":"))
            return qdp_fail(parser->err, QDP_ERR_UNSUPPORTED,
                            "a range of indices, with ':', is not supported");
        is_open = d + 1 < symbol->dimensions && qdp_qasm_at(parser, ",");
        if (!is_open) QDP_TRY(qdp_qasm_expect(parser, "]"));
    }
    *element = symbol->first + offset;
    return QDP_OK;
}
