/* Reads sums of Paulis, such as "0.5 Z0 Z1 - X1". The parts of a term may also be joined by * or @, and a
 * qubit may stand in brackets, as in "0.5 * Z(0) @ Z(1)". */
#include <math.h>

#include "base/alloc.h"
#include "base/number.h"
#include "circuits/lookup.h"
#include "circuits/readout.h"

enum { MAX_FACTORS = 1 << 26, MAX_TERMS = 1 << 24, MAX_QUBIT = 99999999 };

typedef struct {
    qdp_readout *readout;
    size_t factor_capacity, string_capacity, term_capacity, term_count;
    qdp_lookup strings;
    const char *next;
    qdp_error *err;
} reader;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static void skip_blanks(reader *r) { r->next += strspn(r->next, " \t\r\n"); }

static bool take(reader *r, char mark) {
    if (*r->next != mark) return false;
    r->next++;
    skip_blanks(r);
    return true;
}

static qdp_status refuse(const reader *r, const char *expected) {
    if (!*r->next) return qdp_fail(r->err, QDP_ERR_ARGUMENT, "expected %s at its end", expected);
    return qdp_fail(r->err, QDP_ERR_ARGUMENT, "expected %s at '%s'", expected,
                    qdp_printable_string(r->next).text);
}

static qdp_status read_number(reader *r, double *coefficient) {
    char *end;
    /* strtod would take "0X1" for a hexadecimal number. */
    if (r->next[0] == '0' && (r->next[1] == 'X' || r->next[1] == 'x')) {
        *coefficient = 0;
        r->next++;
        return QDP_OK;
    }
    *coefficient *= qdp_strtod(r->next, &end);
    if (end == r->next) return refuse(r, "a number");
    if (*end == 'j')
        return qdp_fail(r->err, QDP_ERR_ARGUMENT, "a coefficient is complex, so it is not Hermitian");
    if (!isfinite(*coefficient)) return qdp_fail(r->err, QDP_ERR_ARGUMENT, "a coefficient is not finite");
    r->next = end;
    skip_blanks(r);
    return QDP_OK;
}

/* Puts it after the `*count` factors of this term, which lie beyond those that the read-out counts. */
static qdp_status read_pauli(reader *r, size_t *count) {
    static const char letters[] = "IXZYixzy";
    const char *letter = *r->next ? strchr(letters, *r->next) : NULL;
    if (!letter) return refuse(r, "a Pauli with its qubit, such as Z0,");
    qdp_pauli_factor factor = {.pauli = (qdp_pauli)((letter - letters) % 4)};
    r->next++;
    bool is_bracketed = take(r, '(');
    if (factor.pauli && !is_digit(*r->next)) return refuse(r, "the qubit of each Pauli, as in Z0 Z1,");
    for (; is_digit(*r->next); r->next++) {
        factor.qubit = factor.qubit * 10 + (*r->next - '0');
        if (factor.qubit > MAX_QUBIT)
            return qdp_fail(r->err, QDP_ERR_ARGUMENT, "a qubit is past %d", MAX_QUBIT);
    }
    skip_blanks(r);
    if (is_bracketed && !take(r, ')')) return refuse(r, "')'");
    if (!factor.pauli) return QDP_OK;

    qdp_readout *readout = r->readout;
    size_t needed = readout->factor_count + *count + 1;
    if (needed > MAX_FACTORS)
        return qdp_fail(r->err, QDP_ERR_ARGUMENT, "the observables are past the limit of %d Paulis",
                        MAX_FACTORS);
    if (!qdp_grow(&readout->factors, &r->factor_capacity, needed, sizeof factor))
        return qdp_fail_alloc(r->err, needed * sizeof factor);
    readout->factors[needed - 1] = factor;
    ++*count;
    if (factor.qubit > readout->highest_qubit) readout->highest_qubit = factor.qubit;
    return QDP_OK;
}

static int by_qubit(const void *a, const void *b) {
    return ((const qdp_pauli_factor *)a)->qubit - ((const qdp_pauli_factor *)b)->qubit;
}

