/* Cuts OpenQASM into tokens, and writes those that are taken, with regular spacing. */
#include "base/number.h"
#include "circuits/qasm/parser.h"

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (unsigned char)c >= 0x80;
}

static bool is_one_of(char c, const char *set) { return c && strchr(set, c); }

static char peek(const qdp_parser *parser, size_t ahead) {
    return ahead < (size_t)(parser->end - parser->next) ? parser->next[ahead] : '\0';
}

static void step(qdp_parser *parser) {
    if (*parser->next == '\n' || (*parser->next == '\r' && peek(parser, 1) != '\n')) parser->next_line++;
    parser->next++;
}

static void skip_to_line_end(qdp_parser *parser) {
    while (parser->next < parser->end && *parser->next != '\n' && *parser->next != '\r') parser->next++;
}

/* The bytes of a space that is not ASCII: the no-break space of web pages, or a byte order mark. */
static size_t wide_space(const qdp_parser *parser) {
    if (peek(parser, 0) == '\xC2' && peek(parser, 1) == '\xA0') return 2;
    return peek(parser, 0) == '\xEF' && peek(parser, 1) == '\xBB' && peek(parser, 2) == '\xBF' ? 3 : 0;
}

static qdp_status skip_blanks(qdp_parser *parser) {
    for (;;) {
        char c = peek(parser, 0);
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            step(parser);
        } else if (wide_space(parser)) {
            parser->next += wide_space(parser);
        } else if (c == '/' && peek(parser, 1) == '/') {
            skip_to_line_end(parser);
        } else if (c == '/' && peek(parser, 1) == '*') {
            int64_t line = parser->next_line;
            parser->next += 2;
            while (parser->next < parser->end && !(*parser->next == '*' && peek(parser, 1) == '/'))
                step(parser);
            if (parser->next == parser->end) {
                parser->line = line;
                return qdp_qasm_fail(parser, "a comment is never closed");
            }
            parser->next += 2;
        } else {
            return QDP_OK;
        }
    }
}

static void skip_digits(qdp_parser *parser) {
    while (is_digit(peek(parser, 0)) || (peek(parser, 0) == '_' && is_digit(peek(parser, 1)))) parser->next++;
}

static qdp_token_kind skip_number(qdp_parser *parser) {
    qdp_token_kind kind = QDP_TOKEN_INTEGER;
    skip_digits(parser);
    if (peek(parser, 0) == '.') {
        kind = QDP_TOKEN_REAL;
        parser->next++;
        skip_digits(parser);
    }
    size_t exponent = is_one_of(peek(parser, 1), "+-") ? 2 : 1;
    if (is_one_of(peek(parser, 0), "eE") && is_digit(peek(parser, exponent))) {
        kind = QDP_TOKEN_REAL;
        parser->next += exponent;
        skip_digits(parser);
    }
    return kind;
}

static qdp_token_kind skip_token(qdp_parser *parser) {
    char c = *parser->next;
    if (is_digit(c) || (c == '.' && is_digit(peek(parser, 1)))) return skip_number(parser);
    parser->next++;
    if (is_letter(c)) {
        while ((is_letter(peek(parser, 0)) || is_digit(peek(parser, 0))) && !wide_space(parser))
            parser->next++;
        return QDP_TOKEN_NAME;
    }
    if (c == '$' && is_digit(peek(parser, 0))) {
        while (is_digit(peek(parser, 0))) parser->next++;
        return QDP_TOKEN_PHYSICAL;
    }
    if (c == '"' || c == '\'') {
        while (peek(parser, 0) != c && (unsigned char)peek(parser, 0) >= ' ') parser->next++;
        if (peek(parser, 0) == c) parser->next++;
        return QDP_TOKEN_STRING;
    }
    if (c == '*' && peek(parser, 0) == '*') parser->next++;
    return QDP_TOKEN_MARK;
}

