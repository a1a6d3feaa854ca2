/* Each repetition is H on every qubit and then, for each Pauli string P and each group of as many qubits,
 * exp(i t (1 - P) / 2). There t is alpha x for one qubit, and alpha times the product of pi - x for more. */
#include "circuits/pauli_map.h"

#include "base/alloc.h"
#include "circuits/groups.h"
#include "circuits/script.h"
#include "encodings/options.h"

typedef struct {
    int qubits;
    const char *paulis, *entanglement;
    qdp_encoder common; /* the options that it shares with zz-feature-map */
    qdp_groups groups;
    qdp_script text;
} pauli_map;

/* As in Qiskit, its last letter acts on a group's first qubit. */
typedef struct {
    char letters[QDP_CIRCUIT_MAX_QUBITS + 1];
    int length;
} pauli_string;

static qdp_status read_options(const qdp_encode_options *opt, pauli_map *map, qdp_error *err) {
    qdp_option *others = qdp_calloc(opt->option_count, sizeof *others);
    if (!others) return qdp_fail_alloc(err, opt->option_count * sizeof *others);
    qdp_encode_options common = {.options = others};
    qdp_status rc = QDP_OK;
    for (size_t i = 0; !rc && i < opt->option_count; i++) {
        qdp_option option = opt->options ? opt->options[i] : (qdp_option){0};
        const char **own = NULL;
        if (option.name && option.value && qdp_names_match(option.name, "paulis")) own = &map->paulis;
        if (option.name && option.value && qdp_names_match(option.name, "entanglement"))
            own = &map->entanglement;
        if (!own)
            others[common.option_count++] = option;
        else if (*own)
            rc = qdp_fail(err, QDP_ERR_ARGUMENT, "the option %s is given twice", option.name);
        else
            *own = option.value;
    }
    map->common = (qdp_encoder){.primitive = QDP_LAYERS, .scale = 1, .form.layers = {.reps = 2, .gain = 2}};
    if (!rc) rc = qdp_options_apply(&common, QDP_PAULI_MAP_NAME, QDP_PAULI_MAP_OPTIONS, &map->common, err);
    free(others);
    if (!map->paulis) map->paulis = map->qubits == 1 ? "Z" : "Z,ZZ";
    if (!map->entanglement) map->entanglement = "full";
    return rc;
}

/* Reads the string at *next, and moves that to the next one, or sets it to NULL. */
static qdp_status read_string(const pauli_map *map, const char **next, pauli_string *string, qdp_error *err) {
    const char *letters = *next + strspn(*next, " ");
    size_t length = strspn(letters, "IXYZixyz");
    const char *end = letters + length + strspn(letters + length, " ");
    if (length == 0 || (*end && *end != ','))
        return qdp_fail(err, QDP_ERR_ARGUMENT,
                        "paulis is '%s'; expected strings of I, X, Y and Z, such as Z,ZZ",
                        qdp_printable_string(map->paulis).text);
    if (length > (size_t)map->qubits)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "paulis has %s, which is longer than the %d qubit%s",
                        qdp_printable(letters, length).text, map->qubits, qdp_plural(map->qubits));
    *string = (pauli_string){.length = (int)length};
    for (size_t i = 0; i < length; i++) string->letters[i] = (char)(letters[i] & ~' '); /* in capitals */
    *next = *end ? end + 1 : NULL;
    return QDP_OK;
}

/* A string may be listed twice, so its number is part of the gate's name. */
static void write_name(qdp_script *text, const pauli_string *string, int number) {
    qdp_script_print(text, "pauli%d_%s", number, string->letters);
}

static void write_basis(qdp_script *text, char letter, int qubit, bool is_undone) {
    if (letter == 'X') qdp_script_print(text, " h q%d;", qubit);
    if (letter == 'Y') qdp_script_print(text, " rx(%spi/2) q%d;", is_undone ? "-" : "", qubit);
}

