/* The command line. */
#ifndef QDP_CLI_ARGUMENTS_H
#define QDP_CLI_ARGUMENTS_H

#include "display.h"

typedef enum { COMMAND_ENCODE = 1, COMMAND_INSPECT = 2, COMMAND_DEVICES = 4 } command;

typedef struct {
    const char **inputs;
    size_t input_count;
    const char *output, *labels_output;
    qdp_source_options source;
    qdp_engine_options engine;
    qdp_encode_options encode;
    bool help, json, quiet, stats;
    /* What the options above point into. */
    const char **columns, **exclude, **classes;
    qdp_option *options;
} arguments;

typedef struct {
    const char *name, *letter; /* "--output" and "-o" */
    const char *value;         /* its placeholder in the help, or NULL if it takes none */
    unsigned commands;
    const char *help;
    qdp_status (*read)(arguments *args, char *value, qdp_error *err);
    size_t offset; /* without `read`: of the string in `arguments` that gets the value, or the bool that is
                      set */
} flag;

/* Ends with a NULL name. The encodings' options are not here: they are the library's to list. */
extern const flag flags[];

/* The one option of an encoding that needs no value. */
#define SWITCH_OPTION "bits"

/* Reads the words after the command's name, which it changes and points into. Clear the arguments whatever
 * the result. */
qdp_status arguments_parse(command which, int count, char **words, arguments *args, qdp_error *err);
void arguments_clear(arguments *args);

#endif
