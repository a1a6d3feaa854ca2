#include "arguments.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "flags.h"
#include "pipes.h"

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
    return f->read(f, value, field, err);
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
    if (which & COMMANDS_THAT_READ && is_encoding_option(word))
        return add_encoding_option(word, value, words, args, err);
    return fail_usage(err, "unknown option %s", word);
}

static qdp_status check_circuits(const arguments *args, qdp_error *err) {
    if (args->circuit && args->encode.encoding)
        return fail_usage(err,
                          "--circuit is the encoding, so it excludes --encoding; --then runs one after it");
    if (args->weight_names.count && !args->circuit && !args->then)
        return fail_usage(err, "--weight-names needs --circuit or --then");
    if (args->then_weight_names.count && !args->then)
        return fail_usage(err, "--then-weight-names needs --then");
    if (args->weight_names.count && args->then_weight_names.count && !args->circuit)
        return fail_usage(err, "--weight-names and --then-weight-names are for the same circuit");
    return QDP_OK;
}

static qdp_status check_complete(command which, const arguments *args, qdp_error *err) {
    if (which == COMMAND_DEVICES)
        return args->input_count ? fail_usage(err, "unexpected argument '%s'", args->inputs[0]) : QDP_OK;
    bool is_about_circuits = which == COMMAND_INSPECT && (args->circuit || args->then);
    if (args->input_count == 0 && !is_about_circuits)
        return fail_usage(err, "no input: name a file, a directory or a glob, or - for standard input");
    if (which & COMMANDS_THAT_WRITE && !args->output)
        return fail_usage(err, "no output: add -o OUT.npy%s",
                          which == COMMAND_MEASURE ? " or -o OUT.csv" : "");
    if (args->labels_output && !args->source.labels)
        return fail_usage(err, "--labels-output needs --labels, which names their column");
    if (which == COMMAND_MEASURE && !arguments_have_readout(args))
        return fail_usage(err, "nothing to measure: add --observables Z0,Z1 or --probabilities all");
    if (args->observables.count && args->probabilities.count)
        return fail_usage(err, "give --observables or --probabilities, not both");
    return check_circuits(args, err);
}

/* A dash means standard input, unless a file has that name. */
static qdp_status find_standard_input(arguments *args, qdp_error *err) {
    const char **others[] = {&args->circuit, &args->then, &args->weights};
    int uses = 0;
    for (size_t i = 0; i < args->input_count + COUNTOF(others); i++) {
        const char **path = i < args->input_count ? &args->inputs[i] : others[i - args->input_count];
        if (!*path || strcmp(*path, "-") != 0 || access("-", F_OK) == 0) continue;
        *path = STANDARD_INPUT;
        uses++;
    }
    return uses > 1 ? fail_usage(err, "standard input (-) can be read only once") : QDP_OK;
}

/* By its first line of code, or else its name. */
static bool is_circuit_file(const char *path) {
    struct stat info;
    if (stat(path, &info) || !S_ISREG(info.st_mode)) return false;
    char head[BUFSIZ] = "";
    FILE *file = fopen(path, "rbe");
    if (!file) return false;
    head[fread(head, 1, sizeof head - 1, file)] = '\0';
    (void)fclose(file);
    const char *code = head + strspn(head, "\xEF\xBB\xBF \t\r\n");
    bool has_comment = strncmp(code, "//", 2) == 0 || strncmp(code, "/*", 2) == 0;
    if (strncmp(code, "OPENQASM ", strlen("OPENQASM ")) == 0) return true;
    if (has_comment && strstr(code, "\nOPENQASM ")) return true;
    return has_extension(path, ".qasm") && strchr(code, ';');
}

static qdp_status read_words(command which, word_list rest, arguments *args, qdp_error *err) {
    bool options_ended = false;
    while (rest.next < rest.end && !args->help) {
        char *word = *rest.next++;
        if (options_ended || word[0] != '-' || !word[1])
            args->inputs[args->input_count++] = word;
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            TRY(read_option(which, word, &rest, args, err));
    }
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
    args->encode.encoding = NULL; /* the default too, and it shows that none was named */
    TRY(read_words(which, (word_list){words, words + count}, args, err));
    if (args->help) return QDP_OK;

    qdp_source_options *source = &args->source;
    source->columns = args->columns.items;
    source->column_count = args->columns.count;
    source->exclude = args->exclude.items;
    source->exclude_count = args->exclude.count;
    source->classes = args->classes.items;
    source->class_count = args->classes.count;
    if (source->delimiter && strcmp(source->delimiter, "\\t") == 0) source->delimiter = "\t";
    TRY(find_standard_input(args, err));
    if (which == COMMAND_INSPECT && args->input_count == 1 && !args->circuit &&
        is_circuit_file(args->inputs[0])) {
        args->circuit = args->inputs[0];
        args->input_count = 0;
    }
    return check_complete(which, args, err);
}

void arguments_clear(arguments *args) {
    const name_list lists[] = {args->columns,      args->exclude,           args->classes,
                               args->weight_names, args->then_weight_names, args->observables,
                               args->probabilities};
    for (size_t i = 0; i < COUNTOF(lists); i++) free(lists[i].items);
    free(args->inputs);
    free(args->options);
}
