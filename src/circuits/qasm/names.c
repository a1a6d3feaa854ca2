/* The names of a text. One that OpenQASM 3 reserves, or that another symbol has, is written out with
 * underscores after it. */
#include "base/alloc.h"
#include "circuits/qasm/parser.h"

static const char *const keywords[] = {
    "OPENQASM", "angle",   "array",         "barrier", "bit",      "bool",       "box",      "break",
    "cal",      "case",    "complex",       "const",   "continue", "creg",       "ctrl",     "def",
    "default",  "defcal",  "defcalgrammar", "delay",   "duration", "durationof", "else",     "end",
    "extern",   "false",   "float",         "for",     "gate",     "if",         "im",       "in",
    "include",  "input",   "int",           "inv",     "let",      "measure",    "mutable",  "negctrl",
    "nop",      "output",  "pow",           "pragma",  "qreg",     "qubit",      "readonly", "reset",
    "return",   "stretch", "switch",        "true",    "uint",     "void",       "while"};

static const char *const built_in_values[] = {"pi",       "π",    "tau",  "τ",       "euler",  "ℇ",
                                              "sin",      "cos",  "tan",  "arcsin",  "arccos", "arctan",
                                              "exp",      "log",  "sqrt", "ceiling", "floor",  "mod",
                                              "popcount", "rotl", "rotr", "real",    "imag",   "sizeof"};

static bool is_among(qdp_token name, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (qdp_token_is(name, words[i])) return true;
    return false;
}

bool qdp_qasm_is_keyword(qdp_token name) { return is_among(name, keywords, QDP_COUNTOF(keywords)); }

static bool is_reserved(qdp_token name) {
    return qdp_qasm_is_keyword(name) || is_among(name, built_in_values, QDP_COUNTOF(built_in_values)) ||
           qdp_qasm_is_standard_gate(name);
}

static int32_t find_name(const qdp_parser *parser, qdp_token name) {
    uint32_t hash = qdp_lookup_hash(name.text, name.length);
    size_t probes = 0;
    int32_t place = qdp_lookup_next(&parser->lookup, hash, &probes);
    while (place >= 0 && !qdp_token_is(name, parser->names[place].text))
        place = qdp_lookup_next(&parser->lookup, hash, &probes);
    parser->program->cost.steps += probes;
    return place;
}

static qdp_status add_name(qdp_parser *parser, qdp_token name, int32_t *place) {
    *place = find_name(parser, name);
    if (*place >= 0) return QDP_OK;
    if (!qdp_grow(&parser->names, &parser->name_capacity, parser->name_count + 1, sizeof *parser->names))
        return qdp_fail_alloc(parser->err, (parser->name_count + 1) * sizeof *parser->names);
    char *text = qdp_strndup(name.text, name.length);
    if (!text) return qdp_fail_alloc(parser->err, name.length);
    *place = (int32_t)parser->name_count++;
    parser->names[*place] = (qdp_name){.text = text, .gate = -1, .value = -1};
    return qdp_lookup_add(&parser->lookup, qdp_lookup_hash(name.text, name.length), *place, parser->err);
}

qdp_qasm_symbol *qdp_qasm_find(const qdp_parser *parser, qdp_token name, bool is_gate) {
    int32_t place = find_name(parser, name);
    if (place < 0) return NULL;
    int32_t symbol = is_gate ? parser->names[place].gate : parser->names[place].value;
    return symbol < 0 ? NULL : &parser->symbols[symbol];
}

static qdp_status choose_spelling(qdp_parser *parser, qdp_token name, int32_t *spelling) {
    char text[QDP_QASM_MAX_WORD];
    memset(text, '_', sizeof text);
    memcpy(text, name.text, name.length);
    for (qdp_token tried = {.text = text, .length = name.length}; tried.length <= sizeof text;
         tried.length++) {
        if (is_reserved(tried)) continue;
        QDP_TRY(add_name(parser, tried, spelling));
        if (!parser->names[*spelling].spelt) return QDP_OK;
    }
    return qdp_qasm_fail(parser, "the name '%s' is in use", QDP_TOKEN_TEXT(name));
}

qdp_status qdp_qasm_declare(qdp_parser *parser, qdp_token name, qdp_qasm_symbol symbol, bool is_standard) {
    bool is_gate = symbol.kind == QDP_SYMBOL_GATE;
    const qdp_qasm_symbol *old = qdp_qasm_find(parser, name, is_gate);
    if (old && (old->is_local || !symbol.is_local))
        return qdp_qasm_fail(parser, "'%s' is already defined", QDP_TOKEN_TEXT(name));
    if (parser->symbol_count == QDP_QASM_MAX_NAMES)
        return qdp_qasm_fail(parser, "the text is past the limit of %d declarations", QDP_QASM_MAX_NAMES);
    QDP_TRY(qdp_builder_spend(parser->builder, 1, parser->err));
    QDP_TRY(add_name(parser, name, &symbol.name));
    symbol.hidden = old ? (int32_t)(old - parser->symbols) : -1;
    symbol.spelling = old ? old->spelling : symbol.name;
    if (!old && !is_standard) QDP_TRY(choose_spelling(parser, name, &symbol.spelling));

    if (!qdp_grow(&parser->symbols, &parser->symbol_capacity, parser->symbol_count + 1, sizeof symbol))
        return qdp_fail_alloc(parser->err, (parser->symbol_count + 1) * sizeof symbol);
    if (is_gate)
        parser->names[symbol.name].gate = (int32_t)parser->symbol_count;
    else
        parser->names[symbol.name].value = (int32_t)parser->symbol_count;
    parser->names[symbol.spelling].spelt++;
    parser->symbols[parser->symbol_count++] = symbol;
    return QDP_OK;
}

qdp_status qdp_qasm_take_symbol(qdp_parser *parser, const qdp_qasm_symbol *symbol) {
    return qdp_qasm_take_as(parser, parser->names[symbol->spelling].text);
}

qdp_status qdp_qasm_take_new(qdp_parser *parser, qdp_qasm_symbol symbol) {
    if (parser->token.kind != QDP_TOKEN_NAME) return qdp_qasm_unexpected(parser, "a name");
    QDP_TRY(qdp_qasm_declare(parser, parser->token, symbol, false));
    return qdp_qasm_take_symbol(parser, &parser->symbols[parser->symbol_count - 1]);
}

void qdp_qasm_forget(qdp_parser *parser, size_t first) {
    for (size_t i = first; i < parser->symbol_count; i++) {
        const qdp_qasm_symbol *symbol = &parser->symbols[i];
        if (!symbol->is_local) continue;
        parser->names[symbol->name].value = symbol->hidden;
        parser->names[symbol->spelling].spelt--;
    }
}

void qdp_qasm_clear(qdp_parser *parser) {
    for (size_t i = 0; i < parser->name_count; i++) free(parser->names[i].text);
    free(parser->names);
    free(parser->symbols);
    free(parser->arguments);
    qdp_lookup_clear(&parser->lookup);
}