/* The string of the term's `count` factors, which is an old one if there is one. */
static qdp_status share_string(reader *r, size_t count, int32_t *string) {
    qdp_readout *readout = r->readout;
    qdp_pauli_factor *factors = readout->factors + readout->factor_count;
    qsort(factors, count, sizeof *factors, by_qubit);
    for (size_t i = 1; i < count; i++)
        if (factors[i].qubit == factors[i - 1].qubit)
            return qdp_fail(r->err, QDP_ERR_ARGUMENT, "a term names qubit %d twice", factors[i].qubit);
    uint32_t hash = qdp_lookup_hash(factors, count * sizeof *factors);
    for (size_t probes = 0; (*string = qdp_lookup_next(&r->strings, hash, &probes)) >= 0;) {
        qdp_pauli_string old = readout->strings[*string];
        if ((size_t)old.factor_count == count &&
            memcmp(readout->factors + old.first_factor, factors, count * sizeof *factors) == 0)
            return QDP_OK;
    }
    if (!qdp_grow(&readout->strings, &r->string_capacity, readout->string_count + 1,
                  sizeof *readout->strings))
        return qdp_fail_alloc(r->err, (readout->string_count + 1) * sizeof *readout->strings);
    *string = (int32_t)readout->string_count++;
    readout->strings[*string] =
        (qdp_pauli_string){.first_factor = (int32_t)readout->factor_count, .factor_count = (int32_t)count};
    readout->factor_count += count;
    return qdp_lookup_add(&r->strings, hash, *string, r->err);
}

static bool ends_term(char c) { return c == '\0' || c == '+' || c == '-'; }

static qdp_status read_term(reader *r) {
    qdp_pauli_term term = {.coefficient = 1};
    while (*r->next == '+' || *r->next == '-') {
        if (*r->next == '-') term.coefficient = -term.coefficient;
        take(r, *r->next);
    }
    size_t count = 0;
    if (is_digit(*r->next) || *r->next == '.')
        QDP_TRY(read_number(r, &term.coefficient));
    else
        QDP_TRY(read_pauli(r, &count));
    while (!ends_term(*r->next)) {
        if (!take(r, '*')) take(r, '@');
        QDP_TRY(read_pauli(r, &count));
    }
    QDP_TRY(share_string(r, count, &term.string));
    if (r->term_count == MAX_TERMS)
        return qdp_fail(r->err, QDP_ERR_ARGUMENT, "the observables are past the limit of %d terms",
                        MAX_TERMS);
    if (!qdp_grow(&r->readout->terms, &r->term_capacity, r->term_count + 1, sizeof term))
        return qdp_fail_alloc(r->err, (r->term_count + 1) * sizeof term);
    r->readout->terms[r->term_count++] = term;
    return QDP_OK;
}

static qdp_status read_observable(reader *r, size_t index, const char *text) {
    if (!text) return qdp_fail(r->err, QDP_ERR_ARGUMENT, "observable %zu is NULL", index);
    r->next = text;
    skip_blanks(r);
    qdp_status rc = read_term(r);
    while (!rc && *r->next) rc = read_term(r);
    if (rc) qdp_error_prefix(r->err, "observable %zu, '%s': ", index, qdp_printable_string(text).text);
    r->readout->first_terms[index + 1] = (int32_t)r->term_count;
    return rc;
}

qdp_status qdp_readout_parse(qdp_readout *readout, const char *const *observables, size_t count,
                             qdp_error *err) {
    if (!observables || count == 0)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "there are no observables; need at least 1");
    if (count > MAX_TERMS)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "there are %zu observables; the limit is %d", count,
                        MAX_TERMS);
    reader r = {.readout = readout, .err = err};
    readout->first_terms = qdp_calloc(count + 1, sizeof *readout->first_terms);
    if (!readout->first_terms ||
        !qdp_grow(&readout->factors, &r.factor_capacity, 1, sizeof *readout->factors))
        return qdp_fail_alloc(err, (count + 1) * sizeof *readout->first_terms);
    readout->observable_count = count;
    qdp_status rc = QDP_OK;
    for (size_t i = 0; !rc && i < count; i++) rc = read_observable(&r, i, observables[i]);
    qdp_lookup_clear(&r.strings);
    return rc;
}
