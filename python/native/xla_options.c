/* Reads a call's description. The options point into its text. */
#include "xla_options.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Each list has room for all of the description's pairs. */
typedef struct {
    qdp_encode_options *opt;
    qdp_option *options;
    const char **observables;
    int *qubits;
    size_t observable_count, qubit_count;
    bool takes_all_qubits;
} reading;

static bool equal(const char *a, const char *b) { return strcmp(a, b) == 0; }

static qdp_status refuse(qdp_error *err) {
    return qdp_xla_fail(err, QDP_ERR_UNSUPPORTED,
                        "this program was made with another version of qdp, or is damaged; trace it again");
}

static qdp_status read_circuit(const char *text, qdp_circuit **circuit, qdp_error *err) {
    if (*circuit) return refuse(err);
    return qdp_circuit_from_qasm(text, strlen(text), NULL, 0, circuit, err);
}

static qdp_status read_pair(reading *r, const char *name, const char *value, qdp_error *err) {
    qdp_encode_options *opt = r->opt;
    if (equal(name, "circuit")) return read_circuit(value, &opt->circuit, err);
    if (equal(name, "then")) return read_circuit(value, &opt->then, err);
    if (name[0] == '.')
        r->options[opt->option_count++] = (qdp_option){.name = name + 1, .value = value};
    else if (equal(name, "encoding"))
        opt->encoding = value;
    else if (equal(name, "dtype"))
        opt->dtype = equal(value, "complex128") ? QDP_COMPLEX128 : QDP_COMPLEX64;
    else if (equal(name, "qubits"))
        opt->qubits = (int)strtol(value, NULL, 10);
    else if (equal(name, "shots"))
        opt->shots = strtoll(value, NULL, 10);
    else if (equal(name, "observable"))
        r->observables[r->observable_count++] = value;
    else if (equal(name, "probability") && equal(value, "all"))
        r->takes_all_qubits = true;
    else if (equal(name, "probability"))
        r->qubits[r->qubit_count++] = (int)strtol(value, NULL, 10);
    else if (!equal(name, "version") || !equal(value, "1"))
        return refuse(err);
    return QDP_OK;
}

static qdp_status read_pairs(reading *r, const char *text, size_t count, qdp_error *err) {
    for (size_t i = 0; i < count; i++) {
        const char *value = text + strlen(text) + 1;
        qdp_status rc = read_pair(r, text, value, err);
        if (rc) return rc;
        text = value + strlen(value) + 1;
    }
    qdp_readout **readout = &r->opt->readout;
    if (r->observable_count)
        return qdp_readout_from_observables(r->observables, r->observable_count, readout, err);
    if (r->qubit_count) return qdp_readout_from_probabilities(r->qubits, r->qubit_count, readout, err);
    return r->takes_all_qubits ? qdp_readout_from_probabilities(NULL, 0, readout, err) : QDP_OK;
}

static void destroy(void *value) {
    qdp_encode_options *opt = value;
    if (!opt) return;
    qdp_circuit_destroy(opt->circuit);
    qdp_circuit_destroy(opt->then);
    qdp_readout_destroy(opt->readout);
    free((void *)opt->options);
    free(opt);
}

static qdp_status create(const char *text, size_t length, void **value, qdp_error *err) {
    size_t ends = 0;
    for (size_t i = 0; i < length; i++) ends += text[i] == '\0';
    size_t count = ends / 2;
    if (count == 0 || !equal(text, "version")) return refuse(err);

    reading r = {.opt = malloc(sizeof *r.opt),
                 .options = calloc(count, sizeof *r.options),
                 .observables = (const char **)calloc(count, sizeof *r.observables),
                 .qubits = calloc(count, sizeof *r.qubits)};
    qdp_status rc;
    if (r.opt && r.options && r.observables && r.qubits) {
        qdp_encode_options_init(r.opt, sizeof *r.opt);
        r.opt->options = r.options;
        *value = r.opt;
        rc = read_pairs(&r, text, count, err);
    } else {
        free(r.opt);
        free(r.options);
        rc = qdp_xla_fail(err, QDP_ERR_MEMORY, "out of memory for a call's options");
    }
    free((void *)r.observables);
    free(r.qubits);
    return rc;
}

const qdp_xla_kind qdp_xla_options_kind = {.create = create, .destroy = destroy};
