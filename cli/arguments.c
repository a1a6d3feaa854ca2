#include "arguments.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static qdp_status read_count(const char *name, const char *value, int least, int *count, qdp_error *err) {
    char *end;
    long long number = strtoll(value, &end, 10);
    if (end == value || *end || number < least || number > INT_MAX)
        return fail_usage(err, "%s is '%s'; expected a whole number of at least %d", name, value, least);
    *count = (int)number;
    return QDP_OK;
}

static qdp_status read_qubits(arguments *args, char *value, qdp_error *err) {
    return read_count("--qubits", value, 1, &args->encode.qubits, err);
}

static qdp_status read_threads(arguments *args, char *value, qdp_error *err) {
    return read_count("--threads", value, 1, &args->engine.threads, err);
}

static qdp_status read_skip(arguments *args, char *value, qdp_error *err) {
    int lines;
    TRY(read_count("--skip", value, 0, &lines, err));
    args->source.has_skip = true;
    args->source.skip = lines;
    return QDP_OK;
}

static qdp_status read_header(arguments *args, char *value, qdp_error *err) {
    args->source.header = strcasecmp(value, "true") == 0 ? QDP_HEADER_PRESENT : QDP_HEADER_ABSENT;
    if (args->source.header == QDP_HEADER_PRESENT || strcasecmp(value, "false") == 0) return QDP_OK;
    return fail_usage(err, "--header is '%s'; expected true or false", value);
}

static qdp_status read_dtype(arguments *args, char *value, qdp_error *err) {
    for (args->encode.dtype = QDP_COMPLEX64; args->encode.dtype <= QDP_COMPLEX128; args->encode.dtype++)
        if (strcasecmp(value, qdp_dtype_name(args->encode.dtype)) == 0) return QDP_OK;
    return fail_usage(err, "--dtype is '%s'; expected complex64 or complex128", value);
}

static qdp_status read_nulls(arguments *args, char *value, qdp_error *err) {
    args->source.nulls = strcasecmp(value, "zero") == 0 ? QDP_NULLS_ZERO : QDP_NULLS_REJECT;
    if (args->source.nulls == QDP_NULLS_ZERO || strcasecmp(value, "reject") == 0) return QDP_OK;
    return fail_usage(err, "--nulls is '%s'; expected reject or zero", value);
}

/* Splits the list in place, and appends its names to those of the flag's earlier uses. */
static qdp_status read_names(const char *flag_name, char *value, const char ***names, size_t *count,
                             qdp_error *err) {
    const char **grown = realloc(*names, (*count + strlen(value) + 1) * sizeof *grown);
    if (!grown) return fail_memory(err);
    *names = grown;
    char *name = value, *out = value;
    for (const char *in = value;; in++) {
        if (*in && *in != ',') {
            in += in[0] == '\\' && in[1] == ',';
            *out++ = *in;
            continue;
        }
        if (out == name) return fail_usage(err, "%s has an empty name", flag_name);
        bool is_last = !*in;
        *out++ = '\0';
        grown[(*count)++] = name;
        if (is_last) return QDP_OK;
        name = out;
    }
}

static qdp_status read_columns(arguments *args, char *value, qdp_error *err) {
    return read_names("--columns", value, &args->columns, &args->source.column_count, err);
}

static qdp_status read_exclude(arguments *args, char *value, qdp_error *err) {
    return read_names("--exclude", value, &args->exclude, &args->source.exclude_count, err);
}

static qdp_status read_classes(arguments *args, char *value, qdp_error *err) {
    return read_names("--classes", value, &args->classes, &args->source.class_count, err);
}

#define BOTH (COMMAND_ENCODE | COMMAND_INSPECT)
#define READ(function) function, 0
#define STORE(field) NULL, offsetof(arguments, field)

const flag flags[] = {
    {"--output", "-o", "OUT.npy", COMMAND_ENCODE, "where the states go; - is standard output", STORE(output)},
    {"--encoding", "-e", "NAME", BOTH, "one of those below (default: amplitude)", STORE(encode.encoding)},
    {"--qubits", "-q", "N", BOTH, "qubits in a state (default: the fewest that fit)", READ(read_qubits)},
    {"--columns", NULL, "A,B", BOTH, "the features, in order (default: the list column, else all numeric)",
     READ(read_columns)},
    {"--exclude", NULL, "A,B", BOTH, "columns that are no features", READ(read_exclude)},
    {"--labels", NULL, "NAME", BOTH, "the column of labels, which is no feature", STORE(source.labels)},
    {"--classes", NULL, "A,B", BOTH, "the text labels, in the order of their numbers (default: sorted)",
     READ(read_classes)},
    {"--labels-output", NULL, "Y.npy", COMMAND_ENCODE, "where the labels go", STORE(labels_output)},
    {"--nulls", NULL, "RULE", BOTH, "reject (default) or zero", READ(read_nulls)},
    {"--header", NULL, "BOOL", BOTH, "true or false: a text file names its columns (default: guess)",
     READ(read_header)},
    {"--delimiter", NULL, "CHAR", BOTH, "between fields; \\t is a tab, ' ' any blanks (default: guess)",
     STORE(source.delimiter)},
    {"--skip", NULL, "N", BOTH, "lines above the header, or above the first row (default: guess)",
     READ(read_skip)},
    {"--dtype", NULL, "TYPE", BOTH, "complex64 (default) or complex128", READ(read_dtype)},
    {"--device", NULL, "DEVICE", COMMAND_ENCODE, "cpu, cuda or cuda:N (default: the first GPU, else the CPU)",
     STORE(engine.device)},
    {"--threads", NULL, "N", BOTH, "threads to use (default: one per core)", READ(read_threads)},
    {"--stats", NULL, NULL, COMMAND_ENCODE, "show the time per stage, and which one limits the run",
     STORE(stats)},
    {"--quiet", NULL, NULL, COMMAND_ENCODE, "show no progress, notes or closing line", STORE(quiet)},
    {"--json", NULL, NULL, COMMAND_INSPECT, "print one JSON object", STORE(json)},
    {"--help", "-h", NULL, BOTH | COMMAND_DEVICES, "show this help", STORE(help)},
    {0},
};

