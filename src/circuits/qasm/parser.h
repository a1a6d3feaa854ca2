/* What the parts of the OpenQASM parser share. It makes one pass. A definition is expanded as it is read, so
 * applying one never recurses. Each token that is taken is also written out, which gives the circuit's own
 * text: standard OpenQASM 3 without comments, whatever dialect came in. */
#ifndef QDP_CIRCUITS_QASM_PARSER_H
#define QDP_CIRCUITS_QASM_PARSER_H

#include <string.h>

#include "circuits/builder.h"
#include "circuits/script.h"

enum {
    QDP_QASM_MAX_WORD = 255,      /* bytes of a name or number */
    QDP_QASM_MAX_NAMES = 1 << 20, /* that are declared */
    QDP_QASM_MAX_NESTING = 200,   /* of an expression */
    QDP_QASM_MAX_MODIFIERS = 64,  /* of one gate */
    QDP_QASM_MAX_DIMENSIONS = 7   /* of an array, as in the specification */
};

typedef enum {
    QDP_TOKEN_END,
    QDP_TOKEN_NAME,
    QDP_TOKEN_INTEGER,
    QDP_TOKEN_REAL,
    QDP_TOKEN_PHYSICAL, /* $0 */
    QDP_TOKEN_STRING,
    QDP_TOKEN_MARK
} qdp_token_kind;

typedef struct {
    qdp_token_kind kind;
    const char *text;
    size_t length;
    int64_t line;
    double number;
} qdp_token;

typedef enum {
    QDP_SYMBOL_GATE,
    QDP_SYMBOL_QUBITS,
    QDP_SYMBOL_INPUT, /* or a parameter of the definition that is being read */
    QDP_SYMBOL_CONSTANT,
    QDP_SYMBOL_VARIABLE,
    QDP_SYMBOL_BITS
} qdp_qasm_symbol_kind;

typedef struct {
    qdp_qasm_symbol_kind kind;
    int32_t name, spelling; /* places among the names: as declared, and as it is written out */
    int32_t hidden;         /* the symbol that a local one hides, or -1 */
    bool is_local;
    int32_t first, count; /* its qubits or inputs; `first` is a variable's node */
    int dimensions;       /* 0 for a single qubit or input */
    int32_t shape[QDP_QASM_MAX_DIMENSIONS];
    double constant;
    bool is_integer;
    int32_t definition;
} qdp_qasm_symbol;

/* Gates and values have separate names here, though not in OpenQASM, so an input may be called x. */
typedef struct {
    char *text;
    int32_t gate, value; /* symbols, or -1 */
    int spelt;           /* how many symbols are written out under it */
} qdp_name;

typedef struct {
    qdp_builder body;
    int32_t parameters;
    int qubits;
} qdp_definition;

enum { QDP_QASM_LIBRARY_ROOM = 64 };

/* What lasts for the whole text. */
typedef struct {
    qdp_build_cost cost;
    qdp_definition *definitions;
    size_t definition_count, definition_capacity;
    int32_t
        library[QDP_QASM_LIBRARY_ROOM]; /* for each of its gates, the definition plus 1; 0 until it is used */
    qdp_script extras;                  /* definitions of the gates in use that stdgates.inc lacks */
    qdp_circuit *circuit;
    size_t origin_capacity;
    int32_t inputs;
    bool has_physical_qubits, has_declared_qubits;
    qdp_token pragma_weights; /* their names, or a length of 0 */
} qdp_qasm_program;

/* Reads one text: the user's, or the definition of a gate of the library. */
typedef struct {
    qdp_qasm_program *program;
    qdp_error *err;
    bool is_version_2;

    const char *next, *end;
    int64_t next_line;
    qdp_token token; /* the first that is not taken */
    int64_t line;    /* for a message */

    qdp_script *out; /* NULL while nothing is written */
    bool follows_operand, wants_space, starts_line;

    qdp_name *names;
    size_t name_count, name_capacity;
    qdp_lookup lookup; /* of the names */
    qdp_qasm_symbol *symbols;
    size_t symbol_count, symbol_capacity;

    qdp_builder *builder;
    qdp_token defined; /* the gate whose body is being read, or a length of 0 */
    int nesting;
    int32_t *arguments; /* the angles of the gate that is being applied */
    size_t argument_capacity;
} qdp_parser;

#define qdp_qasm_fail(parser, ...) qdp_fail((parser)->err, QDP_ERR_DATA, __VA_ARGS__)
#define QDP_TOKEN_TEXT(token) (qdp_printable((token).text, (token).length).text)

