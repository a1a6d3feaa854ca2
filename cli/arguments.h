/* The command line. */
#ifndef QDP_CLI_ARGUMENTS_H
#define QDP_CLI_ARGUMENTS_H

#include "display.h"

typedef enum { COMMAND_ENCODE = 1, COMMAND_INSPECT = 2, COMMAND_DEVICES = 4, COMMAND_MEASURE = 8 } command;

typedef enum { FORMAT_BY_NAME, FORMAT_NPY, FORMAT_CSV } output_format;

typedef struct {
    const char **items;
    size_t count;
} name_list;

typedef struct {
    const char **inputs;
    size_t input_count;
    const char *output, *labels_output;
    output_format format;
    const char *circuit, *then, *weights;
    name_list weight_names, then_weight_names, observables, probabilities;
    qdp_source_options source;
    qdp_engine_options engine;
    qdp_encode_options encode;
    bool help, json, quiet, stats;
    /* What the options above point into. */
    name_list columns, exclude, classes;
    qdp_option *options;
} arguments;

/* Reads the words after the command's name, which it changes and points into. Clear the arguments whatever
 * the result. */
qdp_status arguments_parse(command which, int count, char **words, arguments *args, qdp_error *err);
void arguments_clear(arguments *args);

static inline bool arguments_have_readout(const arguments *args) {
    return args->observables.count || args->probabilities.count;
}

#endif
