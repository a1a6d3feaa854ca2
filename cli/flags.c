#include "flags.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static qdp_status read_whole(const char *name, const char *value, uint64_t least, uint64_t most,
                             uint64_t *number, qdp_error *err) {
    char *end;
    errno = 0;
    *number = strtoull(value, &end, 10);
    bool is_negative = strchr(value, '-') && *number;
    if (end == value || *end || is_negative || *number < least)
        return fail_usage(err, "%s is '%s'; expected a whole number of at least %" PRIu64, name, value,
                          least);
    if (errno || *number > most)
        return fail_usage(err, "%s is '%s'; expected a whole number of at most %" PRIu64, name, value, most);
    return QDP_OK;
}

qdp_status read_count(const char *name, const char *value, int least, int *count, qdp_error *err) {
    uint64_t number;
    TRY(read_whole(name, value, (uint64_t)least, INT_MAX, &number, err));
    *count = (int)number;
    return QDP_OK;
}

/* Sets *is_second by which of two words the value is. */
static qdp_status read_choice(const flag *f, const char *value, const char *first, const char *second,
                              bool *is_second, qdp_error *err) {
    *is_second = strcasecmp(value, second) == 0;
    if (*is_second || strcasecmp(value, first) == 0) return QDP_OK;
    return fail_usage(err, "%s is '%s'; expected %s or %s", f->name, value, first, second);
}

static qdp_status read_text(const flag *f, char *value, void *field, qdp_error *err) {
    (void)f, (void)err;
    *(char **)field = value;
    return QDP_OK;
}

static qdp_status read_positive(const flag *f, char *value, void *field, qdp_error *err) {
    return read_count(f->name, value, 1, field, err);
}

static qdp_status read_shots(const flag *f, char *value, void *field, qdp_error *err) {
    return read_whole(f->name, value, 1, INT64_MAX, field, err);
}

static qdp_status read_seed(const flag *f, char *value, void *field, qdp_error *err) {
    return read_whole(f->name, value, 0, UINT64_MAX, field, err);
}

static qdp_status read_skip(const flag *f, char *value, void *field, qdp_error *err) {
    qdp_source_options *source = field;
    int lines;
    TRY(read_count(f->name, value, 0, &lines, err));
    source->has_skip = true;
    source->skip = lines;
    return QDP_OK;
}

static qdp_status read_header(const flag *f, char *value, void *field, qdp_error *err) {
    bool is_absent;
    TRY(read_choice(f, value, "true", "false", &is_absent, err));
    *(qdp_header *)field = is_absent ? QDP_HEADER_ABSENT : QDP_HEADER_PRESENT;
    return QDP_OK;
}

static qdp_status read_dtype(const flag *f, char *value, void *field, qdp_error *err) {
    bool is_wide;
    TRY(read_choice(f, value, "complex64", "complex128", &is_wide, err));
    *(qdp_dtype *)field = is_wide ? QDP_COMPLEX128 : QDP_COMPLEX64;
    return QDP_OK;
}

static qdp_status read_nulls(const flag *f, char *value, void *field, qdp_error *err) {
    bool is_zero;
    TRY(read_choice(f, value, "reject", "zero", &is_zero, err));
    *(qdp_nulls *)field = is_zero ? QDP_NULLS_ZERO : QDP_NULLS_REJECT;
    return QDP_OK;
}

static qdp_status read_format(const flag *f, char *value, void *field, qdp_error *err) {
    bool is_csv;
    TRY(read_choice(f, value, "npy", "csv", &is_csv, err));
    *(output_format *)field = is_csv ? FORMAT_CSV : FORMAT_NPY;
    return QDP_OK;
}

/* Splits the list in place, and appends its names to those of the flag's earlier uses. */
static qdp_status read_names(const flag *f, char *value, void *field, qdp_error *err) {
    name_list *list = field;
    const char **grown = realloc(list->items, (list->count + strlen(value) + 1) * sizeof *grown);
    if (!grown) return fail_memory(err);
    list->items = grown;
    char *name = value, *out = value;
    for (const char *in = value;; in++) {
        if (*in && *in != ',') {
            in += in[0] == '\\' && in[1] == ',';
            *out++ = *in;
            continue;
        }
        if (out == name) return fail_usage(err, "%s has an empty name", f->name);
        bool is_last = !*in;
        *out++ = '\0';
        grown[list->count++] = name;
        if (is_last) return QDP_OK;
        name = out;
    }
}