static double value_of(qdp_token token) {
    char digits[QDP_QASM_MAX_WORD + 1];
    size_t count = 0;
    for (size_t i = 0; i < token.length; i++)
        if (token.text[i] != '_' && token.text[i] != '$') digits[count++] = token.text[i];
    digits[count] = '\0';
    return qdp_strtod(digits, NULL);
}

qdp_status qdp_qasm_skip(qdp_parser *parser) {
    parser->line = parser->token.line;
    QDP_TRY(skip_blanks(parser));
    qdp_token token = {.kind = QDP_TOKEN_END, .text = parser->next, .line = parser->next_line};
    if (parser->next < parser->end) token.kind = skip_token(parser);
    token.length = (size_t)(parser->next - token.text);
    if (token.length > QDP_QASM_MAX_WORD) {
        parser->line = token.line;
        return qdp_qasm_fail(parser, "'%s' is longer than the limit of %d bytes", QDP_TOKEN_TEXT(token),
                             QDP_QASM_MAX_WORD);
    }
    if (token.kind == QDP_TOKEN_INTEGER || token.kind == QDP_TOKEN_REAL || token.kind == QDP_TOKEN_PHYSICAL)
        token.number = value_of(token);
    parser->token = token;
    return QDP_OK;
}

qdp_status qdp_qasm_skip_line(qdp_parser *parser, qdp_token *rest) {
    *rest = (qdp_token){.text = parser->next, .line = parser->next_line};
    skip_to_line_end(parser);
    rest->length = (size_t)(parser->next - rest->text);
    return qdp_qasm_skip(parser);
}

void qdp_qasm_write(qdp_parser *parser, const char *text, size_t length) {
    if (!parser->out) return;
    char c = text[0];
    bool is_word = is_letter(c) || is_digit(c) || c == '.' || c == '$';
    bool stands_apart = !is_word && (is_one_of(c, "@={") || (is_one_of(c, "+-") && parser->follows_operand));
    if (parser->starts_line) {
        if (parser->defined.length && c != '}') qdp_script_put(parser->out, "  ");
    } else if (stands_apart || parser->wants_space || (is_word && parser->follows_operand)) {
        qdp_script_put(parser->out, " ");
    }
    qdp_script_add(parser->out, text, length);
    parser->follows_operand = is_word || c == ')' || c == ']';
    parser->wants_space = stands_apart || c == ',';
    parser->starts_line = c == ';' || c == '{' || c == '}';
    if (parser->starts_line) qdp_script_put(parser->out, "\n");
}

qdp_status qdp_qasm_take(qdp_parser *parser) {
    qdp_qasm_write(parser, parser->token.text, parser->token.length);
    return qdp_qasm_skip(parser);
}

qdp_status qdp_qasm_take_as(qdp_parser *parser, const char *text) {
    qdp_qasm_write(parser, text, strlen(text));
    return qdp_qasm_skip(parser);
}

void qdp_qasm_report(qdp_parser *parser, const char *expected) {
    if (parser->token.kind == QDP_TOKEN_END)
        (void)qdp_qasm_fail(parser, "expected %s, but the text ends", expected);
    else
        (void)qdp_qasm_fail(parser, "expected %s, but found '%s'", expected, QDP_TOKEN_TEXT(parser->token));
}

qdp_status qdp_qasm_expect(qdp_parser *parser, const char *text) {
    if (qdp_qasm_at(parser, text)) return qdp_qasm_take(parser);
    char quoted[] = {'\'', text[0], '\'', '\0'};
    return qdp_qasm_unexpected(parser, quoted);
}

qdp_status qdp_qasm_continue(qdp_parser *parser, const char *closer, bool *has_more) {
    *has_more = false;
    if (!qdp_qasm_at(parser, ",")) return QDP_OK;
    QDP_TRY(qdp_qasm_skip(parser));
    *has_more = !qdp_qasm_at(parser, closer);
    if (*has_more) qdp_qasm_write(parser, ",", 1);
    return QDP_OK;
}
