#include "stages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "flags.h"
#include "pipes.h"

enum { MOST_CIRCUIT_BYTES = 1 << 30 };

static qdp_status blame(const char *cause, qdp_status status, qdp_error *err) {
    if (!status) return QDP_OK;
    qdp_error told = *err;
    return fail(err, status, "%s: %s", cause, told.message);
}

/* ---- Circuits ---- */

/* *text is for the caller to free, whatever the result. */
static qdp_status read_text(FILE *file, char **text, size_t *length, qdp_error *err) {
    for (size_t room = BUFSIZ; !feof(file); room *= 2) {
        if (room > MOST_CIRCUIT_BYTES) return fail(err, QDP_ERR_DATA, "the file is too large for a circuit");
        char *grown = realloc(*text, room);
        if (!grown) return fail_memory(err);
        *text = grown;
        *length += fread(grown + *length, 1, room - *length, file);
        if (ferror(file)) return fail(err, QDP_ERR_IO, "cannot read: %s", strerror(errno));
    }
    return QDP_OK;
}

static qdp_status read_circuit(const char *path, const name_list *weights, qdp_circuit **out,
                               qdp_error *err) {
    if (!path) return QDP_OK;
    FILE *file = fopen(path, "rbe");
    if (!file) return fail(err, QDP_ERR_IO, "%s: cannot open: %s", path, strerror(errno));
    char *text = NULL;
    size_t length = 0;
    qdp_status rc = read_text(file, &text, &length, err);
    (void)fclose(file);
    if (!rc) rc = qdp_circuit_from_qasm(text, length, weights->items, weights->count, out, err);
    free(text);
    return blame(path, rc, err);
}

qdp_circuit_info describe_circuit(const qdp_circuit *circuit) {
    qdp_circuit_info info = {.struct_size = sizeof info};
    qdp_circuit_describe(circuit, &info);
    return info;
}

/* ---- Weights ---- */

/* Reads numbers with commas or blanks between them into `values`, unless that is NULL. Returns how many, or 0
 * for any other text. */
static int64_t read_numbers(const char *text, double *values) {
    for (int64_t count = 1;; count++) {
        char *end;
        double value = strtod(text, &end);
        if (end == text || (*end && !strchr(", \t\n", *end))) return 0;
        if (values) values[count - 1] = value;
        text = end + strspn(end, " \t\n");
        if (!*text) return count;
        text += *text == ',';
    }
}

static qdp_status allocate_weights(stages *s, int64_t count, qdp_dtype dtype, qdp_error *err) {
    s->weight_count = count;
    s->weights = (qdp_array){.struct_size = sizeof s->weights,
                             .data = calloc((size_t)count + 1, qdp_dtype_size(dtype)),
                             .dtype = dtype,
                             .ndim = 1,
                             .shape = &s->weight_count};
    s->encode.weights = &s->weights;
    return s->weights.data ? QDP_OK : fail_memory(err);
}

static qdp_status read_source(stages *s, qdp_engine *engine, qdp_source *source, qdp_error *err) {
    int64_t rows;
    TRY(qdp_source_count(engine, source, NULL, &rows, err));
    qdp_source_info info = {.struct_size = sizeof info};
    qdp_source_describe(source, &info);
    TRY(allocate_weights(s, rows * info.width, info.dtype, err));
    return qdp_source_read(engine, source, NULL, s->weights.data,
                           (size_t)s->weight_count * qdp_dtype_size(info.dtype), err);
}

static qdp_status read_weights(stages *s, const arguments *args, qdp_engine *engine, qdp_error *err) {
    int64_t count = access(args->weights, F_OK) == 0 ? 0 : read_numbers(args->weights, NULL);
    if (count) {
        TRY(allocate_weights(s, count, QDP_FLOAT64, err));
        read_numbers(args->weights, s->weights.data);
        return QDP_OK;
    }
    qdp_source *source;
    TRY(pipes_open_source(&args->weights, 1, NULL, &source, err));
    qdp_status rc = read_source(s, engine, source, err);
    if (!rc && !args->quiet) print_remarks("note: --weights", source, qdp_source_borrow_warning);
    qdp_source_destroy(source);
    return rc;
}

/* ---- The read-out ---- */

static qdp_status read_probabilities(const name_list *list, qdp_readout **out, qdp_error *err) {
    if (list->count == 1 && strcmp(list->items[0], "all") == 0)
        return qdp_readout_from_probabilities(NULL, 0, out, err);
    int *qubits = calloc(list->count, sizeof *qubits);
    if (!qubits) return fail_memory(err);
    qdp_status rc = QDP_OK;
    for (size_t i = 0; !rc && i < list->count; i++)
        rc = read_count("a qubit of --probabilities", list->items[i], 0, &qubits[i], err);
    if (!rc) rc = qdp_readout_from_probabilities(qubits, list->count, out, err);
    free(qubits);
    return rc;
}

qdp_status stages_open(stages *s, const arguments *args, qdp_engine *engine, qdp_error *err) {
    qdp_encode_options *encode = &s->encode;
    *encode = args->encode;
    if (args->observables.count)
        TRY(qdp_readout_from_observables(args->observables.items, args->observables.count, &encode->readout,
                                         err));
    if (args->probabilities.count) TRY(read_probabilities(&args->probabilities, &encode->readout, err));
    bool names_are_for_then = !args->circuit && args->weight_names.count;
    TRY(read_circuit(args->circuit, &args->weight_names, &encode->circuit, err));
    TRY(read_circuit(args->then, names_are_for_then ? &args->weight_names : &args->then_weight_names,
                     &encode->then, err));
    return args->weights ? blame("--weights", read_weights(s, args, engine, err), err) : QDP_OK;
}

void stages_close(stages *s) {
    qdp_circuit_destroy(s->encode.circuit);
    qdp_circuit_destroy(s->encode.then);
    qdp_readout_destroy(s->encode.readout);
    free(s->weights.data);
}