static void write_definition(qdp_script *text, const pauli_string *string, int number) {
    int active[QDP_CIRCUIT_MAX_QUBITS], count = 0, last = string->length - 1;
    qdp_script_put(text, "gate ");
    write_name(text, string, number);
    for (int i = 0; i <= last; i++) {
        qdp_script_print(text, "%s q%d", i ? "," : "(theta)", i);
        if (string->letters[last - i] != 'I') active[count++] = i;
    }
    qdp_script_put(text, " {");
    for (int i = 0; i < count; i++) write_basis(text, string->letters[last - active[i]], active[i], false);
    for (int i = 1; i < count; i++) qdp_script_print(text, " cx q%d, q%d;", active[i - 1], active[i]);
    if (count) qdp_script_print(text, " rz(theta) q%d;", active[count - 1]);
    for (int i = count - 1; i > 0; i--) qdp_script_print(text, " cx q%d, q%d;", active[i - 1], active[i]);
    for (int i = count - 1; i >= 0; i--)
        write_basis(text, string->letters[last - active[i]], active[i], true);
    qdp_script_put(text, count ? " gphase(theta/2); }\n" : " }\n");
}

/* In binary, which is exact, and the same in every locale. */
static void write_constant(qdp_script *text, const char *name, double value) {
    int exponent;
    int64_t digits = (int64_t)ldexp(frexp(value, &exponent), 53);
    qdp_script_print(text, "const float %s = %" PRId64 ".0 / 2.0**52 * 2.0**%d;\n", name, digits,
                     exponent - 1);
}

static qdp_status write_gates(pauli_map *map, const pauli_string *string, int number, int rep,
                              qdp_error *err) {
    qdp_script *text = &map->text;
    QDP_TRY(qdp_groups_find(map->entanglement, map->qubits, string->length, rep, &map->groups, err));
    if (rep == 0) write_definition(text, string, number);
    for (size_t g = 0; g < map->groups.count; g++) {
        const int *group = map->groups.members + g * (size_t)string->length;
        write_name(text, string, number);
        qdp_script_put(text, "(");
        for (int i = 0; i < string->length; i++)
            qdp_script_print(text, string->length == 1 ? "f%d*" : "g%d*", group[i]);
        for (int i = 0; i < string->length; i++)
            qdp_script_print(text, "%s q[%d]", i ? "," : "alpha)", group[i]);
        qdp_script_put(text, ";\n");
        QDP_TRY(qdp_script_check(text, err));
    }
    return QDP_OK;
}

static qdp_status write_map(pauli_map *map, qdp_error *err) {
    qdp_script *text = &map->text;
    if (map->common.reversed) qdp_script_put(text, "pragma qdp 1 big\n");
    qdp_script_print(text, "input array[float, %d] row;\nqubit[%d] q;\n", map->qubits, map->qubits);
    write_constant(text, "alpha", map->common.form.layers.gain);
    write_constant(text, "scale", map->common.scale);
    for (int k = 0; k < map->qubits; k++)
        qdp_script_print(text, "float f%d = scale * row[%d];\nfloat g%d = pi - f%d;\n", k, k, k, k);
    for (int rep = 0; rep < map->common.form.layers.reps; rep++) {
        qdp_script_put(text, "h q;\n");
        const char *next = map->paulis;
        for (int number = 0; next; number++) {
            pauli_string string;
            QDP_TRY(read_string(map, &next, &string, err));
            QDP_TRY(write_gates(map, &string, number, rep, err));
        }
    }
    return qdp_script_check(text, err);
}

static qdp_status check_syntax(pauli_map *map, qdp_error *err) {
    map->qubits = QDP_CIRCUIT_MAX_QUBITS;
    pauli_string string;
    for (const char *next = map->paulis; next;) QDP_TRY(read_string(map, &next, &string, err));
    return qdp_groups_find(map->entanglement, map->qubits, 1, 0, &map->groups, err);
}

qdp_status qdp_pauli_map_create(const qdp_encode_options *opt, int qubits, qdp_circuit **out,
                                qdp_error *err) {
    *out = NULL;
    if (qubits > QDP_CIRCUIT_MAX_QUBITS)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "%s on %d qubits is past the limit of %d", QDP_PAULI_MAP_NAME,
                        qubits, QDP_CIRCUIT_MAX_QUBITS);
    pauli_map map = {.qubits = qubits};
    qdp_status rc = read_options(opt, &map, err);
    if (!rc) rc = qubits ? write_map(&map, err) : check_syntax(&map, err);
    if (!rc && qubits) rc = qdp_circuit_parse(map.text.bytes, map.text.length, NULL, 0, out, err);
    if (rc == QDP_ERR_DATA) qdp_error_prefix(err, "%s: ", QDP_PAULI_MAP_NAME);
    free(map.groups.members);
    free(map.text.bytes);
    return rc;
}