static inline bool qdp_token_is(qdp_token token, const char *text) {
    return token.length && token.text[0] == text[0] && token.length == strlen(text) &&
           memcmp(token.text, text, token.length) == 0;
}
static inline bool qdp_qasm_at(const qdp_parser *parser, const char *text) {
    return qdp_token_is(parser->token, text);
}

/* ---- tokens.c ---- */

/* Moves to the next token, and writes nothing. */
qdp_status qdp_qasm_skip(qdp_parser *parser);
/* The same, after writing the token, or some text in its place. */
qdp_status qdp_qasm_take(qdp_parser *parser);
qdp_status qdp_qasm_take_as(qdp_parser *parser, const char *text);
qdp_status qdp_qasm_expect(qdp_parser *parser, const char *text);
/* Takes a comma if there is one, and says whether an item of the list follows before `closer`. */
qdp_status qdp_qasm_continue(qdp_parser *parser, const char *closer, bool *has_more);
/* Gives the rest of the line after the token, and moves to the next line. */
qdp_status qdp_qasm_skip_line(qdp_parser *parser, qdp_token *rest);
void qdp_qasm_write(qdp_parser *parser, const char *text, size_t length);
/* Reports that the token is not what was expected. */
void qdp_qasm_report(qdp_parser *parser, const char *expected);
#define qdp_qasm_unexpected(parser, expected) (qdp_qasm_report(parser, expected), QDP_ERR_DATA)

/* ---- names.c. A pointer to a symbol lasts until the next declaration. ---- */

qdp_qasm_symbol *qdp_qasm_find(const qdp_parser *parser, qdp_token name, bool is_gate);
/* With `is_standard` it keeps its spelling, which stdgates.inc or the language has defined. */
qdp_status qdp_qasm_declare(qdp_parser *parser, qdp_token name, qdp_qasm_symbol symbol, bool is_standard);
/* Declares the token, and takes it. */
qdp_status qdp_qasm_take_new(qdp_parser *parser, qdp_qasm_symbol symbol);
qdp_status qdp_qasm_take_symbol(qdp_parser *parser, const qdp_qasm_symbol *symbol);
/* Ends the scope of the local symbols from number `first` on. */
void qdp_qasm_forget(qdp_parser *parser, size_t first);
bool qdp_qasm_is_keyword(qdp_token name);
void qdp_qasm_clear(qdp_parser *parser);

/* ---- expressions.c ---- */

qdp_status qdp_qasm_expression(qdp_parser *parser, int32_t *node);
/* A whole constant from `low` to `high`. `role` names it in messages. */
qdp_status qdp_qasm_integer(qdp_parser *parser, const char *role, int32_t low, int32_t high, int32_t *number);
/* Reads an index for each dimension of the symbol, whose name is taken, and gives that element's number. */
qdp_status qdp_qasm_element(qdp_parser *parser, const qdp_qasm_symbol *symbol, int32_t *element);

/* ---- gates.c ---- */

qdp_status qdp_qasm_application(qdp_parser *parser);
qdp_status qdp_qasm_barrier(qdp_parser *parser);

/* ---- declarations.c: each reads a statement from its keyword on. ---- */

qdp_status qdp_qasm_definition(qdp_parser *parser);
/* The same from its parameters on. The definition is the program's last. */
qdp_status qdp_qasm_definition_body(qdp_parser *parser, qdp_token name);
qdp_status qdp_qasm_add_definition(qdp_parser *parser, qdp_definition *definition);
qdp_status qdp_qasm_register(qdp_parser *parser);
qdp_status qdp_qasm_input(qdp_parser *parser);
qdp_status qdp_qasm_value(qdp_parser *parser);

/* ---- library.c ---- */

bool qdp_qasm_is_standard_gate(qdp_token name);
/* Declares the gate of this name, if the library has one. */
qdp_status qdp_qasm_load_gate(qdp_parser *parser, qdp_token name);

/* ---- statements.c ---- */

qdp_status qdp_qasm_statement(qdp_parser *parser);
/* Refuses an assignment, as a measurement if it is one. */
qdp_status qdp_qasm_assignment(qdp_parser *parser);

/* ---- pragma.c ---- */

qdp_status qdp_qasm_pragma(qdp_parser *parser);
/* Numbers the circuit's features and weights, and writes the pragma if it needs one. */
qdp_status qdp_qasm_assign_inputs(qdp_parser *parser, const char *const *weights, size_t weight_count,
                                  qdp_script *out);

#endif
