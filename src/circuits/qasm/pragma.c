/* What OpenQASM cannot say of a circuit: its bit order, and which inputs are weights. That stands in one
 * line,
 *
 *     pragma qdp 1 big weights a b
 *
 * which holds the line's version, `little` or `big`, and the weights in order if there are any. */
#include "base/alloc.h"
#include "circuits/qasm/parser.h"

/* Cuts the next word off *line. Past the last it has a length of 0. */
static qdp_token next_word(qdp_token *line) {
    const char *end = line->text + line->length, *at = line->text;
    while (at < end && (*at == ' ' || *at == '\t')) at++;
    qdp_token word = {.text = at};
    while (at < end && *at != ' ' && *at != '\t') at++;
    word.length = (size_t)(at - word.text);
    line->text = at;
    line->length = (size_t)(end - at);
    return word;
}

qdp_status qdp_qasm_pragma(qdp_parser *parser) {
    qdp_token line;
    QDP_TRY(qdp_qasm_skip_line(parser, &line));
    if (!qdp_token_is(next_word(&line), "qdp")) return QDP_OK;
    qdp_token version = next_word(&line), order = next_word(&line), more = next_word(&line);
    if (!qdp_token_is(version, "1"))
        return qdp_fail(parser->err, QDP_ERR_UNSUPPORTED,
                        "the qdp pragma has version '%s'; qdp %s reads version 1", QDP_TOKEN_TEXT(version),
                        QDP_VERSION);
    if ((!qdp_token_is(order, "little") && !qdp_token_is(order, "big")) ||
        (more.length && !qdp_token_is(more, "weights")))
        return qdp_qasm_fail(parser,
                             "expected 'pragma qdp 1', then little or big, then 'weights' and their names");
    if (parser->program->pragma_weights.text) return qdp_qasm_fail(parser, "the qdp pragma is given twice");
    parser->program->circuit->is_big_endian = qdp_token_is(order, "big");
    parser->program->pragma_weights = line;
    return QDP_OK;
}

static qdp_status refuse_weight(qdp_parser *parser, qdp_token name) {
    enum { SHOWN = 12 };
    qdp_script inputs = {0};
    int count = 0;
    for (size_t i = 0; i < parser->symbol_count && count <= SHOWN; i++) {
        const qdp_qasm_symbol *symbol = &parser->symbols[i];
        if (symbol->kind != QDP_SYMBOL_INPUT || symbol->is_local) continue;
        qdp_script_print(&inputs, "%s%s", count ? ", " : "",
                         count < SHOWN ? qdp_printable_string(parser->names[symbol->name].text).text : "...");
        count++;
    }
    qdp_status rc = qdp_script_check(&inputs, parser->err);
    if (!rc)
        rc = qdp_fail(parser->err, QDP_ERR_ARGUMENT,
                      "the weight '%s' is not an input of the circuit, which has %s", QDP_TOKEN_TEXT(name),
                      count ? inputs.bytes : "none");
    free(inputs.bytes);
    return rc;
}

/* `numbers` holds, for each input that is a weight, its number plus 1. */
static qdp_status add_weight(qdp_parser *parser, qdp_token name, int32_t *numbers, qdp_script *out) {
    qdp_circuit *circuit = parser->program->circuit;
    const qdp_qasm_symbol *symbol = qdp_qasm_find(parser, name, false);
    if (!symbol || symbol->kind != QDP_SYMBOL_INPUT) return refuse_weight(parser, name);
    if (numbers[symbol->first])
        return qdp_fail(parser->err, QDP_ERR_ARGUMENT, "the weight '%s' is named twice",
                        QDP_TOKEN_TEXT(name));
    qdp_script_put(out, circuit->weights ? " " : " weights ");
    qdp_script_put(out, parser->names[symbol->spelling].text);
    for (int32_t i = 0; i < symbol->count; i++) numbers[symbol->first + i] = ++circuit->weights;
    return QDP_OK;
}

static qdp_status add_weights(qdp_parser *parser, const char *const *weights, size_t count, int32_t *numbers,
                              qdp_script *out) {
    qdp_token stated = parser->program->pragma_weights;
    if (count || !stated.text) stated = (qdp_token){.text = ""};
    qdp_token word = next_word(&stated);
    bool is_big_endian = parser->program->circuit->is_big_endian;
    if (!count && !word.length && !is_big_endian) return QDP_OK;
    qdp_script_put(out, is_big_endian ? "pragma qdp 1 big" : "pragma qdp 1 little");
    for (size_t i = 0; i < count; i++)
        QDP_TRY(
            add_weight(parser, (qdp_token){.text = weights[i], .length = strlen(weights[i])}, numbers, out));
    for (; word.length; word = next_word(&stated)) QDP_TRY(add_weight(parser, word, numbers, out));
    qdp_script_put(out, "\n");
    return QDP_OK;
}

/* Until here, every input is a feature. */
static void renumber(qdp_circuit *circuit, int32_t inputs, int32_t *numbers) {
    for (int32_t i = 0; i < inputs; i++)
        if (!numbers[i]) numbers[i] = -circuit->features++;
    for (size_t i = 0; i < circuit->node_count; i++) {
        qdp_node *node = &circuit->nodes[i];
        if (node->op != QDP_NODE_FEATURE) continue;
        int32_t number = numbers[node->a];
        if (number > 0) node->op = QDP_NODE_WEIGHT;
        node->a = number > 0 ? number - 1 : -number;
    }
}

qdp_status qdp_qasm_assign_inputs(qdp_parser *parser, const char *const *weights, size_t weight_count,
                                  qdp_script *out) {
    int32_t inputs = parser->program->inputs;
    int32_t *numbers = qdp_calloc((size_t)inputs, sizeof *numbers);
    if (!numbers) return qdp_fail_alloc(parser->err, inputs * sizeof *numbers);
    qdp_status rc = add_weights(parser, weights, weight_count, numbers, out);
    if (!rc) renumber(parser->program->circuit, inputs, numbers);
    free(numbers);
    return rc;
}
