/* Prints the help, from the tables of commands, flags and encodings. */
#include <string.h>

#include "commands.h"
#include "flags.h"

void print_overview(FILE *out, const command_info *commands, size_t count) {
    print(out, "qdp turns rows of classical data into quantum state vectors.\n\nUsage:\n");
    for (const command_info *c = commands; c < commands + count; c++)
        print(out, "  qdp %s%s\n      %s\n", c->name, c->operands, c->summary);
    print(out, "  qdp COMMAND --help\n  qdp --version\n\n"
               "Exit status: 0 for success, 1 for bad data or another failure, 2 for bad usage.\n");
}

static void print_flag(FILE *out, const flag *f) {
    char usage[64];
    (void)snprintf(usage, sizeof usage, "%s%s%s %s", f->letter ? f->letter : "", f->letter ? ", " : "    ",
                   f->name, f->value ? f->value : "");
    print(out, "  %-26s %s\n", usage, f->help);
}

/* "pad_with, scale" becomes "--pad-with --scale". */
static void print_as_flags(FILE *out, const char *list) {
    while (*(list += strspn(list, ", "))) {
        print(out, " --");
        for (; *list && *list != ','; list++) print(out, "%c", *list == '_' ? '-' : *list);
    }
}

static void print_encodings(FILE *out) {
    print(out, "\nEncodings, and their options. Each option but --" SWITCH_OPTION
               " takes a value, as in --reps 2,\n"
               "--bit-order big, --entanglement linear, --entanglement 0-1,1-2 or --paulis Z,YY.\n");
    qdp_encoding_info info = {.struct_size = sizeof info};
    for (size_t i = 0; qdp_encoding_describe(i, &info); i++) {
        print(out, "  %-18s %s\n%20s", info.name, info.summary, "");
        print_as_flags(out, info.options);
        print(out, "\n");
    }
}

void print_command_help(FILE *out, const command_info *info) {
    print(out, "Usage: qdp %s%s\n\n%s\n", info->name, info->operands, info->summary);
    if (info->which == COMMAND_DEVICES) return;
    print(out, "An input is a Parquet, Arrow IPC, .npy, CSV, ARFF or idx file, plain or gzipped;\n"
               "a directory or glob of them; or - for standard input.\n\nOptions:\n");
    for (const flag *f = flags; f->name; f++)
        if (f->commands & info->which) print_flag(out, f);
    print_encodings(out);
}
