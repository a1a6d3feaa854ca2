/* What the command can do. QDP_ERR_ARGUMENT stands for bad usage. */
#ifndef QDP_CLI_COMMANDS_H
#define QDP_CLI_COMMANDS_H

#include "arguments.h"

typedef struct {
    command which;
    const char *name, *operands, *summary;
    qdp_status (*run)(arguments *args, qdp_error *err);
} command_info;

qdp_status run_encode(arguments *args, qdp_error *err); /* measure too */
qdp_status run_inspect(arguments *args, qdp_error *err);
qdp_status run_devices(arguments *args, qdp_error *err);

void print_overview(FILE *out, const command_info *commands, size_t count);
void print_command_help(FILE *out, const command_info *info);

#endif
