/* Reads the name of an entanglement, or a list of pairs, into counts of edges. */
#include "encodings/edges.h"

#include <limits.h>
#include <string.h>

#include "base/error.h"
#include "encodings/formulas.h"
#include "encodings/names.h"

typedef enum { FULL, CHAIN, RING } graph;

/* The terms commute, so names that differ only in the order of their gates share a graph. */
static const struct {
    const char *name;
    graph graph;
} entanglements[] = {{"full", FULL},      {"linear", CHAIN},  {"reverse_linear", CHAIN},
                     {"pairwise", CHAIN}, {"circular", RING}, {"sca", RING}};

/* An encoder of more qubits never becomes a state, and has no room for its edges. */
static bool keeps_edges(const qdp_encoder *encoder) {
    return encoder->qubits > 0 && encoder->qubits <= QDP_MAX_QUBITS;
}

static void connect(graph kind, qdp_encoder *encoder) {
    int n = encoder->qubits;
    for (int j = 0; j < n; j++)
        for (int k = j + 1; k < n; k++)
            encoder->form.layers.edges[qdp_pair_index(n, j, k)] =
                kind == FULL || k == j + 1 || (kind == RING && j == 0 && k == n - 1);
}

static const char *skip_spaces(const char *text) { return text + strspn(text, " "); }

static bool take_sign(const char **text, char sign) {
    if (**text != sign) return false;
    *text = skip_spaces(*text + 1);
    return true;
}

static bool take_qubit(const char **text, int *qubit) {
    const char *next = *text;
    for (*qubit = 0; *next >= '0' && *next <= '9'; next++) {
        if (*qubit >= INT_MAX / 10) return false;
        *qubit = *qubit * 10 + (*next - '0');
    }
    if (next == *text) return false;
    *text = skip_spaces(next);
    return true;
}

static qdp_status add_pair(const char *option, int j, int k, qdp_encoder *encoder, qdp_error *err) {
    int low = j < k ? j : k, high = j < k ? k : j;
    if (j == k) return qdp_fail(err, QDP_ERR_ARGUMENT, "%s pairs qubit %d with itself", option, j);
    if (encoder->qubits > 0 && high >= encoder->qubits)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "%s names qubit %d, but the qubits are 0 to %d", option, high,
                        encoder->qubits - 1);
    if (!keeps_edges(encoder)) return QDP_OK;
    uint8_t *count = &encoder->form.layers.edges[qdp_pair_index(encoder->qubits, low, high)];
    if (*count == UINT8_MAX)
        return qdp_fail(err, QDP_ERR_ARGUMENT, "%s lists the pair %d-%d more than %d times", option, low,
                        high, UINT8_MAX);
    ++*count;
    return QDP_OK;
}

/* "3:" in front says how many qubits the pairs were written for. */
static qdp_status take_qubit_count(const char *option, const char **text, const qdp_encoder *encoder,
                                   qdp_error *err) {
    const char *pairs = *text;
    int count;
    if (!take_qubit(&pairs, &count) || !take_sign(&pairs, ':')) return QDP_OK;
    *text = pairs;
    if (encoder->qubits == 0 || count == encoder->qubits) return QDP_OK;
    return qdp_fail(err, QDP_ERR_ARGUMENT,
                    "%s lists %d single qubits, but the encoding rotates each of its %d; list them all",
                    option, count, encoder->qubits);
}

qdp_status qdp_edges_read(const char *option, const char *text, qdp_encoder *encoder, qdp_error *err) {
    memset(encoder->form.layers.edges, 0, sizeof encoder->form.layers.edges);
    for (size_t i = 0; i < QDP_COUNTOF(entanglements); i++) {
        if (!qdp_names_match(text, entanglements[i].name)) continue;
        if (keeps_edges(encoder)) connect(entanglements[i].graph, encoder);
        return QDP_OK;
    }
    const char *next = skip_spaces(text);
    QDP_TRY(take_qubit_count(option, &next, encoder, err));
    for (bool first = true; *next; first = false) {
        int j, k;
        if (!(first || take_sign(&next, ',')) || !take_qubit(&next, &j) || !take_sign(&next, '-') ||
            !take_qubit(&next, &k))
            return qdp_fail(err, QDP_ERR_ARGUMENT,
                            "%s is '%s'; expected full, linear, reverse_linear, pairwise, circular, sca, or "
                            "pairs of qubits such as 0-1,1-2",
                            option, qdp_printable_string(text).text);
        QDP_TRY(add_pair(option, j, k, encoder, err));
    }
    return QDP_OK;
}
