/* The flags of the command line, and how each reads its value. */
#ifndef QDP_CLI_FLAGS_H
#define QDP_CLI_FLAGS_H

#include "arguments.h"

#define COMMANDS_THAT_WRITE (COMMAND_ENCODE | COMMAND_MEASURE)
#define COMMANDS_THAT_READ (COMMANDS_THAT_WRITE | COMMAND_INSPECT)

typedef struct flag flag;

struct flag {
    const char *name, *letter; /* "--output" and "-o" */
    const char *value;         /* its placeholder in the help, or NULL if it takes none */
    unsigned commands;
    const char *help;
    /* `field` lies at `offset` in the arguments. It may change the value, and keep pointers into it. */
    qdp_status (*read)(const flag *f, char *value, void *field, qdp_error *err);
    size_t offset; /* of the bool that is set, for a flag without a value */
};

/* Ends with a NULL name. The encodings' options are not here: they are the library's to list. */
extern const flag flags[];

/* The one option of an encoding that needs no value. */
#define SWITCH_OPTION "bits"

qdp_status read_count(const char *name, const char *value, int least, int *count, qdp_error *err);

#endif