#define ALL COMMANDS_THAT_READ
#define WRITING COMMANDS_THAT_WRITE
#define MEASURING (COMMAND_MEASURE | COMMAND_INSPECT)
#define READ(function, field) function, offsetof(arguments, field)
#define SET(field) NULL, offsetof(arguments, field)

const flag flags[] = {
    {"--output", "-o", "OUT.npy", COMMAND_ENCODE, "where the states go; - is standard output",
     READ(read_text, output)},
    {"--output", "-o", "OUT", COMMAND_MEASURE, "where the values go; - is standard output",
     READ(read_text, output)},
    {"--format", NULL, "FORMAT", COMMAND_MEASURE, "npy or csv (default: csv for OUT.csv and for -, else npy)",
     READ(read_format, format)},
    {"--observables", NULL, "A,B", MEASURING, "sums of Paulis to measure, as in 'Z0,0.5 Z0 Z1 - X1'",
     READ(read_names, observables)},
    {"--probabilities", NULL, "0,2", MEASURING, "or the qubits whose probabilities to measure, or all",
     READ(read_names, probabilities)},
    {"--shots", NULL, "N", MEASURING, "estimate the values from N samples (default: exact)",
     READ(read_shots, encode.shots)},
    {"--seed", NULL, "N", MEASURING, "of those samples (default: 0)", READ(read_seed, encode.seed)},
    {"--encoding", "-e", "NAME", ALL, "one of those below (default: amplitude)",
     READ(read_text, encode.encoding)},
    {"--circuit", NULL, "FILE", ALL, "an OpenQASM circuit as the encoding", READ(read_text, circuit)},
    {"--then", NULL, "FILE", ALL, "an OpenQASM circuit to run after the encoding", READ(read_text, then)},
    {"--weights", NULL, "FILE", ALL, "the circuits' weights: a file like an input, or numbers as 0.1,-2",
     READ(read_text, weights)},
    {"--weight-names", NULL, "A,B", ALL, "the circuit's inputs that are weights (default: its qdp pragma)",
     READ(read_names, weight_names)},
    {"--then-weight-names", NULL, "A", ALL, "the same for --then, where there are two circuits",
     READ(read_names, then_weight_names)},
    {"--qubits", "-q", "N", ALL, "qubits in a state (default: the fewest that fit)",
     READ(read_positive, encode.qubits)},
    {"--columns", NULL, "A,B:E", ALL, "the features, in order (default: the list column, else all numeric)",
     READ(read_names, columns)},
    {"--exclude", NULL, "A,B:E", ALL, "columns that are no features; B:E is B, E and those between",
     READ(read_names, exclude)},
    {"--labels", NULL, "NAME", ALL, "the column of labels, which is no feature",
     READ(read_text, source.labels)},
    {"--classes", NULL, "A,B", ALL, "the text labels, in the order of their numbers (default: sorted)",
     READ(read_names, classes)},
    {"--labels-output", NULL, "Y.npy", WRITING, "where the labels go; Y.csv gets them as text",
     READ(read_text, labels_output)},
    {"--nulls", NULL, "RULE", ALL, "reject (default) or zero", READ(read_nulls, source.nulls)},
    {"--header", NULL, "BOOL", ALL, "true or false: a text file names its columns (default: guess)",
     READ(read_header, source.header)},
    {"--delimiter", NULL, "CHAR", ALL, "between fields; \\t is a tab, ' ' any blanks (default: guess)",
     READ(read_text, source.delimiter)},
    {"--skip", NULL, "N", ALL, "lines above the header, or above the first row (default: guess)",
     READ(read_skip, source)},
    {"--dtype", NULL, "TYPE", ALL, "of the states: complex64 (default) or complex128",
     READ(read_dtype, encode.dtype)},
    {"--device", NULL, "DEVICE", WRITING, "cpu, cuda or cuda:N (default: the first GPU, else the CPU)",
     READ(read_text, engine.device)},
    {"--threads", NULL, "N", ALL, "threads to use (default: one per core)",
     READ(read_positive, engine.threads)},
    {"--stats", NULL, NULL, WRITING, "show the time per stage, and which one limits the run", SET(stats)},
    {"--quiet", NULL, NULL, WRITING, "show no progress, notes or closing line", SET(quiet)},
    {"--json", NULL, NULL, COMMAND_INSPECT, "print one JSON object", SET(json)},
    {"--help", "-h", NULL, ALL | COMMAND_DEVICES, "show this help", SET(help)},
    {0},
};