/* The words not yet read. */
typedef struct {
    char **next, **end;
} word_list;

static qdp_status take_value(word_list *words, const char *name, char **value, qdp_error *err) {
    if (*value) return QDP_OK;
    if (words->next == words->end || strncmp(*words->next, "--", 2) == 0)
        return fail_usage(err, "%s needs a value", name);
    *value = *words->next++;
    return QDP_OK;
}

static qdp_status apply_flag(const flag *f, char *value, word_list *words, arguments *args, qdp_error *err) {
    void *field = (char *)args + f->offset;
    if (!f->value) {
        *(bool *)field = true;
        return value ? fail_usage(err, "%s takes no value", f->name) : QDP_OK;
    }
    TRY(take_value(words, f->name, &value, err));
    if (!*value) return fail_usage(err, "%s needs a value", f->name);
    if (f->read) return f->read(args, value, err);
    *(const char **)field = value;
    return QDP_OK;
}

static bool is_listed(const char *name, const char *list) {
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        size_t same = 0;
        length = strcspn(list, ",");
        while (same < length && (name[same] == '-' ? '_' : name[same]) == list[same]) same++;
        if (same == length && !name[same]) return true;
    }
    return false;
}

static bool is_encoding_option(const char *word) {
    qdp_encoding_info info = {.struct_size = sizeof info};
    for (size_t i = 0; strncmp(word, "--", 2) == 0 && qdp_encoding_describe(i, &info); i++)
        if (is_listed(word + 2, info.options)) return true;
    return false;
}

static qdp_status add_encoding_option(const char *word, char *value, word_list *words, arguments *args,
                                      qdp_error *err) {
    bool truth_follows = words->next < words->end &&
                         (strcasecmp(*words->next, "true") == 0 || strcasecmp(*words->next, "false") == 0);
    if (strcmp(word + 2, SWITCH_OPTION) != 0 || truth_follows) TRY(take_value(words, word, &value, err));
    args->options[args->encode.option_count++] = (qdp_option){word + 2, value ? value : "true"};
    return QDP_OK;
}

/* Takes "--name value", "--name=value", "-n value" and "-nvalue". */
static qdp_status read_option(command which, char *word, word_list *words, arguments *args, qdp_error *err) {
    bool is_long = word[1] == '-';
    char *value = is_long ? strchr(word, '=') : word[2] ? word + 2 : NULL;
    if (is_long && value) *value++ = '\0';
    for (const flag *f = flags; f->name; f++) {
        bool matches = is_long ? strcmp(word, f->name) == 0 : f->letter && f->letter[1] == word[1];
        if (matches && f->commands & which) return apply_flag(f, value, words, args, err);
    }
    if (which & BOTH && is_encoding_option(word)) return add_encoding_option(word, value, words, args, err);
    return fail_usage(err, "unknown option %s", word);
}

static qdp_status check_complete(command which, const arguments *args, qdp_error *err) {
    if (which == COMMAND_DEVICES)
        return args->input_count ? fail_usage(err, "unexpected argument '%s'", args->inputs[0]) : QDP_OK;
    if (args->input_count == 0) return fail_usage(err, "no input: name a file, a directory or a glob");
    if (which == COMMAND_ENCODE && !args->output) return fail_usage(err, "no output: add -o OUT.npy");
    if (args->labels_output && !args->source.labels)
        return fail_usage(err, "--labels-output needs --labels, which names their column");
    for (size_t i = 0; i < args->input_count; i++)
        if (strcmp(args->inputs[i], "-") == 0 && access("-", F_OK) != 0)
            return fail_usage(err, "standard input (-) cannot be read, since qdp reads by position and more "
                                   "than once; save it to a file, and name that");
    return QDP_OK;
}

qdp_status arguments_parse(command which, int count, char **words, arguments *args, qdp_error *err) {
    *args = (arguments){.inputs = calloc((size_t)count + 1, sizeof *args->inputs),
                        .options = calloc((size_t)count + 1, sizeof *args->options)};
    if (!args->inputs || !args->options) return fail_memory(err);
    qdp_source_options_init(&args->source, sizeof args->source);
    qdp_engine_options_init(&args->engine, sizeof args->engine);
    qdp_encode_options_init(&args->encode, sizeof args->encode);
    args->encode.options = args->options;

    bool options_ended = false;
    for (word_list rest = {words, words + count}; rest.next < rest.end && !args->help;) {
        char *word = *rest.next++;
        if (options_ended || word[0] != '-' || !word[1])
            args->inputs[args->input_count++] = word;
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            TRY(read_option(which, word, &rest, args, err));
    }
    args->source.columns = args->columns;
    args->source.exclude = args->exclude;
    args->source.classes = args->classes;
    if (args->source.delimiter && strcmp(args->source.delimiter, "\\t") == 0) args->source.delimiter = "\t";
    return args->help ? QDP_OK : check_complete(which, args, err);
}

void arguments_clear(arguments *args) {
    free(args->inputs);
    free(args->columns);
    free(args->exclude);
    free(args->classes);
    free(args->options);
}
